//! Creating the table and its views, and upgrading those of an earlier release in place.

use anyhow::{Context, Result};

use super::Server;
use crate::model::Name;

const TABLE: &str = include_str!("table.sql");
const SLICES: &str = include_str!("view.sql");
const TOOLS: &str = include_str!("tools.sql");

/// Each column's name and type. The table's file has one a line; new ones are only ever added.
pub fn columns() -> impl Iterator<Item = (&'static str, &'static str)> {
    TABLE.lines().filter_map(|line| line.strip_prefix("    ")?.trim_end_matches(',').split_once(' '))
}

/// Whether every release fills the column.
pub fn is_in_first_release(column: &str) -> bool {
    columns().take_while(|&(name, _)| name != "reader").any(|(name, _)| name == column)
}

/// None where the table is missing.
pub fn columns_on(server: &Server) -> Result<Vec<Name>> {
    let query =
        "SELECT name FROM system.columns WHERE database = currentDatabase() AND table = 'cmdmeter_runs'";
    server.select(query)?.iter().map(|column| column.name("name")).collect()
}

/// Asks before each change, which spares members the right to make any.
pub fn prepare(server: &Server) -> Result<()> {
    let present = columns_on(server)?;
    let views = server.select("SELECT name FROM system.tables WHERE database = currentDatabase()")?;
    let lacks = |view: &str| !views.iter().any(|table| table.name("name").is_ok_and(|name| name == view));
    let missing = columns().filter(|(name, _)| !present.iter().any(|column| column == name));
    let additions: Vec<String> = missing.map(|(name, kind)| format!("ADD COLUMN {name} {kind}")).collect();
    let alteration = format!("ALTER TABLE cmdmeter_runs {}", additions.join(", "));
    // The view of tools came with the last change to the view of slices, and is created after it.
    let is_view_outdated = lacks("cmdmeter_tools") && !lacks("cmdmeter_slices");
    let steps = [
        (present.is_empty(), TABLE, "create cmdmeter_runs"),
        (
            !present.is_empty() && !additions.is_empty(),
            &alteration,
            "add this release's columns to cmdmeter_runs",
        ),
        (is_view_outdated, "DROP TABLE IF EXISTS cmdmeter_slices", "replace cmdmeter_slices"),
        (is_view_outdated || lacks("cmdmeter_slices"), SLICES, "create cmdmeter_slices"),
        (lacks("cmdmeter_tools"), TOOLS, "create cmdmeter_tools"),
    ];
    steps.into_iter().filter(|(is_due, ..)| *is_due).try_for_each(|(_, statement, purpose)| {
        server
            .run(statement.as_bytes())
            .with_context(|| format!("cannot {purpose} (one push by a user who may is enough)"))
    })
}
