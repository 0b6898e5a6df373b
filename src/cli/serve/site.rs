//! What each address answers with. The code behind the other subcommands works out every figure.

use std::io::{BufWriter, Seek, Write};
use std::path::PathBuf;

use anyhow::{Context, Error, Result, anyhow};
use clap::Parser;
use oxhttp::model::StatusCode;

use super::http::Answer;
use super::source::Source;
use crate::audit::Audit;
use crate::cli::reading::{FilterArgs, SourceArgs};
use crate::cli::{App, dashboard, show};
use crate::ledger::Order;
use crate::model::{Run, Time};
use crate::render::dashboard::{Address, Choices, Medium, Page, problem};
use crate::render::{self, Format, Records};
use crate::report::dashboard::{Dashboard, RunList, SortBy};
use crate::report::{Anatomy, By, Direction, Grouping, Inquiry, Query, Why};

/// A larger download waits in a temporary file.
const CSV_BYTES_IN_MEMORY: usize = 8 << 20;
/// The parameters below that are no filters, and that links therefore do not pass on.
const OF_ONE_PAGE: [&str; 5] = ["id", "by", "sort", "order", "page"];

/// A query string, read as the flags that its names are.
#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true, args_override_self = true)]
struct Parameters {
    #[command(flatten)]
    filters: FilterArgs,
    #[arg(long, default_value = "last")]
    id: String,
    #[arg(long, value_delimiter = ',', ignore_case = true, default_value = "command")]
    by: Vec<By>,
    #[arg(long, value_enum, default_value_t)]
    sort: SortBy,
    #[arg(long)]
    order: Option<Direction>,
    #[arg(long, default_value_t = 1)]
    page: usize,
}

struct Failure(StatusCode, Error);

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, error.into())
    }
}

pub struct Site {
    source: Source,
    allow: Option<PathBuf>,
    choices: Choices,
}

impl Site {
    /// A mistake in the flags is an error now, and not a page later.
    pub fn open(app: &App, source: SourceArgs, allow: Option<PathBuf>) -> Result<Self> {
        dashboard::scope(app, &source, allow.as_deref())?;
        let mut source = Source::new(source);
        let everything = parse("")?.0.filters.query(app, source.caught_up(app)?)?;
        let mut choices = Choices::default();
        choices.learn(&Dashboard::gather(&everything, None, Time::now(), |_| ())?);
        Ok(Self { source, allow, choices })
    }

    pub fn answer(&mut self, path: &str, query: &str) -> Answer {
        self.try_to_answer(path, query).unwrap_or_else(|Failure(status, error)| {
            let title = match status {
                StatusCode::BAD_REQUEST => "The address has a mistake",
                StatusCode::NOT_FOUND => "Not found",
                _ => "The page cannot be drawn",
            };
            let message = format!("{error:#}");
            problem(title, &message).map_or(Answer::Text(status, message), |html| Answer::Page(status, html))
        })
    }

