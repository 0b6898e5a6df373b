//! Lists of runs.

use super::{Column, Marks, Record, Table, human, limit_field, own_cost_field, run_record};
use crate::model::{Kind, Money, Name, Outcome, Run, Trigger, Usage};
use crate::report::{SortBy, Zone};

/// Each column's title, whether it holds numbers, its rank as [`Column::optional`] takes it, and its sort.
const COLUMNS: [(&str, bool, u8, Option<SortBy>); 13] = [
    ("Run", false, 0, None),
    ("Started", false, 0, None),
    ("Command", false, 0, None),
    ("User", false, 0, None),
    ("Version", false, 5, None),
    ("Client", false, 4, Some(SortBy::Client)),
    ("Project", false, 3, Some(SortBy::Project)),
    ("Outcome", false, 7, None),
    ("Calls", true, 6, Some(SortBy::Calls)),
    ("Time", true, 2, Some(SortBy::Duration)),
    ("Tokens", true, 1, Some(SortBy::Tokens)),
    ("Cost", true, 0, None),
    ("Budget", true, 0, None),
];
const USER: usize = 3;

/// What the user typed, as far as the ledger knows. A skill gives a run its name only where all of the
/// usage is its.
pub fn title(run: &Run) -> String {
    let skills = match (&run.command, run.skills.as_slice()) {
        (Some(command), _) => return human::command(&command.name, Trigger::Typed),
        (None, []) if run.kind == Kind::Unrecorded => return "(unrecorded)".to_owned(),
        (None, []) if run.follows.is_some() => return "(follow-up)".to_owned(),
        (None, []) => return "(plain prompt)".to_owned(),
        (None, skills) => skills,
    };
    let in_skills = || run.slices.iter().filter(|slice| slice.skill.is_some());
    if let Some(name) = run.slices.first().and_then(|slice| slice.skill.as_ref())
        && run.slices.iter().all(|slice| slice.skill.as_ref() == Some(name))
    {
        return human::command(name, Trigger::Loaded);
    }
    let named = match skills {
        [skill] => skill.name.to_string(),
        _ => format!("{} skills", skills.len()),
    };
    let part: Money = in_skills().filter_map(|slice| slice.usage.cost).sum();
    match run.cost().and_then(|whole| part.share_of(whole)) {
        Some(share) => format!("(plain prompt), {} in {named}", human::percent(share)),
        None => format!("(plain prompt) with {named}"),
    }
}

/// `overrun` is the budget that the run went over.
pub fn record(run: &Run, overrun: Option<Money>) -> Record {
    let mut record = run_record(run);
    record.extend([
        ("over_budget", overrun.is_some().into()),
        own_cost_field(&run.usage()),
        ("stopped_by", run.stopped_by.as_ref().map(Name::as_str).into()),
        ("missing_agents", run.missing_agents.into()),
        ("missing_tokens", run.missing_tokens.into()),
        limit_field(&run.usage()),
    ]);
    record
}

pub fn outcome(run: &Run) -> Option<&'static str> {
    if run.stopped_by.is_some() { Some("stopped") } else { run.outcome.map(Outcome::as_str) }
}

#[derive(Default)]
pub struct RunTable {
    zone: Zone,
    sort: SortBy,
    rows: Vec<[String; COLUMNS.len()]>,
    runs: u64,
    sum: Usage,
    overruns: u64,
}

impl RunTable {
    pub fn new(zone: Zone) -> Self {
        Self { zone, ..Self::default() }
    }

    /// That column is then shown at any width.
    #[must_use]
    pub fn sorted_by(self, sort: SortBy) -> Self {
        Self { sort, ..self }
    }

    pub fn add(&mut self, run: &Run, overrun: Option<Money>, marks: &mut Marks) {
        let usage = run.usage();
        let text = |name: Option<&str>| name.unwrap_or("-").to_owned();
        marks.name_unpriced_in(&run.slices);
        self.runs += u64::from(run.kind != Kind::Unrecorded);
        self.sum += &usage;
        self.overruns += u64::from(overrun.is_some());
        self.rows.push([
            human::short_id(run.id),
            self.zone.minute(run.started),
            title(run),
            text(run.user.as_deref()),
            text(run.invocations().next().and_then(|(invoked, _)| invoked.version.as_deref())),
            run.client.to_string(),
            text(run.project.as_deref()),
            text(outcome(run)),
            if run.kind == Kind::Unrecorded { text(None) } else { human::grouped(usage.calls) },
            run.duration_ms.map_or_else(|| text(None), human::duration),
            marks.tokens(&usage),
            marks.cost(&usage),
            overrun.map(|budget| format!("over {}", human::money(budget))).unwrap_or_default(),
        ]);
    }

    pub fn finish_with_total(self, marks: &mut Marks) -> Table {
        let (runs, calls) = (human::counted(self.runs, "run"), human::grouped(self.sum.calls));
        let (tokens, cost) = (marks.tokens(&self.sum), marks.cost(&self.sum));
        let total =
            ["Total", "", &runs, "", "", "", "", "", &calls, "", &tokens, &cost, ""].map(str::to_owned);
        let (total, overruns) = (shown(total, self.has_columns()), self.overruns);
        let mut table = self.finish();
        table.total(total);
        table.notes((overruns > 0).then(|| format!("{} went over budget.", human::counted(overruns, "run"))));
        table
    }

    pub fn finish(self) -> Table {
        let has_columns = self.has_columns();
        let columns = COLUMNS.map(|(title, is_number, rank, sort)| {
            let column = if is_number { Column::number(title) } else { Column::text(title) };
            column.optional(if sort == Some(self.sort) { 0 } else { rank })
        });
        let mut table = Table::new(shown(columns, has_columns));
        self.rows.into_iter().for_each(|row| table.row(shown(row, has_columns)));
        table
    }

    fn has_columns(&self) -> [bool; COLUMNS.len()] {
        COLUMNS.map(|(title, ..)| match title {
            "User" => self.rows.windows(2).any(|pair| pair[0][USER] != pair[1][USER]),
            "Budget" => self.overruns > 0,
            _ => true,
        })
    }
}

fn shown<T>(cells: [T; COLUMNS.len()], has_columns: [bool; COLUMNS.len()]) -> impl Iterator<Item = T> {
    cells.into_iter().zip(has_columns).filter_map(|(cell, is_shown)| is_shown.then_some(cell))
}
