//! Asking the ledger while its sources are still being listed. Hooks keep it up to date, so the
//! early answer mostly stands.

use std::sync::OnceLock;
use std::thread;

use anyhow::{Result, anyhow};

use super::App;
use crate::ingest::Found;
use crate::ledger::{self, Ledger};

/// The user's ledger, caught up, and what `ask` finds in it. `ask` may run twice, and must only read.
pub fn caught_up<T>(app: &App, ask: impl Fn(&Ledger) -> Result<T>) -> Result<(Ledger, T)> {
    if !app.paths.ledger().exists() {
        let (ledger, _, answer) = app.scanned(|| Ok(Found::on_machine(&app.env, &app.config)), ask)?;
        return Ok((ledger, answer?));
    }
    let asking = OnceLock::new();
    thread::scope(|scope| {
        let listing = scope.spawn(|| {
            let found = Found::on_machine(&app.env, &app.config);
            if let Some((read, stop)) = asking.get()
                && found.has_more_than(read)
            {
                ledger::Stop::interrupt(stop);
            }
            found
        });
        let ledger = app.ledger()?;
        // Taken before the answer, which therefore covers at least these.
        let read = ledger.known_sources()?;
        let (read, _) = asking.get_or_init(|| (read, ledger.stopper()));
        let early = (!listing.is_finished()).then(|| ask(&ledger));
        let found = listing.join().map_err(|_| anyhow!("cannot list the transcripts"))?;
        let has_more = found.has_more_than(read);
        if has_more || !found.problems.is_empty() {
            app.scan(&ledger, &found)?;
        }
        if has_more {
            scope.spawn(|| ledger::checkpoint(&app.paths.ledger()));
        }
        let answer = early.filter(|_| !has_more).unwrap_or_else(|| ask(&ledger))?;
        Ok((ledger, answer))
    })
}
