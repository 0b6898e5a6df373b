//! Codex.

mod hooks;
mod inventory;

use std::path::{Path, PathBuf};

use super::{Form, Reading, Transcripts};
use crate::config::Env;

pub struct Codex;

impl Transcripts for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    fn folder(&self, env: &Env) -> PathBuf {
        env.folder("CODEX_HOME", ".codex")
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
