use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use memchr::memmem;
use serde_json::{Value, json};
use walkdir::WalkDir;

use super::thread::{minted_ms, thread_alias, turn_key};
use super::{Codex, thread_in_name};
use crate::clients::Transcripts;
use crate::clients::hooks::{
    HookFile, Hooking, Hooks, Lag, Live, Obstacle, Payload, Placement, Settings, TurnNames, posix_line,
};
use crate::config::Env;
use crate::model::{DAY_MS, Time};

const HOW_TO_TRUST: &str = "Start `codex` and trust the hooks when it asks, or type /hooks there.";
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
    fn has_sent(&self, payload: &Payload) -> bool {
        payload.transcript_path.as_deref().and_then(thread_in_name).is_some()
    }

    /// After a rewind a thread has several files, and goes on in the newest.
    fn find_transcript(&self, env: &Env, session: &str) -> Option<PathBuf> {
        let files = self.roots(env).into_iter().flat_map(WalkDir::new).flatten();
        let own = files.filter(|file| thread_in_name(file.path()) == Some(session));
        own.max_by_key(|file| file.file_name().to_owned()).map(walkdir::DirEntry::into_path)
    }

    /// Reviewers, and agents still at work, have fired no hook. Their files are among those begun
    /// since the session, in the day folders around its start and this turn's.
    fn companions(&self, _env: &Env, payload: &Payload, transcript: &Path) -> Vec<PathBuf> {
        let (Some(session), Some(sessions)) = (&payload.session_id, transcript.ancestors().nth(4)) else {
            return Vec::new();
        };
        let Some(born) = minted_ms(session) else { return Vec::new() };
        let moments = [Some(born), payload.turn_id.as_deref().and_then(minted_ms)];
        // The folders are named in local time.
        let days: BTreeSet<_> = (moments.into_iter().flatten())
            .flat_map(|ms| {
                [-DAY_MS, 0, DAY_MS].map(|shift| Time(ms.cast_signed() + shift).utc().date_naive())
            })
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

    fn ending_turn(&self, payload: &Payload, _transcript: &Path) -> Option<TurnNames> {
        let session = payload.session_id.as_ref()?;
        let exact = payload.turn_id.as_ref().map(|id| turn_key(session, id));
        Some(TurnNames { exact, latest: thread_alias(session) })
    }

    fn lag(&self, _env: &Env) -> Lag {
        Lag::None
    }

    fn sigil(&self) -> char {
        '$'
    }

    fn notice(&self, line: &str) -> Value {
        json!({ "systemMessage": line })
    }
}

fn names_session(rollout: &Path, session: &str) -> bool {
    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    rollout.is_file()
        && File::open(rollout).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head)).is_ok()
        && memmem::find(&head, session.as_bytes()).is_some()
}

impl Settings for Codex {
    fn hook_file(&self, env: &Env) -> HookFile {
        HookFile { path: self.folder(env).join("hooks.json"), has_groups: true, own_blank: None }
    }

    fn events(&self) -> &'static [&'static str] {
        &["Stop", "SubagentStop", "Interrupt", "SessionEnd"]
    }

    /// The Windows line means the same to PowerShell and to `cmd`. A longer timeout draws a warning.
    fn handler(&self, program: &str, event: &str) -> Value {
        json!({
            "type": "command",
            "command": posix_line(program, self.name(), event),
            "commandWindows": format!("cmd /d /c call \"{program}\" {} {event}", self.name()),
            "timeout": 3,
        })
    }

    fn step_after_change(&self) -> Option<&'static str> {
        Some(HOW_TO_TRUST)
    }

    /// Trust is kept under `<source>:<event in snake case>:<group>:<index>`.
    fn obstacle(&self, env: &Env, hooks: &Placement) -> Option<Obstacle> {
        let text = fs::read_to_string(self.folder(env).join("config.toml")).unwrap_or_default();
        let config: toml::Table = text.parse().unwrap_or_default();
        let states = config.get("hooks").and_then(|hooks| hooks.get("state")?.as_table());
        let is_trusted = |is_source: &dyn Fn(&str) -> bool, event: &str, place: [usize; 2]| {
            states.into_iter().flatten().any(|(key, state)| {
                let rest = key.strip_suffix(&format!(":{}:{}", place[0], place[1]));
                rest.and_then(|rest| rest.rsplit_once(':')).is_some_and(|(source, named)| {
                    is_source(source) && named.replace('_', "").eq_ignore_ascii_case(event)
                }) && state.get("trusted_hash").is_some()
                    && state.get("enabled").and_then(toml::Value::as_bool) != Some(false)
            })
        };
        let all_trusted = match hooks {
            Placement::User(slots) => {
                let file = fs::canonicalize(self.hook_file(env).path).ok();
                let is_file = |source: &str| fs::canonicalize(source).ok() == file;
                slots.iter().all(|slot| is_trusted(&is_file, &slot.event, [slot.group, slot.index]))
            }
            Placement::Plugin(name) => {
                let is_plugin = |source: &str| source.split('@').next() == Some(name);
                self.events().iter().all(|event| is_trusted(&is_plugin, event, [0, 0]))
            }
        };
        (!all_trusted).then_some(Obstacle { what: "trust is pending", remedy: HOW_TO_TRUST })
    }
}
