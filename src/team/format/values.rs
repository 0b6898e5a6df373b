//! One row's cells as a run and a slice.

use anyhow::{Result, ensure};

use super::row::Row;
use super::{Column, LIVE, MERGED, lists};
use crate::ledger::{RunState, StoredRun};
use crate::model::{
    Basis, Cause, Causes, Context, Invocation, Kind, Known, Money, Outcome, Run, Slice, Tokens, Usage,
    drop_folders,
};

/// The row's run, without slices.
pub fn run(row: &Row) -> Result<StoredRun> {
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
    let skills = lists::decode_skills(&row.text(Column::SkillDetails));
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
        stopped_by: row.name(Column::StoppedBy)?,
        continuations: row.count(Column::Continuations)?,
        missing_agents: row.count(Column::MissingAgents)?,
        missing_tokens: row.count(Column::MissingTokens)?,
        context: context(row)?,
        reader: row.count(Column::Reader)?,
        project: row.name(Column::Project)?,
        branch: row.name(Column::Branch)?,
        user: Some(row.needs(Column::User, Row::name)?),
        slices: Vec::new(),
    };
    let state = row.needs(Column::State, |row, column| row.word(column, &[LIVE, MERGED], |word| word))?;
    Ok(StoredRun {
        run,
        state: if state == LIVE { RunState::Live } else { RunState::Merged },
        imported: true,
        changed: row.needs(Column::ChangedStamp, Row::stamp)?,
        high_water: row.number(Column::HighWater)?.unwrap_or(0),
    })
}

fn context(row: &Row) -> Result<Option<Context>> {
    if !row.has_any(&[Column::StartupTokens, Column::HistoryTokens, Column::OpensSession]) {
        return Ok(None);
    }
    Ok(Some(Context {
        startup: row.count(Column::StartupTokens)?,
        history: row.count(Column::HistoryTokens)?,
        opens_session: row.count::<u8>(Column::OpensSession)? > 0,
    }))
}

/// `None` for the row of zeros that stands for a run without slices.
pub fn slice(row: &Row, kind: Kind) -> Result<Option<Slice>> {
    // Counts are unknown together or not at all, so a single empty one has been deleted.
    let knows_prompt = row.has_any(&[Column::Input, Column::CacheRead, Column::CacheWrite]);
    let knows_output = knows_prompt || row.has_any(&[Column::Output, Column::Reasoning]);
    let count = |column, is_known| if is_known { row.count(column) } else { Ok(0) };
    let is_priced = row.has_any(&[Column::CostNanos, Column::WorkNanos])
        || row.text(Column::CostUsd).contains(|c: char| matches!(c, '1'..='9'));
    let calls = count(Column::Calls, kind != Kind::Unrecorded)?;
    let agent = row.name(Column::Agent)?;
    let cost = is_priced.then(|| row.count(Column::CostNanos)).transpose()?.map(Money);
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
            web_searches: row.count(Column::WebSearches)?,
        },
        known: Some(Known::of(knows_prompt, knows_output)),
        limit: None,
        cost,
        causes: cost.map(|cost| causes(row, cost)).transpose()?.unwrap_or_default(),
        unpriced_calls: row.count(Column::UnpricedCalls)?,
        basis: row.needs(Column::Basis, |row, column| row.word(column, &Basis::ALL, Basis::as_str))?,
    };
    let tools = lists::decode_tools(&row.text(Column::Tools)).ok_or_else(|| {
        row.fault(Column::Tools, "is not a list such as tool=Read&uses=2&tokens=900&cost_nanos=4500")
    })?;
    let is_nothing = calls == 0 && usage.tokens.is_zero() && usage.cost.is_none() && tools.is_empty();
    let (mut model, skill) = (row.name(Column::Model)?.unwrap_or_default(), row.name(Column::Skill)?);
    if row.is_format_1 {
        drop_folders(&mut model);
    }
    Ok((!is_nothing).then_some(Slice { model, skill, agent, usage, tools }))
}

/// What no cause explains is `other`: in format 1, all of the cost.
fn causes(row: &Row, cost: Money) -> Result<Causes> {
    let mut causes = Causes::default();
    for cause in Cause::ALL.into_iter().filter(|&cause| cause != Cause::Other) {
        causes[cause] = Money(row.count(Column::of(cause))?);
    }
    ensure!(causes.total() <= cost, row.fault(Column::CostNanos, "is less than the sum of its causes"));
    causes[Cause::Other] = cost - causes.total();
    causes.idle_miss = Money(row.count(Column::IdleMissNanos)?);
    causes.model_miss = Money(row.count(Column::ModelMissNanos)?);
    ensure!(
        causes.idle_miss + causes.model_miss <= causes[Cause::CacheMiss],
        row.fault(Column::CacheMissNanos, "is less than the sum of its reasons")
    );
    Ok(causes)
}
