//! What every subcommand starts from.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use crate::attribute;
use crate::config::{Config, Env, Paths};
use crate::ingest::{self, Found, Summary};
use crate::ledger::Ledger;
use crate::model::Name;
use crate::render::human;

/// A scan that is over by then shows no progress bar.
const QUIET_TIME: Duration = Duration::from_millis(300);
const MAX_WARNINGS: usize = 10;

pub struct App {
    pub env: Env,
    pub paths: Paths,
    pub config: Config,
    /// Asking Git takes a process, so it is done once at most.
    current_owner: OnceLock<Name>,
}

impl App {
    /// An error in the settings names the file and line.
    pub fn load() -> Result<Self> {
        let (app, mistake) = Self::load_leniently()?;
        mistake.map_or(Ok(app), Err)
    }

    /// With whatever could be read of the settings, and their first mistake.
    pub fn load_leniently() -> Result<(Self, Option<anyhow::Error>)> {
        let env = Env::current()?;
        let paths = Paths::find(&env)?;
        let (config, mistake) = Config::load_leniently(&env, &paths);
        Ok((Self { env, paths, config, current_owner: OnceLock::new() }, mistake))
    }

    /// The user's own ledger, at today's prices.
    pub fn ledger(&self) -> Result<Ledger> {
        let ledger = Ledger::open(&self.paths.ledger())?;
        attribute::reprice(&ledger, &self.config)?;
        Ok(ledger)
    }

    /// The same, with all that the clients have written so far.
    pub fn caught_up(&self) -> Result<Ledger> {
        let (found, ledger) = rayon::join(|| Found::on_machine(&self.env, &self.config), || self.ledger());
        ledger.and_then(|ledger| self.scan(&ledger, &found).map(|_| ledger))
    }

    /// Reads what is new in the sources, and says what had to be skipped.
    pub fn scan(&self, ledger: &Ledger, found: &Found) -> Result<Summary> {
        let began = Instant::now();
        let bar = std::cell::OnceCell::new();
        let summary = ingest::scan(ledger, &self.config, found, &|read, to_read| {
            if began.elapsed() > QUIET_TIME {
                bar.get_or_init(|| progress_bar(to_read)).set_position(read);
            }
        });
        bar.get().inspect(|bar| bar.finish_and_clear());
        let summary = summary.inspect(warn_of)?;
        if summary.counts().lines > 0 {
            self.note_owner(ledger)?;
        }
        Ok(summary)
    }

    /// Whose runs these are, where they do not say. Git is asked only after reading something new.
    pub fn owner(&self, ledger: &Ledger) -> Result<Name> {
        let known = self.config.user.clone().or(ledger.owner()?.map(Name::from));
        Ok(known.unwrap_or_else(|| self.current_owner().clone()))
    }

    pub fn note_owner(&self, ledger: &Ledger) -> Result<()> {
        let owner = self.current_owner();
        if ledger.owner()?.as_deref() == Some(owner) { Ok(()) } else { ledger.set_owner(owner) }
    }

    fn current_owner(&self) -> &Name {
        self.current_owner.get_or_init(|| self.config.owner(&self.env))
    }
}

fn warn_of(summary: &Summary) {
    let warnings = summary.warnings();
    warnings.iter().take(MAX_WARNINGS).for_each(warn);
    if warnings.len() > MAX_WARNINGS {
        warn(format_args!("the same for {} more files", warnings.len() - MAX_WARNINGS));
    }
}

/// It draws on stderr, and only if that is a terminal.
fn progress_bar(bytes: u64) -> ProgressBar {
    let style =
        ProgressStyle::with_template("Reading transcripts {wide_bar} {decimal_bytes}/{decimal_total_bytes}");
    ProgressBar::new(bytes).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// Writes a message on stderr, where a closed pipe is no error.
pub fn say(message: impl Display) {
    for line in message.to_string().lines() {
        let _ = writeln!(io::stderr(), "{}", human::inert(line));
    }
}

pub fn warn(message: impl Display) {
    say(format_args!("warning: {message}"));
}
