//! Copilot CLI: each session's `events.jsonl`, the store that all sessions share, and the files of
//! the Ultracode plugin's children.

mod hooks;
mod inventory;
mod kind;
mod messages;
mod names;
mod reader;
mod settings;
mod skills;
mod store;
mod threads;
mod tools;
mod totals;
mod ultracode;
mod usage;
mod wire;

use std::path::{Path, PathBuf};

use super::{Form, Intake, Reading, Transcripts, database, resume};
use crate::config::Env;
use crate::jsonl;
use crate::model::Name;

const SESSIONS: &str = "session-state";
const EVENTS: &str = "events.jsonl";
const STORE: &str = "session-store.db";
const PLUGIN_DATA: &str = "plugin-data";

pub struct Copilot;

impl Transcripts for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn title(&self) -> &'static str {
        "Copilot CLI"
    }

    fn controls(&self) -> super::Controls {
        super::Controls {
            new_session: "/clear",
            compact: "/compact",
            trim_startup: "see /context, turn off what you do not use in /mcp and /plugin",
            subagent_model: "set model: in the agent's .agent.md",
            ..super::Controls::GENERAL
        }
    }

    fn folder(&self, env: &Env) -> PathBuf {
        env.folder("COPILOT_HOME", ".copilot")
    }

    fn roots(&self, env: &Env) -> Vec<PathBuf> {
        let folder = self.folder(env);
        let mut roots = vec![folder.join(SESSIONS), folder.join(PLUGIN_DATA)];
        let moved = env.var("COPILOT_PLUGIN_DATA").map(|data| Path::new(&data).join("ultracode"));
        roots.extend(moved.filter(|moved| !moved.starts_with(&roots[1])));
        // Last, so that most rows find their runs already there.
        roots.push(folder.join(STORE));
        roots
    }

    /// Sessions and workflows keep whole working trees beside their records.
    fn enters(&self, folder: &Path) -> bool {
        matches!(
            last_parts::<4>(folder),
            [.., PLUGIN_DATA, _]
                | [_, PLUGIN_DATA, _, _]
                | [.., "ultracode"]
                | [.., "ultracode", "sdk" | "runs"]
                | [_, "ultracode", "sdk", SESSIONS]
                | [_, "ultracode", "runs", _]
        )
    }

    fn only_source_in(&self, folder: &Path) -> Option<&'static str> {
        matches!(last_parts(folder), [SESSIONS, _]).then_some(EVENTS)
    }

    fn form(&self, path: &Path) -> Option<Form> {
        match last_parts::<4>(path) {
            [_, SESSIONS, _, EVENTS] => Some(Form::Lines),
            ["ultracode", "runs", _, "state.json"] => Some(Form::Document),
            [.., STORE] => Some(Form::Rows),
            _ => None,
        }
    }

    fn recognises(&self, path: &Path, head: &[u8]) -> Option<Form> {
        let mut lines = head.split(|&byte| byte == b'\n').map(jsonl::trim);
        let starts_a_session = lines.any(|line| kind::Kind::of(line) == Ok(kind::Kind::Start));
        self.form(path).or(starts_a_session.then_some(Form::Lines))
    }

    fn neighbours(&self, path: &Path) -> Vec<PathBuf> {
        let folder = path.ancestors().nth(3).filter(|_| matches!(last_parts(path), [SESSIONS, _, _]));
        folder.map_or_else(
            || vec![path.with_file_name(STORE)],
            |folder| vec![folder.join(PLUGIN_DATA), folder.join(STORE)],
        )
    }

    fn reader_version(&self) -> u8 {
        2
    }

    fn reader(&self, path: &Path, state: Option<&[u8]>) -> Option<Box<dyn Reading>> {
        let [folder, _] = last_parts(path);
        match self.form(path) {
            Some(Form::Rows) => resume(state, || store::Rows),
            Some(Form::Document) => resume(state, || ultracode::Workflow { id: Name::new(folder) }),
            _ => resume(state, || {
                let is_child = matches!(last_parts(path), ["ultracode", "sdk", SESSIONS, _, _]);
                reader::Events::new(Name::new(folder), is_child)
            }),
        }
    }

    fn parts(&self, path: &Path) -> Vec<PathBuf> {
        Vec::from_iter(path.ends_with(STORE).then(|| database::log_of(path)))
    }

    fn read_rows(
        &self,
        path: &Path,
        cursor: Option<&[u8]>,
        intake: &mut dyn Intake,
    ) -> anyhow::Result<Vec<u8>> {
        store::read(path, cursor, intake)
    }
}

/// The last `N` names in a path. One that is missing or is not UTF-8 is empty.
fn last_parts<const N: usize>(path: &Path) -> [&str; N] {
    let mut parts = [""; N];
    for (part, name) in parts.iter_mut().rev().zip(path.iter().rev()) {
        *part = name.to_str().unwrap_or_default();
    }
    parts
}

/// Adds to a list in a reader's state, which must stay small, by dropping the oldest item.
fn push_bounded<T>(list: &mut Vec<T>, item: T) {
    const MAX_ITEMS: usize = 16;
    if list.len() == MAX_ITEMS {
        list.remove(0);
    }
    list.push(item);
}
