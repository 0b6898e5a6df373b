//! The dashboard: one HTML page that needs nothing else. Each section has a file here, which turns
//! figures into text and fractions of a width or height, and a template in `page/`, which draws them.
//!
//! Every list on the page and every name has a greatest length, which together keep it under 2 MB.

mod audit;
mod axis;
mod breakdowns;
mod commands;
mod dearest;
mod headline;
mod spend;
mod spreads;
mod template;
mod words;

use std::io::Write;

use anyhow::Result;
use minijinja::{Value, context};

use super::Marks;
use crate::audit::Audit;
use crate::config::Glob;
use crate::model::{Name, Time};
use crate::report::{Dashboard, Filter, Query};

pub struct Page<'a> {
    pub query: &'a Query<'a>,
    /// `None` when the query selects nothing.
    pub dashboard: Option<&'a Dashboard>,
    pub audit: &'a Audit,
    pub has_allow_list: bool,
    /// Those whose latest export is over a week old.
    pub stale_users: Vec<Name>,
    pub now: Time,
}

impl Page<'_> {
    pub fn write(&self, out: &mut dyn Write) -> Result<()> {
        let filter = &self.query.filter;
        let frame = context! {
            filters => filter_chips(filter),
            is_filtered => filter.is_set(),
            caveat => self.caveat(),
            audit => audit::section(self.audit, self.has_allow_list, filter.zone),
            version => env!("CARGO_PKG_VERSION"),
            written => filter.zone.minute(self.now),
            zone => filter.zone.to_string(),
        };
        let figures = match self.dashboard {
            Some(dashboard) => self.figures(dashboard)?,
            None => context! { period => (), notes => Vec::<String>::new() },
        };
        Ok(out.write_all(template::render(context! { ..frame, ..figures })?.as_bytes())?)
    }

    fn figures(&self, dashboard: &Dashboard) -> Result<Value> {
        let marks = &mut Marks::default();
        let unpriced = &dashboard.whole.commands.unpriced_models;
        marks.name_unpriced(unpriced.iter().map(|model| words::name(model).into()));
        Ok(context! {
            period => words::days(dashboard.days),
            headline => headline::section(dashboard, &self.query.filter, self.now, marks),
            spend => spend::section(dashboard, marks),
            commands => commands::section(dashboard, marks),
            spreads => spreads::section(dashboard, self.query, marks),
            breakdowns => breakdowns::section(dashboard, marks),
            dearest => dearest::section(dashboard, self.query, marks)?,
            notes => marks.notes(),
        })
    }

    fn caveat(&self) -> Option<String> {
        let users = words::names(&self.stale_users);
        (!users.is_empty()).then(|| {
            format!("Recent runs may be missing: the latest export from {users} is over a week old.")
        })
    }
}

/// The filters other than the period, which a reader who did not type them has to be told.
fn filter_chips(filter: &Filter) -> Vec<String> {
    let texts = |globs: &[Glob]| globs.iter().map(|glob| glob.to_string().into()).collect();
    let lists: [(&str, Vec<Name>); 6] = [
        ("client", filter.clients.clone()),
        ("project", texts(&filter.projects)),
        ("user", texts(&filter.users)),
        ("command", texts(&filter.commands)),
        ("plugin", texts(&filter.plugins)),
        ("model", texts(&filter.models)),
    ];
    let given = lists.into_iter().filter(|(_, values)| !values.is_empty());
    given.map(|(noun, values)| format!("{noun}: {}", words::names(&values))).collect()
}
