//! Builds rollouts line by line. Threads and turns are numbered by the second in which they began.

use serde_json::{Value, json};

use crate::support::{Machine, jsonl, pick};

pub const EPOCH: u64 = 1_790_000_000;

/// A version 7 UUID.
pub fn id(second: u64) -> String {
    let ms = (EPOCH + second) * 1000;
    format!("{:08x}-{:04x}-7000-8000-000000000000", ms >> 16, ms & 0xffff)
}

pub fn skill_path(name: &str) -> String {
    format!("/home/dev/.codex/plugins/cache/shop/kit/2.1.0/skills/{name}/SKILL.md")
}

pub fn usage(input: u64) -> Value {
    json!({"input_tokens": input, "cached_input_tokens": 0, "output_tokens": 0, "total_tokens": input})
}

#[derive(Clone)]
pub struct Rollout {
    thread: u64,
    turn: u64,
    now_ms: u64,
    lines: Vec<Value>,
}

impl Rollout {
    pub fn new(thread: u64) -> Self {
        Self::with(thread, json!({}))
    }

    /// With further fields in its `session_meta`.
    pub fn with(thread: u64, fields: Value) -> Self {
        let mut meta = json!({"id": id(thread), "cwd": "/home/dev/shop", "git": {"branch": "main"}});
        meta.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        Self { thread, turn: 0, now_ms: thread * 1000, lines: Vec::new() }.line("session_meta", meta)
    }

    pub fn fork(thread: u64, parent: u64) -> Self {
        Self::with(thread, json!({"forked_from_id": id(parent)}))
    }

    pub fn child(thread: u64, parent: u64) -> Self {
        Self::with(
            thread,
            json!({"source": {"subagent": {"thread_spawn": {"parent_thread_id": id(parent)}}}}),
        )
    }

    pub fn line(mut self, kind: &str, payload: Value) -> Self {
        self.now_ms += 1;
        let time = chrono::DateTime::from_timestamp_millis((EPOCH * 1000 + self.now_ms) as i64).unwrap();
        let timestamp = time.to_rfc3339_opts(chrono::SecondsFormat::Millis, true);
        let ordinal = self.lines.len();
        self.lines
            .push(json!({"timestamp": timestamp, "ordinal": ordinal, "type": kind, "payload": payload}));
        self
    }

    pub fn event(self, payload: Value) -> Self {
        self.line("event_msg", payload)
    }

    pub fn item(self, item: Value) -> Self {
        self.event(json!({"type": "item_completed", "item": item}))
    }

    /// Repeats another rollout under new timestamps.
    pub fn copy(self, other: &Self) -> Self {
        other
            .lines
            .iter()
            .fold(self, |own, line| own.line(line["type"].as_str().unwrap(), line["payload"].clone()))
    }

    pub fn at(mut self, turn: u64) -> Self {
        (self.turn, self.now_ms) = (turn, turn * 1000);
        self
    }

    pub fn start(self, turn: u64) -> Self {
        self.at(turn).event(json!({"type": "task_started", "turn_id": id(turn)})).model("gpt-5.5")
    }

    pub fn start_under(self, turn: u64, root: u64) -> Self {
        let start = json!({"type": "task_started", "turn_id": id(turn), "root_turn_id": id(root)});
        self.at(turn).event(start).model("gpt-5.5")
    }

    pub fn model(self, model: &str) -> Self {
        self.line("turn_context", json!({"model": model}))
    }

    pub fn message(self, role: &str, text: &str) -> Self {
        self.line("response_item", json!({"type": "message", "role": role, "content": [{"text": text}]}))
    }

    pub fn prompt(self, text: &str) -> Self {
        self.message("user", text).event(json!({"type": "user_message", "message": text}))
    }

    pub fn block(self, name: &str) -> Self {
        self.message("user", &block(name))
    }

    /// Starts a turn with `$kit:<name>`.
    pub fn command(self, turn: u64, name: &str) -> Self {
        self.start(turn).prompt(&format!("$kit:{name} now")).block(name)
    }

    pub fn count(self, total: u64, last: u64) -> Self {
        self.count_of(usage(total), usage(last))
    }

    pub fn count_of(self, total: Value, last: Value) -> Self {
        let info =
            json!({"total_token_usage": total, "last_token_usage": last, "model_context_window": 400_000});
        self.event(json!({"type": "token_count", "info": info}))
    }

    pub fn record(self, response: &str, input: u64) -> Self {
        let (thread, turn) = (id(self.thread), id(self.turn));
        let record =
            json!({"thread_id": thread, "turn_id": turn, "response_id": response, "usage": usage(input)});
        self.line("token_usage_record", record)
    }

    pub fn compacted(self, summary: &str) -> Self {
        self.line("compacted", json!({"message": summary}))
    }

    pub fn complete(self) -> Self {
        let turn = id(self.turn);
        self.event(json!({"type": "task_complete", "turn_id": turn}))
    }

    pub fn abort(self) -> Self {
        let turn = id(self.turn);
        self.event(json!({"type": "turn_aborted", "turn_id": turn, "reason": "interrupted"}))
    }

    pub fn name(&self) -> String {
        format!("rollout-2026-09-21T14-13-20-{}.jsonl", id(self.thread))
    }

    pub fn path(&self) -> String {
        format!(".codex/sessions/2026/09/21/{}", self.name())
    }

    pub fn text(&self) -> String {
        jsonl(&self.lines)
    }
}

pub fn block(name: &str) -> String {
    format!("<skill>\n<name>kit:{name}</name>\n<path>{}</path>\nDo it.\n</skill>", skill_path(name))
}

pub fn machine(rollouts: &[&Rollout]) -> Machine {
    let machine = Machine::new();
    for rollout in rollouts {
        machine.write(rollout.path(), rollout.text());
    }
    machine
}

/// The given fields of each run, as an array of arrays.
pub fn fields(machine: &Machine, names: &[&str]) -> Value {
    pick(&machine.runs(&[]).into(), names)
}

pub fn read(rollouts: &[&Rollout], names: &[&str]) -> Value {
    fields(&machine(rollouts), names)
}
