//! A run as a row of `cmdmeter_runs`. An unknown name is empty, and an unknown number is null.

use serde_json::{Map, Value};

use crate::ledger::{Rank, RunState, Serial, StoredRun};
use crate::model::{Cause, Name, Outcome, Run, Slice, ToolCost};

#[derive(Default, serde::Serialize)]
pub struct Row(Map<String, Value>);

/// Earlier releases look for their own `(ledger, serial)` to learn what has arrived.
pub fn of(stored: &StoredRun, owner: &Name, version: i64, (ledger, serial): (&str, Serial)) -> Row {
    let (run, Rank { reader, fullness, changed }) = (&stored.run, stored.rank());
    let mut row = Row::default();
    row.set("run_id", run.id.to_string());
    row.set("version", version);
    row.set("ledger", ledger);
    row.set("serial", serial.0);
    row.set("reader", reader);
    row.set("fullness", fullness);
    row.set("changed", changed.0);
    // With no slices the run leaves the view, and its names go when ClickHouse next merges.
    if stored.state == RunState::Live {
        row.describe(run, owner);
        for (slice, number) in run.slices.iter().chain(&idle_slices(run)).zip(1..) {
            row.add_slice(run, slice);
            slice.tools.iter().for_each(|tool| row.add_tool(number, tool));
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

fn text(name: Option<&Name>) -> &str {
    name.map_or("", Name::as_str)
}

impl Row {
    fn set(&mut self, column: &str, value: impl Into<Value>) {
        self.0.insert(column.to_owned(), value.into());
    }

    fn append(&mut self, column: &str, value: impl Into<Value>) {
        if let Value::Array(values) = self.0.entry(column).or_insert_with(|| Value::Array(Vec::new())) {
            values.push(value.into());
        }
    }

    fn describe(&mut self, run: &Run, owner: &Name) {
        self.set("started_at", run.started.utc().timestamp());
        self.set("started_ms", run.started.0);
        self.set("client", run.client.as_str());
        self.set("session", run.session.as_str());
        self.set("kind", run.kind.as_str());
        self.set("skills", run.skills.iter().map(|skill| skill.name.as_str()).collect::<Value>());
        self.set("follows", run.follows.map(|id| id.to_string()).unwrap_or_default());
        self.set("duration_ms", run.duration_ms);
        self.set("outcome", run.outcome.map_or("", Outcome::as_str));
        self.set("project", text(run.project.as_ref()));
        self.set("branch", text(run.branch.as_ref()));
        self.set("user", text(run.user.as_ref().or(Some(owner))));
        self.set("stopped_by", text(run.stopped_by.as_ref()));
        self.set("missing_agents", run.missing_agents);
        self.set("missing_tokens", run.missing_tokens);
        self.set("startup_tokens", run.context.map(|context| context.startup));
        self.set("history_tokens", run.context.map(|context| context.history));
        self.set("opens_session", run.context.map(|context| u8::from(context.opens_session)));
    }

    fn add_slice(&mut self, run: &Run, slice: &Slice) {
        let ((owner, trigger), usage) = (run.owner(slice).unzip(), &slice.usage);
        self.append("slice_command", text(owner.map(|owner| &owner.name)));
        self.append("slice_trigger", trigger.map_or("", |trigger| trigger.as_str()));
        self.append("slice_plugin", text(owner.and_then(|owner| owner.plugin.as_ref())));
        self.append("slice_plugin_version", text(owner.and_then(|owner| owner.version.as_ref())));
        self.append("slice_revision", text(owner.and_then(|owner| owner.revision.as_ref())));
        self.append("slice_model", slice.model.as_str());
        self.append("slice_skill", text(slice.skill.as_ref()));
        self.append("slice_agent", text(slice.agent.as_ref()));
        self.append("slice_calls", usage.calls);
        self.append("slice_subagent_calls", usage.subagent_calls);
        for (column, count) in usage.token_columns() {
            self.append(&format!("slice_{column}"), count);
        }
        self.append("slice_cache_write_1h", usage.tokens.cache_write_1h);
        self.append("slice_web_searches", usage.tokens.web_searches);
        self.append("slice_cost_nanos", usage.cost.map(|cost| cost.0));
        self.append("slice_unpriced_calls", usage.unpriced_calls);
        self.append("slice_basis", usage.basis.as_str());
        // `other` is what these leave of the cost, and so all of it in an earlier release's row.
        for (cause, part) in usage.causes.iter().filter(|(cause, _)| *cause != Cause::Other) {
            self.append(&format!("slice_{}_nanos", cause.as_str()), part.0);
        }
        self.append("slice_idle_miss_nanos", usage.causes.idle_miss.0);
        self.append("slice_model_miss_nanos", usage.causes.model_miss.0);
    }

    fn add_tool(&mut self, slice: u32, ToolCost { name, uses, tokens, cost }: &ToolCost) {
        self.append("tool_slice", slice);
        self.append("tool_name", name.as_str());
        self.append("tool_uses", *uses);
        self.append("tool_tokens", *tokens);
        self.append("tool_cost_nanos", cost.0);
    }
}
