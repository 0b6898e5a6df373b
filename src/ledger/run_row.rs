//! A run as a row of `run_rows`. The SQL views read the JSON written here.

use anyhow::{Context, Result};
use rusqlite::{Row, params};
use serde::Serialize;

use super::Ledger;
use super::written::As;
use crate::jsonl::{self, BadLine, Parse, Scanner, record};
use crate::model::{
    Basis, Cause, Causes, Invocation, Key, Kind, Known, Money, Name, Outcome, Run, RunId, Session, Slice,
    Time, Tokens, Usage,
};

const DAMAGED: &str = "a damaged run";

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

record! {
    #[derive(Serialize)]
    struct SliceJson {
        "model" required => model: Name,
        "skill" => #[serde(skip_serializing_if = "is_default")] skill: Option<Name>,
        "agent" => #[serde(skip_serializing_if = "is_default")] agent: Option<Name>,
        "calls" required => calls: u64,
        "in" => #[serde(rename = "in")] input: Option<u64>,
        "read" => read: Option<u64>,
        "write" => write: Option<u64>,
        "write_1h" => #[serde(skip_serializing_if = "is_default")] write_1h: u64,
        "out" => out: Option<u64>,
        "reasoning" => #[serde(skip_serializing_if = "is_default")] reasoning: u64,
        "searches" => #[serde(skip_serializing_if = "is_default")] searches: u64,
        "cost" => cost: Option<i64>,
        "unpriced" => #[serde(skip_serializing_if = "is_default")] unpriced: u64,
        "basis" => #[serde(skip_serializing_if = "is_default")] basis: Basis,
    }
}

impl<'a> Parse<'a> for Basis {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), BadLine> {
        scanner.by_serde().map(|basis| *self = basis)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl From<&Slice> for SliceJson {
    fn from(Slice { model, skill, agent, usage, .. }: &Slice) -> Self {
        let prompt = |count| usage.knows_prompt().then_some(count);
        Self {
            model: model.clone(),
            skill: skill.clone(),
            agent: agent.clone(),
            calls: usage.calls,
            input: prompt(usage.tokens.input),
            read: prompt(usage.tokens.cache_read),
            write: prompt(usage.tokens.cache_write),
            write_1h: usage.tokens.cache_write_1h,
            out: usage.knows_output().then_some(usage.tokens.output),
            reasoning: usage.tokens.reasoning,
            searches: usage.tokens.web_searches,
            cost: usage.cost.map(|cost| cost.0),
            unpriced: usage.unpriced_calls,
            basis: usage.basis,
        }
    }
}

impl From<SliceJson> for Slice {
    fn from(json: SliceJson) -> Self {
        let usage = Usage {
            calls: json.calls,
            subagent_calls: if json.agent.is_some() { json.calls } else { 0 },
            tokens: Tokens {
                input: json.input.unwrap_or(0),
                cache_read: json.read.unwrap_or(0),
                cache_write: json.write.unwrap_or(0),
                cache_write_1h: json.write_1h,
                output: json.out.unwrap_or(0),
                reasoning: json.reasoning,
                web_searches: json.searches,
            },
            known: Some(Known::of(json.input.is_some(), json.out.is_some())),
            limit: None,
            cost: json.cost.map(Money),
            causes: Causes::only(Cause::Other, Money(json.cost.unwrap_or(0))),
            unpriced_calls: json.unpriced,
            basis: json.basis,
        };
        Self { model: json.model, skill: json.skill, agent: json.agent, usage, tools: Vec::new() }
    }
}

impl StoredRun {
    /// Reads the result of `SELECT * FROM run_rows`.
    pub(super) fn from_row(row: &Row) -> Result<Self> {
        let text = |column: usize| anyhow::Ok(row.get_ref(column)?.as_str_or_null()?);
        let name = |column: usize| anyhow::Ok(text(column)?.map(Name::new));
        let command = match name(7)? {
            Some(command) => Some(Invocation {
                name: command,
                plugin: name(8)?,
                version: name(9)?,
                revision: name(10)?,
                source: name(11)?,
            }),
            None => None,
        };
        let (kind, outcome) = (text(6)?, text(16)?);
        let json = |column: usize| anyhow::Ok(row.get_ref(column)?.as_bytes_or_null()?);
        let slices: Vec<SliceJson> = jsonl::parse(json(21)?.unwrap_or_default()).context(DAMAGED)?;
        let run = Run {
            id: RunId(row.get(0)?),
            client: name(4)?.unwrap_or_default(),
            session: name(5)?.unwrap_or_default(),
            kind: Kind::ALL.into_iter().find(|known| Some(known.as_str()) == kind).context(DAMAGED)?,
            command,
            skills: json(12)?.map(serde_json::from_slice).transpose().context(DAMAGED)?.unwrap_or_default(),
            follows: row.get::<_, Option<Key>>(13)?.map(RunId),
            started: row.get(14)?,
            duration_ms: row.get(15)?,
            outcome: Outcome::ALL.into_iter().find(|known| Some(known.as_str()) == outcome),
            continuations: row.get(17)?,
            project: name(18)?,
            branch: name(19)?,
            user: name(20)?,
            slices: slices.into_iter().map(Slice::from).collect(),
            ..Run::default()
        };
        let state = match row.get::<_, u8>(1)? {
            0 => RunState::Live,
            1 => RunState::Merged,
            _ => RunState::Forgotten,
        };
        Ok(Self {
            run,
            state,
            changed: row.get(2)?,
            imported: row.get::<_, Option<Key>>(3)?.is_none(),
            high_water: 0,
        })
    }
}

impl Ledger {
    /// Writes the run in place of any with its id.
    pub fn save_run(&self, StoredRun { run, state, imported, changed, .. }: &StoredRun) -> Result<()> {
        let session = (!imported).then(|| Session::key(&run.client, &run.session));
        session.inspect(|&session| self.note(As::SessionWithRuns, session));
        self.note(As::Run, run.id.0);
        let command = run.command.as_ref();
        let skills = (!run.skills.is_empty()).then(|| serde_json::to_string(&run.skills)).transpose()?;
        let slices: Vec<SliceJson> = run.slices.iter().map(SliceJson::from).collect();
        let values = params![
            run.id.0,
            *state as u8,
            changed,
            session,
            run.client.as_str(),
            run.session.as_str(),
            run.kind.as_str(),
            command.map(|command| command.name.as_str()),
            command.and_then(|command| command.plugin.as_deref()),
            command.and_then(|command| command.version.as_deref()),
            command.and_then(|command| command.revision.as_deref()),
            command.and_then(|command| command.source.as_deref()),
            skills,
            run.follows.map(|id| id.0),
            run.started,
            run.duration_ms,
            run.outcome.map(Outcome::as_str),
            run.continuations,
            run.project.as_deref(),
            run.branch.as_deref(),
            run.user.as_deref(),
            serde_json::to_string(&slices)?,
            run.usage().cost.map(|cost| cost.0),
        ];
        let sql =
            "INSERT OR REPLACE INTO run_rows VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,NULL)";
        self.execute(sql, values).map(drop)
    }
}
