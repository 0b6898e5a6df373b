use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Copilot, SESSIONS, STORE, last_parts, names};
use crate::clients::Transcripts;
use crate::clients::hooks::{Hooking, Hooks, Lag, Live, Payload, TurnNames};
use crate::config::Env;

impl Hooks for Copilot {
    fn hooking(&self) -> Hooking {
        Hooking::Live(&Copilot)
    }
}

impl Live for Copilot {
    /// Its variables are no sign: a client started from Copilot's shell inherits them.
    fn has_sent(&self, payload: &Payload) -> bool {
        match payload.transcript_path.as_deref().filter(|path| !path.as_os_str().is_empty()) {
            Some(path) => self.form(path).is_some(),
            None => payload.timestamp.is_some(),
        }
    }

    fn find_transcript(&self, env: &Env, session: &str) -> Option<PathBuf> {
        Some(self.folder(env).join(SESSIONS).join(session).join("events.jsonl")).filter(|path| path.is_file())
    }

    fn companions(&self, _env: &Env, _payload: &Payload, transcript: &Path) -> Vec<PathBuf> {
        transcript.ancestors().nth(3).map(|folder| folder.join(STORE)).into_iter().collect()
    }

    /// `agentStop` also fires inside a subagent, under the agent's id and with the parent's path.
    fn ending_turn(&self, payload: &Payload, transcript: &Path) -> Option<TurnNames> {
        let [session, _] = last_parts(transcript);
        (payload.session_id.as_deref() == Some(session))
            .then(|| TurnNames { exact: None, latest: names::main_thread(session) })
    }

    fn lag(&self, _env: &Env) -> Lag {
        Lag::WholeTurn
    }

    /// Copilot takes this line out of the output, so it is never read as a decision.
    fn notice(&self, line: &str) -> Value {
        json!({ "type": "progress", "message": line })
    }
}
