use std::io::Write;
use std::path::Path;

use anyhow::{Result, anyhow, bail};

use super::app::say;
use super::reading::{FilterArgs, FormatArg, SourceArgs, throwaway};
use super::{App, Exit, nothing};
use crate::config::Glob;
use crate::ledger::Ledger;
use crate::model::{Name, Trigger};
use crate::pricing;
use crate::render::comparison::Sheet;
use crate::render::human;
use crate::report::{Along, Comparison, FEWEST_RUNS, Seen, Side, Sides, Uses, Verdict};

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
    /// Exit 1 if the cost clearly rose by more than this, and 2 if there are too few runs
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
    let pattern = Glob::new(&app.config.alias(&Glob::new(&args.name).to_string().into()));
    let wanted = [args.base.as_deref(), args.head.as_deref()];
    let (base_ledger, head_ledger) = (ledger_at(app, wanted[0])?, ledger_at(app, wanted[1])?);
    let own_ledger =
        (base_ledger.is_none() || head_ledger.is_none()).then(|| args.source.open(app)).transpose()?;
    let query = |ledger| args.filters.query(app, ledger);
    let paths = [base_ledger.as_ref().zip(wanted[0]), head_ledger.as_ref().zip(wanted[1])];
    let mut earlier = Seen::default();
    let mut gather = |path: Option<(_, &str)>| {
        path.map(|(ledger, path)| earlier.gather(&query(ledger)?, &pattern, &path.into())).transpose()
    };
    let in_paths = [gather(paths[0])?, gather(paths[1])?];
    let own_query = own_ledger.as_ref().map(query).transpose()?;
    let in_own = match &own_query {
        Some(query) => Uses::gather(query, &pattern, |sides, used| sides.add(used, used.side(args.by)))?,
        None => Uses::default(),
    };

    let all: Vec<&Uses> = in_paths.iter().flatten().chain([&in_own]).collect();
    let name = match (
        Uses::names(&all, &pattern).as_slice(),
        own_query.or(head_ledger.as_ref().map(query).transpose()?),
    ) {
        ([name], _) => (*name).clone(),
        ([], Some(mut query)) => {
            query.filter.commands.push(pattern);
            bail!(nothing::why(app, &args.source, &query)?)
        }
        (names, _) => bail!("'{pattern}' could be {}; name one of them", human::list(names)),
    };
    let was_typed = all.iter().any(|uses| uses.of(&name, Trigger::Typed).is_some());
    let trigger = if was_typed && !args.loaded { Trigger::Typed } else { Trigger::Loaded };
    let found: Vec<&Sides> = all.iter().filter_map(|uses| uses.of(&name, trigger)).collect();
    if found.is_empty() {
        bail!("{name} was typed, but never loaded as a skill; leave out --loaded");
    }

    let ordered =
        |uses| Uses::of(uses, &name, trigger).map(|sides| sides.ordered(args.by)).unwrap_or_default();
    let known = ordered(&in_own);
    let blanks = wanted.map(|name| Side::named(name.unwrap_or_default()));
    let given = |at: usize| match (&in_paths[at], wanted[at]) {
        (Some(uses), _) => Ok(Some(ordered(uses).pop().unwrap_or(&blanks[at]))),
        (None, wanted) => wanted.map(|wanted| side_named(&known, wanted, args.by)).transpose(),
    };
    let (base, head) = complete(&known, given(0)?, given(1)?);
    let (base, head) = (base.unwrap_or(&blanks[0]), head.unwrap_or(&blanks[1]));
    let sheet = Sheet {
        command: &name,
        trigger,
        along: args.by,
        comparison: Comparison::new(&app.config.prices, base, head),
        unplaced: found.iter().map(|sides| sides.unplaced).sum(),
        unpriced: found.iter().map(|sides| sides.unpriced).sum(),
        others: known
            .iter()
            .rev()
            .map(|side| &side.name)
            .filter(|name| ![&base.name, &head.name].contains(name))
            .collect(),
        zone: args.filters.filter()?.zone,
    };
    sheet.write(out, args.format.format)?;
    out.flush()?;
    Ok(args.fail_above.map_or(Exit::Done, |limit| judge(&sheet.comparison, limit)))
}

/// The ledger of a side that is a path. A bare word is one only if runs are found there, since a
/// folder may happen to be named like a version or a client.
fn ledger_at(app: &App, side: Option<&str>) -> Result<Option<Ledger>> {
    let Some(side) = side else { return Ok(None) };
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
        Verdict::Dearer if comparison.cost.change > Some(limit) => {
            say(format_args!("The cost per run rose by more than the {} allowed.", human::percent(limit)));
            Exit::Found
        }
        _ => Exit::Done,
    }
}
