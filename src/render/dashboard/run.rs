//! One run's page: what `show` says of it, with its context as a chart.

use minijinja::{Value, context};

use super::axis::{Axis, Slots, Unit};
use super::{Page, cell, runs, why, words};
use crate::model::{Invocation, Kind, Name, Run, Trigger};
use crate::render::anatomy::branch_names;
use crate::render::findings::findings;
use crate::render::human;
use crate::render::runs::title;
use crate::report::{Anatomy, Branch, By, Label, Step, dearest_tools};

/// A longer run has several calls in a bar.
const MOST_BARS: usize = 150;
const MOST_LABELS: usize = 15;

pub fn page(page: &Page, anatomy: &Anatomy) -> Value {
    let (run, id) = (&anatomy.run, anatomy.run.id.to_string());
    page.marks.borrow_mut().name_unpriced_in(&run.slices);
    let csv = |path| page.link_to(path, &[("id", &id)]);
    let tools = dearest_tools(run.slices.iter().flat_map(|slice| &slice.tools).cloned());
    let remarks = findings(anatomy, &mut page.marks.borrow_mut());
    context! {
        title => words::name(&title(run)),
        id => id.clone(),
        tags => runs::tags(run, anatomy.overrun.is_some()),
        whole => page.link_run(run.id),
        headline => headline(page, anatomy),
        facts => facts(page, run),
        remarks => remarks.iter().map(|remark| words::sentence(remark)).collect::<Value>(),
        tree => context! { csv => csv("run.csv"), ..tree(page, anatomy) },
        context => context_chart(anatomy),
        why => why::tables(page, &run.usage(), &tools, csv("run-why.csv")),
    }
}

fn headline(page: &Page, anatomy: &Anatomy) -> Value {
    let usage = anatomy.run.usage();
    let tile = |title, figure: String, detail: Option<String>| context! { title, figure, detail };
    let or_dash = |figure: Option<String>| figure.unwrap_or_else(|| "-".to_owned());
    let usual = anatomy.standing.as_ref().and_then(|standing| standing.peers.percentile(50));
    let in_subagents = Some(usage.subagent_calls).filter(|&calls| calls > 0);
    let tiles = [
        tile(
            "Cost",
            page.cost(&usage),
            usual.map(|usual| format!("The median run costs {}", human::money(usual))),
        ),
        tile("Own cost", words::money(usage.own_cost()), Some("Work and output".to_owned())),
        tile(
            "Calls",
            or_dash((anatomy.run.kind != Kind::Unrecorded).then(|| human::grouped(usage.calls))),
            in_subagents.map(|calls| format!("{} in subagents", human::grouped(calls))),
        ),
        tile("Tokens", page.tokens(&usage), None),
        tile("Time", or_dash(anatomy.run.duration_ms.map(human::duration)), None),
    ];
    let narrowed = anatomy.is_narrowed.then_some("The figures are of the part that the filters select.");
    context! { tiles, captions => Vec::from_iter(narrowed) }
}

/// Labels, each with its values.
fn facts(page: &Page, run: &Run) -> Value {
    let named = |key, name: Option<&Name>| Vec::from_iter(name.map(|name| page.name_cell(key, Some(name))));
    let plain = |name: Option<&Name>| Vec::from_iter(name.map(|name| cell::text(words::name(name))));
    let invoked = |(it, trigger): (&Invocation, Trigger)| {
        page.label_cell(By::Command, &Label::Command(it.name.clone(), trigger))
    };
    let first = run.invocations().next().map(|(invoked, _)| invoked);
    let team = run.user.as_ref().and_then(|user| page.query.config.team(user));
    let facts = [
        ("Ran", run.invocations().map(invoked).collect()),
        ("Started", vec![page.time_cell(run.started)]),
        ("User", named(By::User, run.user.as_ref())),
        ("Team", named(By::Team, team.as_ref())),
        ("Project", named(By::Project, run.project.as_ref())),
        ("Branch", plain(run.branch.as_ref())),
        ("Client", named(By::Client, Some(&run.client))),
        ("Plugin", named(By::Plugin, first.and_then(|it| it.plugin.as_ref()))),
        ("Revision", plain(first.and_then(|it| it.revision.as_ref()))),
        ("Session", named(By::Session, Some(&run.session).filter(|session| !session.is_empty()))),
        ("Follows", Vec::from_iter(run.follows.map(|id| page.id_cell(id)))),
    ];
    let known = facts.into_iter().filter(|(_, values)| !values.is_empty());
    known.map(|(label, values)| context! { label, names => values }).collect()
}

fn tree(page: &Page, anatomy: &Anatomy) -> Value {
    let whole = anatomy.run.usage();
    let row = |((trunk, name), Branch { models, usage, .. }): ((String, String), &Branch)| {
        let models = models.iter().filter(|model| !model.is_empty());
        vec![
            context! { trunk, text => words::name(&name) },
            context! { lines => models.map(|model| page.name_cell(By::Model, Some(model))).collect::<Value>(), text => "-" },
            cell::count(usage.calls),
            page.tokens_cell(usage),
            page.cost_cell(usage),
            cell::share(usage.cost.zip(whole.cost).and_then(|(part, whole)| part.share_of(whole))),
        ]
    };
    let rows =
        branch_names(anatomy).into_iter().zip(&anatomy.branches).filter(|_| !anatomy.run.slices.is_empty());
    context! {
        rest => page.left_out(anatomy.branches.len(), "part"),
        ..cell::table(&["<Part", "<Model", ">Calls", ">Tokens", ">Cost", ">Share"], rows.take(page.most_rows).map(row))
    }
}

type Mark = (&'static str, &'static str, fn(&Step) -> bool);

/// What sets a call apart on the chart, with its colour.
const MARKS: [Mark; 2] = [
    ("Cache miss", "c1", |step| step.miss.is_some()),
    ("After a compaction", "c2", |step| step.follows_compaction),
];

fn context_chart(anatomy: &Anatomy) -> Option<Value> {
    let steps = &anatomy.context;
    let axis = Axis::up_to(steps.iter().map(|step| step.tokens).max()? as f64, Unit::Tokens);
    let per_bar = steps.len().div_ceil(MOST_BARS);
    let slots = Slots::new(steps.len().div_ceil(per_bar));
    let bar = |(at, steps): (usize, &[Step])| {
        let (first, size) =
            (at * per_bar + 1, steps.iter().map(|step| step.tokens).max().unwrap_or_default());
        let calls = match steps.len() {
            1 => format!("Call {first}"),
            count => format!("Calls {first} to {}", first + count - 1),
        };
        let mut facts = vec![("Tokens sent", human::count(size))];
        let marks = MARKS.iter().filter(|(_, _, applies)| steps.iter().any(applies));
        facts.extend(marks.clone().map(|&(title, ..)| (title, "yes".to_owned())));
        let colour = marks.map(|&(_, colour, _)| colour).next().unwrap_or("c0");
        let parts = [context! { colour, top => axis.place(size as f64) }];
        context! { tip => words::tip(&calls, &facts), parts, ..slots.place(at) }
    };
    let marked = MARKS.iter().filter(|(_, _, applies)| steps.iter().any(applies));
    Some(context! {
        ticks => axis.ticks(),
        labels => slots.labels(slots.count.div_ceil(MOST_LABELS), |at| (at * per_bar + 1).to_string()),
        bars => steps.chunks(per_bar).enumerate().map(bar).collect::<Value>(),
        legend => marked.map(|&(text, colour, _)| context! { colour, text }).collect::<Value>(),
        ..slots.widths()
    })
}
