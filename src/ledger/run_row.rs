//! Writing a run: as a record for cmdmeter, as a row for the SQL views, and into the tables that find it.

use anyhow::Result;
use rusqlite::params;
use serde::Serialize;

use super::Ledger;
use super::codec::encode;
use crate::model::{Basis, Cause, Invocation, Money, Name, Outcome, Run, Session, Slice, Time, Trigger};

/// Every time zone's day begins on a quarter hour.
pub(super) const QUARTER_HOUR_MS: i64 = 15 * 60 * 1000;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum RunState {
    #[default]
    Live,
    /// It turned out to be part of another run. Kept without slices, to cancel exported copies.
    Merged,
    /// Kept without names, so that nothing brings it back.
    Forgotten,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StoredRun {
    pub run: Run,
    pub state: RunState,
    pub imported: bool,
    /// When the run last changed, in the ledger that read its transcripts.
    pub changed: Time,
    /// The fullness that it once had in that ledger, if it has since shrunk; else 0.
    pub high_water: i64,
}

/// A slice as the views read it.
#[derive(Serialize)]
struct SliceJson<'a> {
    model: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    skill: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent: Option<&'a str>,
    calls: u64,
    /// Input, cache read, cache write, output and reasoning.
    tokens: [Option<u64>; 5],
    cost: Option<Money>,
    own: Option<Money>,
    /// In the order of [`Cause::ALL`].
    causes: Option<[Money; Cause::ALL.len()]>,
    unpriced: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    basis: Option<Basis>,
    /// Name, uses, tokens and cost.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<(&'a Name, u64, u64, Money)>,
}

impl<'a> From<&'a Slice> for SliceJson<'a> {
    fn from(Slice { model, skill, agent, usage, tools }: &'a Slice) -> Self {
        let (prompt, output) =
            (|count| usage.knows_prompt().then_some(count), |count| usage.knows_output().then_some(count));
        let tokens = usage.tokens;
        Self {
            model,
            skill: skill.as_deref(),
            agent: agent.as_deref(),
            calls: usage.calls,
            tokens: [
                prompt(tokens.input),
                prompt(tokens.cache_read),
                prompt(tokens.cache_write),
                output(tokens.output),
                output(tokens.reasoning),
            ],
            cost: usage.cost,
            own: usage.own_cost(),
            causes: usage.cost.map(|_| Cause::ALL.map(|cause| usage.causes[cause])),
            unpriced: usage.unpriced_calls,
            basis: Some(usage.basis).filter(|&basis| basis != Basis::Exact),
            tools: tools.iter().map(|tool| (&tool.name, tool.uses, tool.tokens, tool.cost)).collect(),
        }
    }
}

impl Ledger {
    /// Writes the run in place of any with its id.
    pub fn save_run(&self, stored: &StoredRun) -> Result<()> {
        self.replace_run(self.run(stored.run.id)?.as_ref(), stored)
    }

    /// As `save_run`, where the caller has just read what is stored under the id.
    pub fn replace_run(&self, former: Option<&StoredRun>, stored: &StoredRun) -> Result<()> {
        if let Some(former @ StoredRun { run, .. }) = former {
            self.execute("DELETE FROM run_records WHERE started = ? AND key = ?", (run.started, run.id.0))?;
            for (used, trigger) in run.invocations() {
                let sql = "DELETE FROM uses WHERE name = ? AND typed = ? AND started = ? AND key = ?";
                self.execute(sql, (used.name.as_str(), trigger == Trigger::Typed, run.started, run.id.0))?;
            }
            self.add_spend(former, run.cost().map(|cost| Money::ZERO - cost))?;
        }
        let (run, cost) = (&stored.run, stored.run.cost());
        self.execute("INSERT INTO run_records VALUES (?, ?, ?)", (run.started, run.id.0, encode(stored)))?;
        for (used, trigger) in run.invocations() {
            let is_typed = trigger == Trigger::Typed;
            let cost = cost.filter(|_| is_typed || run.command.is_none()).map(|cost| cost.0);
            let values = (used.name.as_str(), is_typed, run.started, run.id.0, cost);
            self.execute("INSERT OR REPLACE INTO uses VALUES (?, ?, ?, ?, ?)", values)?;
        }
        self.add_spend(stored, cost)?;
        self.save_row(stored, cost)
    }

    fn add_spend(&self, stored: &StoredRun, cost: Option<Money>) -> Result<()> {
        let Some(cost) = cost.filter(|_| !stored.imported) else { return Ok(()) };
        let sql = "INSERT INTO spend VALUES (?1, ?2) ON CONFLICT DO UPDATE SET cost = cost + ?2";
        self.execute(sql, (stored.run.started.0.div_euclid(QUARTER_HOUR_MS), cost.0)).map(drop)
    }

    fn save_row(
        &self,
        StoredRun { run, state, imported, changed, .. }: &StoredRun,
        cost: Option<Money>,
    ) -> Result<()> {
        let of_command = |part: fn(&Invocation) -> Option<&str>| run.command.as_ref().and_then(part);
        let slices: Vec<SliceJson> = run.slices.iter().map(SliceJson::from).collect();
        let values = params![
            run.id.0,
            *state as u8,
            changed,
            (!imported).then(|| Session::key(&run.client, &run.session)),
            run.client.as_str(),
            run.session.as_str(),
            run.kind.as_str(),
            of_command(|command| Some(&command.name)),
            of_command(|command| command.plugin.as_deref()),
            of_command(|command| command.version.as_deref()),
            of_command(|command| command.revision.as_deref()),
            (!run.skills.is_empty()).then(|| serde_json::to_string(&run.skills)).transpose()?,
            run.follows.map(|id| id.0),
            run.started,
            run.duration_ms,
            run.outcome.map(Outcome::as_str),
            run.stopped_by.as_deref(),
            run.continuations,
            run.missing_agents,
            i64::try_from(run.missing_tokens).unwrap_or(i64::MAX),
            run.project.as_deref(),
            run.branch.as_deref(),
            run.user.as_deref(),
            serde_json::to_string(&slices)?,
            cost.map(|cost| cost.0),
        ];
        let sql =
            "INSERT OR REPLACE INTO run_rows VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,NULL)";
        self.execute(sql, values).map(drop)
    }
}
