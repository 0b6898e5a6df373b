//! One run explained, in the four formats.

use std::io::Write;

use anyhow::Result;
use serde_json::{Value, json};

use super::findings::{findings, miss_reason, stop_line, tier_name};
use super::why::causes::{self, causes_value, share_cells, tools_value};
use super::{
    Column, Format, Marks, Record, Records, Table, context, heading, human, object, paragraph, runs, text,
    usage_fields, write_json,
};
use crate::model::{Invocation, Kind, Money, Run, Trigger, Usage};
use crate::report::{Anatomy, Branch, Filter, Role, TokenKind};

/// A tree is indented no deeper.
const DEEPEST: usize = 8;

pub fn write(out: &mut dyn Write, format: Format, anatomy: &Anatomy, filter: &Filter) -> Result<()> {
    match format {
        Format::Json => write_json(out, &object(record(anatomy))),
        Format::Csv => {
            let row = |branch| {
                [vec![("run_id", anatomy.run.id.to_string().into())], branch_record(&anatomy.run, branch)]
                    .concat()
            };
            let blank = Branch::default();
            Records::write_all(out, format, &row(&blank), anatomy.branches.iter().map(row))
        }
        Format::Table | Format::Markdown => write_for_people(out, format, anatomy, filter),
    }
}

fn record(anatomy: &Anatomy) -> Record {
    let Anatomy { run, context, .. } = anatomy;
    let cost =
        |kind: TokenKind| (kind.field(), Value::from(anatomy.costs.get(&kind).map(|cost| cost.dollars())));
    let sizes: Vec<u64> = context.iter().map(|step| step.tokens).collect();
    let steps = || context.iter().enumerate();
    let misses = steps().filter_map(|(at, step)| {
        step.miss.map(|miss| json!({"call": at, "tokens": miss.tokens, "reason": miss_reason(miss.reason).0}))
    });
    let compacted = steps().filter(|(_, step)| step.follows_compaction).map(|(at, _)| at);
    let growth = json!({
        "first": sizes.first(),
        "peak": sizes.iter().max(),
        "last": sizes.last(),
        "compactions": anatomy.compactions,
        "per_call": sizes,
        "misses": misses.collect::<Value>(),
        "compacted_before": compacted.collect::<Value>(),
    });
    let standing = anatomy.standing.as_ref().map(|standing| {
        json!({
            "command": standing.owner.as_ref().map(|(name, _)| name),
            "trigger": standing.owner.as_ref().map(|(_, trigger)| trigger.as_str()),
            "cost_usd": standing.cost.dollars(),
            "rank": standing.rank(),
            "runs": standing.peers.values().len(),
            "cost_p50_usd": standing.peers.percentile(50).map(Money::dollars),
            "cost_p95_usd": standing.peers.percentile(95).map(Money::dollars),
        })
    });
    let mut record = runs::record(run, anatomy.overrun);
    record.extend([
        ("continuations", run.continuations.into()),
        ("tree", anatomy.branches.iter().map(|branch| object(branch_record(run, branch))).collect()),
        ("cost_by_kind_usd", TokenKind::ALL.map(cost).into_iter().collect()),
        ("cache_hit_rate", anatomy.cache_hit_rate().into()),
        ("context", (!context.is_empty()).then_some(growth).into()),
        ("standing", standing.into()),
        ("causes_usd", causes_value(&run.usage())),
        ("tools", tools_value(&anatomy.tools)),
        ("tiers", anatomy.tiers.iter().map(|(&tier, &calls)| (tier_name(tier), calls)).collect()),
    ]);
    record
}

fn branch_record(run: &Run, branch: &Branch) -> Record {
    let (part, name) = match &branch.role {
        Role::Main if run.kind == Kind::Unrecorded => ("unrecorded", None),
        Role::Main => ("main", None),
        Role::Skill(name) => ("skill", Some(name.as_str())),
        Role::Subagent(name) => ("subagent", Some(name.as_str())),
        Role::Compaction => ("compaction", None),
    };
    let models = branch.models.iter().map(|model| model.as_str()).filter(|model| !model.is_empty());
    let mut record = vec![
        ("depth", branch.depth.into()),
        ("part", part.into()),
        ("name", name.into()),
        ("models", models.collect()),
    ];
    record.extend(usage_fields(&branch.usage, run.kind != Kind::Unrecorded));
    record
}

fn write_for_people(out: &mut dyn Write, format: Format, anatomy: &Anatomy, filter: &Filter) -> Result<()> {
    let (run, usage) = (&anatomy.run, anatomy.run.usage());
    let mut marks = Marks::default();
    marks.name_unpriced_in(&run.slices);
    heading(out, format, &headline(run, &usage, &mut marks))?;
    for line in circumstances(run, filter) {
        paragraph(out, format, &line)?;
    }
    text::gap(out, format)?;
    if run.slices.is_empty() {
        let lines = ["It made no call to a model.".to_owned()].into_iter().chain(stop_line(run));
        return Ok(paragraph(out, format, &lines.collect::<Vec<_>>().join(" "))?);
    }
    tree_table(anatomy, &usage, &mut marks).write(out, format)?;
    writeln!(out)?;
    causes::write_tables(out, format, &usage, &anatomy.tools)?;
    kind_table(anatomy, &usage).write(out, format)?;
    writeln!(out)?;
    context::write(out, format, anatomy)?;
    for line in findings(anatomy, &mut marks) {
        paragraph(out, format, &line)?;
    }
    text::gap(out, format)?;
    let narrowed =
        anatomy.is_narrowed.then(|| "The figures are of the part that the filters select.".to_owned());
    Ok(narrowed.into_iter().chain(marks.notes()).try_for_each(|note| super::note(out, format, &note))?)
}

