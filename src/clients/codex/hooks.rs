use super::Codex;
use crate::clients::hooks::Hooks;

impl Hooks for Codex {}
