//! The columns that follow a report's keys.

use crate::model::Name;
use crate::render::{Column, Marks, human, limits};
use crate::report::{By, Report, Spread, Tally, TokenKind, Zone};

/// What a report's table is about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Focus {
    Runs,
    /// The four kinds of token.
    Tokens,
    /// Those, and the models that used them.
    TokensAndModels,
}

#[derive(Clone, Copy)]
pub(super) enum Figure {
    LastDay,
    Project,
    Runs,
    Calls,
    TokensOf(TokenKind),
    Tokens,
    Cost,
    Invoice,
    Limit,
    Share,
    Bar,
    CostP50,
    CostP95,
    TimeP50,
    TimeP95,
    Models,
}

impl Figure {
    /// From left to right, each with its rank as [`Column::optional`] takes it.
    pub fn all_in(report: &Report, focus: Focus) -> Vec<(Self, u8)> {
        use TokenKind::{CacheRead, CacheWrite, Input, Output};
        let kinds = [Input, Output, CacheWrite, CacheRead].map(|kind| (Self::TokensOf(kind), 0));
        let cost = [(Self::Cost, 0)].into_iter().chain(report.total.invoice.map(|_| (Self::Invoice, 0)));
        let mut all = Vec::new();
        if focus == Focus::TokensAndModels {
            if report.rows.iter().any(|row| row.tally.latest.is_some()) {
                all.push((Self::LastDay, 1));
                all.extend((!report.keys.contains(&By::Project)).then_some((Self::Project, 2)));
            }
            all.extend([(Self::Runs, 4)].into_iter().chain(kinds).chain([(Self::Tokens, 3)]).chain(cost));
            all.extend((!report.keys.contains(&By::Model)).then_some((Self::Models, 0)));
            return all;
        }
        if focus == Focus::Tokens {
            all.extend(
                [(Self::Runs, 0), (Self::Calls, 7)].into_iter().chain(kinds).chain([(Self::Tokens, 6)]),
            );
        } else {
            all.extend([(Self::Runs, 0), (Self::Calls, 6), (Self::Tokens, 2)]);
        }
        all.extend(cost.chain([(Self::Share, 3), (Self::Bar, 5), (Self::CostP50, 1), (Self::CostP95, 1)]));
        all.extend([(Self::TimeP50, 4), (Self::TimeP95, 4)]);
        all.extend(report.total.usage.limit.map(|_| (Self::Limit, 7)));
        all
    }

    pub fn column(self) -> Column {
        match self {
            Self::LastDay => Column::text("Last run"),
            Self::Project => Column::text("Project"),
            Self::Runs => Column::number("Runs"),
            Self::Calls => Column::number("Calls"),
            Self::TokensOf(TokenKind::CacheWrite) => Column::stacked("Cache write"),
            Self::TokensOf(TokenKind::CacheRead) => Column::stacked("Cache read"),
            Self::TokensOf(TokenKind::Output) => Column::number("Output"),
            Self::TokensOf(_) => Column::number("Input"),
            Self::Tokens => Column::number("Tokens"),
            Self::Cost => Column::number("Cost"),
            Self::Invoice => Column::number("Invoice"),
            Self::Limit => Column::number("Limit"),
            Self::Share => Column::number("Share"),
            Self::Bar => Column::bar(),
            Self::CostP50 => Column::number("p50"),
            Self::CostP95 => Column::number("p95"),
            Self::TimeP50 => Column::number("Time p50"),
            Self::TimeP95 => Column::number("Time p95"),
            Self::Models => Column::list("Models"),
        }
    }

    /// What the total's row leaves blank.
    pub fn has_total(self) -> bool {
        !matches!(self, Self::LastDay | Self::Project | Self::Share | Self::Bar | Self::Models)
    }

    pub fn cell(self, report: &Report, tally: &Tally, zone: Zone, marks: &mut Marks) -> String {
        let Tally { runs, usage, cost, duration_ms, latest, .. } = tally;
        let of_runs = |count: u64| (*runs > 0).then(|| human::grouped(count));
        let text = match self {
            Self::LastDay => latest.as_ref().map(|(time, _)| zone.date(*time).to_string()),
            Self::Project => latest.as_ref().and_then(|(_, project)| project.as_ref()).map(Name::to_string),
            Self::Runs => of_runs(*runs),
            Self::Calls => of_runs(usage.calls),
            Self::TokensOf(kind) => Some(kind.count_in(usage).map_or_else(|| "?".to_owned(), human::count)),
            Self::Tokens => Some(marks.tokens(usage)),
            Self::Cost => Some(marks.cost(usage)),
            Self::Invoice => tally.invoice.map(human::exact_money),
            Self::Limit => usage.limit.map(limits::percent),
            Self::Share => Some(report.share(tally).map(human::percent).unwrap_or_default()),
            Self::Bar => Some(report.share(tally).map(human::bar).unwrap_or_default()),
            Self::CostP50 => percentile(cost, cost.p50, human::money, marks),
            Self::CostP95 => percentile(cost, cost.p95, human::money, marks),
            Self::TimeP50 => percentile(duration_ms, duration_ms.p50, human::duration, marks),
            Self::TimeP95 => percentile(duration_ms, duration_ms.p95, human::duration, marks),
            Self::Models => (!tally.models.is_empty()).then(|| tally.models.join(", ")),
        };
        text.unwrap_or_else(|| "-".to_owned())
    }
}

fn percentile<T>(
    of: &Spread<T>,
    value: Option<T>,
    text: fn(T) -> String,
    marks: &mut Marks,
) -> Option<String> {
    value.map(|value| marks.thin(text(value), of.count))
}
