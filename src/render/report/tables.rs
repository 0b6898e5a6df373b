//! A report for people.

use std::io::Write;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::figures::{Figure, Focus};
use super::{label_text, names};
use crate::model::Run;
use crate::render::runs::RunTable;
use crate::render::{Column, Format, Marks, Table, heading, human};
use crate::report::{By, Label, Report, Row, Zone};

/// With fewer runs than this, the nearest rank of p95 is the last.
const RUNS_FOR_P95: u64 = 20;
const OVERVIEW_PROJECTS: usize = 10;

/// What the default report adds where few commands are typed.
pub struct Overview {
    pub projects: Report,
    pub dearest: Vec<Run>,
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub focus: Focus,
    /// The last key has no column: its rows hang below their subtotal.
    pub is_breakdown: bool,
    pub zone: Zone,
}

pub fn write_tables(
    out: &mut dyn Write,
    format: Format,
    report: &Report,
    overview: Option<&Overview>,
    layout: Layout,
) -> Result<()> {
    let mut marks = Marks::default();
    marks.name_unpriced(report.unpriced_models.iter().cloned());
    let mut last = Lines::new(report, layout, &mut marks).all();
    let [has_percentiles, shows_limit] = ["p50", "Limit"].map(|title| last.shows(title, format));
    if let Some(Overview { projects, dearest }) = overview {
        last.write(out, format)?;
        writeln!(out)?;
        let shown = &projects.rows[..projects.rows.len().min(OVERVIEW_PROJECTS)];
        let title = match projects.rows.len() {
            ..=OVERVIEW_PROJECTS => "Spend by project".to_owned(),
            all => format!("Spend by project (the top {} of {all}; --by project lists all)", shown.len()),
        };
        heading(out, format, &title)?;
        let mut lines = Lines::new(projects, layout, &mut marks);
        shown.iter().for_each(|row| lines.row(row));
        lines.table.write(out, format)?;
        writeln!(out)?;
        heading(out, format, "The dearest runs (cmdmeter show RUN explains one)")?;
        let mut runs = RunTable::new(layout.zone);
        dearest.iter().for_each(|run| runs.add(run, None, &mut marks));
        last = runs.finish();
    }
    if !has_percentiles && overview.is_none() {
        marks.forget_thin();
    }
    let percentiles = (has_percentiles && report.total.cost.count > 0).then(|| percentile_note(report));
    let is_split = last.shows("Runs", format) || overview.is_some();
    let limit = shows_limit
        .then(|| "Limit estimates the use of a plan: 100% is all of its shortest window.".to_owned());
    last.notes(
        percentiles
            .into_iter()
            .chain(limit)
            .chain(explanations(report, layout.zone, is_split))
            .chain(marks.notes()),
    );
    Ok(last.write(out, format)?)
}

/// A report's table in the making.
struct Lines<'a> {
    report: &'a Report,
    layout: Layout,
    marks: &'a mut Marks,
    /// Those that have a column.
    keys: &'a [By],
    figures: Vec<Figure>,
    table: Table,
}

impl<'a> Lines<'a> {
    fn new(report: &'a Report, layout: Layout, marks: &'a mut Marks) -> Self {
        let keys = &report.keys[..report.keys.len() - usize::from(layout.is_breakdown)];
        let key_column = |(at, &key): (usize, &By)| match key {
            _ if layout.is_breakdown && at + 1 == keys.len() => Column::line(names(key).1),
            By::Command if keys.len() == 1 => Column::name(names(key).1),
            By::Session => Column::id(names(key).1),
            _ => Column::text(names(key).1),
        };
        let figures = Figure::all_in(report, layout.focus);
        let columns = figures.iter().map(|&(figure, rank)| figure.column().optional(rank));
        let table = Table::new(keys.iter().enumerate().map(key_column).chain(columns));
        Self {
            report,
            layout,
            marks,
            keys,
            figures: figures.into_iter().map(|(figure, _)| figure).collect(),
            table,
        }
    }

    fn all(mut self) -> Table {
        let (report, depth) = (self.report, self.report.subtotal_keys());
        let groups = report.rows.chunk_by(|a, b| a.labels[..depth] == b.labels[..depth]);
        let mut groups: FxHashMap<&[Label], &[Row]> =
            groups.map(|rows| (&rows[0].labels[..depth], rows)).collect();
        for subtotal in &report.subtotals {
            let rows = groups.remove(subtotal.labels.as_slice()).unwrap_or_default();
            if self.layout.is_breakdown { self.breakdown(subtotal, rows) } else { self.group(subtotal, rows) }
        }
        let without_subtotal = report.rows.iter().filter(|row| groups.contains_key(&row.labels[..depth]));
        without_subtotal.for_each(|row| self.row(row));
        let mut cells = self.filled(["Total".to_owned()]);
        for &figure in &self.figures {
            let total = || figure.cell(report, &report.total, self.layout.zone, self.marks);
            cells.push(figure.has_total().then(total).unwrap_or_default());
        }
        self.table.total(cells);
        self.table
    }

