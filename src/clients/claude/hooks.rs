use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Claude, keys};
use crate::clients::Transcripts;
use crate::clients::hooks::{
    Answer, Cache, Event, Hooking, Hooks, Lag, Live, Payload, Status, Step, TurnNames, typed_command,
};
use crate::config::Env;
use crate::model::{Key, Limit, LimitReading, Name, Time};

#[derive(Default, Deserialize)]
#[serde(default)]
struct BackgroundTask {
    id: Name,
    r#type: Name,
    status: Name,
}

impl Hooks for Claude {
    fn hooking(&self) -> Hooking {
        Hooking::Live(&Claude)
    }
}

impl Live for Claude {
    fn steps(&self) -> &'static [(&'static str, Step)] {
        &[
            ("UserPromptExpansion", Step::Prompt),
            ("UserPromptSubmit", Step::Prompt),
            ("PreToolUse", Step::Tool),
            ("PostToolUse", Step::Tool),
            ("PostToolBatch", Step::Tool),
            ("Stop", Step::TurnEnded),
            ("StopFailure", Step::TurnBroke),
            ("SessionEnd", Step::SessionEnded),
        ]
    }

    fn event(&self, env: &Env, _name: &str, payload: &Payload) -> Event {
        let session: Option<Name> = payload.get("session_id");
        let agent: Option<Name> = payload.get("agent_id");
        let turn = session.as_ref().map(|session| match &agent {
            // Its `prompt_id` is the current prompt, which need not be the one that started it.
            Some(agent) => TurnNames { exact: None, latest: keys::agent(session, agent) },
            None => TurnNames {
                exact: payload.get("prompt_id").map(|id: Name| keys::prompt(session, &id)),
                latest: keys::main_thread(session),
            },
        });
        Event {
            transcript: payload.get("transcript_path"),
            agent_transcript: payload.get("agent_transcript_path"),
            folder: payload.get("cwd"),
            turn,
            is_in_subagent: agent.is_some(),
            lag: lag(env),
            is_forced: payload.get("stop_hook_active") == Some(true),
            busy_agents: session.as_ref().and_then(|session| busy_agents(session, payload)),
            commands: Vec::from_iter(
                payload.get("command_name").or_else(|| typed_command(&payload.get::<String>("prompt")?)),
            ),
            session,
            ..Event::default()
        }
    }

    fn reply(&self, name: &str, _event: &Event, answer: Answer) -> Vec<Value> {
        match answer {
            Answer::Notice(line) => vec![json!({ "systemMessage": line })],
            Answer::Stop(line) => vec![json!({ "continue": false, "stopReason": line })],
            Answer::Refusal(line) if name == "UserPromptSubmit" => {
                vec![json!({ "decision": "block", "reason": line })]
            }
            Answer::Refusal(_) => Vec::new(),
        }
    }

    fn status(&self, payload: &Payload) -> Status {
        let counts =
            ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"];
        let last_call =
            counts.iter().filter_map(|name| payload.at(&format!("/context_window/current_usage/{name}")));
        let tokens = payload.at("/prompt_cache/recache_tokens_if_cold");
        let is_cold = payload.at("/prompt_cache/warm") == Some(false);
        let expires =
            if is_cold { Some(Time::MIN) } else { payload.at("/prompt_cache/expires_at").and_then(instant) };
        let is_long_lived = payload.at("/prompt_cache/ttl").is_some_and(|ttl: Name| ttl == "1h");
        Status {
            model: payload.at("/model/id"),
            context_share: payload.at("/context_window/used_percentage").map(|percent: f64| percent / 100.0),
            context_tokens: tokens.or_else(|| last_call.reduce(u64::saturating_add)),
            cache: expires.map(|expires| Cache { expires, is_long_lived }),
            readings: readings(payload),
        }
    }

    fn find_transcript(&self, env: &Env, session: &str) -> Option<PathBuf> {
        let projects = self.roots(env).into_iter().filter_map(|root| fs::read_dir(root).ok());
        let mut paths =
            projects.flatten().flatten().map(|project| project.path().join(format!("{session}.jsonl")));
        paths.find(|path| path.is_file())
    }

    fn companions(&self, _env: &Env, _event: &Event, transcript: &Path) -> Vec<PathBuf> {
        vec![transcript.with_extension("").join("subagents")]
    }
}

/// From Unix seconds.
fn instant(seconds: f64) -> Option<Time> {
    Time::from_millis((seconds * 1000.0) as i64)
}

/// Shortest window first. Only a subscription has any.
fn readings(payload: &Payload) -> Vec<LimitReading> {
    let (windows, now) =
        (payload.get::<serde_json::Map<_, _>>("rate_limits").unwrap_or_default(), Time::now());
    let reading = |(name, window): (&String, &Value)| {
        let (used, resets) = (window["used_percentage"].as_f64()?, instant(window["resets_at"].as_f64()?)?);
        LimitReading::new(Limit::named(Claude.name(), name)?, used, resets, now)
    };
    let mut readings: Vec<_> = windows.iter().filter_map(reading).collect();
    readings.sort_by(|a, b| a.limit.cmp(&b.limit));
    readings
}

/// A headless session may keep no transcript at all, so a missing turn is not worth a wait.
fn lag(env: &Env) -> Lag {
    let entrypoint = env.var("CLAUDE_CODE_ENTRYPOINT").unwrap_or_default();
    if entrypoint.as_encoded_bytes().starts_with(b"sdk") { Lag::ClosingReply } else { Lag::WholeTurn }
}

fn busy_agents(session: &str, payload: &Payload) -> Option<Vec<Key>> {
    let tasks: Vec<BackgroundTask> = payload.get("background_tasks")?;
    let agents = tasks.iter().filter(|task| matches!(&*task.r#type, "subagent" | "workflow"));
    let busy = agents.filter(|task| matches!(&*task.status, "running" | "pending"));
    Some(busy.map(|task| keys::agent(session, &task.id)).collect())
}
