use std::io::Write;

use anyhow::{Context, Result};

use super::app::warn;
use super::reading::{FilterArgs, FormatArg, SourceArgs};
use super::{App, Exit};
use crate::guard::pause;
use crate::model::{Money, Time};
use crate::render::guard::Sheet;
use crate::report::guard::Replay;
use crate::report::{Moment, Zone, spend_today};

/// Show the guard's limits, today's spend, and which past runs they would have stopped
#[derive(clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "Examples:
  cmdmeter guard                            The limits, and what they would have saved
  cmdmeter guard --stop-run 5 --since 30d   Try a limit before setting it
  cmdmeter guard pause 2h                   Stop nothing for two hours"
)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Try this warn_run
    #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
    warn_run: Option<Money>,
    /// Try this stop_run
    #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
    stop_run: Option<Money>,
    /// Try this stop_day
    #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
    stop_day: Option<Money>,
    /// List every run that would have been stopped, not only the first ten
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    source: SourceArgs,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Stop no run and refuse no prompt for a while
    Pause {
        /// Such as 30m, 2h or 1d; `today` lasts until midnight
        #[arg(value_name = "DURATION", default_value = "1h", value_parser = end_after)]
        end: Time,
    },
    /// End a pause
    Resume,
}

fn dollars(text: &str) -> Result<Money, &'static str> {
    let amount = text.trim().trim_start_matches('$').parse().ok().filter(|it| (0.0..=1e9).contains(it));
    amount.map(Money::from_dollars).ok_or("expected dollars, such as 10 or 0.50")
}

fn end_after(duration: &str) -> Result<Time, &'static str> {
    let end = match duration.trim().to_lowercase().as_str() {
        "today" => Some(Moment::Today.as_end(Zone::local())),
        span => {
            let ms = humantime::parse_duration(span).ok().and_then(|span| span.as_millis().try_into().ok());
            ms.and_then(|ms| Time::from_millis(Time::now().plus_ms(ms).0))
        }
    };
    end.ok_or("expected a duration such as 30m, 2h or 1d, or today")
}

/// A pause needs neither the ledger nor sound settings.
pub fn run(args: Args, out: &mut dyn Write) -> Result<Exit> {
    let (mut app, mistake) = App::load_leniently()?;
    match (&args.action, mistake) {
        (Some(action), _) => act(&app, action, out)?,
        (None, Some(mistake)) => Err(mistake).context("the guard stops nothing until this is mended")?,
        (None, None) => {
            let guard = &mut app.config.guard;
            guard.any_run.warn = args.warn_run.or(guard.any_run.warn);
            guard.any_run.stop = args.stop_run.or(guard.any_run.stop);
            guard.stop_day = args.stop_day.or(guard.stop_day);
            show(&app, &args, out)?;
        }
    }
    Ok(Exit::Done)
}

fn act(app: &App, action: &Action, out: &mut dyn Write) -> Result<()> {
    if !app.config.guard.is_on() {
        warn("config.toml sets no limit under [guard]");
    }
    let now = Time::now();
    let end = if let Action::Pause { end } = action { *end } else { now };
    pause::set_end(&app.paths, end)?;
    if end > now {
        let end = Zone::local().minute(end);
        writeln!(out, "The guard stops nothing until {end}. `cmdmeter guard resume` ends the pause sooner.")?;
    } else {
        writeln!(out, "The guard is not paused.")?;
    }
    Ok(())
}

fn show(app: &App, args: &Args, out: &mut dyn Write) -> Result<()> {
    let ledger = args.source.open(app)?;
    let query = args.filters.query(app, &ledger)?;
    let sheet = Sheet {
        guard: &app.config.guard,
        is_trial: args.warn_run.or(args.stop_run).or(args.stop_day).is_some(),
        pause_end: pause::end(&app.paths)?,
        today: spend_today(&ledger)?,
        replay: Replay::of(&query)?,
        zone: query.filter.zone,
        lists_all: args.all,
    };
    sheet.write(out, args.format.format)
}
