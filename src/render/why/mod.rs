//! Causes, tools and advice, in the four formats.

pub mod advice;
pub mod causes;

use std::io::Write;

use anyhow::Result;
use serde_json::{Value, json};

use super::{Format, Marks, Record, Records, heading, human, note, paragraph, text, write_json};
use crate::model::{Cause, Money, ToolCost};
use crate::report::{Advice, Why, mcp_server};
use causes::{cause_table, causes_value, tool_name, tool_table, tools_value};

/// So many fit one screen with the causes.
const MOST_TOOLS: usize = 4;
const MOST_SERVERS: usize = 2;
const MOST_ADVICE: usize = 4;

/// Without `all`, a table has only what fits one screen.
pub fn write(out: &mut dyn Write, format: Format, why: &Why, all: bool) -> Result<()> {
    match format {
        Format::Json => write_json(out, &document(why)),
        Format::Csv => Records::write_all(out, format, &Line::default().record(why), records(why)),
        Format::Table | Format::Markdown => {
            write_for_people(out, format, why, all || format == Format::Markdown)
        }
    }
}

fn run_ids(advice: &Advice) -> Vec<String> {
    advice.runs().map(|run| run.to_string()).collect()
}

fn document(why: &Why) -> Value {
    let advice = |advice: &Advice| {
        json!({
            "id": advice.id(),
            "text": advice::text(advice),
            "saving_usd": advice.saving.dollars(),
            "runs": run_ids(advice),
        })
    };
    json!({
        "cost_usd": why.usage.cost.map(Money::dollars),
        "causes_usd": causes_value(&why.usage),
        "tools": tools_value(&why.tools),
        "advice": why.advice.iter().map(advice).collect::<Value>(),
        "mcp_servers": tools_value(&why.servers),
        "own_cost_usd": why.usage.own_cost().map(Money::dollars),
        "unpriced_calls": why.usage.unpriced_calls,
        "basis": why.usage.basis.as_str(),
    })
}

/// A row of the CSV, in which causes, tools, servers and advice share the columns.
#[derive(Default)]
struct Line<'a> {
    part: &'a str,
    name: &'a str,
    cost: Option<Money>,
    tool: Option<&'a ToolCost>,
    advice: Option<&'a Advice>,
}

impl Line<'_> {
    fn record(self, why: &Why) -> Record {
        vec![
            ("part", self.part.into()),
            ("name", self.name.into()),
            ("cost_usd", self.cost.map(Money::dollars).into()),
            ("share", self.cost.zip(why.usage.cost).and_then(|(cost, whole)| cost.share_of(whole)).into()),
            ("uses", self.tool.map(|tool| tool.uses).into()),
            ("tokens", self.tool.map(|tool| tool.tokens).into()),
            ("saving_usd", self.advice.map(|advice| advice.saving.dollars()).into()),
            ("text", self.advice.map(advice::text).into()),
            ("runs", self.advice.map(run_ids).into()),
        ]
    }
}

/// The rows of the CSV. The first field says whether each is a `cause`, `tool`, `mcp_server` or `advice`.
pub fn records(why: &Why) -> Vec<Record> {
    let line =
        |part, name, cost: Money| Line { part, name, cost: why.usage.cost.map(|_| cost), ..Line::default() };
    let mut lines: Vec<Line> =
        why.usage.causes.iter().map(|(cause, cost)| line("cause", cause.as_str(), cost)).collect();
    for (part, tools) in [("tool", &why.tools), ("mcp_server", &why.servers)] {
        lines.extend(tools.iter().map(|tool| Line { tool: Some(tool), ..line(part, &tool.name, tool.cost) }));
    }
    let advice =
        |advice| Line { part: "advice", name: Advice::id(advice), advice: Some(advice), ..Line::default() };
    lines.into_iter().chain(why.advice.iter().map(advice)).map(|line| line.record(why)).collect()
}

fn write_for_people(out: &mut dyn Write, format: Format, why: &Why, all: bool) -> Result<()> {
    let most = |limit| if all { usize::MAX } else { limit };
    let mut marks = Marks::default();
    marks.name_unpriced(why.unpriced_models.iter().cloned());
    heading(out, format, &headline(why, &mut marks))?;
    text::gap(out, format)?;
    if why.usage.cost > Some(Money::ZERO) {
        cause_table(&why.usage).write(out, format)?;
        writeln!(out)?;
    }
    if !why.tools.is_empty() {
        let tools = why.tools.iter().take(most(MOST_TOOLS)).map(|tool| (tool_name(&tool.name), tool));
        let is_listed = |server: &&ToolCost| {
            tools
                .clone()
                .any(|(_, tool)| mcp_server(&tool.name) == Some(&server.name) && tool.uses == server.uses)
        };
        let servers: Vec<_> =
            why.servers.iter().filter(|server| !is_listed(server)).take(most(MOST_SERVERS)).collect();
        let servers =
            servers.into_iter().map(|server| (format!("all of the MCP server {}", server.name), server));
        tool_table(tools.chain(servers), &why.usage).write(out, format)?;
        writeln!(out)?;
    }
    let (shown, rest) = why.advice.split_at(why.advice.len().min(most(MOST_ADVICE)));
    for (number, advice) in (1..).zip(shown) {
        let advice::Words { title, body } = advice::words(advice);
        let runs: Vec<String> = advice.runs().map(human::short_id).collect();
        heading(out, format, &format!("{number}. {title}: up to {}", human::money(advice.saving)))?;
        text::indented(out, format, &format!("{body} See {}.", runs.join(", ")))?;
    }
    if shown.is_empty() {
        paragraph(out, format, no_advice(why))?;
    }
    text::gap(out, format)?;
    let notes = [
        (!rest.is_empty()).then(|| format!("--all shows {} more.", rest.len())),
        (why.advice.len() > 1).then(|| "Savings overlap, so do not add them up.".to_owned()),
        (!shown.is_empty()).then(|| "cmdmeter show RUN explains a run.".to_owned()),
    ];
    let hints =
        Some(notes.into_iter().flatten().collect::<Vec<_>>().join(" ")).filter(|hints| !hints.is_empty());
    Ok(hints.into_iter().chain(marks.notes()).try_for_each(|line| note(out, format, &line))?)
}

fn headline(why: &Why, marks: &mut Marks) -> String {
    let whole = format!("{} in {}", marks.cost(&why.usage), human::counted(why.runs, "run"));
    let own =
        why.usage.own_cost().zip(why.usage.cost).and_then(|(own, cost)| Some((own, own.share_of(cost)?)));
    own.map_or(whole.clone(), |(own, share)| {
        format!("{whole}; {} ({}) was their own work and output", human::money(own), human::percent(share))
    })
}

/// What to say in place of advice.
pub fn no_advice(why: &Why) -> &'static str {
    match why.usage.cost.map(|cost| why.usage.causes[Cause::Other].share_of(cost)) {
        None => "Nothing here has a price, so there is no cost to explain.",
        Some(other) if other > Some(0.5) => {
            "Nothing stands out, but most of this cost has no known cause: its prompts are not on record."
        }
        Some(_) => "Nothing stands out: no change that cmdmeter knows of would have saved much.",
    }
}
