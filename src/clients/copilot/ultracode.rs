//! Ultracode, of the Costas agent plugin, runs each of a workflow's agents as a session of its own.
//!
//! The parent's tool result names the workflow, and the workflow's `state.json` names the sessions.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{EVENTS, PLUGIN_DATA, SESSIONS, names};
use crate::clients::Reader;
use crate::clients::hooks::is_plain_name;
use crate::config::Env;
use crate::jsonl::{self, BadLine, Stamp, Text, record};
use crate::model::{Facts, Key, Name, Origin, Session, Turn};

/// How many workflows a hook looks into.
const LATEST_WORKFLOWS: usize = 4;

/// The one turn of a child session, which its transcript and `state.json` both describe.
pub fn task(session: &str) -> (Key, Turn) {
    let turn = Turn { origin: Origin::Task, agent: Some(Name::new_static("ultracode")), ..Turn::default() };
    (Key::of("copilot ultracode child").and(session), turn)
}

/// The name of the workflow that a tool's result says it has started or resumed.
pub fn set_going(result: &str) -> Option<Key> {
    record! {
        struct Answer<'a> {
            "runId" required => run_id: Text<'a>,
            "message" => message: Text<'a>,
        }
    }

    let answer: Answer = jsonl::parse(result.as_bytes()).ok()?;
    (!answer.message.contains("already active")).then(|| names::workflow(&answer.run_id))
}

record! {
    struct State<'a> {
        "runId" => run_id: Option<Text<'a>>,
        "agentCalls" => agent_calls: BTreeMap<Name, AgentCall<'a>>,
    }

    struct AgentCall<'a> {
        // Absent while the call waits for its turn.
        "sessionId" => session_id: Option<Text<'a>>,
        "startedAt" => started_at: Option<Stamp>,
    }
}

/// The `state.json` and the children's transcripts of the workflows that changed last. No hook fires in a
/// child, and nothing in its files names its parent. `folder` is Copilot's own.
pub fn latest_files(env: &Env, folder: &Path) -> Vec<PathBuf> {
    let inside =
        |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let moved = env.var("COPILOT_PLUGIN_DATA").map(PathBuf::from);
    let mut workflows = Vec::new();
    for plugin in inside(folder.join(PLUGIN_DATA)).flat_map(inside).chain(moved) {
        let data = plugin.join("ultracode");
        let sessions = data.join("sdk").join(SESSIONS);
        for state in inside(data.join("runs")).map(|workflow| workflow.join("state.json")) {
            let changed =
                fs::metadata(&state).ok().filter(fs::Metadata::is_file).and_then(|it| it.modified().ok());
            workflows.extend(changed.map(|changed| (changed, state, sessions.clone())));
        }
    }
    workflows.sort_unstable();
    workflows.dedup();
    let mut files = Vec::new();
    for (_, path, sessions) in workflows.into_iter().rev().take(LATEST_WORKFLOWS) {
        let document = fs::read(&path).unwrap_or_default();
        files.push(path);
        let calls =
            jsonl::parse::<State>(&document).into_iter().flat_map(|state| state.agent_calls.into_values());
        let children = calls.filter_map(|call| call.session_id).filter(|id| is_plain_name(id));
        files.extend(children.map(|id| sessions.join(&*id).join(EVENTS)));
    }
    files
}

/// Reads a workflow's `state.json`.
#[derive(Serialize, Deserialize)]
pub struct Workflow {
    /// The name of its folder, which is the workflow's id.
    pub id: Name,
}

impl Reader for Workflow {
    const OPENING: &'static [u8] = br#"{"version":"#;

    fn read(&mut self, document: &[u8], facts: &mut Facts) -> Result<(), BadLine> {
        let state: State = jsonl::parse(document)?;
        for call in state.agent_calls.into_values() {
            let Some(session) = call.session_id.as_ref().map(Text::name) else { continue };
            let (key, task) = task(&session);
            let link = Turn {
                session: Some(Session::Origin(session)),
                start: call.started_at.map(|stamp| stamp.0),
                causes: vec![(0, names::workflow(state.run_id.as_deref().unwrap_or(&self.id)))],
                ..task
            };
            facts.turn(key, link);
        }
        Ok(())
    }
}
