//! A run as a row of `cmdmeter_runs`. An unknown name is empty, and an unknown number is null.

use serde_json::{Map, Value};

use crate::ledger::{RunState, Serial, StoredRun};
use crate::model::{Name, Outcome, Run, Slice};

pub fn of(stored: &StoredRun, owner: &Name, ledger: &str, serial: Serial) -> Map<String, Value> {
    let run = &stored.run;
    let mut row = Map::new();
    let mut set = |(column, value): (&str, Value)| drop(row.insert(column.to_owned(), value));
    set(("run_id", run.id.to_string().into()));
    set(("version", stored.changed.0.into()));
    set(("ledger", ledger.into()));
    set(("serial", serial.0.into()));
    // With no slices the run leaves the view, and its names go when ClickHouse next merges.
    if stored.state != RunState::Live {
        return row;
    }
    run_columns(run, owner).into_iter().for_each(set);
    for slice in run.slices.iter().chain(&idle_slices(run)) {
        let tokens = slice.usage.token_columns().map(|(column, count)| (column, count.into()));
        for (column, value) in slice_columns(run, slice).into_iter().chain(tokens) {
            let column = format!("slice_{column}");
            if let Value::Array(values) = row.entry(column).or_insert_with(|| Value::Array(Vec::new())) {
                values.push(value);
            }
        }
    }
    row
}

/// A run or skill that made no call still ran, so it gets a slice of zeros to be counted by.
fn idle_slices(run: &Run) -> Vec<Slice> {
    let skills = run.skills.iter().map(|skill| Some(skill.name.clone()));
    let idle = skills.filter(|skill| run.slices.iter().all(|slice| slice.skill != *skill));
    let nothing = (run.slices.is_empty() && run.skills.is_empty()).then_some(None);
    idle.chain(nothing).map(|skill| Slice { skill, ..Slice::default() }).collect()
}

fn text(name: Option<&Name>) -> Value {
    name.map_or("", Name::as_str).into()
}

fn run_columns(run: &Run, owner: &Name) -> [(&'static str, Value); 11] {
    [
        ("started_at", run.started.utc().timestamp().into()),
        ("client", run.client.as_str().into()),
        ("session", run.session.as_str().into()),
        ("kind", run.kind.as_str().into()),
        ("skills", run.skills.iter().map(|skill| skill.name.as_str()).collect()),
        ("follows", run.follows.map(|id| id.to_string()).unwrap_or_default().into()),
        ("duration_ms", run.duration_ms.into()),
        ("outcome", run.outcome.map_or("", Outcome::as_str).into()),
        ("project", text(run.project.as_ref())),
        ("branch", text(run.branch.as_ref())),
        ("user", text(run.user.as_ref().or(Some(owner)))),
    ]
}

fn slice_columns(run: &Run, slice: &Slice) -> [(&'static str, Value); 13] {
    let (owner, trigger) = run.owner(slice).unzip();
    let usage = &slice.usage;
    [
        ("command", text(owner.map(|owner| &owner.name))),
        ("trigger", trigger.map_or("", |trigger| trigger.as_str()).into()),
        ("plugin", text(owner.and_then(|owner| owner.plugin.as_ref()))),
        ("plugin_version", text(owner.and_then(|owner| owner.version.as_ref()))),
        ("revision", text(owner.and_then(|owner| owner.revision.as_ref()))),
        ("model", slice.model.as_str().into()),
        ("skill", text(slice.skill.as_ref())),
        ("agent", text(slice.agent.as_ref())),
        ("calls", usage.calls.into()),
        ("subagent_calls", usage.subagent_calls.into()),
        ("cost_nanos", usage.cost.map(|cost| cost.0).into()),
        ("unpriced_calls", usage.unpriced_calls.into()),
        ("basis", usage.basis.as_str().into()),
    ]
}
