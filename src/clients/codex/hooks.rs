use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use memchr::memmem;
use serde_json::{Value, json};
use walkdir::WalkDir;

use super::skills::mentions;
use super::thread::{minted_ms, thread_alias, turn_key};
use super::{Codex, thread_in_name};
use crate::clients::Transcripts;
use crate::clients::hooks::{Answer, Event, Hooking, Hooks, Live, Payload, Step, TurnNames};
use crate::config::Env;
use crate::model::{DAY_MS, Name, Time};

const END_YOUR_TURN: &str = "Assistant: every further tool is refused, so end your turn now.";
/// How many of a prompt's `$names` may be its command.
const MAX_MENTIONS: usize = 8;
/// How many of the newest rollouts are looked into for a session's children.
const MAX_CANDIDATES: usize = 64;
/// A rollout names its session within this many bytes.
const HEAD_BYTES: u64 = 1024;

impl Hooks for Codex {
    fn hooking(&self) -> Hooking {
        Hooking::Live(&Codex)
    }
}

impl Live for Codex {
    fn steps(&self) -> &'static [(&'static str, Step)] {
        &[
            ("UserPromptSubmit", Step::Prompt),
            ("PreToolUse", Step::Tool),
            ("PostToolUse", Step::Tool),
            ("Stop", Step::TurnEnded),
            ("Interrupt", Step::TurnBroke),
            ("SessionEnd", Step::SessionEnded),
        ]
    }

    fn has_sent(&self, _env: &Env, payload: &Payload) -> bool {
        payload.get("transcript_path").is_some_and(|path: PathBuf| thread_in_name(&path).is_some())
    }

    fn event(&self, _env: &Env, _name: &str, payload: &Payload) -> Event {
        let session: Option<Name> = payload.get("session_id");
        let agent: Option<Name> = payload.get("agent_id");
        let turn = session.as_ref().map(|session| match &agent {
            Some(agent) => TurnNames { exact: None, latest: thread_alias(agent) },
            None => TurnNames {
                exact: payload.get("turn_id").map(|id: Name| turn_key(session, &id)),
                latest: thread_alias(session),
            },
        });
        let prompt: String = payload.get("prompt").filter(|_| agent.is_none()).unwrap_or_default();
        Event {
            session,
            transcript: payload.get("transcript_path"),
            agent_transcript: payload.get("agent_transcript_path"),
            folder: payload.get("cwd"),
            turn_began: payload
                .get("turn_id")
                .and_then(|id: Name| minted_ms(&id))
                .map(|ms| Time(ms.cast_signed())),
            turn,
            is_in_subagent: agent.is_some(),
            is_forced: payload.get("stop_hook_active") == Some(true),
            commands: mentions(&prompt).take(MAX_MENTIONS).map(Name::new).collect(),
            ..Event::default()
        }
    }

    /// No answer ends a turn, so a stop refuses each tool and asks the model to end it.
    fn reply(&self, name: &str, _event: &Event, answer: Answer) -> Vec<Value> {
        match answer {
            Answer::Notice(line) => vec![json!({ "systemMessage": line })],
            Answer::Stop(line) if name == "PreToolUse" => vec![json!({ "hookSpecificOutput": {
                "hookEventName": name,
                "permissionDecision": "deny",
                "permissionDecisionReason": format!("{line} {END_YOUR_TURN}"),
            }})],
            Answer::Stop(_) => Vec::new(),
            Answer::Refusal(line) => vec![json!({ "decision": "block", "reason": line })],
        }
    }

    /// After a rewind a thread has several files, and goes on in the newest.
    fn find_transcript(&self, env: &Env, session: &str) -> Option<PathBuf> {
        let files = self.roots(env).into_iter().flat_map(WalkDir::new).flatten();
        let own = files.filter(|file| thread_in_name(file.path()) == Some(session));
        own.max_by_key(|file| file.file_name().to_owned()).map(walkdir::DirEntry::into_path)
    }

    /// Reviewers, and agents still at work, have fired no hook. Their files are among those begun
    /// since the session, in the day folders around its start and this turn's.
    fn companions(&self, _env: &Env, event: &Event, transcript: &Path) -> Vec<PathBuf> {
        let (Some(session), Some(sessions)) = (&event.session, transcript.ancestors().nth(4)) else {
            return Vec::new();
        };
        let Some(born) = minted_ms(session) else { return Vec::new() };
        let moments = [Some(Time(born.cast_signed())), event.turn_began];
        // The folders are named in local time.
        let days: BTreeSet<_> = (moments.into_iter().flatten())
            .flat_map(|time| [-DAY_MS, 0, DAY_MS].map(|shift| time.plus_ms(shift).utc().date_naive()))
            .collect();
        let folders = days.iter().map(|day| day.to_string().split('-').collect::<PathBuf>());
        let files = folders.filter_map(|day| fs::read_dir(sessions.join(day)).ok()).flatten().flatten();
        let mut younger: Vec<(u64, PathBuf)> = (files.map(|file| file.path()))
            .filter_map(|path| Some((minted_ms(thread_in_name(&path)?)?, path)))
            .filter(|(minted, path)| *minted >= born && path != transcript)
            .collect();
        younger.sort_unstable();
        let newest = younger.drain(younger.len().saturating_sub(MAX_CANDIDATES)..).map(|(_, path)| path);
        newest.filter(|path| names_session(path, session)).collect()
    }

    fn sigil(&self) -> char {
        '$'
    }
}

fn names_session(rollout: &Path, session: &str) -> bool {
    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    rollout.is_file()
        && File::open(rollout).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head)).is_ok()
        && memmem::find(&head, session.as_bytes()).is_some()
}
