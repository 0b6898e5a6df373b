use super::Claude;
use crate::clients::hooks::Hooks;

impl Hooks for Claude {}
