use super::Copilot;
use crate::clients::inventory::Plugins;

impl Plugins for Copilot {}
