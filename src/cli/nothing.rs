//! Saying why an answer is empty, and what to try.

use anyhow::Result;

use super::App;
use super::reading::SourceArgs;
use crate::clients;
use crate::report::{Names, Query};

/// Why the query selects no run.
pub fn why(app: &App, source: &SourceArgs, query: &Query) -> Result<String> {
    let names = Names::all(query)?;
    let Some((first, last)) = names.span else { return Ok(where_it_looked(app, source)) };
    let filter = &query.filter;
    let mut lines = vec!["No runs match these filters.".to_owned()];
    for (noun, patterns, known) in [
        ("command or skill", &filter.commands, &names.commands),
        ("plugin", &filter.plugins, &names.plugins),
        ("model", &filter.models, &names.models),
        ("project", &filter.projects, &names.projects),
        ("user", &filter.users, &names.users),
    ] {
        for pattern in patterns {
            if let Some(nearest) = Names::nearest(known, pattern) {
                lines.push(format!("No {noun} matches '{pattern}'. Did you mean {nearest}?"));
            } else if known.is_empty() {
                lines.push(format!("No run so far has a {noun}."));
            }
        }
    }
    if lines.len() == 1 {
        lines.push(format!("There are runs from {} to {}.", filter.zone.date(first), filter.zone.date(last)));
    }
    Ok(lines.join("\n"))
}

fn where_it_looked(app: &App, source: &SourceArgs) -> String {
    if !source.from.is_empty() {
        let paths: Vec<String> = source.from.iter().map(|path| path.display().to_string()).collect();
        return format!("No runs found in {}.", paths.join(", "));
    }
    if source.no_scan {
        return "The ledger has no runs. Leave out --no-scan to read the transcripts.".to_owned();
    }
    let mut text = "No runs found. Looked for transcripts in:\n".to_owned();
    for client in clients::ALL {
        text += &format!("  {:<14}{}\n", client.title(), client.folder(&app.env).display());
    }
    text + "\nRead another home with --from PATH, or try the demo in cmdmeter's source folder:\n  cmdmeter --from fixtures/demo"
}
