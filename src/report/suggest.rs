//! The names that a ledger holds, for when a filter matches none of them.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{Filter, Query};
use crate::config::Glob;
use crate::ledger::Order;
use crate::model::{Name, Time};

#[derive(Default)]
pub struct Names {
    /// Typed commands and loaded skills.
    pub commands: BTreeSet<Name>,
    pub plugins: BTreeSet<Name>,
    pub models: BTreeSet<Name>,
    pub projects: BTreeSet<Name>,
    pub users: BTreeSet<Name>,
    pub teams: BTreeSet<Name>,
    /// When the first and the last run started.
    pub span: Option<(Time, Time)>,
}

impl Names {
    /// Of the whole ledger, whatever the query's filters.
    pub fn all(query: &Query) -> Result<Self> {
        let mut names = Self::default();
        let unfiltered = Query { filter: Filter::default(), owner: query.owner.clone(), ..*query };
        unfiltered.each(Order::Any, |run| {
            for (invoked, _) in run.invocations() {
                names.commands.insert(invoked.name.clone());
                names.plugins.extend(invoked.plugin.clone());
            }
            names
                .models
                .extend(run.slices.iter().map(|slice| slice.model.clone()).filter(|model| !model.is_empty()));
            names.projects.extend(run.project.clone());
            names.users.extend(run.user.clone());
            let (first, last) = names.span.unwrap_or((run.started, run.started));
            names.span = Some((first.min(run.started), last.max(run.started)));
            Ok(())
        })?;
        names.teams = names.users.iter().filter_map(|user| query.config.team(user)).collect();
        Ok(names)
    }

    /// The name most like a pattern, with or without its plugin; `None` if the pattern matches one.
    pub fn nearest<'a>(names: &'a BTreeSet<Name>, pattern: &Glob) -> Option<&'a Name> {
        if names.iter().any(|name| pattern.matches(name)) {
            return None;
        }
        let wanted = pattern.to_string().to_lowercase().replace('*', "");
        let likeness = |name: &Name| {
            let name = name.to_lowercase();
            let of = |name: &str| {
                strsim::normalized_damerau_levenshtein(name, &wanted) + strsim::jaro_winkler(name, &wanted)
            };
            name.rsplit(':').take(1).map(of).fold(of(&name), f64::max)
        };
        names.iter().min_by(|a, b| likeness(b).total_cmp(&likeness(a)))
    }
}
