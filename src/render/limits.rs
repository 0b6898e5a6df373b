//! A plan's windows, and five-hour blocks.

use std::io::Write;

use anyhow::Result;
use serde_json::{Value, json};

use super::text::gap;
use super::{
    Column, Format, Marks, Record, Records, Table, heading, human, note, object, usage_fields, write_json,
};
use crate::model::{DAY_MS, Money, Points, Time, Usage};
use crate::report::Zone;
use crate::report::limits::{Block, OwnerUse, WindowUse};

const MOST_OWNERS: usize = 8;
const WINDOW_FIELDS: [&str; 7] =
    ["client", "name", "used_percent", "resets_at", "runs_out_at", "window_minutes", "read_at"];

pub fn write_windows(
    out: &mut dyn Write,
    format: Format,
    windows: &[WindowUse],
    zone: Zone,
    now: Time,
) -> Result<()> {
    match format {
        Format::Json => {
            let with_owners = |used: &WindowUse| {
                let mut record = window_record(used, now);
                record.push(("commands", used.owners.iter().map(owner_object).collect()));
                record.push(("elsewhere_percent", used.elsewhere.percent().into()));
                object(record)
            };
            write_json(out, &json!({"windows": windows.iter().map(with_owners).collect::<Value>()}))
        }
        Format::Csv => {
            let mut records = Records::new(out, format, WINDOW_FIELDS)?;
            windows.iter().try_for_each(|used| records.write(window_record(used, now)))?;
            records.finish()
        }
        _ if windows.is_empty() => Ok(()),
        _ => write_window_tables(out, format, windows, zone, now),
    }
}

fn window_record(WindowUse { window, .. }: &WindowUse, now: Time) -> Record {
    let values: [Value; 7] = [
        window.limit.client.as_str().into(),
        window.limit.name().as_str().into(),
        window.used().percent().into(),
        window.resets.to_string().into(),
        window.runs_out(now).map(|time| time.to_string()).into(),
        window.limit.minutes.into(),
        window.read_at().to_string().into(),
    ];
    WINDOW_FIELDS.into_iter().zip(values).collect()
}

fn owner_object(used: &OwnerUse) -> Value {
    json!({
        "command": used.owner.as_ref().map(|(name, _)| name.as_str()),
        "trigger": used.owner.as_ref().map(|(_, trigger)| trigger.as_str()),
        "runs": used.runs,
        "cost_usd": used.usage.cost.map(Money::dollars),
        "limit_percent": used.points.percent(),
    })
}

fn write_window_tables(
    out: &mut dyn Write,
    format: Format,
    windows: &[WindowUse],
    zone: Zone,
    now: Time,
) -> Result<()> {
    let mut table = Table::new([
        Column::text("Client"),
        Column::text("Window"),
        Column::number("Used"),
        Column::bar().optional(1),
        Column::text("Resets"),
        Column::text("At this pace"),
        Column::number("Read").optional(2),
    ]);
    for WindowUse { window, .. } in windows {
        let pace = match window.runs_out(now) {
            Some(time) if time <= now => "used up".to_owned(),
            Some(time) => format!("runs out in {}", span(now, time)),
            None => "it lasts".to_owned(),
        };
        table.row([
            window.limit.client.to_string(),
            window.limit.title(),
            percent(window.used()),
            human::bar(window.used().percent() / 100.0),
            zone.minute(window.resets),
            pace,
            format!("{} ago", span(window.read_at(), now)),
        ]);
    }
    table.write(out, format)?;
    let mut marks = Marks::default();
    for used in windows.iter().filter(|used| !used.owners.is_empty()) {
        gap(out, format)?;
        let limit = &used.window.limit;
        heading(out, format, &format!("What used {}'s {} window", limit.client, limit.title()))?;
        owner_table(used, &mut marks).write(out, format)?;
    }
    writeln!(out)?;
    let caveat = "Shares are estimates: a reading is coarse and covers the whole account, so each rise is \
                  shared out by cost over the runs on this machine.";
    [caveat.to_owned()].into_iter().chain(marks.notes()).try_for_each(|text| Ok(note(out, format, &text)?))
}

