use super::Tars;
use crate::clients::hooks::Hooks;

impl Hooks for Tars {}
