//! For each main command, how the cost of a run is spread, and its versions side by side.

use minijinja::{Value, context};

use super::axis::Axis;
use super::words;
use crate::model::Money;
use crate::render::comparison::{self, Sheet};
use crate::render::{Marks, human};
use crate::report::{
    Along, By, Comparison, Dashboard, Label, Query, Row, Samples, Side, Sides, main_commands,
};

const MOST_VERSIONS: usize = 4;
const BINS_PER_STEP: i64 = 5;
/// The whiskers' ends, the box's ends and the median.
const BOX_PERCENTILES: [usize; 5] = [5, 25, 50, 75, 95];
/// About the width of a guide's label on a phone.
const LABEL_WIDTH: f64 = 0.22;

pub fn section(dashboard: &Dashboard, query: &Query, marks: &mut Marks) -> Value {
    let spread = |(row, sides): (&Row, &Sides)| {
        let (label, costs) = (&row.labels[0], &row.tally.costs);
        let ordered = sides.ordered(Along::Version);
        let shown = &ordered[ordered.len().saturating_sub(MOST_VERSIONS)..];
        let versions: Vec<_> = shown.iter().map(|side| (side, side.costs())).collect();
        let axis = axis_for(versions.iter().map(|(_, costs)| costs).chain([costs]));
        context! {
            name => words::label(By::Command, label),
            colour => words::colour(dashboard, label),
            runs => human::counted(costs.values().len() as u64, "run"),
            cost => marks.cost(&row.tally.usage),
            versions => versions.iter().map(|(side, costs)| version(side, costs, &axis)).collect::<Value>(),
            omitted => omissions(row, sides, &ordered),
            verdict => verdict(query, label, shown),
            ..histogram(costs, &axis)
        }
    };
    main_commands(&dashboard.whole.commands).zip(&dashboard.versions).map(spread).collect()
}

/// One runaway run must not squeeze all the others into a corner.
fn axis_for<'a>(all: impl Iterator<Item = &'a Samples<Money>>) -> Axis {
    let reach = |costs: &Samples<Money>| {
        let p95 = costs.percentile(95)?;
        costs.percentile(100).min(Some(p95 + Money(p95.0 / 4)))
    };
    Axis::up_to(all.filter_map(reach).max().unwrap_or_default())
}

fn histogram(costs: &Samples<Money>, axis: &Axis) -> Value {
    let bins = i64::from(axis.steps) * BINS_PER_STEP;
    let edge = |at: i64| Money(axis.end().0 / bins * at);
    let below = |at| costs.values().partition_point(|&cost| at == bins || cost < edge(at));
    let counts: Vec<usize> = (0..bins).map(|at| below(at + 1) - below(at)).collect();
    let fullest = counts.iter().copied().max().unwrap_or(1);
    let overflows = costs.percentile(100) > Some(axis.end());
    let spell = if edge(1) < Money::from_dollars(0.01) { human::fine_money } else { human::money };
    let bin = |(at, &count): (i64, &usize)| {
        let [from, to] = [at, at + 1].map(|at| spell(edge(at)));
        let range =
            if overflows && at + 1 == bins { format!("{from} and over") } else { format!("{from} to {to}") };
        // A single run stays visible beside thousands.
        let height = if count == 0 { 0.0 } else { (count as f64 / fullest as f64).max(0.06) };
        context! { at => at as f64 / bins as f64, height, tip => format!("{range}\t{}", human::counted(count as u64, "run")) }
    };
    context! {
        bins => (0..).zip(&counts).map(bin).collect::<Value>(),
        bin_width => 1.0 / bins as f64,
        overflows,
        ticks => axis.ticks(),
        guides => guides(costs, axis),
    }
}

/// Lines at p50 and p95, which share a label where two would not fit.
fn guides(costs: &Samples<Money>, axis: &Axis) -> Vec<Value> {
    let [(p50, p50_text), (p95, p95_text)] = [50, 95].map(|percent| {
        let cost = costs.percentile(percent);
        (axis.place(cost.unwrap_or_default()), format!("p{percent} {}", words::money(cost)))
    });
    let guide = |at: f64, text: &str, side: &str| context! { at, text, side };
    if p95 - p50 > LABEL_WIDTH * 1.5 {
        let side = |at: f64| match at {
            _ if at < LABEL_WIDTH / 2.0 => "start",
            _ if at > 1.0 - LABEL_WIDTH / 2.0 => "end",
            _ => "",
        };
        return vec![guide(p50, &p50_text, side(p50)), guide(p95, &p95_text, side(p95))];
    }
    let both = format!("{p50_text} · {p95_text}");
    match (p50 > LABEL_WIDTH, p95 < 1.0 - LABEL_WIDTH) {
        (true, true) if p50 < p95 => vec![
            guide(p50, &format!("{p50_text}\u{a0}"), "end"),
            guide(p95, &format!("\u{a0}{p95_text}"), "start"),
        ],
        _ if p50 < 0.5 => vec![guide(p50, &both, "start"), guide(p95, "", "")],
        _ => vec![guide(p50, "", ""), guide(p95, &both, "end")],
    }
}

fn version(side: &Side, costs: &Samples<Money>, axis: &Axis) -> Value {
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
        tip => words::tip(&name, &lines),
        name,
        runs => human::counted(side.runs() as u64, "run"),
        p50 => text(50),
        p95 => text(95),
        places => BOX_PERCENTILES.map(|percent| axis.place(costs.percentile(percent).unwrap_or_default())),
    }
}

/// Why the versions' runs do not add up to the histogram's.
fn omissions(row: &Row, sides: &Sides, ordered: &[&Side]) -> String {
    let earlier = ordered.len().saturating_sub(MOST_VERSIONS) as u64;
    let placed: usize = ordered.iter().map(|side| side.runs()).sum();
    let notes = [
        (earlier > 0, format!("Not shown: {}.", human::counted(earlier, "earlier version"))),
        (
            sides.unplaced > 0 && placed > 0,
            format!("{} had no known version.", human::counted(sides.unplaced, "run")),
        ),
        (
            placed > row.tally.costs.values().len(),
            "The versions include its uses inside typed commands.".to_owned(),
        ),
    ];
    notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect::<Vec<_>>().join(" ")
}

/// What `compare` says of the last two versions.
fn verdict(query: &Query, label: &Label, versions: &[&Side]) -> Value {
    let (Label::Command(command, trigger), [.., base, head]) = (label, versions) else {
        let sentence = if versions.is_empty() { "No version is known." } else { "Only one version ran." };
        return context! { sentence, name => "", cautions => Vec::<String>::new() };
    };
    let sheet = Sheet {
        command,
        trigger: *trigger,
        along: Along::Version,
        comparison: Comparison::new(&query.config.prices, base, head),
        unplaced: 0,
        unpriced: 0,
        others: Vec::new(),
        zone: query.filter.zone,
    };
    context! {
        sentence => words::sentence(&comparison::sentence(&sheet.comparison)),
        name => sheet.comparison.verdict.as_str(),
        cautions => sheet.caveats().iter().map(|caveat| words::sentence(caveat)).collect::<Value>(),
    }
}
