//! The events that `plugin.js` passes on. They name a session and nothing else, so the rest is looked up.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::tables::Tables;
use super::wire::Session;
use super::{OpenCode, databases, folders, thread};
use crate::clients::hooks::{Answer, Event, Hooking, Hooks, Live, Payload, Step, TurnNames, is_plain_name};
use crate::config::Env;
use crate::model::Name;

/// Deeper than subagents go, should parents ever form a ring.
const MAX_DEPTH: usize = 64;

impl Hooks for OpenCode {
    fn hooking(&self) -> Hooking {
        Hooking::Live(&OpenCode)
    }
}

impl Live for OpenCode {
    fn steps(&self) -> &'static [(&'static str, Step)] {
        &[("chat.params", Step::Call), ("session.idle", Step::TurnEnded), ("dispose", Step::SessionEnded)]
    }

    fn event(&self, env: &Env, _name: &str, payload: &Payload) -> Event {
        let Some(id) = payload.get::<Name>("sessionID").filter(|id| is_plain_name(id)) else {
            return Event::default();
        };
        let turn = Some(TurnNames { exact: None, latest: thread::latest_turn_in(&id) });
        let Some((source, root)) = root_of(env, &id) else {
            return Event { session: Some(id), turn, ..Event::default() };
        };
        Event {
            is_in_subagent: root.id != id,
            session: Some(root.id),
            transcript: Some(source),
            folder: root.directory.map(|folder| folder.as_str().into()),
            turn,
            ..Event::default()
        }
    }

    fn reply(&self, _name: &str, _event: &Event, answer: Answer) -> Vec<Value> {
        vec![match answer {
            Answer::Notice(line) => json!({ "notice": line }),
            Answer::Stop(line) | Answer::Refusal(line) => json!({ "stop": line }),
        }]
    }

    /// For a session that was not found. If the database cannot be read, the log then says so.
    fn find_transcript(&self, env: &Env, _session: &str) -> Option<PathBuf> {
        databases(env).into_iter().find(|database| database.is_file())
    }

    fn companions(&self, _env: &Env, _event: &Event, transcript: &Path) -> Vec<PathBuf> {
        if folders::is_session(transcript) { folders::family(transcript) } else { Vec::new() }
    }
}

/// The session that the user types in, and the source that holds it.
fn root_of(env: &Env, id: &str) -> Option<(PathBuf, Session)> {
    let in_database = |path: PathBuf| {
        let tables = Tables::open(&path).ok()??;
        climb(id, |id| Some((path.clone(), tables.session(id).ok()??)))
    };
    let in_folders = |id: &str| {
        let file = folders::find(env, id).filter(|_| is_plain_name(id))?;
        folders::session(&file).map(|session| (file, session))
    };
    databases(env).into_iter().find_map(in_database).or_else(|| climb(id, in_folders))
}

fn climb(id: &str, find: impl Fn(&str) -> Option<(PathBuf, Session)>) -> Option<(PathBuf, Session)> {
    std::iter::successors(find(id), |(_, session)| find(session.parent.as_ref()?)).take(MAX_DEPTH).last()
}
