//! The tables that `parts.html` draws, and their cells. A cell's `key` is the number that sorts it.

use minijinja::{Value, context};

use super::{Page, words};
use crate::model::{Money, Name, Run, Usage};
use crate::render::human;
use crate::render::runs::title;
use crate::report::dashboard::Days;
use crate::report::{By, Label};

/// Columns are titles, each after `<` for text or `>` for figures. The first column names its row.
pub fn table(columns: &[&str], rows: impl IntoIterator<Item = Vec<Value>>) -> Value {
    context! { columns => columns.iter().map(|title| column(title)).collect::<Value>(), rows => rows.into_iter().collect::<Value>() }
}

pub fn column(title: &str) -> Value {
    let (side, title) = title.split_at(1);
    context! { title, is_text => side == "<" }
}

pub fn text(text: impl Into<String>) -> Value {
    context! { text => text.into() }
}

fn figure(text: Option<String>, key: Option<impl ToString>) -> Value {
    context! { text => text.unwrap_or_else(|| "-".to_owned()), key => key.map(|key| key.to_string()) }
}

/// A dash for none.
pub fn count(count: u64) -> Value {
    let count = Some(count).filter(|&count| count > 0);
    figure(count.map(human::grouped), count)
}

pub fn money(amount: Option<Money>) -> Value {
    figure(amount.map(human::money), amount.map(Money::dollars))
}

pub fn duration(ms: Option<i64>) -> Value {
    figure(ms.map(human::duration), ms)
}

pub fn share(share: Option<f64>) -> Value {
    context! { share, ..figure(share.map(human::percent), share) }
}

pub fn strong(cell: Value) -> Value {
    context! { is_strong => true, ..cell }
}

impl Page<'_> {
    pub(super) fn cost_cell(&self, usage: &Usage) -> Value {
        strong(figure(Some(self.cost(usage)), usage.cost.map(Money::dollars)))
    }

    pub(super) fn tokens_cell(&self, usage: &Usage) -> Value {
        figure(Some(self.tokens(usage)), Some(usage.tokens.total()))
    }

    pub(super) fn label_cell(&self, key: By, label: &Label) -> Value {
        context! { text => words::label(key, label), href => self.link(key, label) }
    }

    pub(super) fn name_cell(&self, key: By, name: Option<&Name>) -> Value {
        name.map_or_else(|| text("-"), |name| self.label_cell(key, &Label::Name(name.clone())))
    }

    /// The minute, as a link to its day.
    pub(super) fn time_cell(&self, time: crate::model::Time) -> Value {
        let zone = self.query.filter.zone;
        let href = self.link_days(Days::one(zone.date(time)));
        context! { text => zone.minute(time), key => time.0, href, is_whole => true }
    }

    /// What was typed, as a link to the page of the command or skill.
    pub(super) fn title_cell(&self, run: &Run) -> Value {
        let owner = run.slices.iter().max_by_key(|slice| (run.owner(slice).is_some(), slice.usage.cost));
        let label = By::Command.label(self.query, run, owner.unwrap_or(&Default::default()));
        context! { text => words::name(&title(run)), href => self.link(By::Command, &label) }
    }

    pub(super) fn id_cell(&self, id: crate::model::RunId) -> Value {
        context! { text => human::short_id(id), href => self.link_run(id), is_code => true }
    }

    /// `3 more users`, for what a list has no room for.
    pub(super) fn left_out(&self, all: usize, noun: &str) -> Option<String> {
        (all > self.most_rows).then(|| human::counted((all - self.most_rows) as u64, &format!("more {noun}")))
    }
}
