//! Runs into rows.

use std::collections::{BTreeMap, VecDeque};
use std::fmt::{Display, Write as _};
use std::io::Write;

use anyhow::Result;

use super::{Column, END, FORMAT_2, INVENTORY, LIVE, MERGED, inventory, lists, names, numbers};
use crate::ledger::{MemberInventory, RunState, StoredRun};
use crate::model::{Context, DAY_MS, Kind, Money, Name, Outcome, Run, Slice, Time};
use crate::text::harmless_cell;

pub struct Writer<W: Write> {
    csv: csv::Writer<W>,
    exported: Time,
    cells: Cells,
    /// The cells of each user's inventories that no row has taken yet.
    inventories: BTreeMap<Name, VecDeque<String>>,
}

impl<W: Write> Writer<W> {
    pub fn new(out: W, now: Time, inventories: &[MemberInventory]) -> Result<Self> {
        let mut csv = csv::Writer::from_writer(out);
        csv.write_record(Column::ALL.iter().map(|column| column.name()))?;
        let mut waiting = BTreeMap::<Name, VecDeque<String>>::new();
        for one in inventories {
            waiting.entry(one.user.clone()).or_default().extend(inventory::cells(one));
        }
        Ok(Self {
            csv,
            // Only the day, so that exporting the same runs again gives the same bytes.
            exported: Time(now.0 - now.0 % DAY_MS),
            cells: Cells(std::array::from_fn(|_| String::new())),
            inventories: waiting,
        })
    }

    /// Writes a row for each slice, or one row of zeros for a run that has none.
    pub fn write(&mut self, stored: &StoredRun) -> Result<()> {
        let nothing = [Slice::default()];
        let slices = if stored.run.slices.is_empty() { &nothing[..] } else { &stored.run.slices };
        for (index, slice) in slices.iter().enumerate() {
            self.cells.run(stored);
            self.cells.slice(slice, stored.run.kind);
            self.cells.plain(Column::Part, Some(index + 1));
            self.cells.plain(Column::Parts, Some(slices.len()));
            let waiting = stored.run.user.as_ref().and_then(|user| self.inventories.get_mut(user));
            self.cells.plain(Column::Inventory, waiting.and_then(VecDeque::pop_front));
            self.end_row()?;
        }
        Ok(())
    }

    /// A member with too few runs to carry an inventory gets rows for it alone.
    pub fn finish(mut self) -> Result<()> {
        for (user, cells) in std::mem::take(&mut self.inventories) {
            for cell in cells {
                self.cells.name(Column::User, Some(&user));
                self.cells.plain(Column::State, Some(INVENTORY));
                self.cells.plain(Column::Inventory, Some(cell));
                self.end_row()?;
            }
        }
        Ok(self.csv.flush()?)
    }

    fn end_row(&mut self) -> Result<()> {
        self.cells.stamp(Column::ExportedStamp, self.exported);
        self.cells.plain(Column::Format, Some(FORMAT_2));
        self.cells.plain(Column::End, Some(END));
        self.csv.write_record(&self.cells.0)?;
        self.cells.0.iter_mut().for_each(String::clear);
        Ok(())
    }
}

struct Cells([String; Column::COUNT]);

