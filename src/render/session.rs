//! One session, in the four formats.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::Result;

use super::runs::{self, RunTable};
use super::why::causes::{self, causes_value, tools_value};
use super::{
    Format, Marks, Record, Records, heading, human, note, object, own_cost_field, paragraph, text,
    usage_fields, write_json,
};
use crate::model::{Kind, Name, Run};
use crate::report::{Session, Zone};

/// CSV is the list of its runs.
pub fn write(out: &mut dyn Write, format: Format, session: &Session, zone: Zone) -> Result<()> {
    let records = session.runs.iter().map(|(run, overrun)| runs::record(run, *overrun));
    match format {
        Format::Json => {
            let mut record = totals(session);
            record.push(("runs", records.map(object).collect()));
            write_json(out, &object(record))
        }
        Format::Csv => Records::write_all(out, format, &runs::record(&Run::default(), None), records),
        Format::Table | Format::Markdown => write_for_people(out, format, session, zone),
    }
}

fn names(session: &Session, of: fn(&Run) -> Option<&Name>) -> Vec<&str> {
    let names: BTreeSet<&str> =
        session.runs.iter().filter_map(|(run, _)| of(run)).map(Name::as_str).collect();
    names.into_iter().collect()
}

fn totals(session: &Session) -> Record {
    let mut record = vec![
        ("session", session.id.as_str().into()),
        ("client", names(session, |run| Some(&run.client)).first().copied().into()),
        ("started_at", session.span.0.to_string().into()),
        ("ended_at", session.span.1.to_string().into()),
    ];
    record.extend(usage_fields(&session.usage, true));
    record.extend([
        own_cost_field(&session.usage),
        ("causes_usd", causes_value(&session.usage)),
        ("tools", tools_value(&session.tools)),
    ]);
    record
}

fn write_for_people(out: &mut dyn Write, format: Format, session: &Session, zone: Zone) -> Result<()> {
    let Session { id, usage, tools, span: (first, last), .. } = session;
    let mut marks = Marks::default();
    let count = session.runs.iter().filter(|(run, _)| run.kind != Kind::Unrecorded).count() as u64;
    let (cost, tokens) = (marks.cost(usage), marks.tokens(usage));
    heading(
        out,
        format,
        &format!("Session {id}  {cost} · {tokens} tokens · {}", human::counted(count, "run")),
    )?;
    let mut facts = vec![
        format!("{} to {}", zone.minute(*first), zone.minute(*last)),
        human::list(&names(session, |run| Some(&run.client))),
        human::list(&names(session, |run| run.project.as_ref())),
        human::list(&names(session, |run| run.user.as_ref())),
    ];
    facts.retain(|fact| !fact.is_empty());
    paragraph(out, format, &facts.join(" · "))?;
    text::gap(out, format)?;

    let mut table = RunTable::new(zone);
    session.runs.iter().for_each(|(run, overrun)| table.add(run, *overrun, &mut marks));
    table.finish_with_total(&mut marks).write(out, format)?;
    writeln!(out)?;
    causes::write_tables(out, format, usage, tools)?;
    let hint = format!("cmdmeter show RUN explains a run, and why --session {id} says what to change.");
    Ok([hint].into_iter().chain(marks.notes()).try_for_each(|line| note(out, format, &line))?)
}