fn owner_table(used: &WindowUse, marks: &mut Marks) -> Table {
    let numbers = ["Runs", "Cost", "Of the limit"].map(Column::number);
    let mut table = Table::new([Column::name("Command")].into_iter().chain(numbers));
    let (shown, rest) = used.owners.split_at(used.owners.len().min(MOST_OWNERS));
    for OwnerUse { owner, runs, usage, points } in shown {
        let name =
            owner.as_ref().map_or("(plain prompts)".to_owned(), |(name, how)| human::command(name, *how));
        table.row([name, human::grouped(*runs), marks.cost(usage), percent(*points)]);
    }
    if !rest.is_empty() {
        let usage: Usage = rest.iter().map(|used| &used.usage).sum();
        let points = rest.iter().map(|used| used.points).sum();
        table.row([format!("({} more)", rest.len()), String::new(), marks.cost(&usage), percent(points)]);
    }
    if used.elsewhere > Points::default() {
        let name = "(elsewhere, or earlier)".to_owned();
        table.row([name, String::new(), String::new(), percent(used.elsewhere)]);
    }
    table
}

pub fn write_blocks(
    out: &mut dyn Write,
    format: Format,
    blocks: &[Block],
    zone: Zone,
    now: Time,
) -> Result<()> {
    let records = blocks.iter().map(|block| block_record(block, now));
    match format {
        Format::Json => write_json(out, &json!({"blocks": records.map(object).collect::<Value>()})),
        Format::Csv => Records::write_all(out, format, &block_record(&Block::default(), now), records),
        _ if blocks.is_empty() => Ok(()),
        _ => Ok(block_table(blocks, zone, now).write(out, format)?),
    }
}

fn block_record(block: &Block, now: Time) -> Record {
    let mut record = vec![
        ("client", block.client.as_str().into()),
        ("user", block.user.as_str().into()),
        ("started_at", block.started.to_string().into()),
        ("ends_at", block.ends.to_string().into()),
        ("active", block.is_active(now).into()),
        ("last_call_at", block.work.span.map(|(_, last)| last.to_string()).into()),
        ("runs", block.work.runs.into()),
    ];
    record.extend(usage_fields(&block.work.usage, true));
    record.extend([
        ("burn_usd_per_hour", block.burn_rate(now).map(Money::dollars).into()),
        ("projected_cost_usd", block.projection(now).map(Money::dollars).into()),
        ("used_percent", block.used.map(Points::percent).into()),
    ]);
    record
}

fn block_table(blocks: &[Block], zone: Zone, now: Time) -> Table {
    let has_users = blocks.iter().any(|block| block.user != blocks[0].user);
    let has_readings = blocks.iter().any(|block| block.used.is_some());
    let columns = [
        Column::text("Started"),
        Column::text("Ends"),
        Column::text("Client"),
        Column::number("Runs").optional(2),
        Column::number("Tokens").optional(3),
        Column::number("Cost"),
        Column::number("An hour").optional(1),
    ];
    let more =
        [has_readings.then(|| Column::number("Of the limit")), has_users.then(|| Column::text("User"))];
    let (mut table, mut marks) =
        (Table::new(columns.into_iter().chain(more.into_iter().flatten())), Marks::default());
    for block in blocks {
        let ends = zone.minute(block.ends);
        let cells = [
            zone.minute(block.started),
            ends.rsplit(' ').next().unwrap_or_default().to_owned(),
            block.client.to_string(),
            human::grouped(block.work.runs),
            marks.tokens(&block.work.usage),
            marks.cost(&block.work.usage),
            block.burn_rate(now).map_or("-".to_owned(), human::money),
        ];
        let more = [
            has_readings.then(|| block.used.map_or("-".to_owned(), percent)),
            has_users.then(|| block.user.to_string()),
        ];
        table.row(cells.into_iter().chain(more.into_iter().flatten()));
    }
    table.notes(blocks.iter().filter(|block| block.is_active(now)).map(|block| {
        let whose = if has_users { format!("{}'s", block.user) } else { "The".to_owned() };
        let outlook =
            block.projection(now).map(|cost| format!(", and comes to {} at this pace", human::money(cost)));
        format!(
            "{whose} active {} block has {} left{}.",
            block.client,
            span(now, block.ends),
            outlook.unwrap_or_default()
        )
    }));
    table.notes(marks.notes());
    table
}

pub fn percent(points: Points) -> String {
    human::percent(points.percent() / 100.0)
}

/// `25m`, `2h05m`, `3 days`.
fn span(from: Time, to: Time) -> String {
    match to.0 - from.0 {
        ms @ ..3_570_000 => format!("{}m", (ms.max(0) + 30_000) / 60_000),
        ms if ms < 2 * DAY_MS => human::duration(ms.max(3_600_000)),
        ms => format!("{} days", (ms + DAY_MS / 2) / DAY_MS),
    }
}
