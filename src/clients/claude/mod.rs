//! Claude Code.

mod hooks;
mod inventory;

use std::path::{Path, PathBuf};

use super::{Form, Reading, Transcripts};
use crate::config::Env;

pub struct Claude;

impl Transcripts for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn folder(&self, env: &Env) -> PathBuf {
        env.folder("CLAUDE_CONFIG_DIR", ".claude")
    }

    fn roots(&self, _env: &Env) -> Vec<PathBuf> {
        Vec::new()
    }

    fn form(&self, _path: &Path) -> Option<Form> {
        None
    }

    fn recognises(&self, _path: &Path, _head: &[u8]) -> Option<Form> {
        None
    }

    fn reader(&self, _path: &Path, _state: Option<&[u8]>) -> Option<Box<dyn Reading>> {
        None
    }
}
