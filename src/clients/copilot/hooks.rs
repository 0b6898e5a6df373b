use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Copilot, SESSIONS, STORE, last_parts, names};
use crate::clients::Transcripts;
use crate::clients::hooks::{HookFile, Hooking, Hooks, Lag, Live, Payload, Settings, TurnNames, posix_line};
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

impl Settings for Copilot {
    /// 1.0.63 heeds only the first file by name, even one whose hook has no decision to give.
    fn hook_file(&self, env: &Env) -> HookFile {
        let path = self.folder(env).join("hooks").join("zz-cmdmeter.json");
        HookFile { path, has_groups: false, own_blank: Some("{\n  \"version\": 1\n}\n") }
    }

    fn events(&self) -> &'static [&'static str] {
        &["agentStop", "subagentStop", "errorOccurred", "sessionEnd"]
    }

    /// Not the `exec` form, whose progress lines are not shown.
    fn handler(&self, program: &str, event: &str) -> Value {
        json!({
            "type": "command",
            "bash": posix_line(program, self.name(), event),
            "powershell": format!("& '{}' {} {event}", program.replace('\'', "''"), self.name()),
            "timeoutSec": 5,
        })
    }
}
