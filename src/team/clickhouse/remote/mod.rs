//! Questions that the server answers: it filters, groups and takes percentiles, and only sums travel.
//!
//! Globs, renames, teams and time zones are worked out here, by the code that a local report uses, and
//! go into the SQL as lists of names and offsets. The SQL runs on ClickHouse 18.16 and on today's.

mod clock;
mod dearest;
mod report;
mod selection;
mod sql;
mod sums;
mod why;

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};

use self::selection::Selection;
use super::answer::Record;
use super::{Server, schema};
use crate::model::{Name, Time};
use crate::report::{Names, Query};

/// A query's settings and filters, applied to a server's runs in place of its ledger's.
pub struct Remote<'a> {
    server: Server,
    query: &'a Query<'a>,
    selection: Selection,
}

impl<'a> Remote<'a> {
    pub fn new(server: Server, query: &'a Query<'a>) -> Result<Self> {
        let select = || {
            let columns = schema::columns_on(&server)?;
            ensure!(
                !columns.is_empty(),
                "its database has no table cmdmeter_runs; give the URL that `cmdmeter push` gets"
            );
            Selection::new(&server, query, &columns)
        };
        let selection = select().with_context(|| format!("cannot read {server}"))?;
        Ok(Self { server, query, selection })
    }

    fn ask(&self, sql: &str) -> Result<Vec<Record>> {
        self.server.select(sql).with_context(|| format!("cannot read {}", self.server))
    }

    pub fn sessions_starting(&self, start: &str) -> Result<Vec<Name>> {
        selection::sessions_starting(&self.server, start)
    }

    /// What [`Names::all`] gives for a ledger.
    pub fn names(&self) -> Result<Names> {
        let records = self.ask(
            "SELECT groupUniqArrayArray(arrayConcat(slice_command, skills)) AS commands,
                    groupUniqArrayArray(slice_plugin) AS plugins, groupUniqArrayArray(slice_model) AS models,
                    groupUniqArray(project) AS projects, groupUniqArray(user) AS users, count() AS runs,
                    toUInt32(min(started_at)) AS earliest, toUInt32(max(started_at)) AS latest
             FROM cmdmeter_runs FINAL WHERE kind != ''",
        )?;
        let Some(all) = records.first() else { return Ok(Names::default()) };
        let (config, time) = (self.query.config, |column| all.number(column).map(|at: i64| Time(at * 1000)));
        let known = |column| anyhow::Ok(all.names(column)?.into_iter().filter(|name| !name.is_empty()));
        let users: BTreeSet<Name> = known("users")?.collect();
        Ok(Names {
            commands: known("commands")?.map(|name| config.renamed(&name)).collect(),
            plugins: known("plugins")?.collect(),
            models: known("models")?.collect(),
            projects: known("projects")?.map(|name| config.project(&name)).collect(),
            teams: users.iter().filter_map(|user| config.team(user)).collect(),
            users,
            span: (all.number::<u64>("runs")? > 0).then_some((time("earliest")?, time("latest")?)),
        })
    }
}

/// Every value of an expression over the table, sorted. Replaced rows may add some that no run has now.
fn distinct(server: &Server, expression: &str) -> Result<Vec<Name>> {
    let sql = format!(
        "SELECT {expression} AS name FROM cmdmeter_runs GROUP BY name HAVING name != '' ORDER BY name"
    );
    server.select(&sql)?.iter().map(|record| record.name("name")).collect()
}
