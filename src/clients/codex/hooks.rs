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
use crate::clients::hooks::{Hooking, Hooks, Lag, Live, Payload, TurnNames};
use crate::config::Env;
use crate::model::{DAY_MS, Time};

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
