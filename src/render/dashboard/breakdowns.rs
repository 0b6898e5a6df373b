//! Spend by team, user, project, client and model.

use minijinja::{Value, context};

use super::overview::Figures;
use super::{Page, words};
use crate::model::Usage;
use crate::render::human;
use crate::render::report::key_name;
use crate::report::dashboard::{Sum, Sums};
use crate::report::{By, Label};

/// So many are in view until the list is opened.
const FIRST_ROWS: usize = 6;

pub fn section(page: &Page, figures: &Figures) -> Value {
    figures.dashboard.breakdowns.iter().map(|(key, sums)| breakdown(page, figures, *key, sums)).collect()
}

fn breakdown(page: &Page, figures: &Figures, key: By, sums: &Sums) -> Value {
    let (noun, rows) = (key_name(key), sums.dearest_first());
    let [first, most] = [FIRST_ROWS, page.most_rows].map(|count| count.min(rows.len()));
    // The longest bar fills its row, or those of hundreds of users would all look alike.
    let largest =
        rows.iter().filter_map(|(_, sum)| figures.share(&sum.usage)).fold(f64::MIN_POSITIVE, f64::max);
    let line = |(label, Sum { runs, usage, .. }): &(&Label, &Sum)| {
        let lines =
            [("Spend", page.cost(usage)), ("Runs", human::grouped(*runs)), ("Tokens", page.tokens(usage))];
        context! {
            tip => words::tip(&words::label(key, label), &lines),
            amount => figures.amount(page, usage),
            share => figures.share(usage),
            length => figures.share(usage).unwrap_or_default() / largest,
            ..page.label_cell(key, label)
        }
    };
    let rest = |rows: &[(&Label, &Sum)]| {
        let sum: Usage = rows.iter().map(|(_, sum)| &sum.usage).sum();
        let name = human::counted(rows.len() as u64, &format!("more {noun}"));
        (!rows.is_empty()).then(|| format!("{name}: {}", figures.amount(page, &sum)))
    };
    context! {
        key => noun,
        first => rows[..first].iter().map(line).collect::<Value>(),
        further => rows[first..most].iter().map(line).collect::<Value>(),
        more => rest(&rows[first..]),
        rest => rest(&rows[most..]),
        lacks_teams => key == By::Team && rows.iter().all(|(label, _)| **label == Label::None),
        csv => page.link_to("report.csv", &[("by", noun)]),
    }
}
