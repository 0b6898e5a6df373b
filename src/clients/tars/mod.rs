//! TARS, which keeps what was said, what was spent and which subagents ran in three kinds of file.

mod agent_runs;
mod hooks;
mod inventory;
mod names;
mod settings;
mod transcript;
mod usage;
mod workspace;

use std::path::{Path, PathBuf};

use self::agent_runs::AgentRuns;
use self::settings::Settings;
use self::transcript::Transcript;
use self::usage::UsageLog;
use self::workspace::Workspace;
use super::{Form, Reading, Transcripts, resume, resume_with};
use crate::config::Env;

const AGENT_RUNS: &str = "runs.json";

pub struct Tars;

impl Transcripts for Tars {
    fn name(&self) -> &'static str {
        "tars"
    }

    fn title(&self) -> &'static str {
        "TARS"
    }

    fn folder(&self, env: &Env) -> PathBuf {
        Settings::of(env).workspace
    }

    fn roots(&self, env: &Env) -> Vec<PathBuf> {
        roots_in(&self.folder(env))
    }

    fn enters(&self, _folder: &Path) -> bool {
        false
    }

    fn form(&self, path: &Path) -> Option<Form> {
        if path.ends_with(AGENT_RUNS) {
            return Some(Form::Document);
        }
        // Other logs, such as `signals-DATE.jsonl`, lie beside the days of usage.
        let is_day = jsonl_stem(path)?.starts_with(|first: char| first.is_ascii_digit());
        (session_of(path).is_some() || (is_day && path.parent()?.ends_with("usage"))).then_some(Form::Lines)
    }

    fn recognises(&self, path: &Path, head: &[u8]) -> Option<Form> {
        let has = |key: &str| memchr::memmem::find(head, format!("\"{key}\":").as_bytes()).is_some();
        if path.ends_with(AGENT_RUNS) {
            return (has("runs") && has("run_id")).then_some(Form::Document);
        }
        jsonl_stem(path)?;
        let keys =
            if session_of(path).is_some() { ["role", "content"] } else { ["pricing_known", "input_tokens"] };
        keys.into_iter().all(has).then_some(Form::Lines)
    }

    /// A transcript has no usage of its own.
    fn neighbours(&self, path: &Path) -> Vec<PathBuf> {
        session_of(path).and(path.ancestors().nth(2)).map(roots_in).unwrap_or_default()
    }

    fn reader_version(&self) -> u8 {
        2
    }

    fn reader(&self, path: &Path, state: Option<&[u8]>) -> Option<Box<dyn Reading>> {
        if path.ends_with(AGENT_RUNS) {
            return resume(state, || AgentRuns);
        }
        let workspace = Workspace::at(path.parent()?.parent().unwrap_or(path));
        match session_of(path) {
            Some(session) => resume_with(state, || Transcript::new(session), |it| it.within(workspace)),
            None => resume_with(state, UsageLog::default, |log| log.within(workspace)),
        }
    }
}

fn roots_in(workspace: &Path) -> Vec<PathBuf> {
    // The runtime's folder was renamed after 0.28.
    let runtimes =
        ["gateway", "agentruntime"].map(|name| workspace.join("_shared").join(name).join(AGENT_RUNS));
    [workspace.join("sessions")].into_iter().chain(runtimes).chain([workspace.join("usage")]).collect()
}

fn jsonl_stem(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()?.strip_suffix(".jsonl")
}

/// Only its file's name tells whose a transcript is.
fn session_of(path: &Path) -> Option<&str> {
    let id = jsonl_stem(path).filter(|id| !id.contains('.'))?;
    let is_generated = id.len() == 16 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    (is_generated || path.parent()?.ends_with("sessions")).then_some(id)
}
