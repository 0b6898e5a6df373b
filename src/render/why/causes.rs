//! Causes and tools, as `why` and `show` both give them.

use std::io::{self, Write};

use serde_json::Value;

use crate::model::{Cause, Money, ToolCost, Usage};
use crate::render::{Column, Format, Record, Table, human, object};
use crate::report::{largest_causes, mcp_server};

/// The rest of a run's or a session's tools are in its JSON.
const MOST_TOOLS: usize = 5;

/// A cause's name, and what the money went on.
pub fn cause_words(cause: Cause) -> (&'static str, &'static str) {
    match cause {
        Cause::Work => ("work", "what runs added: prompts, tool results"),
        Cause::Output => ("output", "what the model wrote"),
        Cause::Startup => ("start-up", "system prompt, tools, memory files"),
        Cause::History => ("history", "earlier turns, sent again"),
        Cause::CacheMiss => ("cache misses", "context paid for in full again"),
        Cause::Compaction => ("compaction", "summing up a full context"),
        Cause::LongContext => ("long context", "the surcharge for a very long prompt"),
        Cause::Tier => ("tier", "fast mode, priority, a pinned region"),
        Cause::Other => ("other", "searches, and calls not on record"),
    }
}

/// All nine; null where nothing has a price.
pub fn causes_value(usage: &Usage) -> Value {
    usage.causes.iter().map(|(cause, cost)| (cause.as_str(), usage.cost.map(|_| cost.dollars()))).collect()
}

pub fn tools_value(tools: &[ToolCost]) -> Value {
    let record = |tool: &ToolCost| -> Record {
        vec![
            ("name", tool.name.as_str().into()),
            ("uses", tool.uses.into()),
            ("tokens", tool.tokens.into()),
            ("cost_usd", tool.cost.dollars().into()),
        ]
    };
    tools.iter().map(record).map(object).collect()
}

/// A part's share of the cost, as a figure and as a bar.
pub fn share_cells(part: Option<Money>, whole: &Usage) -> [String; 2] {
    let share = part.zip(whole.cost).and_then(|(part, whole)| part.share_of(whole));
    [human::percent, human::bar].map(|show| share.map(show).unwrap_or_default())
}

pub fn cause_table(usage: &Usage) -> Table {
    let mut table = Table::new([
        Column::text("Cause"),
        Column::number("Cost"),
        Column::number("Share"),
        Column::bar().optional(2),
        Column::line("Spent on").optional(1),
    ]);
    for (cause, cost) in largest_causes(&usage.causes) {
        let ((name, meaning), [share, bar]) = (cause_words(cause), share_cells(Some(cost), usage));
        table.row([name.to_owned(), human::money(cost), share, bar, meaning.to_owned()]);
    }
    table
}

/// `tracker: list_issues` for an MCP tool.
pub fn tool_name(name: &str) -> String {
    let tool =
        |server| name.strip_prefix(&format!("mcp__{server}__")).map(|tool| format!("{server}: {tool}"));
    mcp_server(name).and_then(tool).unwrap_or_else(|| name.to_owned())
}

pub fn tool_table<'a>(tools: impl IntoIterator<Item = (String, &'a ToolCost)>, whole: &Usage) -> Table {
    let numbers = ["Uses", "Tokens", "Cost", "Share"].map(Column::number);
    let mut table = Table::new([Column::line("Tool results (a part of work)")].into_iter().chain(numbers));
    for (name, tool) in tools {
        let [share, _] = share_cells(Some(tool.cost), whole);
        let cost = if whole.cost.is_some() { human::money(tool.cost) } else { "?".to_owned() };
        // No later prompt on record shows what its results added.
        let figures = if tool.tokens == 0 {
            ["-", "-", ""].map(str::to_owned)
        } else {
            [human::count(tool.tokens), cost, share]
        };
        table.row([name, human::grouped(tool.uses)].into_iter().chain(figures));
    }
    table
}

/// The causes and the dearest tools of a run or a session, each table followed by a blank line.
pub fn write_tables(
    out: &mut dyn Write,
    format: Format,
    usage: &Usage,
    tools: &[ToolCost],
) -> io::Result<()> {
    let named = tools.iter().take(MOST_TOOLS).map(|tool| (tool_name(&tool.name), tool));
    let causes = (usage.cost > Some(Money::ZERO)).then(|| cause_table(usage));
    let tools = (!tools.is_empty()).then(|| tool_table(named, usage));
    causes
        .into_iter()
        .chain(tools)
        .try_for_each(|table| table.write(out, format).and_then(|()| writeln!(out)))
}

/// The default report's last line.
pub fn largest_cause_line(usage: &Usage) -> Option<String> {
    let &(cause, cost) = largest_causes(&usage.causes).first()?;
    let [share, _] = share_cells(Some(cost), usage);
    let (name, cost) = (cause_words(cause).0, human::money(cost));
    Some(format!("Largest cause: {name}, {cost} ({share}). cmdmeter why says what to change."))
}
