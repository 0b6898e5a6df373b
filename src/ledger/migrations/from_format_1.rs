//! Format 1 had records without a version, and kept a run only as a row with its slices in JSON.

use anyhow::{Context, Result};
use rusqlite::Row;
use serde::Deserialize;

use crate::ledger::codec::{Input, Stored};
use crate::ledger::{Ledger, RunState, StoredRun, StoredTurn};
use crate::model::{
    Basis, Cause, Causes, Invocation, Key, KeyMap, Kind, Known, Money, Name, Outcome, Run, RunId, Slice,
    Tokens, Usage, root_of,
};

const SET_ASIDE: &str = "
    DROP VIEW runs; DROP VIEW slices;
    DROP INDEX turns_by_parent; DROP INDEX turns_by_session; DROP INDEX totals_by_lineage;
    DROP INDEX run_rows_by_session; DROP INDEX run_rows_by_command;
    ALTER TABLE turns RENAME TO turns_1; ALTER TABLE totals RENAME TO totals_1; ALTER TABLE run_rows RENAME TO run_rows_1;";

/// Sources are read again for what format 1 did not keep. No price table has the fingerprint 0, so the
/// runs are folded again, and get their causes. Exports and servers get all runs anew.
const FINISH: &str = "
    DROP TABLE turns_1; DROP TABLE totals_1; DROP TABLE run_rows_1;
    UPDATE sources SET finished = 0, state = NULL;
    INSERT OR REPLACE INTO meta VALUES ('prices', 0);
    DELETE FROM meta WHERE name GLOB 'delivered *';";

pub fn migrate(ledger: &Ledger, create: impl Fn() -> rusqlite::Result<()>) -> Result<()> {
    let each = |sql, convert: &mut dyn FnMut(&Row) -> Result<()>| -> Result<()> {
        ledger.db.prepare(sql)?.query_and_then([], convert)?.collect()
    };
    ledger.make_room()?;
    ledger.db.execute_batch(SET_ASIDE)?;
    create()?;
    let (mut parents, mut roots) = (KeyMap::default(), KeyMap::default());
    each("SELECT key, parent FROM turns_1 WHERE parent NOT NULL", &mut |row| {
        parents.insert(row.get(0)?, row.get(1)?);
        Ok(())
    })?;
    each("SELECT facts, key FROM turns_1", &mut |row| {
        let (key, mut stored) = (row.get(1)?, StoredTurn::default());
        let root = root_of(key, &mut roots, |key| anyhow::Ok(parents.get(&key).copied()))?;
        (stored.turn, stored.parent, stored.root) =
            (record(row)?, parents.get(&key).copied(), (root != key).then_some(root));
        ledger.save_turn(key, &mut stored)
    })?;
    each("SELECT facts FROM totals_1", &mut |row| ledger.save_total(&record(row)?))?;
    each("SELECT * FROM run_rows_1 ORDER BY serial", &mut |row| ledger.replace_run(None, &run(row)?))?;
    Ok(ledger.db.execute_batch(FINISH)?)
}

fn record<T: Stored>(row: &Row) -> Result<T> {
    Ok(T::take(&mut Input { bytes: row.get_ref(0)?.as_blob()?, version: 1, skips_tools: false })?)
}

fn run(row: &Row) -> Result<StoredRun> {
    let text = |column: &str| anyhow::Ok(row.get_ref(column)?.as_str_or_null()?);
    let name = |column| anyhow::Ok(text(column)?.map(Name::new));
    let command = |command| {
        anyhow::Ok(Invocation {
            name: command,
            plugin: name("plugin")?,
            version: name("version")?,
            revision: name("revision")?,
            source: name("source")?,
        })
    };
    let (kind, outcome) = (text("kind")?, text("outcome")?);
    let slices: Vec<SliceJson> = serde_json::from_str(text("slices")?.unwrap_or_default())?;
    let run = Run {
        id: RunId(row.get("key")?),
        client: name("client")?.unwrap_or_default(),
        session: name("session")?.unwrap_or_default(),
        kind: Kind::ALL.into_iter().find(|known| Some(known.as_str()) == kind).context("a damaged run")?,
        command: name("command")?.map(command).transpose()?,
        skills: serde_json::from_str(text("skills")?.unwrap_or("[]"))?,
        follows: row.get::<_, Option<Key>>("follows")?.map(RunId),
        started: row.get("started")?,
        duration_ms: row.get("duration_ms")?,
        outcome: Outcome::ALL.into_iter().find(|known| Some(known.as_str()) == outcome),
        continuations: row.get("continuations")?,
        project: name("project")?,
        branch: name("branch")?,
        user: name("user")?,
        slices: slices.into_iter().map(Slice::from).collect(),
        ..Run::default()
    };
    let state = match row.get("state")? {
        0 => RunState::Live,
        1 => RunState::Merged,
        _ => RunState::Forgotten,
    };
    Ok(StoredRun {
        run,
        state,
        changed: row.get("changed")?,
        imported: row.get::<_, Option<Key>>("session_key")?.is_none(),
        high_water: 0,
    })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SliceJson {
    model: Name,
    skill: Option<Name>,
    agent: Option<Name>,
    calls: u64,
    r#in: Option<u64>,
    read: Option<u64>,
    write: Option<u64>,
    write_1h: u64,
    out: Option<u64>,
    reasoning: u64,
    searches: u64,
    cost: Option<Money>,
    unpriced: u64,
    basis: Basis,
}

impl From<SliceJson> for Slice {
    fn from(json: SliceJson) -> Self {
        let usage = Usage {
            calls: json.calls,
            subagent_calls: if json.agent.is_some() { json.calls } else { 0 },
            tokens: Tokens {
                input: json.r#in.unwrap_or(0),
                cache_read: json.read.unwrap_or(0),
                cache_write: json.write.unwrap_or(0),
                cache_write_1h: json.write_1h,
                output: json.out.unwrap_or(0),
                reasoning: json.reasoning,
                web_searches: json.searches,
            },
            known: Some(Known::of(json.r#in.is_some(), json.out.is_some())),
            cost: json.cost,
            causes: Causes::only(Cause::Other, json.cost.unwrap_or_default()),
            unpriced_calls: json.unpriced,
            basis: json.basis,
            limit: None,
        };
        Self { model: json.model, skill: json.skill, agent: json.agent, usage, tools: Vec::new() }
    }
}
