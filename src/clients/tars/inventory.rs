use super::Tars;
use crate::clients::inventory::Plugins;

impl Plugins for Tars {}