impl Cells {
    fn run(&mut self, StoredRun { run, state, changed, high_water, imported: _ }: &StoredRun) {
        // Every field is named, so that a new one cannot be left out of exports unnoticed.
        let Run {
            id,
            client,
            session,
            kind,
            command,
            skills,
            follows,
            started,
            duration_ms,
            outcome,
            stopped_by,
            continuations,
            missing_agents,
            missing_tokens,
            context,
            reader,
            project,
            branch,
            user,
            slices: _,
        } = run;
        self.plain(Column::RunId, Some(id));
        self.name(Column::Client, Some(client));
        self.name(Column::Session, Some(session).filter(|session| !session.is_empty()));
        self.plain(Column::Kind, Some(kind.as_str()));
        if let Some(command) = command {
            self.name(Column::Command, Some(&command.name));
            for (column, value) in lists::details(command) {
                Column::named(column).inspect(|&column| self.name(column, value));
            }
        }
        let names: Vec<&str> = skills.iter().map(|skill| skill.name.as_str()).collect();
        self.plain(Column::Skills, Some(harmless_cell(&names.join(" "))));
        self.plain(Column::SkillDetails, Some(lists::encode_skills(skills)));
        self.plain(Column::Follows, *follows);
        self.plain(Column::StartedAt, Some(started));
        self.stamp(Column::StartedStamp, *started);
        self.number(Column::DurationMs, duration_ms.map(i64::unsigned_abs));
        self.plain(Column::Outcome, outcome.map(Outcome::as_str));
        self.name(Column::StoppedBy, stopped_by.as_ref());
        self.plain(Column::Continuations, Some(continuations));
        self.plain(Column::MissingAgents, Some(missing_agents));
        self.number(Column::MissingTokens, Some(*missing_tokens));
        if let Some(Context { startup, history, opens_session }) = *context {
            self.number(Column::StartupTokens, Some(startup));
            self.number(Column::HistoryTokens, Some(history));
            self.plain(Column::OpensSession, Some(u8::from(opens_session)));
        }
        self.plain(Column::Reader, Some(reader));
        self.name(Column::Project, project.as_ref());
        self.name(Column::Branch, branch.as_ref());
        self.name(Column::User, user.as_ref());
        self.plain(Column::State, Some(if *state == RunState::Live { LIVE } else { MERGED }));
        self.stamp(Column::ChangedStamp, *changed);
        self.number(Column::HighWater, Some(high_water.unsigned_abs()).filter(|&mark| mark > 0));
    }

    fn slice(&mut self, Slice { model, skill, agent, usage, tools }: &Slice, kind: Kind) {
        self.name(Column::Model, Some(model).filter(|model| !model.is_empty()));
        self.name(Column::Skill, skill.as_ref());
        self.name(Column::Agent, agent.as_ref());
        let has_calls = kind != Kind::Unrecorded;
        for (column, count, is_known) in [
            (Column::Calls, usage.calls, has_calls),
            (Column::SubagentCalls, usage.subagent_calls, has_calls),
            (Column::CacheWrite1h, usage.tokens.cache_write_1h, usage.knows_prompt()),
            (Column::WebSearches, usage.tokens.web_searches, true),
            (Column::UnpricedCalls, usage.unpriced_calls, true),
        ] {
            self.number(column, is_known.then_some(count));
        }
        for (column, count) in usage.token_columns() {
            Column::named(column).inspect(|&column| self.number(column, count));
        }
        self.plain(Column::Basis, Some(usage.basis.as_str()));
        self.plain(Column::Tools, Some(lists::encode_tools(tools)));
        if let Some(cost) = usage.cost {
            self.plain(Column::CostUsd, Some(cost.dollars()));
            self.plain(Column::OwnCostUsd, usage.own_cost().map(Money::dollars));
            self.money(Column::CostNanos, cost);
            usage.causes.iter().for_each(|(cause, part)| self.money(Column::of(cause), part));
            self.money(Column::IdleMissNanos, usage.causes.idle_miss);
            self.money(Column::ModelMissNanos, usage.causes.model_miss);
        }
    }

    fn plain(&mut self, column: Column, value: Option<impl Display>) {
        if let Some(value) = value {
            let _ = write!(self.0[column as usize], "{value}");
        }
    }

    fn stamp(&mut self, column: Column, time: Time) {
        self.plain(column, Some(format_args!("t{}", time.0)));
    }

    fn money(&mut self, column: Column, amount: Money) {
        self.number(column, Some(amount.0.unsigned_abs()));
    }

    fn number(&mut self, column: Column, number: Option<u64>) {
        self.plain(column, number);
        if let Some(long) = number.filter(|&number| number > numbers::LARGEST_STURDY) {
            self.repeat_exactly(column, long);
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

    fn repeat_exactly(&mut self, column: Column, value: impl Display) {
        lists::add_pair(&mut self.0[Column::Exact as usize], column.name(), value);
    }
}
