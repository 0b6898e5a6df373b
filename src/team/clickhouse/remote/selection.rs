//! The selected runs, slices and tools, as subqueries: what `Query::each` gives of a ledger.

use anyhow::Result;

use super::sql::{all_of, is_among, list, mapped, text};
use super::{clock, distinct};
use crate::config::Glob;
use crate::model::{Kind, Name, Time};
use crate::report::{Filter, Query, allows};
use crate::team::clickhouse::{Server, schema};

/// Earlier releases send whole seconds only.
const STARTED: &str = "greatest(started_ms, toInt64(toUInt32(started_at)) * 1000)";
/// Which slices only say that a run or skill made no call.
const IDLE: &str = "arrayMap((calls, input, read, written, output, cost) -> calls = 0 AND isNull(cost)
        AND ifNull(input, 1) + ifNull(read, 1) + ifNull(written, 1) + ifNull(output, 1) = 0,
    slice_calls, slice_input, slice_cache_read, slice_cache_write, slice_output, slice_cost_nanos)";

pub struct Selection {
    /// The table's latest rows, with defaults for the columns that only an upgrade would add.
    table: String,
    /// Conditions on a row of the table.
    is_run_selected: String,
    /// A condition on a slice's `c`ommand, `p`lugin, `m`odel and whether it is `idle`.
    is_slice_selected: String,
    renames: Vec<(Name, Name)>,
    projects: Vec<(Name, Name)>,
    local_second: String,
}

impl Selection {
    pub fn new(server: &Server, query: &Query, present: &[Name]) -> Result<Self> {
        let Query { config, filter, .. } = query;
        let column = |(name, kind): (&str, &str)| match kind {
            _ if present.iter().any(|column| column == name) => name.to_owned(),
            "String" => format!("'' AS {name}"),
            _ if kind.starts_with("Array") => format!("CAST([] AS {kind}) AS {name}"),
            _ if kind.starts_with("Nullable") => format!("CAST(NULL AS {kind}) AS {name}"),
            _ => format!("CAST(0 AS {kind}) AS {name}"),
        };
        let changed = |names: &[Name], new_name: &dyn Fn(&Name) -> Name| {
            names.iter().map(|name| (name.clone(), new_name(name))).filter(|(old, new)| old != new).collect()
        };
        let commands = distinct(server, "arrayJoin(arrayConcat(slice_command, skills))")?;
        let projects = distinct(server, "project")?;
        let shown: Vec<Name> = commands.iter().map(|name| config.renamed(name)).collect();
        Ok(Self {
            table: format!("SELECT {} FROM cmdmeter_runs FINAL", list(schema::columns().map(column))),
            is_run_selected: run_condition(server, query, &projects)?,
            is_slice_selected: slice_condition(server, filter, &shown)?,
            renames: changed(&commands, &|name| config.renamed(name)),
            projects: changed(&projects, &|name| config.project(name)),
            local_second: clock::local("toInt64(toUInt32(started_at))", filter.zone, span(server)?),
        })
    }

    /// A row for each selected slice, with its run's columns and its own without their `slice_`.
    /// Runs that count as one have the same `unit`.
    pub fn slices(&self, with_follow_ups: bool) -> String {
        let names = schema::columns().filter_map(|(column, _)| column.strip_prefix("slice_"));
        // Members who have not upgraded leave the newer arrays empty.
        let arrays = names.map(|name| match name {
            "command" | "trigger" | "plugin" | "plugin_version" | "skill" => {
                format!("shown_{name} AS {name}")
            }
            _ if schema::is_in_first_release(&format!("slice_{name}")) => format!("slice_{name} AS {name}"),
            _ => format!("arrayResize(slice_{name}, length(slice_model)) AS {name}"),
        });
        format!(
            "({}) ARRAY JOIN chosen AS is_chosen, idle_slices AS is_idle, {} WHERE is_chosen",
            self.runs(with_follow_ups),
            list(arrays)
        )
    }

    /// A row for each tool of a selected slice.
    pub fn tools(&self) -> String {
        format!(
            "(SELECT *, arrayMap(number -> chosen[number], tool_slice) AS chosen_tools FROM ({}) {})
             ARRAY JOIN chosen_tools AS is_chosen, tool_name AS tool,
                 tool_uses AS uses, tool_tokens AS tokens, tool_cost_nanos AS cost
             WHERE is_chosen",
            self.runs(false),
            keeping("chosen"),
        )
    }

