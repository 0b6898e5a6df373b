//! Lists of runs.

use super::{Column, Marks, Record, Table, human, run_record};
use crate::model::{Kind, Money, Outcome, Run, Trigger, Usage};
use crate::report::Zone;

/// What the user typed, as far as the ledger knows.
pub fn title(run: &Run) -> String {
    match (&run.command, run.skills.as_slice()) {
        (Some(command), _) => human::command(&command.name, Trigger::Typed),
        (None, [skill]) => human::command(&skill.name, Trigger::Loaded),
        (None, [skill, more @ ..]) => {
            format!("{} +{} (skills)", skill.name, more.len())
        }
        (None, []) if run.kind == Kind::Unrecorded => "(unrecorded)".to_owned(),
        (None, []) if run.follows.is_some() => "(follow-up)".to_owned(),
        (None, []) => "(plain prompt)".to_owned(),
    }
}

/// `overrun` is the budget that the run went over.
pub fn record(run: &Run, overrun: Option<Money>) -> Record {
    let mut record = run_record(run);
    record.push(("over_budget", overrun.is_some().into()));
    record
}

pub struct RunTable {
    zone: Zone,
    rows: Vec<[String; 12]>,
    has_overruns: bool,
}

impl RunTable {
    pub fn new(zone: Zone) -> Self {
        Self { zone, rows: Vec::new(), has_overruns: false }
    }

    pub fn add(&mut self, run: &Run, overrun: Option<Money>, marks: &mut Marks) {
        let usage = run.usage();
        let text = |name: Option<&str>| name.unwrap_or("-").to_owned();
        marks.name_unpriced_in(&run.slices);
        self.has_overruns |= overrun.is_some();
        self.rows.push([
            human::short_id(run.id),
            self.zone.minute(run.started),
            title(run),
            text(run.invocations().next().and_then(|(invoked, _)| invoked.version.as_deref())),
            run.client.to_string(),
            text(run.project.as_deref()),
            text(run.outcome.map(Outcome::as_str)),
            if run.kind == Kind::Unrecorded { text(None) } else { human::grouped(usage.calls) },
            run.duration_ms.map_or_else(|| text(None), human::duration),
            marks.tokens(&usage),
            marks.cost(&usage),
            overrun.map(|budget| format!("over {}", human::money(budget))).unwrap_or_default(),
        ]);
    }

    pub fn finish_with_total(self, runs: u64, sum: &Usage, marks: &mut Marks) -> Table {
        let mut table = self.finish();
        let (runs, calls) = (human::counted(runs, "run"), human::grouped(sum.calls));
        let (tokens, cost) = (marks.tokens(sum), marks.cost(sum));
        table.total(["Total", "", &runs, "", "", "", "", &calls, "", &tokens, &cost].map(str::to_owned));
        table
    }

    pub fn finish(self) -> Table {
        let columns = [
            Column::text("Run"),
            Column::text("Started"),
            Column::text("Command"),
            Column::text("Version").optional(5),
            Column::text("Client").optional(4),
            Column::text("Project").optional(3),
            Column::text("Outcome").optional(7),
            Column::number("Calls").optional(6),
            Column::number("Time").optional(2),
            Column::number("Tokens").optional(1),
            Column::number("Cost"),
        ];
        let mut table =
            Table::new(columns.into_iter().chain(self.has_overruns.then(|| Column::number("Budget"))));
        self.rows.into_iter().for_each(|row| table.row(row));
        table
    }
}
