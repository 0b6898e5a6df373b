use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Gemini, keys, places};
use crate::clients::hooks::{Answer, Event, Hooking, Hooks, Live, Payload, Step, TurnNames, is_plain_name};
use crate::clients::inventory::subfolders;
use crate::clients::{Transcripts, files_beside};
use crate::config::Env;
use crate::model::{Name, Time};

/// A file's name has this much of its session's id.
const SHORT_ID: usize = 8;

impl Hooks for Gemini {
    fn hooking(&self) -> Hooking {
        Hooking::Live(&Gemini)
    }
}

impl Live for Gemini {
    fn steps(&self) -> &'static [(&'static str, Step)] {
        &[
            ("BeforeAgent", Step::Prompt),
            ("BeforeModel", Step::Call),
            ("AfterAgent", Step::TurnEnded),
            ("SessionEnd", Step::SessionEnded),
        ]
    }

    /// Inside a subagent every field is its parent's.
    fn event(&self, _env: &Env, _name: &str, payload: &Payload) -> Event {
        let session: Option<Name> = payload.get("session_id");
        Event {
            transcript: payload.get("transcript_path"),
            folder: payload.get("cwd"),
            time: payload.get::<String>("timestamp").and_then(|time| Time::parse(&time)),
            turn: session
                .as_ref()
                .map(|session| TurnNames { exact: None, latest: keys::main_thread(session) }),
            is_forced: payload.get("stop_hook_active") == Some(true),
            session,
            ..Event::default()
        }
    }

    /// Never `"decision": "block"`, after which the model is asked again.
    fn reply(&self, _name: &str, _event: &Event, answer: Answer) -> Vec<Value> {
        vec![match answer {
            Answer::Notice(line) => json!({ "systemMessage": line }),
            Answer::Stop(line) | Answer::Refusal(line) => json!({ "continue": false, "stopReason": line }),
        }]
    }

    fn find_transcript(&self, env: &Env, session: &str) -> Option<PathBuf> {
        let ending = format!("-{}.json", session.get(..SHORT_ID).unwrap_or(session));
        let projects = self.roots(env).into_iter().flat_map(|root| subfolders(&root));
        let is_its = |name: &str| name.strip_suffix('l').unwrap_or(name).ends_with(&ending);
        // The greatest is the latest, and a line file sooner than the document that it was made from.
        projects.flat_map(|project| files_beside(&project.join(places::CHATS).join(session), is_its)).max()
    }

    fn companions(&self, _env: &Env, event: &Event, transcript: &Path) -> Vec<PathBuf> {
        let session = event.session.iter().filter(|session| is_plain_name(session));
        session.map(|session| transcript.with_file_name(session.as_str())).collect()
    }
}