    /// Each run that the filters on runs select, with the names that reports show and its `chosen` slices.
    fn runs(&self, with_follow_ups: bool) -> String {
        let Self { is_slice_selected, local_second, .. } = self;
        let renamed = mapped("name", &self.renames, "name");
        let owners = format!(
            "SELECT *, arrayMap(name -> {renamed}, owner_command) AS shown_command, {IDLE} AS idle_slices FROM ({})",
            self.with_owners(with_follow_ups)
        );
        // Skills that are renamed to one name have the plugin and version of the first.
        let [plugin, version] = ["owner_plugin", "owner_version"].map(|array| match self.renames[..] {
            [] => array.to_owned(),
            _ => format!(
                "arrayMap(name -> arraySort((own, old) -> old, {array}, owner_command)[
                     indexOf(arraySort((new, old) -> old, shown_command, owner_command), name)], shown_command)"
            ),
        });
        // A skill that is renamed to its run's command is no skill of that run.
        let shown = format!(
            "SELECT *, {plugin} AS shown_plugin, {version} AS shown_plugin_version,
                 arrayMap((name, c, t) -> if(t = 'typed' AND {renamed} = c, '', {renamed}),
                     slice_skill, shown_command, shown_trigger) AS shown_skill
             FROM ({owners}) {}",
            keeping("owner_command, owner_plugin, owner_version")
        );
        format!(
            "SELECT *, {} AS id, {} AS unit, {STARTED} AS started, {local_second} AS local_second, {} AS shown_project,
                 arrayMap((c, p, m, idle, s) -> {is_slice_selected} AND (NOT idle OR s != '' OR length(slice_model) = 1),
                     shown_command, shown_plugin, slice_model, idle_slices, shown_skill) AS chosen,
                 arrayExists((is_kept, is_empty) -> is_kept AND NOT is_empty, chosen, idle_slices) AS has_usage
             FROM ({shown}) {}",
            number_of("run_id"),
            number_of("unit_id"),
            mapped("project", &self.projects, "project"),
            keeping("kind"),
        )
    }

    /// The selected rows, with whom each slice is charged to.
    fn with_owners(&self, with_follow_ups: bool) -> String {
        let runs = format!("SELECT * FROM ({}) WHERE {}", self.table, self.is_run_selected);
        let charged = [
            ("owner_command", "slice_command", "leader"),
            ("shown_trigger", "slice_trigger", "'typed'"),
            ("owner_plugin", "slice_plugin", "leader_plugin"),
            ("owner_version", "slice_plugin_version", "leader_version"),
        ];
        if !with_follow_ups {
            let owners = list(charged.map(|(name, own, _)| format!("{own} AS {name}")));
            return format!("SELECT *, {owners}, kind AS shown_kind, run_id AS unit_id FROM ({runs})");
        }
        let led = |(name, own, leaders)| {
            format!("arrayMap(own -> if(leader = '', own, {leaders}), {own}) AS {name}")
        };
        // The filters may have passed over the command itself.
        format!(
            "SELECT {}, {}, if(leader = '', kind, 'command') AS shown_kind, if(leader = '', run_id, follows) AS unit_id
             FROM ({runs}) AS runs ANY LEFT JOIN (
                 SELECT run_id AS follows, slice_command[1] AS leader, slice_plugin[1] AS leader_plugin,
                        slice_plugin_version[1] AS leader_version
                 FROM cmdmeter_runs FINAL WHERE kind = 'command'
             ) AS leaders USING follows {}",
            list(schema::columns().map(|(name, _)| name)),
            list(charged.map(led)),
            keeping("leader, leader_plugin, leader_version"),
        )
    }
}

/// A condition that always holds. ClickHouse 18 drops a subquery's column that only a lambda uses.
fn keeping(columns: &str) -> String {
    format!("WHERE NOT ignore({columns})")
}

/// A run's id as the number by which ids sort.
fn number_of(id: &str) -> String {
    format!("reinterpretAsInt64(reverse(unhex(substring({id}, 2))))")
}

fn run_condition(server: &Server, query: &Query, projects: &[Name]) -> Result<String> {
    let mut filter = query.filter.clone();
    filter.resolve_sessions(|start| sessions_starting(server, start))?;
    let (from, until) = filter.period;
    let mut conditions = vec!["kind != ''".to_owned()];
    conditions.extend((from > Time::MIN).then(|| format!("{STARTED} >= {}", from.0)));
    conditions.extend((until < Time::MAX).then(|| format!("{STARTED} < {}", until.0)));
    conditions.extend((!filter.clients.is_empty()).then(|| is_among("client", &filter.clients)));
    conditions.extend((!filter.sessions.is_empty()).then(|| is_among("session", &filter.sessions)));
    if !filter.projects.is_empty() {
        conditions
            .push(is_among("project", projects.iter().filter(|name| query.selects_project(Some(name)))));
    }
    if !(filter.users.is_empty() && filter.teams.is_empty()) {
        let users = distinct(server, "user")?;
        conditions.push(is_among("user", users.iter().filter(|user| query.selects_user(user))));
    }
    Ok(all_of(conditions))
}

fn slice_condition(server: &Server, filter: &Filter, commands: &[Name]) -> Result<String> {
    let matching = |variable, globs: &[Glob], names: &[Name]| {
        is_among(variable, names.iter().filter(|name| allows(globs, Some(name))))
    };
    let mut of_owner = Vec::new();
    of_owner.extend((!filter.commands.is_empty()).then(|| matching("c", &filter.commands, commands)));
    if !filter.plugins.is_empty() {
        of_owner.push(matching("p", &filter.plugins, &distinct(server, "arrayJoin(slice_plugin)")?));
    }
    let ownerless = Kind::ALL.into_iter().filter(|&kind| filter.names_ownerless(kind)).map(Kind::as_str);
    let mut conditions =
        vec![format!("({} OR c = '' AND {})", all_of(of_owner), is_among("kind", ownerless))];
    if !filter.models.is_empty() {
        let mut models = distinct(server, "arrayJoin(slice_model)")?;
        models.push(Name::default());
        conditions.extend([matching("m", &filter.models, &models), "NOT idle".to_owned()]);
    }
    Ok(all_of(conditions))
}

/// The first two ids that begin so.
pub fn sessions_starting(server: &Server, start: &str) -> Result<Vec<Name>> {
    let sql = format!(
        "SELECT DISTINCT session FROM cmdmeter_runs FINAL WHERE startsWith(session, {}) ORDER BY session LIMIT 2",
        text(start)
    );
    server.select(&sql)?.iter().map(|record| record.name("session")).collect()
}

/// The seconds in which the first and the last run started.
fn span(server: &Server) -> Result<(i64, i64)> {
    let sql = "SELECT toUInt32(min(started_at)) AS earliest, toUInt32(max(started_at)) AS latest
               FROM cmdmeter_runs WHERE kind != ''";
    let span = |all: &super::Record| Ok((all.number("earliest")?, all.number("latest")?));
    server.select(sql)?.first().map_or(Ok((0, 0)), span)
}
