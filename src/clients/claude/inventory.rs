use super::Claude;
use crate::clients::inventory::Plugins;

impl Plugins for Claude {}
