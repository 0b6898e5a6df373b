//! How the cost of a command's runs is spread, and its versions side by side.

use minijinja::{Value, context};

use super::axis::{Axis, Unit};
use super::overview::Figures;
use super::verdicts::{self, Verdicts};
use super::{Page, words};
use crate::model::Money;
use crate::render::human;
use crate::report::dashboard::{Dashboard, Versions};
use crate::report::{Along, By, Label, Row, Samples, Side};

const MOST_VERSIONS: usize = 4;
const BINS_PER_STEP: i64 = 5;
/// The whiskers' ends, the box's ends and the median.
const BOX_PERCENTILES: [usize; 5] = [5, 25, 50, 75, 95];

/// A card for each main command and each clear verdict, and those verdicts for the top of the page.
pub fn section(page: &Page, dashboard: &Dashboard, figures: Option<&Figures>, verdicts: &Verdicts) -> Value {
    let clear = verdicts.clear();
    // A card is as large as dozens of rows.
    let shown = &clear[..clear.len().min(page.most_rows / 5)];
    let mut labels: Vec<Label> = dashboard.main_commands().map(|row| row.labels[0].clone()).collect();
    labels.extend(
        shown.iter().filter(|label| !labels.contains(label)).map(|&label| label.clone()).collect::<Vec<_>>(),
    );
    let card = |(at, label): (usize, &Label)| {
        let Label::Command(name, trigger) = label else { return None };
        let row = dashboard.whole.commands.rows.iter().find(|row| row.labels[0] == *label);
        let versions = dashboard.versions.0.get(&(name.clone(), *trigger))?;
        let card = context! {
            id => format!("spread-{at}"),
            colour => figures.map_or_else(|| "others".to_owned(), |figures| figures.colour(label)),
            text => words::label(By::Command, label),
            href => page.link(By::Command, label),
            verdict => verdicts.of(label).unwrap_or_else(|| verdicts::lacking(versions)),
            ..spread(page, label, row, versions)
        };
        Some((label.clone(), card))
    };
    let cards: Vec<(Label, Value)> = labels.iter().enumerate().filter_map(card).collect();
    let card_of = |label: &&Label| cards.iter().find(|(it, _)| it == *label).map(|(_, card)| card.clone());
    context! {
        verdicts => shown.iter().filter_map(card_of).collect::<Value>(),
        more_verdicts => (clear.len() > shown.len()).then(|| human::counted((clear.len() - shown.len()) as u64, "more clear change")),
        spreads => cards.into_iter().map(|(_, card)| card).collect::<Value>(),
        versions_csv => page.link_to("report.csv", &[("by", "command,version")]),
    }
}

/// A skill that was only ever loaded inside typed commands has no row.
fn spread(page: &Page, label: &Label, row: Option<&Row>, Versions { sides, unpriced }: &Versions) -> Value {
    let ordered = sides.ordered(Along::Version);
    let shown = &ordered[ordered.len().saturating_sub(MOST_VERSIONS)..];
    let versions: Vec<_> = shown.iter().map(|side| (side, side.costs())).collect();
    let costs = row.map(|row| &row.tally.costs).filter(|costs| !costs.values().is_empty());
    let axis = axis_for(versions.iter().map(|(_, costs)| costs).chain(costs));
    let about = row.map_or_else(
        || "Loaded only inside typed commands".to_owned(),
        |Row { tally, .. }| {
            let [p50, p95] = [tally.cost.p50, tally.cost.p95].map(words::money);
            format!(
                "{} · {} in all · p50 {p50} · p95 {p95}",
                human::counted(tally.runs, "run"),
                page.cost(&tally.usage)
            )
        },
    );
    let unpriced = unpriced.iter().rev().take(MOST_VERSIONS).rev();
    let name = words::label(By::Command, label);
    context! {
        about,
        versions => versions.iter().map(|(side, costs)| version(&name, side, costs, &axis)).collect::<Value>(),
        unpriced => unpriced.map(|(name, &runs)| context! { name => words::name(name), runs => human::counted(runs, "run") }).collect::<Value>(),
        omitted => omissions(costs, sides.unplaced, &ordered),
        ..costs.map_or_else(|| context! {}, |costs| histogram(&name, costs, &axis))
    }
}

