//! Rows into runs, in whatever order the rows stand.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::io::Read;

use anyhow::{Result, bail, ensure};

use super::row::Row;
use super::{Column, LIVE, MERGED, names, sheet};
use crate::ledger::{RunState, StoredRun};
use crate::model::{
    Basis, Invocation, KeyMap, KeySet, Kind, Known, Money, Outcome, Run, Slice, Time, Tokens, Usage,
};

#[derive(Debug, PartialEq)]
pub struct ExportedRun {
    pub stored: StoredRun,
    /// The start of the day, in UTC, on which it was exported.
    pub exported: Time,
}

/// A run of which some rows are still to come.
struct Unfinished {
    first_row: u64,
    stored: StoredRun,
    parts: u32,
    slices: BTreeMap<u32, Option<Slice>>,
}

/// Streams an export's runs. After an error, those already handed out must be discarded.
pub fn read(input: impl Read, mut each: impl FnMut(ExportedRun) -> Result<()>) -> Result<()> {
    let (mut unfinished, mut finished) = (KeyMap::<Unfinished>::default(), KeySet::default());
    sheet::each_row(input, |row| {
        let stored = run(row)?;
        let slice = slice(row, stored.run.kind)?;
        let exported = row.needs(Column::ExportedStamp, Row::stamp)?;
        let (part, parts): (u32, u32) =
            (row.needs(Column::Part, Row::number)?, row.needs(Column::Parts, Row::number)?);
        ensure!(
            (1..=parts).contains(&part),
            row.fault(Column::Part, format_args!("is not among {parts} parts"))
        );
        // Files that were joined can hold several copies of a run, some of them filtered.
        let copy = stored.run.id.0.and_number(stored.changed.0).and_number(parts.into());
        let mut entry = match unfinished.entry(copy) {
            Entry::Occupied(entry) => {
                let Unfinished { first_row, stored: first, slices, .. } = entry.get();
                let agrees = *first == stored && slices.get(&part).is_none_or(|earlier| *earlier == slice);
                ensure!(
                    agrees,
                    row.fault(Column::RunId, format_args!("contradicts the same run in row {first_row}"))
                );
                entry
            }
            Entry::Vacant(entry) => entry.insert_entry(Unfinished {
                first_row: row.number,
                stored,
                parts,
                slices: BTreeMap::new(),
            }),
        };
        entry.get_mut().slices.insert(part, slice);
        if entry.get().slices.len() < parts as usize {
            return Ok(());
        }
        let Unfinished { mut stored, slices, .. } = entry.remove();
        finished.extend((parts > 1).then_some(copy));
        stored.run.slices = slices.into_values().flatten().collect();
        each(ExportedRun { stored, exported })
    })?;
    // What is left of a finished run is a row that was repeated.
    unfinished.retain(|copy, _| !finished.contains(copy));
    if let Some(Unfinished { first_row, stored, parts, slices }) =
        unfinished.values().min_by_key(|run| run.first_row)
    {
        bail!(
            "row {first_row}, column parts: run {} has only {} of its {parts} rows; the others were deleted or cut off",
            stored.run.id,
            slices.len()
        );
    }
    Ok(())
}

/// The row's run, without slices.
fn run(row: &Row) -> Result<StoredRun> {
    let kind = row.needs(Column::Kind, |row, column| row.word(column, &Kind::ALL, Kind::as_str))?;
    let command = match kind {
        Kind::Command => Some(Invocation {
            name: row.needs(Column::Command, Row::name)?,
            plugin: row.name(Column::Plugin)?,
            version: row.name(Column::PluginVersion)?,
            revision: row.name(Column::Revision)?,
            source: row.name(Column::Source)?,
        }),
        Kind::Prompt | Kind::Unrecorded => None,
    };
    let skills = names::decode_skills(&row.text(Column::SkillDetails));
    let run = Run {
        id: row.needs(Column::RunId, Row::id)?,
        client: row.needs(Column::Client, Row::name)?.to_ascii_lowercase().into(),
        session: row.name(Column::Session)?.unwrap_or_default(),
        kind,
        command,
        skills: skills
            .ok_or_else(|| row.fault(Column::SkillDetails, "is not a list such as skill=a&plugin=b"))?,
        follows: row.id(Column::Follows)?,
        started: row.needs(Column::StartedStamp, Row::stamp)?,
        duration_ms: row.number(Column::DurationMs)?,
        outcome: row.word(Column::Outcome, &Outcome::ALL, Outcome::as_str)?,
        continuations: row.needs(Column::Continuations, Row::number)?,
        project: row.name(Column::Project)?,
        branch: row.name(Column::Branch)?,
        user: Some(row.needs(Column::User, Row::name)?),
        ..Run::default()
    };
    let state = row.needs(Column::State, |row, column| row.word(column, &[LIVE, MERGED], |word| word))?;
    Ok(StoredRun {
        run,
        state: if state == LIVE { RunState::Live } else { RunState::Merged },
        imported: true,
        high_water: 0,
        changed: row.needs(Column::ChangedStamp, Row::stamp)?,
    })
}

/// `None` for the row of zeros that stands for a run without slices.
fn slice(row: &Row, kind: Kind) -> Result<Option<Slice>> {
    let has = |column| !row.text(column).is_empty();
    // Counts are unknown together or not at all, so a single empty one has been deleted.
    let knows_prompt = [Column::Input, Column::CacheRead, Column::CacheWrite].into_iter().any(has);
    let knows_output = knows_prompt || has(Column::Output) || has(Column::Reasoning);
    let count = |column, is_known| if is_known { row.needs(column, Row::number) } else { Ok(0) };
    let is_priced =
        has(Column::CostNanos) || row.text(Column::CostUsd).contains(|c: char| matches!(c, '1'..='9'));
    let calls = count(Column::Calls, kind != Kind::Unrecorded)?;
    let agent = row.name(Column::Agent)?;
    let cost = is_priced.then(|| row.needs(Column::CostNanos, Row::number)).transpose()?.map(Money);
    let usage = Usage {
        calls,
        subagent_calls: if agent.is_some() { calls } else { 0 },
        tokens: Tokens {
            input: count(Column::Input, knows_prompt)?,
            cache_read: count(Column::CacheRead, knows_prompt)?,
            cache_write: count(Column::CacheWrite, knows_prompt)?,
            cache_write_1h: count(Column::CacheWrite1h, knows_prompt)?,
            output: count(Column::Output, knows_output)?,
            reasoning: count(Column::Reasoning, knows_output)?,
            web_searches: count(Column::WebSearches, true)?,
        },
        known: Some(Known::of(knows_prompt, knows_output)),
        limit: None,
        cost,
        causes: crate::model::Causes::only(crate::model::Cause::Other, cost.unwrap_or_default()),
        unpriced_calls: count(Column::UnpricedCalls, true)?,
        basis: row.needs(Column::Basis, |row, column| row.word(column, &Basis::ALL, Basis::as_str))?,
    };
    let is_nothing = calls == 0 && usage.tokens.is_zero() && usage.cost.is_none();
    let (model, skill) = (row.name(Column::Model)?.unwrap_or_default(), row.name(Column::Skill)?);
    Ok((!is_nothing).then_some(Slice { model, skill, agent, usage, tools: Vec::new() }))
}
