//! The dashboard's pages: the one file for mailing, and those of `serve`, which add links. Each section
//! has a file here, which turns figures into text and fractions of a width or height, and a template in
//! `page/`, which draws them.

mod address;
mod audit;
mod axis;
mod breakdowns;
mod cell;
mod change;
mod choosers;
mod commands;
mod days;
mod headline;
mod overview;
mod run;
mod runs;
mod spend;
mod spreads;
mod template;
mod verdicts;
mod why;
mod words;

use std::cell::RefCell;
use std::path::PathBuf;

use anyhow::Result;
use minijinja::{Value, context};

pub use self::address::Address;
pub use self::choosers::Choices;
pub use self::overview::Overview;
use super::Marks;
use crate::audit::Audit;
use crate::model::{RunId, Time, Usage};
use crate::report::dashboard::{Days, RunList};
use crate::report::{Anatomy, By, Label, Query};

/// The one file is written with the first of these lengths of lists that keeps it small enough to mail.
const LIST_LENGTHS: [usize; 4] = [1000, 250, 60, 15];
const LARGEST_FILE: usize = 1_800_000;
/// A served list goes on in its CSV.
const SERVED_LIST_LENGTH: usize = 2000;

#[derive(Clone, Copy)]
pub enum Medium<'a> {
    /// One file, written from these paths or else the ledger.
    File(&'a [PathBuf]),
    Served(&'a Address, &'a Choices),
}

/// What every section of a page is drawn with.
pub struct Page<'a> {
    query: &'a Query<'a>,
    medium: Medium<'a>,
    now: Time,
    most_rows: usize,
    marks: RefCell<Marks>,
}

impl<'a> Page<'a> {
    pub fn new(query: &'a Query<'a>, medium: Medium<'a>, now: Time) -> Self {
        Self { query, medium, now, most_rows: SERVED_LIST_LENGTH, marks: RefCell::default() }
    }

    pub fn overview(mut self, overview: &Overview) -> Result<String> {
        let mut html = String::new();
        let lengths = if self.address().is_some() { &[SERVED_LIST_LENGTH][..] } else { &LIST_LENGTHS };
        for &length in lengths {
            self.most_rows = length;
            html = self.render("overview.html", overview.dashboard.days, overview.content(&self)?)?;
            if html.len() <= LARGEST_FILE {
                break;
            }
        }
        Ok(html)
    }

    pub fn runs(self, list: &RunList) -> Result<String> {
        self.render("runs.html", None, runs::page(&self, list)?)
    }

    pub fn run(self, anatomy: &Anatomy) -> Result<String> {
        let day = Days::one(self.query.filter.zone.date(anatomy.run.started));
        self.render("run.html", Some(day), run::page(&self, anatomy))
    }

    pub fn audit(self, audit: &Audit, has_allow_list: bool) -> Result<String> {
        self.render("audit-page.html", None, audit::page(&self, audit, has_allow_list))
    }

    fn render(&self, template: &str, days: Option<Days>, content: Value) -> Result<String> {
        let filter = &self.query.filter;
        let frame = context! {
            is_served => self.address().is_some(),
            period => days.map_or_else(|| words::period(filter, self.now), words::days),
            is_filtered => filter.is_set(),
            notes => self.marks.borrow().notes(),
            version => env!("CARGO_PKG_VERSION"),
            written => filter.zone.minute(self.now),
            zone => filter.zone.to_string(),
            ..choosers::section(self)
        };
        template::render(template, context! { ..content, ..frame })
    }

    fn address(&self) -> Option<&'a Address> {
        match self.medium {
            Medium::Served(address, _) => Some(address),
            Medium::File(_) => None,
        }
    }

    /// The overview, narrowed to one value of a key.
    fn link(&self, key: By, label: &Label) -> Option<String> {
        Some(self.address()?.narrowed(key, label)?.to("./", &[]))
    }

    fn link_days(&self, days: Days) -> Option<String> {
        Some(self.address()?.during(days).to("./", &[]))
    }

    fn link_run(&self, id: RunId) -> Option<String> {
        Some(self.address()?.unfiltered().to("run", &[("id", &id.to_string())]))
    }

    /// Another page or a table's CSV, under the same filters.
    fn link_to(&self, path: &str, more: &[(&str, &str)]) -> Option<String> {
        Some(self.address()?.to(path, more))
    }

    /// `$0.00` where nothing was used.
    fn cost(&self, usage: &Usage) -> String {
        if usage.cost.is_none() && usage.calls == 0 && usage.tokens.is_zero() {
            return "$0.00".to_owned();
        }
        self.marks.borrow_mut().cost(usage)
    }

    fn tokens(&self, usage: &Usage) -> String {
        self.marks.borrow_mut().tokens(usage)
    }
}

/// The page that says why `serve` cannot draw the one asked for.
pub fn problem(title: &str, message: &str) -> Result<String> {
    template::render("problem.html", context! { title, message => words::sentence(message) })
}
