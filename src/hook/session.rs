//! The files of the session that an event speaks of.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Firing, Hook};
use crate::clients::hooks::is_plain_name;
use crate::config::Env;
use crate::ingest::{self, Found};
use crate::model::Time;
use crate::text::counted;

pub struct Session {
    /// It may not have been written yet.
    pub transcript: PathBuf,
    roots: Vec<PathBuf>,
}

impl Session {
    pub fn find(Firing { client, live, event, .. }: &Firing, env: &Env) -> Option<Self> {
        let homes = client.roots(env);
        let is_at_home =
            |path: &Path| client.form(path).is_some() && homes.iter().any(|home| path.starts_with(home));
        let is_usable = |path: &PathBuf| {
            path.is_file() && (is_at_home(path) || client.recognises(path, &ingest::head(path)).is_some())
        };
        let given = event.transcript.as_ref().map(|path| env.expand(path));
        let by_id = || live.find_transcript(env, event.session.as_ref().filter(|id| is_plain_name(id))?);
        let transcript = (given.clone().filter(is_usable))
            .or_else(by_id)
            .or_else(|| given.filter(|path| is_at_home(path) && !path.exists()))?;

        let mut roots = vec![transcript.clone()];
        roots.extend(live.companions(env, event, &transcript));
        let is_new = |agent: &PathBuf| !roots.iter().any(|root| agent.starts_with(root));
        let agent = event.agent_transcript.clone().filter(is_new).filter(is_usable);
        roots.extend(agent);
        Some(Self { transcript, roots })
    }

    /// When the transcript last changed.
    pub fn written(&self) -> Option<Time> {
        self.transcript.metadata().and_then(|file| file.modified()).ok().map(Time::from)
    }

    /// Takes the new lines into the ledger. False if some were left for lack of time.
    pub fn read(&self, Hook { process, firing, config, ledger }: &Hook) -> Result<bool> {
        let mut found = Found::under(firing.client, &self.roots);
        if let Some(session) = &firing.event.session {
            found = found.for_session(session);
        }
        let summary = ingest::catch_up(ledger, config, &found, process.clock.reading_deadline())?;
        // The scan's own warnings give paths, and a transcript's path can hold its project's.
        let session = firing.event.session.as_deref().filter(|id| is_plain_name(id)).unwrap_or("?");
        let skipped = summary.counts().skipped;
        if skipped > 0 {
            process.log.write(format_args!("skipped {} of session {session}", counted(skipped, "bad line")));
        }
        if !summary.problems().is_empty() {
            process.log.write(format_args!("cannot read all of session {session}; `cmdmeter scan` says why"));
        }
        Ok(!summary.is_cut_short)
    }
}
