//! The page of everything that the filters select. Narrowed to one command or one day, it is theirs.

use anyhow::Result;
use minijinja::{Value, context};

use super::axis::Unit;
use super::verdicts::Verdicts;
use super::{Medium, Page, audit, breakdowns, commands, days, headline, runs, spend, spreads, why, words};
use crate::audit::Audit;
use crate::config::Glob;
use crate::model::{DAY_MS, Name, Usage};
use crate::report::dashboard::{Dashboard, Days};
use crate::report::{By, Label};

pub struct Overview {
    pub dashboard: Dashboard,
    /// A served overview has one only for its allow list.
    pub audit: Option<Audit>,
    pub has_allow_list: bool,
    /// Those whose latest export is over a week old, with its age in days.
    pub stale_users: Vec<(Name, i64)>,
}

/// A dashboard that has runs, and how its sections draw them.
pub(super) struct Figures<'a> {
    pub dashboard: &'a Dashboard,
    pub days: Days,
    /// Tokens where nothing has a price.
    pub unit: Unit,
    /// The main commands, then the rest; [`Label::None`] stands for all other commands.
    pub series: Vec<Label>,
}

impl<'a> Figures<'a> {
    fn of(dashboard: &'a Dashboard) -> Option<Self> {
        let usage = &dashboard.whole.commands.total.usage;
        let main = dashboard.main_commands().map(|row| row.labels[0].clone());
        Some(Self {
            dashboard,
            days: dashboard.days?,
            unit: if usage.cost.is_none() && !usage.tokens.is_zero() { Unit::Tokens } else { Unit::Dollars },
            series: main.chain([Label::None, Label::Prompts, Label::Unrecorded]).collect(),
        })
    }

    pub fn series_of(&self, label: &Label) -> usize {
        let place = |wanted: &Label| self.series.iter().position(|series| series == wanted);
        place(label).or_else(|| place(&Label::None)).unwrap_or_default()
    }

    /// The CSS class that gives a command the same colour throughout the page.
    pub fn colour(&self, label: &Label) -> String {
        let place = self.series_of(label);
        match self.series[place] {
            Label::Command(..) => format!("c{place}"),
            Label::Prompts => "prompts".to_owned(),
            Label::Unrecorded => "unrecorded".to_owned(),
            _ => "others".to_owned(),
        }
    }

    pub fn share(&self, usage: &Usage) -> Option<f64> {
        let whole = self.unit.of(&self.dashboard.whole.commands.total.usage).filter(|&whole| whole > 0.0)?;
        Some(self.unit.of(usage)? / whole)
    }

    pub fn amount(&self, page: &Page, usage: &Usage) -> String {
        if self.unit == Unit::Tokens { page.tokens(usage) } else { page.cost(usage) }
    }
}

impl Overview {
    pub(super) fn content(&self, page: &Page) -> Result<Value> {
        let (dashboard, figures) = (&self.dashboard, Figures::of(&self.dashboard));
        let unpriced = dashboard.whole.commands.unpriced_models.iter();
        page.marks.borrow_mut().name_unpriced(unpriced.map(|model| words::name(model).into()));
        let verdicts = Verdicts::new(page, dashboard);
        let audit = self.audit.as_ref();
        let command = self.command(page);
        let always = context! {
            is_command => command.is_some(),
            title => command.or_else(|| subject(page)),
            caveat => self.caveat(page),
            unapproved => audit.and_then(|audit| audit::unapproved(page, audit)),
            audit => audit.filter(|_| page.address().is_none()).map(|it| audit::section(page, it, self.has_allow_list)),
            show => show_hint(page),
            all_runs => page.link_to("runs", &[]),
            ..spreads::section(page, dashboard, figures.as_ref(), &verdicts)
        };
        let Some(figures) = &figures else { return Ok(context! { is_empty => true, ..always }) };
        Ok(context! {
            is_one_day => figures.days.count() == 1,
            headline => headline::section(page, figures),
            spend => spend::section(page, figures),
            days => days::section(page, figures),
            commands => commands::section(page, figures),
            why => why::section(page, &dashboard.why),
            breakdowns => breakdowns::section(page, figures),
            dearest => runs::dearest(page, &dashboard.dearest)?,
            ..always
        })
    }

    /// The one command or skill that a served page is narrowed to.
    fn command(&self, page: &Page) -> Option<String> {
        let name = page.address().and(only_name(&page.query.filter.commands))?;
        let first = self.dashboard.whole.commands.rows.first();
        Some(first.map_or(name, |row| words::label(By::Command, &row.labels[0])))
    }

    /// An export that is younger than the period has all of it.
    fn caveat(&self, page: &Page) -> Option<String> {
        let is_wanting = |(user, days): &&(Name, i64)| {
            page.query.selects_user(user) && page.now.plus_ms(-days * DAY_MS) < page.query.filter.period.1
        };
        let users = words::names(self.stale_users.iter().filter(is_wanting).map(|(user, _)| user));
        (!users.is_empty()).then(|| {
            format!("Recent runs may be missing: the latest export from {users} is over a week old.")
        })
    }
}

fn only_name(globs: &[Glob]) -> Option<String> {
    let [only] = globs else { return None };
    Some(words::name(&only.to_string())).filter(|name| !name.contains('*'))
}

/// The narrowest thing that a served page is about.
fn subject(page: &Page) -> Option<String> {
    let filter = &page.query.filter;
    page.address()
        .and([&filter.users, &filter.projects, &filter.teams].into_iter().find_map(|it| only_name(it)))
}

/// The command that explains a run of the one file. That is for passing on, so it names no whole path.
fn show_hint(page: &Page) -> Option<String> {
    let Medium::File(paths) = page.medium else { return None };
    let from = paths.iter().map(|path| {
        let is_whole = path.has_root();
        let text = path.file_name().filter(|_| is_whole).unwrap_or(path.as_os_str()).to_string_lossy();
        let word = shlex::try_quote(&text).unwrap_or_default();
        format!(" --from {}{word}", if is_whole { "…/" } else { "" })
    });
    Some(words::sentence(&format!("cmdmeter show RUN{}", from.collect::<String>())))
}
