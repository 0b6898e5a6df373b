//! Claude Code.

mod agent_meta;
mod calls;
mod head;
mod hooks;
mod identity;
mod ids;
mod inventory;
mod keys;
mod launches;
mod main_thread;
mod model_calls;
mod places;
mod reader;
mod report;
mod said;
mod schedule;
mod settings;
mod side_thread;
mod skills;
mod team;
mod thread;
mod tools;
mod totals;
mod usage;
mod wire;

use std::path::{Path, PathBuf};

use self::agent_meta::AgentMeta;
use self::reader::Transcript;
use super::{Form, Reading, Transcripts, resume};
use crate::config::Env;
use crate::jsonl;

pub struct Claude;

impl Transcripts for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn controls(&self) -> super::Controls {
        super::Controls {
            new_session: "/clear",
            compact: "/compact",
            trim_startup: "see /context, turn off what you do not use in /mcp and /plugin",
            standard_tier: "turn /fast off",
            subagent_model: "set model: in the agent's file, or CLAUDE_CODE_SUBAGENT_MODEL",
            instructions: "CLAUDE.md",
        }
    }

    fn folder(&self, env: &Env) -> PathBuf {
        env.folder("CLAUDE_CONFIG_DIR", ".claude")
    }

    fn roots(&self, env: &Env) -> Vec<PathBuf> {
        let mut roots = vec![self.folder(env).join("projects")];
        roots.extend(places::further_roots(env));
        roots.sort();
        roots.dedup();
        roots
    }

    /// These hold what tools and the model wrote, which can be JSON lines of any kind.
    fn enters(&self, folder: &Path) -> bool {
        !folder.ends_with("tool-results") && !folder.ends_with("memory")
    }

    fn form(&self, path: &Path) -> Option<Form> {
        let name = path.file_name()?.as_encoded_bytes();
        let is_workflow_journal = name == b"journal.jsonl";
        if (name.ends_with(b".jsonl") || name.ends_with(b".jsonl.record")) && !is_workflow_journal {
            Some(Form::Lines)
        } else {
            AgentMeta::at(path).map(|_| Form::Document)
        }
    }

    fn recognises(&self, path: &Path, head: &[u8]) -> Option<Form> {
        if AgentMeta::at(path).is_some() {
            return Some(Form::Document);
        }
        let mut lines = head.split(|&byte| byte == b'\n').map(jsonl::trim);
        lines.any(head::is_claudes).then_some(Form::Lines)
    }

    fn session_at<'a>(&self, path: &'a Path) -> Option<&'a str> {
        ids::session_at(path)
    }

    /// Early versions kept subagents' files beside the session's own.
    fn neighbours(&self, path: &Path) -> Vec<PathBuf> {
        [vec![path.with_extension("")], super::files_beside(path, |name| name.starts_with("agent-"))].concat()
    }

    fn reader_version(&self) -> u8 {
        2
    }

    fn reader(&self, path: &Path, state: Option<&[u8]>) -> Option<Box<dyn Reading>> {
        match AgentMeta::at(path) {
            Some(meta) => resume(None, || meta),
            None => resume(state, || Transcript::at(path)),
        }
    }
}
