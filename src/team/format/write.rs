//! Runs into rows.

use std::fmt::{Display, Write as _};
use std::io::Write;

use anyhow::Result;

use super::{Column, LIVE, MERGED, VERSION, names, numbers};
use crate::ledger::{RunState, StoredRun};
use crate::model::{DAY_MS, Kind, Name, Outcome, Slice, Time};
use crate::text::harmless_cell;

pub struct Writer<W: Write> {
    csv: csv::Writer<W>,
    /// Only the day, so that exporting the same runs again gives the same bytes.
    exported: Time,
    cells: Cells,
}

impl<W: Write> Writer<W> {
    pub fn new(out: W, now: Time) -> Result<Self> {
        let mut csv = csv::Writer::from_writer(out);
        csv.write_record(Column::ALL.iter().map(|column| column.name()))?;
        let cells = Cells(std::array::from_fn(|_| String::new()));
        Ok(Self { csv, exported: Time(now.0 - now.0 % DAY_MS), cells })
    }

    /// Writes a row for each slice, or one row of zeros for a run that has none.
    pub fn write(&mut self, stored: &StoredRun) -> Result<()> {
        let nothing = [Slice::default()];
        let slices = if stored.run.slices.is_empty() { &nothing[..] } else { &stored.run.slices };
        for (index, slice) in slices.iter().enumerate() {
            self.cells.0.iter_mut().for_each(String::clear);
            self.cells.run(stored);
            self.cells.slice(slice, stored.run.kind);
            self.cells.plain(Column::Part, Some(index + 1));
            self.cells.plain(Column::Parts, Some(slices.len()));
            self.cells.stamp(Column::ExportedStamp, self.exported);
            self.cells.plain(Column::Format, Some(VERSION));
            self.csv.write_record(&self.cells.0)?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        Ok(self.csv.flush()?)
    }
}

struct Cells([String; Column::COUNT]);

impl Cells {
    fn run(&mut self, StoredRun { run, state, changed, .. }: &StoredRun) {
        self.plain(Column::RunId, Some(run.id));
        self.name(Column::Client, Some(&run.client));
        self.name(Column::Session, Some(&run.session).filter(|session| !session.is_empty()));
        self.plain(Column::Kind, Some(run.kind.as_str()));
        if let Some(command) = &run.command {
            self.name(Column::Command, Some(&command.name));
            names::details(command).into_iter().for_each(|(column, value)| self.name(column, value));
        }
        let skills: Vec<&str> = run.skills.iter().map(|skill| skill.name.as_str()).collect();
        self.plain(Column::Skills, Some(harmless_cell(&skills.join(" "))));
        self.plain(Column::SkillDetails, Some(names::encode_skills(&run.skills)));
        self.plain(Column::Follows, run.follows);
        self.plain(Column::StartedAt, Some(run.started));
        self.stamp(Column::StartedStamp, run.started);
        self.number(Column::DurationMs, run.duration_ms.map(i64::unsigned_abs));
        self.plain(Column::Outcome, run.outcome.map(Outcome::as_str));
        self.plain(Column::Continuations, Some(run.continuations));
        self.name(Column::Project, run.project.as_ref());
        self.name(Column::Branch, run.branch.as_ref());
        self.name(Column::User, run.user.as_ref());
        self.plain(Column::State, Some(if *state == RunState::Live { LIVE } else { MERGED }));
        self.stamp(Column::ChangedStamp, *changed);
    }

    fn slice(&mut self, Slice { model, skill, agent, usage, .. }: &Slice, kind: Kind) {
        self.name(Column::Model, Some(model).filter(|model| !model.is_empty()));
        self.name(Column::Skill, skill.as_ref());
        self.name(Column::Agent, agent.as_ref());
        let (has_calls, tokens) = (kind != Kind::Unrecorded, usage.tokens);
        for (column, count, is_known) in [
            (Column::Calls, usage.calls, has_calls),
            (Column::SubagentCalls, usage.subagent_calls, has_calls),
            (Column::CacheWrite1h, tokens.cache_write_1h, usage.knows_prompt()),
            (Column::WebSearches, tokens.web_searches, true),
            (Column::UnpricedCalls, usage.unpriced_calls, true),
        ] {
            self.number(column, is_known.then_some(count));
        }
        for (name, count) in usage.token_columns() {
            Column::named(name).inspect(|&column| self.number(column, count));
        }
        self.plain(Column::CostUsd, usage.cost.map(|cost| cost.dollars()));
        self.number(Column::CostNanos, usage.cost.map(|cost| cost.0.unsigned_abs()));
        self.plain(Column::Basis, Some(usage.basis.as_str()));
    }

    fn plain(&mut self, column: Column, value: Option<impl Display>) {
        if let Some(value) = value {
            let _ = write!(self.0[column as usize], "{value}");
        }
    }

    fn stamp(&mut self, column: Column, time: Time) {
        self.plain(column, Some(format_args!("t{}", time.0)));
    }

    fn number(&mut self, column: Column, number: Option<u64>) {
        self.plain(column, number);
        if let Some(long) = number.filter(|&number| number > numbers::LARGEST_STURDY) {
            self.repeat_exactly(column, &long.to_string());
        }
    }

    fn name(&mut self, column: Column, name: Option<&Name>) {
        match name {
            Some(name) if !names::is_sturdy(name) => {
                self.plain(column, Some(harmless_cell(name)));
                self.repeat_exactly(column, name);
            }
            name => self.plain(column, name),
        }
    }

    fn repeat_exactly(&mut self, column: Column, value: &str) {
        names::add_pair(&mut self.0[Column::Exact as usize], column, value);
    }
}
