//! Copilot CLI.

mod hooks;
mod inventory;

use std::path::{Path, PathBuf};

use super::{Form, Reading, Transcripts};
use crate::config::Env;

pub struct Copilot;

impl Transcripts for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn title(&self) -> &'static str {
        "Copilot CLI"
    }

    fn folder(&self, env: &Env) -> PathBuf {
        env.folder("COPILOT_HOME", ".copilot")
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
