use std::io::Write;
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};

use super::app::say;
use super::reading::{FilterArgs, FormatArg, SourceArgs, throwaway};
use super::{App, Exit, nothing};
use crate::config::Glob;
use crate::ledger::Ledger;
use crate::model::{Name, Trigger};
use crate::pricing;
use crate::render::comparison::Sheet;
use crate::render::human;
use crate::report::{Along, Comparison, FEWEST_RUNS, Measure, Seen, Side, Sides, Uses, Verdict};

/// Tell whether a command's new version costs more per run than the one before
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cmdmeter compare modernize:build                Its last two versions
  cmdmeter compare build --base 2.9 --head 3.1    Any two
  cmdmeter compare build --by client              One client against another
  cmdmeter compare build --base old.csv --head new.csv --fail-above 20")]
pub struct Args {
    /// A command or skill; its plugin may be left out
    #[arg(value_name = "COMMAND")]
    name: String,
    /// The side to compare with: a version, or a home or an export [default: the one before --head]
    #[arg(long, value_name = "SIDE")]
    base: Option<String>,
    /// The side to judge: a version, or a home or an export [default: the last]
    #[arg(long, value_name = "SIDE")]
    head: Option<String>,
    /// What tells the sides apart
    #[arg(long, value_name = "KEY", value_enum, default_value_t)]
    by: Along,
    /// Compare the uses of a skill that was loaded, not typed [default where none was typed]
    #[arg(long)]
    loaded: bool,
    /// What the verdict goes by [default: own, unless it is unknown or every run opened its session]
    #[arg(long, value_enum, ignore_case = true)]
    measure: Option<Measure>,
    /// Exit 1 if the median or the mean clearly rose by more than this, and 2 if there are too few runs
    #[arg(long, value_name = "PERCENT", value_parser = fraction_of_percent)]
    fail_above: Option<f64>,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    source: SourceArgs,
}

fn fraction_of_percent(text: &str) -> Result<f64, &'static str> {
    let percent = text
        .trim()
        .trim_end_matches('%')
        .parse::<f64>()
        .ok()
        .filter(|percent| (0.0..f64::INFINITY).contains(percent));
    percent.map(|percent| percent / 100.0).ok_or("expected a percentage such as 20")
}

pub fn run(app: &App, args: Args, out: &mut dyn Write) -> Result<Exit> {
    let Gathered { name, in_paths, in_ledger } = gather(app, &args)?;
    let all = || in_paths.iter().flatten().chain([&in_ledger]);
    let was_typed = all().any(|uses| uses.of(&name, Trigger::Typed).is_some());
    let trigger = if was_typed && !args.loaded { Trigger::Typed } else { Trigger::Loaded };
    let found: Vec<&Sides> = all().filter_map(|uses| uses.of(&name, trigger)).collect();
    ensure!(!found.is_empty(), "{name} was typed, but never loaded as a skill; leave out --loaded");

    let ordered =
        |uses| Uses::of(uses, &name, trigger).map(|sides| sides.ordered(args.by)).unwrap_or_default();
    let (known, wanted) = (ordered(&in_ledger), args.sides());
    let blanks = wanted.map(|name| Side::named(name.unwrap_or_default()));
    let given = |at: usize| match (&in_paths[at], wanted[at]) {
        (Some(uses), _) => Ok(Some(ordered(uses).pop().unwrap_or(&blanks[at]))),
        (None, wanted) => wanted.map(|wanted| side_named(&known, wanted, args.by)).transpose(),
    };
    let (base, head) = complete(&known, given(0)?, given(1)?);
    let (base, head) = (base.unwrap_or(&blanks[0]), head.unwrap_or(&blanks[1]));
    let others =
        known.iter().rev().map(|side| &side.name).filter(|name| ![&base.name, &head.name].contains(name));
    let measure = args.measure.unwrap_or_else(|| Measure::fair_for(base, head));
    let sheet = Sheet {
        command: &name,
        trigger,
        along: args.by,
        comparison: Comparison::by(measure, &app.config.prices, base, head),
        unplaced: found.iter().map(|sides| sides.unplaced).sum(),
        unpriced: found.iter().map(|sides| sides.unpriced).sum(),
        others: others.collect(),
        zone: args.filters.filter()?.zone,
    };
    // A closed pipe must not turn a failed check into a success.
    let written = sheet.write(out, args.format.format).and_then(|()| Ok(out.flush()?));
    match args.fail_above.map_or(Exit::Done, |limit| judge(&sheet.comparison, limit)) {
        Exit::Done => written.map(|()| Exit::Done),
        failure => Ok(failure),
    }
}

