use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;

use super::app::{say, warn};
use super::reading::{FilterArgs, FormatArg, SourceArgs};
use super::{App, Exit, nothing};
use crate::audit::{AllowList, Audit, Finding, Row, Scope};
use crate::ledger::Order;
use crate::render::audit::{
    LOG_FIELDS, coverage_notes, log_line, log_record, over_limit, record, records, summary, write_log_table,
    write_tables,
};
use crate::render::{Format, Records};
use crate::report::{Names, Query};

/// Compare what is installed with what ran
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cmdmeter audit --since 30d               What nobody used in a month
  cmdmeter audit --allow allowed.txt       Exit 1 if anything else ran
  cmdmeter audit --log --plugin modernize  Who ran this plugin, and when
  cmdmeter audit --from /mnt/team          Who has what installed, and who is behind")]
pub struct Args {
    /// List each use in time order instead
    #[arg(long)]
    log: bool,
    /// What may run: globs such as modernize:* or modernize:*@3.*, one a line, with # comments
    #[arg(long, value_name = "FILE")]
    allow: Option<PathBuf>,
    /// Exit 1 for these findings, besides not-allowed and over-limit
    #[arg(long, value_name = "FINDING,...", value_delimiter = ',', value_enum)]
    fail_on: Vec<Finding>,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(app: &App, mut args: Args, out: &mut dyn Write) -> Result<Exit> {
    let mut scope = Scope::new(&app.env, &args.source.from)?;
    scope.allowed = args.allow.as_deref().map(AllowList::load).transpose()?;
    if scope.allowed.is_none() && args.fail_on.contains(&Finding::NotAllowed) {
        warn("without --allow FILE nothing can be not-allowed");
    }
    let ledger = args.source.open(app)?;
    let query = args.filters.query(app, &ledger)?;
    let write = if args.log { write_log } else { write_rows };
    let audit = write(&query, &scope, args.format.format, out)?;
    out.flush()?;
    audit.warnings.iter().for_each(warn);
    if args.log {
        audit.over_limits.iter().map(over_limit).for_each(say);
    }
    args.fail_on.extend([Finding::NotAllowed, Finding::OverLimit]);
    let failures = summary(&audit, &args.fail_on);
    Ok(failures.map_or(Exit::Done, |failures| {
        say(format_args!("The audit failed. {failures}"));
        Exit::Found
    }))
}

fn write_rows(query: &Query, scope: &Scope, format: Format, out: &mut dyn Write) -> Result<Audit> {
    let audit = Audit::of(query, scope)?;
    if format.is_for_programs() {
        Records::write_all(out, format, &record(&Row::default(), None), records(&audit))?;
    } else {
        write_tables(out, format, &audit, query.filter.zone)?;
    }
    let is_team = audit.coverage.has_imports || !audit.coverage.members.is_empty();
    if is_team && (format.is_for_programs() || audit.rows.is_empty()) {
        coverage_notes(&audit).iter().for_each(say);
    }
    if audit.rows.is_empty() {
        say_nothing(query, "is installed or has run")?;
    }
    Ok(audit)
}

fn say_nothing(query: &Query, predicate: &str) -> Result<()> {
    say(format_args!("No command or skill {predicate}, as far as the filters reach."));
    nothing::misspelt(&query.filter, &Names::all(query)?).iter().for_each(say);
    Ok(())
}

fn write_log(query: &Query, scope: &Scope, format: Format, out: &mut dyn Write) -> Result<Audit> {
    if format.is_for_programs() {
        let mut records = Records::new(out, format, LOG_FIELDS)?;
        let audit =
            Audit::logging(query, scope, Order::OldestFirst, &mut |used| records.write(log_record(used)))?;
        records.finish()?;
        return Ok(audit);
    }
    let mut lines = Vec::new();
    let audit = Audit::logging(query, scope, Order::OldestFirst, &mut |used| {
        lines.push(log_line(used, query.filter.zone));
        Ok(())
    })?;
    if lines.is_empty() {
        say_nothing(query, "has run")?;
    } else {
        write_log_table(out, format, lines)?;
    }
    Ok(audit)
}