    fn try_to_answer(&mut self, path: &str, query: &str) -> Result<Answer, Failure> {
        let bad_request = |error| Failure(StatusCode::BAD_REQUEST, error);
        let (parameters, address) = parse(query).map_err(bad_request)?;
        // The settings are read anew too: the hook would otherwise price the ledger by other ones.
        let app = App::load()?;
        let scope = dashboard::scope(&app, &self.source.args, self.allow.as_deref())?;
        let twin = dashboard::twin(&app, &self.source.args);
        let query = parameters.filters.query(&app, self.source.caught_up(&app)?).map_err(bad_request)?;
        let anatomy = || {
            let found = show::anatomy(&query, parameters.id.trim())
                .and_then(|found| found.context("no run is selected"));
            found.map_err(|error| Failure(StatusCode::NOT_FOUND, error))
        };
        let now = Time::now();
        if path.is_empty() {
            let overview = dashboard::gather(&query, twin?, scope.allowed.is_some().then_some(&scope), now)?;
            self.choices.learn(&overview.dashboard);
            let page = Page::new(&query, Medium::Served(&address, &self.choices), now);
            return Ok(Answer::Page(StatusCode::OK, page.overview(&overview)?));
        }
        let page = Page::new(&query, Medium::Served(&address, &self.choices), now);
        let html = match path {
            "runs" => {
                let direction = parameters.order.unwrap_or(parameters.sort.usual_direction());
                page.runs(&RunList::gather(&query, parameters.sort, direction, parameters.page)?)
            }
            "run" => page.run(&anatomy()?),
            "audit" => page.audit(&Audit::of(&query, &scope)?, scope.allowed.is_some()),
            "report.csv" => {
                let keys: Vec<&str> =
                    parameters.by.iter().map(|&key| render::report::key_name(key)).collect();
                return csv(&format!("by-{}.csv", keys.join("-")), |out| {
                    write_report(out, &query, &parameters.by)
                });
            }
            "runs.csv" => return csv(path, |out| write_runs(out, &query)),
            "why.csv" => return csv(path, |out| write_why(out, &query)),
            "audit.csv" => return csv(path, |out| write_audit(out, &Audit::of(&query, &scope)?)),
            "run.csv" => {
                let anatomy = anatomy()?;
                return csv(path, |out| render::anatomy::write(out, Format::Csv, &anatomy, &query.filter));
            }
            "run-why.csv" => {
                let Anatomy { run, .. } = anatomy()?;
                let mut inquiry = Inquiry::new(&query);
                inquiry.add(&run);
                let why = Why { advice: Vec::new(), ..Why::of(inquiry.finish(), &app.config.prices) };
                return csv(path, |out| render::why::write(out, Format::Csv, &why, true));
            }
            _ => return Err(Failure(StatusCode::NOT_FOUND, anyhow!("There is no page {path}."))),
        };
        Ok(Answer::Page(StatusCode::OK, html?))
    }
}

/// An empty value is no filter, as a chooser sends it for "all".
fn parse(query: &str) -> Result<(Parameters, Address)> {
    let pairs = form_urlencoded::parse(query.as_bytes()).into_owned();
    let mut pairs: Vec<(String, String)> = pairs.filter(|(_, value)| !value.is_empty()).collect();
    let flags = pairs.iter().map(|(name, value)| format!("--{name}={value}"));
    let parameters = Parameters::try_parse_from(flags).map_err(|error| {
        let message = error.to_string();
        let lines =
            message.lines().take_while(|line| !line.starts_with("Usage") && !line.starts_with("For more"));
        anyhow!(
            lines
                .map(str::trim)
                .collect::<Vec<_>>()
                .join(" ")
                .trim_start_matches("error: ")
                .trim()
                .replace("'--", "'")
        )
    })?;
    pairs.retain(|(name, _)| !OF_ONE_PAGE.contains(&name.as_str()));
    Ok((parameters, Address(pairs)))
}

fn csv(name: &str, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Answer, Failure> {
    let mut out = BufWriter::new(tempfile::spooled_tempfile(CSV_BYTES_IN_MEMORY));
    write(&mut out)?;
    let mut file = out.into_inner().map_err(|error| error.into_error())?;
    file.rewind()?;
    Ok(Answer::Csv(format!("cmdmeter-{name}"), file))
}

fn write_report(out: &mut dyn Write, query: &Query, keys: &[By]) -> Result<()> {
    let mut grouping = Grouping::new(query, keys);
    query.each(Order::Any, |run| {
        grouping.add(run);
        Ok(())
    })?;
    render::report::write_records(out, Format::Csv, &grouping.finish())
}

fn write_runs(out: &mut dyn Write, query: &Query) -> Result<()> {
    let mut records = Records::like(out, Format::Csv, &render::runs::record(&Run::default(), None))?;
    query.each_with_overrun(Order::OldestFirst, |run, overrun| {
        records.write(render::runs::record(&run, overrun))
    })?;
    records.finish()
}

fn write_why(out: &mut dyn Write, query: &Query) -> Result<()> {
    let mut inquiry = Inquiry::new(query);
    query.each(Order::Any, |run| {
        inquiry.add(run);
        Ok(())
    })?;
    render::why::write(out, Format::Csv, &Why::of(inquiry.finish(), &query.config.prices), true)
}

fn write_audit(out: &mut dyn Write, audit: &Audit) -> Result<()> {
    Records::write_all(
        out,
        Format::Csv,
        &render::audit::record(&Default::default(), None),
        render::audit::records(audit),
    )
}
