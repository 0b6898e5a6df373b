//! Codex, which writes one rollout file for each thread.

mod children;
mod counter;
mod goal;
mod hooks;
mod inventory;
mod kind;
mod limits;
mod reader;
mod settings;
mod skills;
mod thread;
mod tools;
mod turn;
mod wire;

use std::path::{Path, PathBuf};

use self::kind::Kind;
use self::reader::Rollout;
use super::{Form, Reading, Transcripts, resume};
use crate::config::Env;
use crate::jsonl;

/// The home of the Codex that Xcode runs, below the user's.
const IN_XCODE: &str = "Library/Developer/Xcode/CodingAssistant/codex";
const ROLLOUT_FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];

pub struct Codex;

impl Transcripts for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    fn controls(&self) -> super::Controls {
        super::Controls {
            new_session: "start afresh with /new",
            compact: "/compact",
            trim_startup: "see /mcp, turn off unused mcp_servers and skills in config.toml",
            standard_tier: "turn /fast off, or drop service_tier from config.toml,",
            subagent_model: "set model in the agent's file under .codex/agents",
            ..super::Controls::GENERAL
        }
    }

    fn folder(&self, env: &Env) -> PathBuf {
        env.folder("CODEX_HOME", ".codex")
    }

    fn roots(&self, env: &Env) -> Vec<PathBuf> {
        let mut homes = vec![self.folder(env), env.home.join(IN_XCODE)];
        homes.dedup();
        homes.iter().flat_map(|home| ROLLOUT_FOLDERS.map(|name| home.join(name))).collect()
    }

    fn form(&self, path: &Path) -> Option<Form> {
        let name = path.file_name()?.as_encoded_bytes();
        if name.ends_with(b".jsonl.zst") {
            Some(Form::CompressedLines)
        } else {
            name.ends_with(b".jsonl").then_some(Form::Lines)
        }
    }

    fn recognises(&self, path: &Path, head: &[u8]) -> Option<Form> {
        let first = head.split(|&byte| byte == b'\n').map(jsonl::trim).find(|line| !line.is_empty())?;
        if Kind::of(first) == Ok(Kind::SessionMeta) {
            return Some(Form::Lines);
        }
        self.form(path).filter(|&form| form == Form::CompressedLines || thread_in_name(path).is_some())
    }

    /// A child's rollout is in the folder of the day on which it began, and may have been archived alone.
    fn neighbours(&self, path: &Path) -> Vec<PathBuf> {
        match path.ancestors().take(5).find(|above| ROLLOUT_FOLDERS.iter().any(|name| above.ends_with(name)))
        {
            Some(root) => ROLLOUT_FOLDERS.map(|name| root.with_file_name(name)).into(),
            None => super::files_beside(path, |name| name.starts_with("rollout-")),
        }
    }

    fn reader_version(&self) -> u8 {
        2
    }

    fn reader(&self, path: &Path, state: Option<&[u8]>) -> Option<Box<dyn Reading>> {
        resume(state, || Rollout::new(thread_in_name(path).unwrap_or("unknown")))
    }
}

/// The thread id in `rollout-<time>-<thread id>[_<rollout id>].jsonl`.
fn thread_in_name(path: &Path) -> Option<&str> {
    let stamped = path.file_name()?.to_str()?.strip_prefix("rollout-")?;
    stamped.get("YYYY-MM-DDThh-mm-ss-".len()..)?.split(['_', '.']).next()
}
