use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Copilot, EVENTS, SESSIONS, STORE, last_parts, names, ultracode};
use crate::clients::Transcripts;
use crate::clients::hooks::{
    Answer, Event, Hooking, Hooks, Lag, Live, Payload, Status, Step, TurnNames, is_plain_name, typed_command,
};
use crate::config::Env;
use crate::model::{Name, Time};

/// A member's names under a camelCase event and under a PascalCase one.
type Member = [&'static str; 2];

const SESSION: Member = ["sessionId", "session_id"];
const TRANSCRIPT: Member = ["transcriptPath", "transcript_path"];
const PARENT: Member = ["parentAgentId", "parent_agent_id"];

impl Hooks for Copilot {
    fn hooking(&self) -> Hooking {
        Hooking::Live(&Copilot)
    }
}

impl Live for Copilot {
    fn steps(&self) -> &'static [(&'static str, Step)] {
        &[
            ("userPromptSubmitted", Step::Prompt),
            ("UserPromptSubmit", Step::Prompt),
            ("preToolUse", Step::Tool),
            ("permissionRequest", Step::Tool),
            ("postToolUse", Step::Tool),
            ("agentStop", Step::TurnEnded),
            ("Stop", Step::TurnEnded),
            ("errorOccurred", Step::TurnBroke),
            ("sessionEnd", Step::SessionEnded),
        ]
    }

    /// Its variables are no sign: a client started from Copilot's shell inherits them.
    fn has_sent(&self, env: &Env, payload: &Payload) -> bool {
        match transcript(payload) {
            Some(path) => self.form(&path).is_some(),
            None => session_on_disk(env, payload).is_some(),
        }
    }

    /// Inside a subagent `sessionId` is the agent's id, and a path is the parent's.
    fn event(&self, env: &Env, _name: &str, payload: &Payload) -> Event {
        let thread: Option<Name> = get(payload, SESSION);
        let transcript = transcript(payload);
        let in_path = transcript.as_deref().and_then(|path| match last_parts(path) {
            [SESSIONS, session, EVENTS] => Some(Name::new(session)),
            _ => None,
        });
        let session = in_path.or_else(|| session_on_disk(env, payload)).or(thread.clone());
        let agent = thread.filter(|thread| Some(thread) != session.as_ref());
        let latest = session.as_ref().map(|session| match &agent {
            Some(agent) => names::agent(session, agent),
            None => names::main_thread(session),
        });
        let written = || Time::parse(&payload.get::<Name>("timestamp")?);
        Event {
            session,
            transcript,
            folder: payload.get("cwd"),
            time: payload.get("timestamp").and_then(Time::from_millis).or_else(written),
            turn: latest.map(|latest| TurnNames { exact: None, latest }),
            is_in_subagent: agent.is_some(),
            lag: Lag::WholeTurn,
            is_forced: payload.get("stop_hook_active") == Some(true),
            commands: Vec::from_iter(payload.get("prompt").and_then(|prompt: String| command_in(&prompt))),
            ..Event::default()
        }
    }

    fn reply(&self, name: &str, _event: &Event, answer: Answer) -> Vec<Value> {
        // Copilot takes such a line out of the output, so it is never read as a decision.
        let progress = |line| json!({ "type": "progress", "message": line });
        match answer {
            Answer::Notice(line) => vec![progress(line)],
            Answer::Stop(line) if name == "permissionRequest" => {
                vec![json!({ "behavior": "deny", "message": line, "interrupt": true })]
            }
            Answer::Stop(_) => Vec::new(),
            Answer::Refusal(line) => vec![json!({ "decision": "block", "reason": line })],
        }
    }

    fn status(&self, payload: &Payload) -> Status {
        let tokens: Option<u64> = payload.at("/context_window/current_context_tokens");
        let size = payload.at("/context_window/context_window_size").filter(|&size: &u64| size > 0);
        let last_prompt =
            payload.at("/context_window/last_call_input_tokens").filter(|&count: &u64| count > 0);
        Status {
            model: payload.at("/model/id"),
            context_share: tokens.zip(size).map(|(tokens, size)| tokens as f64 / size as f64),
            context_tokens: tokens.or(last_prompt),
            ..Status::default()
        }
    }

    fn find_transcript(&self, env: &Env, session: &str) -> Option<PathBuf> {
        Some(self.folder(env).join(SESSIONS).join(session).join(EVENTS)).filter(|path| path.is_file())
    }

    fn companions(&self, env: &Env, _event: &Event, transcript: &Path) -> Vec<PathBuf> {
        let Some(folder) = transcript.ancestors().nth(3) else { return Vec::new() };
        [ultracode::latest_files(env, folder), vec![folder.join(STORE)]].concat()
    }
}

fn get<T: DeserializeOwned>(payload: &Payload, member: Member) -> Option<T> {
    member.into_iter().find_map(|name| payload.get(name))
}

fn transcript(payload: &Payload) -> Option<PathBuf> {
    get(payload, TRANSCRIPT).filter(|path: &PathBuf| !path.as_os_str().is_empty())
}

/// The one of the payload's ids that Copilot keeps a session for.
fn session_on_disk(env: &Env, payload: &Payload) -> Option<Name> {
    let sessions = Copilot.folder(env).join(SESSIONS);
    let mut ids = [SESSION, PARENT].into_iter().filter_map(|member| get::<Name>(payload, member));
    ids.find(|id| is_plain_name(id) && sessions.join(id.as_str()).is_dir())
}

/// The prompt of a typed skill is already expanded, except under `-p`.
fn command_in(prompt: &str) -> Option<Name> {
    typed_command(prompt.strip_prefix("The user explicitly invoked the \"").unwrap_or(prompt))
}
