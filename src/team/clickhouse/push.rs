//! Sending the runs that the server lacks, or of which it has a lesser copy.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::answer::Record;
use super::{Server, row, schema};
use crate::ledger::{Ledger, Rank, RunState, Serial, StoredRun};
use crate::model::{Kind, Name, Outcome, Run, Slice, Time, Tokens, Usage};

/// Their ids fit in a query, which a server cuts off at 256 kB.
const RUNS_PER_BATCH: u32 = 5000;
const RUNS_PER_SPOT_CHECK: u32 = 100;
/// Earlier releases send the time of a change as its version. A later reader's start above any time.
const VERSIONS_PER_READER: i64 = 1 << 48;

#[derive(Debug, Default)]
pub struct Pushed {
    /// Unrecorded usage is no run.
    pub runs: u64,
    /// Runs that were merged or forgotten, and so leave the view if they are in it.
    pub withdrawn: u64,
}

pub fn push(ledger: &Ledger, owner: &Name, server: &Server) -> Result<Pushed> {
    schema::prepare(server)?;
    let (id, address) = (ledger.id()?, server.address());
    let mut sent = ledger.delivered(address)?;
    // A table that was dropped or restored holds less than it once acknowledged.
    let latest = ledger.written_up_to(sent, RUNS_PER_SPOT_CHECK)?;
    if versions(server, &latest)?.iter().any(Option::is_some) {
        sent = Serial::default();
    }
    let mut pushed = Pushed::default();
    loop {
        let (serials, runs): (Vec<_>, Vec<_>) =
            ledger.written_after(sent, RUNS_PER_BATCH)?.into_iter().unzip();
        let Some(&last) = serials.last() else { return Ok(pushed) };
        let mut rows = Vec::new();
        for ((stored, serial), version) in runs.iter().zip(serials).zip(versions(server, &runs)?) {
            let Some(version) = version else { continue };
            serde_json::to_writer(&mut rows, &row::of(stored, owner, version, (&id, serial)))?;
            rows.push(b'\n');
            match stored.state {
                RunState::Live => pushed.runs += u64::from(stored.run.kind != Kind::Unrecorded),
                RunState::Merged | RunState::Forgotten => pushed.withdrawn += 1,
            }
        }
        if !rows.is_empty() {
            server.run(&[b"INSERT INTO cmdmeter_runs FORMAT JSONEachRow\n", &rows[..]].concat())?;
        }
        ledger.set_delivered(address, last)?;
        sent = last;
    }
}

/// For each run, the version under which it replaces the server's copy; `None` where that is as good.
/// The table keeps the highest version, and no single number could hold a whole [`Rank`].
fn versions(server: &Server, runs: &[StoredRun]) -> Result<Vec<Option<i64>>> {
    let held = held(server, runs)?;
    let version = |stored: &StoredRun| {
        let rank = stored.rank();
        let own = i64::from(rank.reader - 1) * VERSIONS_PER_READER + rank.changed.0;
        match held.get(stored.run.id.to_string().as_str()) {
            Some(&(version, held)) => (rank > held).then(|| own.max(version.saturating_add(1))),
            None => Some(own),
        }
    };
    Ok(runs.iter().map(version).collect())
}

/// The version and rank of the server's copy of each run that it has.
fn held(server: &Server, runs: &[StoredRun]) -> Result<FxHashMap<Name, (i64, Rank)>> {
    let mut held = FxHashMap::<Name, (i64, Rank)>::default();
    if runs.is_empty() {
        return Ok(held);
    }
    let ids: Vec<String> = runs.iter().map(|stored| format!("'{}'", stored.run.id)).collect();
    let query = format!(
        "SELECT run_id, version, reader, fullness, changed, kind, outcome, toUInt32(started_at) AS second,
                arraySum(slice_calls) AS calls,
                arraySum(arrayMap(count -> ifNull(count, 0),
                    arrayConcat(slice_input, slice_cache_read, slice_cache_write, slice_output))) AS tokens
         FROM cmdmeter_runs FINAL WHERE run_id IN ({})",
        ids.join(",")
    );
    for record in server.select(&query)? {
        held.insert(record.name("run_id")?, (record.number("version")?, rank(&record)?));
    }
    Ok(held)
}

fn rank(record: &Record) -> Result<Rank> {
    let reader = record.number("reader")?;
    if reader > 0 {
        return Ok(Rank {
            reader,
            fullness: record.number("fullness")?,
            changed: Time(record.number("changed")?),
        });
    }
    // An earlier release sent this row, and no rank with it.
    let (kind, changed) = (record.name("kind")?, Time(record.number("version")?));
    let tokens = Tokens { input: record.number("tokens")?, ..Tokens::default() };
    let usage = Usage { calls: record.number("calls")?, tokens, ..Usage::default() };
    let (state, started) = match kind.as_str() {
        "" => (RunState::Merged, changed),
        _ => (RunState::Live, Time(record.number::<i64>("second")? * 1000)),
    };
    let run = Run {
        kind: if kind == Kind::Unrecorded.as_str() { Kind::Unrecorded } else { Kind::Prompt },
        outcome: (record.name("outcome")? == Outcome::Open.as_str()).then_some(Outcome::Open),
        started,
        slices: vec![Slice { usage, ..Slice::default() }],
        ..Run::default()
    };
    Ok(StoredRun { run, state, changed, ..StoredRun::default() }.rank())
}
