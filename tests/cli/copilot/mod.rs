//! Copilot CLI, on small files written here. The real client's files are in the corpus.

mod faults;
mod long_running;
mod runs;
mod store;
mod tools;
mod totals;

use serde_json::{Value, json};

use crate::support::{Machine, columns, jsonl};

const MODEL: &str = "claude-sonnet-4.6";

/// A session's `events.jsonl`, with a second between events.
#[derive(Clone)]
struct Session {
    id: &'static str,
    lines: Vec<Value>,
    clock: u32,
}

fn stamp(second: u32, ms: u32) -> String {
    format!("2026-11-02T09:{:02}:{:02}.{ms:03}Z", second / 60, second % 60)
}

impl Session {
    fn new(id: &'static str) -> Self {
        let mut session = Self { id, lines: Vec::new(), clock: 0 };
        session.event("session.start", json!({"sessionId": id, "context": {"cwd": "/home/dev/shop"}}));
        session
    }

    /// As `/fork` makes one: a copy of the history under a new beginning.
    fn fork(&self, id: &'static str) -> Self {
        let mut fork = Self { id, ..self.clone() };
        fork.event("session.info", json!({"infoType": "fork"}));
        fork.lines[0]["data"]["sessionId"] = json!(id);
        fork.lines[0]["timestamp"] = json!(stamp(fork.clock, 0));
        fork.event("session.resume", json!({}));
        fork
    }

    fn event(&mut self, kind: &str, data: Value) -> &mut Self {
        self.clock += 1;
        let id = format!("{}-{}", self.id, self.clock);
        self.lines.push(json!({"type": kind, "data": data, "id": id, "timestamp": stamp(self.clock, 0)}));
        self
    }

    /// Makes the last event a subagent's.
    fn by(&mut self, agent: &str) -> &mut Self {
        self.lines.last_mut().unwrap()["agentId"] = json!(agent);
        self
    }

    fn prompt(&mut self, text: &str) -> &mut Self {
        self.event("user.message", json!({"content": text, "delivery": "idle"}))
    }

    fn skill(&mut self, name: &str, trigger: &str) -> &mut Self {
        let skill = json!({"name": name, "pluginName": "kit", "pluginVersion": "2.0.0", "trigger": trigger});
        self.event("skill.invoked", skill)
    }

    fn command(&mut self, name: &str) -> &mut Self {
        self.skill(name, "user-invoked").prompt(&format!("/kit:{name} now"))
    }

    fn record(&mut self, input: u64, output: u64) -> &mut Self {
        let usage = json!({"model": MODEL, "inputTokens": input, "outputTokens": output});
        self.event("session.usage_record", json!({"usage": usage}))
    }

    /// A closing reply with no counts, as from 1.0.88 on.
    fn done(&mut self) -> &mut Self {
        self.event("assistant.message", json!({"model": MODEL, "toolRequests": []}))
    }

    /// A closing reply with its output, as up to 1.0.78.
    fn reply(&mut self, output: u64) -> &mut Self {
        self.event("assistant.message", json!({"model": MODEL, "toolRequests": [], "outputTokens": output}))
    }

    fn tool(&mut self, name: &str, arguments: Value, mut result: Value) -> &mut Self {
        let id = format!("call-{}", self.clock);
        result["toolCallId"] = json!(id);
        self.event(
            "tool.execution_start",
            json!({"toolCallId": id, "toolName": name, "arguments": arguments}),
        )
        .event("tool.execution_complete", result)
    }

    fn shutdown(&mut self, calls: u64, input: u64, output: u64) -> &mut Self {
        let usage = json!({"inputTokens": input, "outputTokens": output});
        let metrics = json!({MODEL: {"requests": {"count": calls}, "usage": usage}});
        self.event("session.shutdown", json!({"totalNanoAiu": 0, "modelMetrics": metrics}))
    }

    /// Gives the last shutdown or checkpoint a bill.
    fn cents(&mut self, cents: u64) -> &mut Self {
        self.lines.last_mut().unwrap()["data"]["totalNanoAiu"] = json!(cents * 1_000_000_000);
        self
    }

    fn resume(&mut self) -> &mut Self {
        self.event("session.resume", json!({}))
    }

    fn path(&self) -> String {
        format!(".copilot/session-state/{}/events.jsonl", self.id)
    }

    fn write(&self, machine: &Machine) {
        machine.write(self.path(), jsonl(&self.lines));
    }

    /// These fields of each row, on a machine with this session alone.
    fn rows(&self, fields: &str) -> Value {
        let machine = Machine::new();
        self.write(&machine);
        rows(&machine, fields)
    }
}

fn rows(machine: &Machine, fields: &str) -> Value {
    columns(&machine.runs(&[]), fields)
}
