use super::OpenAgent;
use crate::clients::inventory::Plugins;

impl Plugins for OpenAgent {}
