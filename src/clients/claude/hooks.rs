use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Claude, keys};
use crate::clients::Transcripts;
use crate::clients::hooks::{Hooking, Hooks, Lag, Live, Payload, TurnNames};
use crate::config::Env;
use crate::model::Key;

impl Hooks for Claude {
    fn hooking(&self) -> Hooking {
        Hooking::Live(&Claude)
    }
}

impl Live for Claude {
    fn find_transcript(&self, env: &Env, session: &str) -> Option<PathBuf> {
        let projects = self.roots(env).into_iter().filter_map(|root| fs::read_dir(root).ok());
        let mut paths =
            projects.flatten().flatten().map(|project| project.path().join(format!("{session}.jsonl")));
        paths.find(|path| path.is_file())
    }

    fn companions(&self, _env: &Env, _payload: &Payload, transcript: &Path) -> Vec<PathBuf> {
        vec![transcript.with_extension("").join("subagents")]
    }

    fn ending_turn(&self, payload: &Payload, _transcript: &Path) -> Option<TurnNames> {
        let session = payload.session_id.as_ref()?;
        let exact = payload.prompt_id.as_ref().map(|id| keys::prompt(session, id));
        Some(TurnNames { exact, latest: keys::main_thread(session) })
    }

    /// A headless session may keep no transcript at all, so a missing turn is not worth a wait.
    fn lag(&self, env: &Env) -> Lag {
        let entrypoint = env.var("CLAUDE_CODE_ENTRYPOINT").unwrap_or_default();
        if entrypoint.as_encoded_bytes().starts_with(b"sdk") { Lag::ClosingReply } else { Lag::WholeTurn }
    }

    fn busy_agents(&self, payload: &Payload) -> Option<Vec<Key>> {
        let (session, tasks) = (payload.session_id.as_ref()?, payload.background_tasks.as_ref()?);
        let agents = tasks.iter().filter(|task| matches!(&*task.r#type, "subagent" | "workflow"));
        let busy = agents.filter(|task| matches!(&*task.status, "running" | "pending"));
        Some(busy.map(|task| keys::agent(session, &task.id)).collect())
    }

    fn notice(&self, line: &str) -> Value {
        json!({ "systemMessage": line })
    }
}
