//! The days and months in which a user, team or project spent more than its limit.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use chrono::NaiveDate;

use crate::config::{Per, Spender};
use crate::ledger::{Order, RunState, StoredRun};
use crate::model::{DAY_MS, Money, Name, Usage};
use crate::report::{By, Filter, Query};

/// No month is longer, even where the clocks go back.
const MONTH_MS: i64 = 32 * DAY_MS;

#[derive(Debug)]
pub struct OverLimit {
    pub spender: Spender,
    pub name: Name,
    pub per: Per,
    pub first_day: NaiveDate,
    pub limit: Money,
    pub usage: Usage,
    pub users: BTreeSet<Name>,
}

impl OverLimit {
    /// `2026-12-03` or `2026-12`.
    pub fn period(&self) -> String {
        self.first_day.format(if self.per == Per::Day { "%Y-%m-%d" } else { "%Y-%m" }).to_string()
    }
}

#[derive(Default)]
struct Spending {
    usage: Usage,
    users: BTreeSet<Name>,
    has_selected_run: bool,
}

/// Oldest first. The filters choose which days and months are checked, by having a run in them; all
/// that was spent in those counts, so that `--since 7d` does not hide a month's start.
pub fn check(query: &Query) -> Result<Vec<OverLimit>> {
    let (config, Filter { zone, period: (from, until), .. }) = (query.config, &query.filter);
    let kinds: Vec<(Spender, Per)> = config.spending_limits.kinds().collect();
    if kinds.is_empty() {
        return Ok(Vec::new());
    }
    let period = (from.plus_ms(-MONTH_MS), until.plus_ms(MONTH_MS));
    let filter = Filter { zone: *zone, period, ..Filter::default() };
    let whole = Query { filter, owner: query.owner.clone(), ..*query };
    let mut sums = BTreeMap::<_, Spending>::new();
    whole.each_stored(Order::Any, |StoredRun { run, .. }| {
        let is_selected = query.selects(&run, RunState::Live);
        let mut run = query.present(run);
        let (usage, day) = (run.usage(), zone.date(run.started));
        let is_selected = is_selected && query.filter.narrow(&mut run);
        for &(spender, per) in &kinds {
            let name = match spender {
                Spender::User => run.user.clone(),
                Spender::Team => run.user.as_ref().and_then(|user| config.team(user)),
                Spender::Project => run.project.clone(),
            };
            let first_day = if per == Per::Day { Some(day) } else { By::Month.first_day(day) };
            let Some((name, first_day)) = name.zip(first_day) else { continue };
            let sum = sums.entry((first_day, per, spender, name)).or_default();
            sum.usage += &usage;
            sum.users.extend(run.user.clone());
            sum.has_selected_run |= is_selected;
        }
        Ok(())
    })?;
    let over = |((first_day, per, spender, name), sum): ((_, _, _, Name), Spending)| {
        let limit = config.spending_limits.of(spender, &name, per)?;
        let Spending { usage, users, has_selected_run } = sum;
        (has_selected_run && usage.cost? > limit).then_some(OverLimit {
            spender,
            name,
            per,
            first_day,
            limit,
            usage,
            users,
        })
    };
    Ok(sums.into_iter().filter_map(over).collect())
}