    fn row(&mut self, row: &Row) {
        let cells = self.cells(self.labels(row), row);
        self.table.row(cells);
    }

    /// A single row is its own subtotal.
    fn group(&mut self, subtotal: &Row, rows: &[Row]) {
        rows.iter().for_each(|row| self.row(row));
        if rows.len() != 1 {
            let mut labels = self.labels(subtotal);
            labels.push("Subtotal".to_owned());
            let cells = self.cells(labels, subtotal);
            self.table.subtotal(cells);
        }
    }

    fn breakdown(&mut self, subtotal: &Row, rows: &[Row]) {
        let cells = self.cells(self.labels(subtotal), subtotal);
        self.table.subtotal(cells);
        let last = self.keys.len();
        for (number, row) in (1..).zip(rows) {
            let twig = if number == rows.len() { '└' } else { '├' };
            let mut labels = vec![String::new(); last - 1];
            labels.push(format!("{twig}─ {}", label_text(self.report.keys[last], &row.labels[last])));
            let cells = self.cells(labels, row);
            self.table.row(cells);
        }
    }

    fn labels(&self, row: &Row) -> Vec<String> {
        self.keys.iter().zip(&row.labels).map(|(&key, label)| label_text(key, label)).collect()
    }

    fn filled(&self, labels: impl Into<Vec<String>>) -> Vec<String> {
        let mut cells = labels.into();
        cells.resize(self.keys.len(), String::new());
        cells
    }

    fn cells(&mut self, labels: Vec<String>, row: &Row) -> Vec<String> {
        let mut cells = self.filled(labels);
        let cell = |figure: &Figure| figure.cell(self.report, &row.tally, self.layout.zone, self.marks);
        cells.extend(self.figures.iter().map(cell));
        cells
    }
}

fn percentile_note(report: &Report) -> String {
    let is_highest = report.rows.iter().any(|row| (1..RUNS_FOR_P95).contains(&row.tally.cost.count));
    let caution = is_highest.then(|| format!(" (under {RUNS_FOR_P95} runs, it is the highest)"));
    format!("p50 is the median run; 95% stay within p95{}.", caution.unwrap_or_default())
}

fn explanations(report: &Report, zone: Zone, shows_runs: bool) -> impl Iterator<Item = String> {
    let is_split =
        shows_runs && report.rows.iter().map(|row| row.tally.runs).sum::<u64>() > report.total.runs;
    let unrecorded = if report.keys.contains(&By::Command) {
        "(unrecorded) is in the client's own session totals, but in none of its calls.".to_owned()
    } else {
        let tokens = || format!("{} tokens", human::count(report.unrecorded.tokens.total()));
        let amount = report.unrecorded.cost.map_or_else(tokens, human::money);
        format!("Includes {amount} of unrecorded usage, which belongs to no run.")
    };
    let periods = if report.keys.contains(&By::Hour) { "Hours" } else { "Days" };
    let has_no_teams = report.keys == [By::Team] && report.rows.iter().all(|row| row.labels == [Label::None]);
    [
        (is_split, "A run with parts in several rows counts in each, and once in the total.".to_owned()),
        (report.unrecorded.known.is_some(), unrecorded),
        (report.keys.iter().any(|key| key.is_period()), format!("{periods} are in {zone}.")),
        (has_no_teams, "Put users into teams under [teams] in config.toml.".to_owned()),
        (report.total.invoice.is_some(), "The invoice is shared out in proportion to cost.".to_owned()),
    ]
    .into_iter()
    .filter_map(|(applies, note)| applies.then_some(note))
    .chain(invoice_gap(report))
}

/// What an invoice's shares leave out.
pub fn invoice_gap(report: &Report) -> Option<String> {
    let models: Vec<&str> = report.unpriced_models.iter().map(|model| human::model(model)).collect();
    let usage = match (report.total.usage.unpriced_calls, models.is_empty()) {
        (0, true) => return None,
        (0, false) => format!("usage of {}", human::list(&models)),
        (calls, true) => human::counted(calls, "call"),
        (calls, false) => format!("{} ({})", human::counted(calls, "call"), human::list(&models)),
    };
    report
        .total
        .invoice
        .map(|_| format!("Unpriced usage gets no part of the invoice, so the rest pays for it: {usage}."))
}