impl Args {
    /// The base and the head, as given.
    fn sides(&self) -> [Option<&str>; 2] {
        [self.base.as_deref(), self.head.as_deref()]
    }
}

/// The command that was meant, and its uses.
struct Gathered {
    name: Name,
    /// For the base and the head, where they are paths.
    in_paths: [Option<Uses>; 2],
    /// Empty if both are.
    in_ledger: Uses,
}

fn gather(app: &App, args: &Args) -> Result<Gathered> {
    let pattern = Glob::new(&app.config.renamed(&Glob::new(&args.name).to_string().into()));
    let (mut in_paths, mut seen, mut last_ledger) = ([None, None], Seen::default(), None);
    for (uses, side) in in_paths.iter_mut().zip(args.sides()) {
        if let Some(path) = side
            && let Some(ledger) = ledger_at(app, path)?
        {
            *uses = Some(seen.gather(&args.filters.query(app, &ledger)?, &pattern, &path.into())?);
            last_ledger = Some(ledger);
        }
    }
    let needs_ledger = in_paths.iter().any(Option::is_none);
    let ledger = last_ledger.filter(|_| !needs_ledger).map_or_else(|| args.source.open(app), Ok)?;
    let mut query = args.filters.query(app, &ledger)?;
    let mut in_ledger = Uses::default();
    if needs_ledger {
        in_ledger = Uses::gather(&query, &pattern, |sides, used| sides.add(used, used.side(args.by)))?;
    }
    let all: Vec<&Uses> = in_paths.iter().flatten().chain([&in_ledger]).collect();
    match Uses::names(&all, &pattern).as_slice() {
        [name] => Ok(Gathered { name: (*name).clone(), in_paths, in_ledger }),
        [] => {
            query.filter.commands.push(pattern);
            let heads = SourceArgs { from: args.head.iter().map(Into::into).collect(), no_scan: false };
            bail!(nothing::why(app, if needs_ledger { &args.source } else { &heads }, &query)?)
        }
        names => bail!("'{pattern}' could be {}; name one of them", human::list(names)),
    }
}

/// The ledger of a side that is a path. A bare word is one only if runs are found there, since a
/// folder may happen to be named like a version or a client.
fn ledger_at(app: &App, side: &str) -> Result<Option<Ledger>> {
    let is_surely_path = side.contains(std::path::is_separator) || side.ends_with(".csv");
    if !is_surely_path && !Path::new(side).exists() {
        return Ok(None);
    }
    let ledger = throwaway(app, &[side])?;
    Ok((is_surely_path || ledger.has_runs()?).then_some(ledger))
}

fn side_named<'a>(known: &[&'a Side], wanted: &str, along: Along) -> Result<&'a Side> {
    let spelling = |name: &str| match along {
        Along::Model => pricing::canonical(name).to_string(),
        _ => name.to_lowercase().trim_start_matches('v').to_owned(),
    };
    let mut candidates: Vec<&Side> =
        known.iter().copied().filter(|side| spelling(&side.name) == spelling(wanted)).collect();
    if candidates.is_empty() && along == Along::Revision {
        candidates.extend(known.iter().filter(|side| side.name.starts_with(wanted)));
    }
    let names: Vec<&Name> = known.iter().rev().map(|side| &side.name).collect();
    match (candidates.as_slice(), names.is_empty()) {
        ([side], _) => Ok(side),
        (_, true) => Err(anyhow!("{wanted} is no home or export, and no run has a known {}", along.noun())),
        _ => Err(anyhow!(
            "{wanted} is no home, export or {} with runs; there are runs of {}",
            along.noun(),
            human::list(&names)
        )),
    }
}

/// Fills in the sides that were not given: the head is the last, and the base the one before it.
fn complete<'a>(
    known: &[&'a Side],
    base: Option<&'a Side>,
    head: Option<&'a Side>,
) -> (Option<&'a Side>, Option<&'a Side>) {
    let is = |side: &Side, other: Option<&Side>| other.is_some_and(|other| other.name == side.name);
    let last_but = |other| known.iter().copied().rfind(|side| !is(side, other));
    let head = head.or_else(|| last_but(base));
    let before_head = known.iter().copied().take_while(|side| !is(side, head)).last();
    (base.or(before_head).or_else(|| last_but(head)), head)
}

fn judge(comparison: &Comparison, limit: f64) -> Exit {
    match comparison.verdict {
        Verdict::TooFewRuns => {
            say(format_args!("--fail-above needs at least {FEWEST_RUNS} runs on each side."));
            Exit::Failed
        }
        _ if comparison.rose_above(limit) => {
            say(format_args!("The cost per run rose by more than the {} allowed.", human::percent(limit)));
            Exit::Found
        }
        _ => Exit::Done,
    }
}
