//! OpenAgent, which has no transcripts for others to read. Its hook keeps a spool, and the scan reads that.

mod hooks;
mod inventory;
mod reader;
mod spool;
mod usage;

use std::path::{Path, PathBuf};

use self::reader::SpoolReader;
use super::{Form, Reader, Reading, Transcripts, resume};
use crate::config::Env;

pub struct OpenAgent;

impl Transcripts for OpenAgent {
    fn name(&self) -> &'static str {
        "openagent"
    }

    fn title(&self) -> &'static str {
        "OpenAgent"
    }

    fn folder(&self, env: &Env) -> PathBuf {
        env.folder("OPENAGENT_HOME", ".openagent")
    }

    fn roots(&self, env: &Env) -> Vec<PathBuf> {
        let mut roots = vec![spool::usual_folder(env), spool::folder(env)];
        roots.dedup();
        roots
    }

    fn form(&self, path: &Path) -> Option<Form> {
        path.extension().is_some_and(|ending| ending == "jsonl").then_some(Form::Lines)
    }

    fn recognises(&self, path: &Path, head: &[u8]) -> Option<Form> {
        self.form(path).filter(|_| head.starts_with(SpoolReader::OPENING))
    }

    fn reader(&self, _path: &Path, state: Option<&[u8]>) -> Option<Box<dyn Reading>> {
        resume(state, SpoolReader::default)
    }
}
