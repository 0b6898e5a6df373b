//! The files of the session that a payload speaks of.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Hook;
use crate::clients::Client;
use crate::clients::hooks::{Live, Payload};
use crate::config::Env;
use crate::ingest::{self, Found};

/// From the hook's start. What was read by then must still be saved within the time limit.
const READING_TIME: Duration = Duration::from_millis(350);
/// For the few lines that come after a wait.
const LATE_READING_TIME: Duration = Duration::from_millis(50);

pub struct Session {
    /// It may not have been written yet.
    pub transcript: PathBuf,
    roots: Vec<PathBuf>,
}

impl Session {
    pub fn find(client: &dyn Client, live: &dyn Live, env: &Env, payload: &Payload) -> Option<Self> {
        let homes = client.roots(env);
        let is_at_home =
            |path: &Path| client.form(path).is_some() && homes.iter().any(|home| path.starts_with(home));
        let is_usable = |path: &PathBuf| {
            path.is_file() && (is_at_home(path) || client.recognises(path, &ingest::head(path)).is_some())
        };
        let given = payload.transcript_path.as_ref().map(|path| env.expand(path));
        let by_id = || live.find_transcript(env, payload.session_id.as_ref().filter(|id| is_plain_name(id))?);
        let transcript = (given.clone().filter(is_usable))
            .or_else(by_id)
            .or_else(|| given.filter(|path| is_at_home(path) && !path.exists()))?;

        let mut roots = vec![transcript.clone()];
        roots.extend(live.companions(env, payload, &transcript));
        let is_new = |agent: &PathBuf| !roots.iter().any(|root| agent.starts_with(root));
        let agent = payload.agent_transcript_path.clone().filter(is_new).filter(is_usable);
        roots.extend(agent);
        Some(Self { transcript, roots })
    }

    /// Takes the new lines into the ledger. False if some were left for lack of time.
    pub fn read(&self, hook: &Hook) -> Result<bool> {
        let deadline = (hook.began + READING_TIME).max(Instant::now() + LATE_READING_TIME);
        let found = Found::under(hook.client, &self.roots);
        let summary = ingest::catch_up(hook.ledger, hook.config, &found, deadline)?;
        summary.warnings().iter().for_each(|warning| hook.log.write(warning));
        Ok(!summary.is_cut_short)
    }
}

/// An id becomes part of a path, which it must not be able to leave.
fn is_plain_name(id: &str) -> bool {
    !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
}