/// One runaway run must not squeeze all the others into a corner.
fn axis_for<'a>(all: impl Iterator<Item = &'a Samples<Money>>) -> Axis {
    let reach = |costs: &Samples<Money>| {
        let p95 = costs.percentile(95)?;
        costs.percentile(100).min(Some(p95 + Money(p95.0 / 4)))
    };
    Axis::up_to(all.filter_map(reach).max().unwrap_or_default().dollars(), Unit::Dollars)
}

fn histogram(name: &str, costs: &Samples<Money>, axis: &Axis) -> Value {
    let bins = i64::from(axis.steps) * BINS_PER_STEP;
    let end = Money::from_dollars(axis.end());
    let edge = |at: i64| Money(end.0 / bins * at);
    let below = |at| costs.values().partition_point(|&cost| at == bins || cost < edge(at));
    let counts: Vec<usize> = (0..bins).map(|at| below(at + 1) - below(at)).collect();
    let fullest = counts.iter().copied().max().unwrap_or(1);
    let overflows = costs.percentile(100) > Some(end);
    let spell = if edge(1) < Money::from_dollars(0.01) { human::fine_money } else { human::money };
    let bin = |(at, &count): (i64, &usize)| {
        let [from, to] = [at, at + 1].map(|at| spell(edge(at)));
        let range =
            if overflows && at + 1 == bins { format!("{from} and over") } else { format!("{from} to {to}") };
        // A single run stays visible beside thousands.
        let height = if count == 0 { 0.0 } else { (count as f64 / fullest as f64).max(0.06) };
        let tip = words::tip(name, &[(range, human::counted(count as u64, "run"))]);
        context! { at => at as f64 / bins as f64, height, tip }
    };
    context! {
        bins => (0..).zip(&counts).map(bin).collect::<Value>(),
        bin_width => 1.0 / bins as f64,
        overflows,
        ticks => axis.ticks(),
        guides => [50, 95].map(|percent| place(costs, percent, axis)),
    }
}

fn place(costs: &Samples<Money>, percent: usize, axis: &Axis) -> f64 {
    axis.place(costs.percentile(percent).unwrap_or_default().dollars())
}

fn version(command: &str, side: &Side, costs: &Samples<Money>, axis: &Axis) -> Value {
    let name = words::name(&side.name);
    let text = |percent| words::money(costs.percentile(percent));
    let lines = [
        ("Cheapest", text(0)),
        ("Middle half", format!("{} to {}", text(25), text(75))),
        ("p50", text(50)),
        ("p95", text(95)),
        ("Dearest", text(100)),
    ];
    context! {
        tip => words::tip(&format!("{command} {name}"), &lines),
        name,
        runs => human::counted(side.runs() as u64, "run"),
        p50 => text(50),
        p95 => text(95),
        places => BOX_PERCENTILES.map(|percent| place(costs, percent, axis)),
    }
}

/// Why the versions' runs do not add up to the histogram's.
fn omissions(costs: Option<&Samples<Money>>, unplaced: u64, ordered: &[&Side]) -> String {
    let earlier = ordered.len().saturating_sub(MOST_VERSIONS) as u64;
    let placed: usize = ordered.iter().map(|side| side.runs()).sum();
    let notes = [
        (earlier > 0, format!("Not shown: {}.", human::counted(earlier, "earlier version"))),
        (unplaced > 0 && placed > 0, format!("{} had no known version.", human::counted(unplaced, "run"))),
        (
            costs.is_some_and(|costs| placed > costs.values().len()),
            "The versions include its uses inside typed commands.".to_owned(),
        ),
    ];
    notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect::<Vec<_>>().join(" ")
}
