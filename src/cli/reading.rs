//! The flags that the reading commands share, and the ledger that they lead to.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser};

use super::App;
use super::app::warn;
use crate::clients;
use crate::config::{Config, Glob};
use crate::ingest::Found;
use crate::ledger::Ledger;
use crate::model::{Name, Time};
use crate::pricing;
use crate::render::Format;
use crate::report::{Filter, Moment, Query, Zone};
use crate::team::Server;

#[derive(clap::Args)]
pub struct FormatArg {
    /// How to print the result
    #[arg(long, value_enum, default_value_t, default_value_if("json", "true", "json"))]
    pub format: Format,
    /// The same as --format json
    #[arg(long, short, overrides_with = "format")]
    json: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Source")]
pub struct SourceArgs {
    /// Read only this home, folder, transcript or export, and leave the ledger alone; report and why also take a ClickHouse URL
    #[arg(long, value_name = "PATH")]
    pub from: Vec<PathBuf>,
    /// Do not catch up with new transcript lines first
    #[arg(long)]
    pub no_scan: bool,
}

impl SourceArgs {
    /// As [`SourceArgs::open`]; but where `--from` is a URL, that server and an empty ledger.
    pub fn open_or_connect(&self, app: &App) -> Result<(Ledger, Option<Server>)> {
        let Some(url) = self.from.iter().find(|path| is_url(path)) else {
            return Ok((self.open(app)?, None));
        };
        ensure!(self.from.len() == 1, "a server's URL must be the only --from");
        Ok((Ledger::throwaway()?, Some(Server::new(&url.to_string_lossy(), &app.env)?)))
    }

    /// The user's ledger, caught up; or a throwaway one for `--from`.
    pub fn open(&self, app: &App) -> Result<Ledger> {
        if !self.from.is_empty() {
            return throwaway(app, &self.from);
        }
        if self.no_scan { app.ledger() } else { app.caught_up() }
    }
}

fn is_url(path: &Path) -> bool {
    let text = path.to_string_lossy();
    text.split_once("://")
        .is_some_and(|(scheme, _)| scheme.len() > 1 && scheme.chars().all(char::is_alphanumeric))
}

/// A ledger of just what these paths hold.
pub fn throwaway(app: &App, paths: &[impl AsRef<Path>]) -> Result<Ledger> {
    let ledger = Ledger::throwaway()?;
    read_paths(app, &ledger, paths, &mut |_| true)?;
    Ok(ledger)
}

/// Reads what is new in the transcripts at these paths, and the exports there that are wanted.
pub fn read_paths(
    app: &App,
    ledger: &Ledger,
    paths: &[impl AsRef<Path>],
    is_wanted: &mut dyn FnMut(&Path) -> bool,
) -> Result<()> {
    for path in paths.iter().map(AsRef::as_ref) {
        // A URL may hold a password, so it is not repeated.
        ensure!(
            !is_url(path),
            "only `report` and `why` read from a server; this needs a home, a folder or a file"
        );
        let found = Found::at(path)?;
        app.scan(ledger, &found)?;
        if !found.sources.is_empty() && !path.is_dir() {
            continue;
        }
        // A transcript that is still empty, or is no regular file, is not among the sources either.
        if path.extension() != Some("jsonl".as_ref()) {
            let mut exports = super::import::exports_to_read(path, &found)?;
            exports.retain(|export| is_wanted(export));
            super::import::read_exports(ledger, path, &exports)?;
        } else if path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) {
            warn(format_args!("{} is no transcript of a client that cmdmeter reads", path.display()));
        }
    }
    Ok(())
}

#[derive(clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct FilterArgs {
    /// Runs that started on or after this: 2026-12-01, 20261201, 2026-12, today, yesterday, 5h, 7d, 2w or an RFC 3339 time
    #[arg(long, short, value_name = "WHEN")]
    since: Option<Moment>,
    /// Runs that started on or before this, in the same forms
    #[arg(long, short, value_name = "WHEN")]
    until: Option<Moment>,
    /// The zone in which days are formed, such as Europe/Berlin [default: this machine's]
    #[arg(long, short = 'z', value_name = "ZONE", allow_hyphen_values = true)]
    timezone: Option<Zone>,
    /// Runs in this client
    #[arg(long, value_delimiter = ',', value_parser = client_names())]
    client: Vec<String>,
    /// Runs in this repository or folder, by name
    #[arg(long, value_name = "GLOB")]
    project: Vec<String>,
    /// Runs by this user
    #[arg(long, value_name = "GLOB")]
    user: Vec<String>,
    /// Runs by the users of this team in config.toml
    #[arg(long, value_name = "GLOB")]
    team: Vec<String>,
    /// Runs in this session, by any unambiguous start of its id
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    session: Vec<String>,
    /// Usage of this command or loaded skill, such as 'modernize:*' or '(plain prompts)'
    #[arg(long, value_name = "GLOB")]
    command: Vec<String>,
    /// Usage of this plugin's commands and skills
    #[arg(long, value_name = "GLOB")]
    plugin: Vec<String>,
    /// Usage of this model
    #[arg(long, value_name = "GLOB")]
    model: Vec<String>,
}

pub fn client_names() -> PossibleValuesParser {
    PossibleValuesParser::new(clients::ALL.iter().map(|client| client.name()))
}

impl FilterArgs {
    pub fn filter(&self) -> Result<Filter> {
        let zone = self.timezone.unwrap_or_else(Zone::local);
        let since = self.since.map_or(Time::MIN, |since| since.as_start(zone));
        let until = self.until.map_or(Time::MAX, |until| until.as_end(zone));
        ensure!(since < until, "--since is later than --until");
        let globs = |patterns: &[String]| patterns.iter().map(|pattern| Glob::new(pattern)).collect();
        Ok(Filter {
            zone,
            period: (since, until),
            clients: self.client.iter().map(Name::new).collect(),
            projects: globs(&self.project),
            users: globs(&self.user),
            teams: globs(&self.team),
            sessions: self.session.iter().map(|start| Name::new(start.trim())).collect(),
            commands: globs(&self.command),
            plugins: globs(&self.plugin),
            models: self.model.iter().map(|model| Glob::new(&pricing::canonical(model))).collect(),
        })
    }

    /// Reports show runs renamed, so a former name must find them under the new one.
    pub fn renamed_filter(&self, config: &Config) -> Result<Filter> {
        let mut filter = self.filter()?;
        let rename = |globs: &mut [Glob], new_name: &dyn Fn(&Name) -> Name| {
            for glob in globs.iter_mut().filter(|glob| !glob.to_string().contains(['*', '?'])) {
                *glob = Glob::new(&new_name(&glob.to_string().into()));
            }
        };
        rename(&mut filter.commands, &|name| config.renamed(name));
        rename(&mut filter.projects, &|name| config.project(name));
        Ok(filter)
    }

    pub fn query<'a>(&self, app: &'a App, ledger: &'a Ledger) -> Result<Query<'a>> {
        let mut filter = self.renamed_filter(&app.config)?;
        filter.resolve_sessions(|start| ledger.sessions_starting(start))?;
        Ok(Query { ledger, config: &app.config, filter, owner: app.owner(ledger)? })
    }
}
