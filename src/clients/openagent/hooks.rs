use super::OpenAgent;
use crate::clients::hooks::Hooks;

impl Hooks for OpenAgent {}
