//! Saying why an answer is empty, and what to try.

use anyhow::Result;

use super::App;
use super::reading::SourceArgs;
use crate::clients;
use crate::config::Glob;
use crate::model::Name;
use crate::report::{Filter, NO_TEAM, Names, PLAIN_PROMPTS, Query, UNRECORDED};
use crate::team::Remote;

/// Why the query selects no run.
pub fn why(app: &App, source: &SourceArgs, query: &Query) -> Result<String> {
    let names = Names::all(query)?;
    let filtered = filtered_out(&query.filter, &names, |start| query.ledger.sessions_starting(start))?;
    Ok(filtered.unwrap_or_else(|| where_it_looked(app, source)))
}

/// The same where a server may have been asked.
pub fn why_there(app: &App, source: &SourceArgs, query: &Query, remote: Option<&Remote>) -> Result<String> {
    let Some(remote) = remote else { return why(app, source, query) };
    let filtered = filtered_out(&query.filter, &remote.names()?, |start| remote.sessions_starting(start))?;
    Ok(filtered.unwrap_or_else(|| "The server has no runs. `cmdmeter push URL` sends them.".to_owned()))
}

/// `None` where there are no runs at all.
fn filtered_out(
    filter: &Filter,
    names: &Names,
    sessions_starting: impl Fn(&str) -> Result<Vec<Name>>,
) -> Result<Option<String>> {
    let Some((first, last)) = names.span else { return Ok(None) };
    let mut lines = misspelt(filter, names);
    for start in &filter.sessions {
        if sessions_starting(start)?.is_empty() {
            lines.push(format!("No session starts with {start}; `cmdmeter session` lists them."));
        }
    }
    if lines.is_empty() {
        lines.push(format!("There are runs from {} to {}.", filter.zone.date(first), filter.zone.date(last)));
    }
    Ok(Some(format!("No runs match these filters.\n{}", lines.join("\n"))))
}

/// A line for each name in the filters that no run has.
pub fn misspelt(filter: &Filter, names: &Names) -> Vec<String> {
    let mut lines = Vec::new();
    for (noun, patterns, known) in [
        ("command or skill", &filter.commands, &names.commands),
        ("plugin", &filter.plugins, &names.plugins),
        ("model", &filter.models, &names.models),
        ("project", &filter.projects, &names.projects),
        ("user", &filter.users, &names.users),
        ("team", &filter.teams, &names.teams),
    ] {
        let is_label =
            |pattern: &&Glob| [PLAIN_PROMPTS, UNRECORDED, NO_TEAM].iter().any(|label| pattern.is(label));
        for pattern in patterns.iter().filter(|pattern| !is_label(pattern)) {
            if let Some(nearest) = Names::nearest(known, pattern) {
                lines.push(format!("No {noun} matches '{pattern}'. Did you mean {nearest}?"));
            } else if known.is_empty() {
                lines.push(format!("No run so far has a {noun}."));
            }
        }
    }
    if !filter.teams.is_empty() && names.teams.is_empty() {
        lines.push("Put users into teams under [teams] in config.toml.".to_owned());
    }
    lines
}

fn where_it_looked(app: &App, source: &SourceArgs) -> String {
    if !source.from.is_empty() {
        let lines = source.from.iter().map(|path| format!("No runs found in {}.", path.display()));
        return lines.collect::<Vec<_>>().join("\n");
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
