//! The dearest runs.

use anyhow::Result;
use minijinja::{Value, context};

use super::words;
use crate::model::{Name, Outcome, Run};
use crate::render::runs::title;
use crate::render::{Marks, human};
use crate::report::{Dashboard, Query};

pub fn section(dashboard: &Dashboard, query: &Query, marks: &mut Marks) -> Result<Value> {
    let name = |name: &Option<Name>| words::name(name.as_deref().unwrap_or("-"));
    let row = |run: &Run| {
        let usage = run.usage();
        // A budget is for the whole run under its real name, whatever the filters and renames.
        let budget = query.ledger.run(run.id)?.and_then(|stored| query.overrun(&stored.run));
        let version = run.invocations().next().and_then(|(invoked, _)| invoked.version.as_deref());
        let tags = [
            version.map(words::name),
            run.outcome
                .filter(|&outcome| outcome != Outcome::Completed)
                .map(|outcome| outcome.as_str().to_owned()),
            budget.map(|_| "over budget".to_owned()),
        ];
        let (user, project, tokens) = (name(&run.user), name(&run.project), marks.tokens(&usage));
        let time = run.duration_ms.map_or_else(|| "-".to_owned(), human::duration);
        let lines =
            [("Calls", human::grouped(usage.calls)), ("Tokens", tokens.clone()), ("Time", time.clone())];
        Ok(context! {
            tip => words::tip(&format!("{user} in {project}"), &lines),
            name => words::name(&title(run)),
            tags => tags.into_iter().flatten().collect::<Value>(),
            cost => marks.cost(&usage),
            started => query.filter.zone.minute(run.started),
            user,
            project,
            client => words::name(&run.client),
            tokens,
            time,
            id => human::short_id(run.id),
        })
    };
    dashboard.dearest.iter().map(row).collect()
}
