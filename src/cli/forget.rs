use std::collections::BTreeSet;
use std::io::{self, Write};

use anyhow::{Context, Result, bail, ensure};

use super::app::say;
use super::reading::{FilterArgs, FormatArg, SourceArgs};
use super::{App, Exit, nothing};
use crate::attribute;
use crate::hook::log::Log;
use crate::ledger::Order;
use crate::model::{Kind, Money, Run, RunId, Usage};
use crate::render::{self, Format, Records, human, runs};
use crate::report::Filter;

/// Erase the names of the runs that the filters select, and hide them for good
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cmdmeter forget --project secret-client    Says how many runs, then asks
  cmdmeter forget --until 2026-06-30 --yes   Does not ask

A run is forgotten whole, even where a filter selects only a part of it.
Your files in export_dir are rewritten; transcripts and other exports are left as they are.")]
pub struct Args {
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
    /// Go ahead without any filter: forget every run
    #[arg(long)]
    all: bool,
    /// Do not catch up with new transcript lines first
    #[arg(long)]
    no_scan: bool,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    filters: FilterArgs,
}

#[derive(Default)]
struct Selection {
    ids: Vec<RunId>,
    unrecorded_rows: u64,
    usage: Usage,
    titles: BTreeSet<String>,
}

impl Selection {
    fn add(&mut self, run: &Run, usage: &Usage) {
        self.ids.push(run.id);
        self.unrecorded_rows += u64::from(run.kind == Kind::Unrecorded);
        self.usage += usage;
        self.titles.insert(runs::title(run));
    }

    fn runs(&self) -> u64 {
        self.ids.len() as u64 - self.unrecorded_rows
    }

    /// `3 runs and the unrecorded usage of 1 session ($1.20)`.
    fn describe(&self) -> String {
        let mut text = human::counted(self.runs(), "run");
        if self.unrecorded_rows > 0 {
            text +=
                &format!(" and the unrecorded usage of {}", human::counted(self.unrecorded_rows, "session"));
        }
        text + &self.usage.cost.map(|cost| format!(" ({})", human::money(cost))).unwrap_or_default()
    }
}

pub fn run(app: &App, args: Args, out: &mut dyn Write) -> Result<Exit> {
    ensure!(
        args.all || args.filters.filter()?.is_set(),
        "say what to forget, with a filter such as --project NAME or --until DATE, or with --all"
    );
    let source = SourceArgs { from: Vec::new(), no_scan: args.no_scan };
    let ledger = source.open(app)?;
    let query = args.filters.query(app, &ledger)?;
    let mut selection = Selection::default();
    query.each_whole(Order::Any, |mut run| {
        let whole = run.usage();
        if query.filter.narrow(&mut run) || query.filter.selects_a_skill_of(&run) {
            selection.add(&run, &whole);
        }
        Ok(())
    })?;
    let has_runs = !selection.ids.is_empty();
    if !has_runs {
        say(nothing::why(app, &source, &query)?);
    }
    if args.yes || (has_runs && is_confirmed(&selection)?) {
        // An inventory is in no period or project, so it goes only with all of its user's runs.
        let is_by_user = !Filter { users: Vec::new(), teams: Vec::new(), ..query.filter.clone() }.is_set();
        let had_inventories = is_by_user && ledger.forget_inventories(|user| query.selects_user(user))?;
        if has_runs || had_inventories {
            attribute::forget(&ledger, &selection.ids)?;
            Log::erase(&app.paths).context("cannot delete hook.log")?;
        }
    } else {
        selection = Selection::default();
    }
    write_result(out, args.format.format, &selection)?;
    super::export::refresh_folder(app, &ledger)?;
    Ok(Exit::Done)
}

fn is_confirmed(selection: &Selection) -> Result<bool> {
    let titles: Vec<&String> = selection.titles.iter().rev().collect();
    say(format_args!("This selects {}: {}.", selection.describe(), human::list(&titles)));
    write!(io::stderr(), "No scan or import will bring them back. Forget them? [y/N] ")?;
    let mut answer = String::new();
    if io::stdin().read_line(&mut answer)? == 0 {
        writeln!(io::stderr())?;
        bail!("no answer came, so nothing was forgotten; add --yes to go ahead without asking");
    }
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn write_result(out: &mut dyn Write, format: Format, forgotten: &Selection) -> Result<()> {
    let record = vec![
        ("runs", forgotten.runs().into()),
        ("unrecorded_rows", forgotten.unrecorded_rows.into()),
        ("cost_usd", forgotten.usage.cost.map(Money::dollars).into()),
    ];
    match format {
        Format::Json => render::write_json(out, &render::object(record)),
        Format::Csv => Records::write_all(out, format, &record.clone(), [record]),
        _ if forgotten.ids.is_empty() => Ok(render::paragraph(out, format, "Nothing was forgotten.")?),
        _ => Ok(render::paragraph(out, format, &format!("Forgot {}.", forgotten.describe()))?),
    }
}
