use super::Codex;
use crate::clients::inventory::Plugins;

impl Plugins for Codex {}