fn headline(run: &Run, usage: &Usage, marks: &mut Marks) -> String {
    let mut figures = vec![marks.cost(usage), format!("{} tokens", marks.tokens(usage))];
    figures.extend((usage.calls > 0).then(|| human::counted(usage.calls, "call")));
    figures.extend(run.duration_ms.map(human::duration));
    figures.retain(|_| !run.slices.is_empty());
    figures.extend(runs::outcome(run).map(str::to_owned));
    format!("{}  {}", runs::title(run), figures.join(" · "))
}

fn circumstances(run: &Run, filter: &Filter) -> Vec<String> {
    let line = |parts: &[(&str, Option<&str>)]| {
        let known = parts.iter().filter_map(|(what, value)| Some(format!("{what}{}", (*value)?)));
        known.collect::<Vec<_>>().join(" · ")
    };
    let origin = |(invoked, trigger): (&Invocation, Trigger)| {
        let name = (trigger == Trigger::Loaded).then_some(invoked.name.as_str());
        let Invocation { plugin, version, revision, .. } = invoked;
        line(&[
            ("skill ", name),
            ("plugin ", plugin.as_deref()),
            ("version ", version.as_deref()),
            ("revision ", revision.as_deref()),
        ])
    };
    let (id, started) = (run.id.to_string(), filter.zone.minute(run.started));
    let mut lines = vec![
        line(&[
            ("run ", Some(&id)),
            ("", Some(&started)),
            ("", Some(&run.client)),
            ("", run.user.as_deref()),
        ]),
        line(&[("project ", run.project.as_deref()), ("branch ", run.branch.as_deref())]),
        line(&[("session ", Some(run.session.as_str()).filter(|session| !session.is_empty()))]),
    ];
    lines.extend(run.invocations().map(origin));
    lines.retain(|line| !line.is_empty());
    lines
}

/// For each branch, the lines that lead to it and its name.
pub(super) fn branch_names(anatomy: &Anatomy) -> Vec<(String, String)> {
    let mut trunks: Vec<&str> = Vec::new();
    let named = |branch: &Branch| {
        let name = match &branch.role {
            Role::Main if anatomy.run.kind == Kind::Unrecorded => "unrecorded".to_owned(),
            Role::Main => "main thread".to_owned(),
            Role::Skill(name) => format!("skill {name}"),
            Role::Subagent(name) if name == "subagent" => name.to_string(),
            Role::Subagent(name) => format!("subagent {name}"),
            Role::Compaction => "compaction".to_owned(),
        };
        if branch.depth == 0 {
            return (String::new(), name);
        }
        trunks.truncate((branch.depth - 1).min(DEEPEST));
        let trunk = trunks.concat() + if branch.is_last { "└─ " } else { "├─ " };
        trunks.push(if branch.is_last { "   " } else { "│  " });
        (trunk, name)
    };
    anatomy.branches.iter().map(named).collect()
}

fn tree_table(anatomy: &Anatomy, whole: &Usage, marks: &mut Marks) -> Table {
    let mut table = Table::new([
        Column::line("Part"),
        Column::text("Model").optional(1),
        Column::number("Calls"),
        Column::number("Tokens"),
        Column::number("Cost"),
        Column::number("Share").optional(2),
        Column::bar().optional(3),
    ]);
    let is_unrecorded = anatomy.run.kind == Kind::Unrecorded;
    let mut figures = |usage: &Usage| {
        [
            if is_unrecorded { "-".to_owned() } else { human::grouped(usage.calls) },
            marks.tokens(usage),
            marks.cost(usage),
        ]
    };
    for (branch, (trunk, name)) in anatomy.branches.iter().zip(branch_names(anatomy)) {
        let models: Vec<&str> = branch.models.iter().map(|model| human::model(model)).collect();
        let names = [trunk + &name, models.join(", ")].into_iter();
        table.row(names.chain(figures(&branch.usage)).chain(share_cells(branch.usage.cost, whole)));
    }
    if anatomy.branches.len() > 1 {
        table.total(["Total".to_owned(), String::new()].into_iter().chain(figures(whole)));
    }
    table
}

fn kind_table(anatomy: &Anatomy, whole: &Usage) -> Table {
    let numbers = ["Tokens", "Cost", "Share"].map(Column::number);
    let mut table =
        Table::new([Column::text("Paid for")].into_iter().chain(numbers).chain([Column::bar().optional(1)]));
    for kind in TokenKind::ALL {
        let cost = anatomy.costs.get(&kind).copied();
        let (count, cost) = match (kind, kind.count_in(whole)) {
            (TokenKind::Other, _) if cost <= Some(Money::ZERO) => continue,
            (TokenKind::Other, _) => ("-".to_owned(), cost),
            (_, Some(count)) => (human::count(count), cost),
            (_, None) => ("?".to_owned(), None),
        };
        let cells = [kind.noun().to_owned(), count, cost.map_or_else(|| "?".to_owned(), human::money)];
        table.row(cells.into_iter().chain(share_cells(cost, whole)));
    }
    table
}
