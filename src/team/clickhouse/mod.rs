//! Pushing runs to ClickHouse.
//!
//! A run is one row there, with its slices in arrays. So its latest version replaces it whole,
//! and a batch that arrives twice, or only in part, never leaves a slice too many or too few.

mod row;
mod server;

use anyhow::{Context, Result};

pub use server::Server;

use crate::ledger::{Ledger, RunState, Serial};
use crate::model::Name;

const RUNS_PER_BATCH: u32 = 5000;
const SCHEMA: [(&str, &str); 2] =
    [("cmdmeter_runs", include_str!("table.sql")), ("cmdmeter_slices", include_str!("view.sql"))];

#[derive(Debug, Default)]
pub struct Pushed {
    pub runs: u64,
    /// Runs that were merged or forgotten, and so leave the view if they are in it.
    pub withdrawn: u64,
}

/// Sends the runs that the server has not yet acknowledged.
pub fn push(ledger: &Ledger, owner: &Name, server: &Server) -> Result<Pushed> {
    for (name, definition) in SCHEMA {
        // Asking first spares members the right to create tables.
        if server.ask(&format!("EXISTS TABLE {name}"))? != Some(1) {
            server.run(definition.as_bytes()).with_context(|| format!("cannot create {name}"))?;
        }
    }
    let (id, address) = (ledger.id()?, server.address());
    let mut sent = ledger.delivered(address)?;
    // A table that was dropped or restored holds less than it once acknowledged.
    let check = format!(
        "SELECT max(serial) AS held FROM cmdmeter_runs WHERE ledger = '{id}' HAVING held < {}",
        sent.0
    );
    if let Some(held) = server.ask(&check)? {
        sent = sent.min(Serial(held));
    }
    let mut pushed = Pushed::default();
    loop {
        let batch = ledger.written_after(sent, RUNS_PER_BATCH)?;
        let Some(&(last, _)) = batch.last() else { return Ok(pushed) };
        let mut insert = b"INSERT INTO cmdmeter_runs FORMAT JSONEachRow\n".to_vec();
        for (serial, stored) in &batch {
            serde_json::to_writer(&mut insert, &row::of(stored, owner, &id, *serial))?;
            insert.push(b'\n');
            *if stored.state == RunState::Live { &mut pushed.runs } else { &mut pushed.withdrawn } += 1;
        }
        server.run(&insert)?;
        ledger.set_delivered(address, last)?;
        sent = last;
    }
}
