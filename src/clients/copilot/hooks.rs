use super::Copilot;
use crate::clients::hooks::Hooks;

impl Hooks for Copilot {}
