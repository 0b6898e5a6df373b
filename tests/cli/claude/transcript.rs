//! Builds transcripts line by line, a second apart.

use serde_json::{Value, json};

use crate::support::{Machine, jsonl, pick};

pub const MODEL: &str = "claude-opus-5-6";
/// 2026-03-01T10:00:00Z, from which a transcript's seconds count.
pub const EPOCH_MS: i64 = 1_772_359_200_000;

#[derive(Clone)]
pub struct Transcript {
    session: String,
    agent: Option<String>,
    second: i64,
    pub lines: Vec<Value>,
}

impl Transcript {
    pub fn new(session: &str) -> Self {
        Self { session: session.to_owned(), agent: None, second: 0, lines: Vec::new() }
    }

    /// The file of a subagent that starts now.
    pub fn agent(&self, id: &str) -> Self {
        Self { agent: Some(id.to_owned()), lines: Vec::new(), ..self.clone() }
    }

    /// A copy under another session id. Its replies name their origin, as from 2.1.358.
    pub fn fork(&self, session: &str) -> Self {
        let mut fork = Self { session: session.to_owned(), ..self.clone() };
        fork.lines.retain(|line| line["type"] != "cost-state");
        for line in &mut fork.lines {
            if line["type"] == "assistant" && line.get("requestSessionId").is_none() {
                line["requestSessionId"] = json!(self.session);
            }
            line["sessionId"] = json!(session);
        }
        fork
    }

    pub fn wait(mut self, seconds: i64) -> Self {
        self.second += seconds;
        self
    }

    pub fn line(mut self, fields: Value) -> Self {
        self.second += 1;
        let time = chrono::DateTime::from_timestamp_millis(EPOCH_MS + self.second * 1000).unwrap();
        let mut line = json!({"parentUuid": "earlier", "isSidechain": self.agent.is_some()});
        if let Some(agent) = &self.agent {
            line["agentId"] = json!(agent);
        }
        let tail = json!({
            "uuid": self.id("line"), "timestamp": time.to_rfc3339(), "cwd": "/home/dev/shop",
            "sessionId": self.session, "gitBranch": "main",
        });
        self.lines.push(line);
        self.with(fields).with(tail)
    }

    fn id(&self, kind: &str) -> String {
        format!("{kind}_{}_{}_{:08}", self.session, self.agent.as_deref().unwrap_or("main"), self.second)
    }

    /// Merges fields into the last line, at any depth. A null removes its key.
    pub fn with(mut self, fields: Value) -> Self {
        merge(self.lines.last_mut().unwrap(), fields);
        self
    }

    pub fn usage(self, usage: Value) -> Self {
        self.with(json!({"message": {"usage": usage}}))
    }

    /// Writes the last line once more.
    pub fn again(mut self) -> Self {
        self.lines.push(self.lines.last().unwrap().clone());
        self
    }

    /// A user line with no marks, as older versions write a prompt.
    pub fn user(self, content: impl Into<Value>) -> Self {
        self.line(json!({"type": "user", "message": {"role": "user", "content": content.into()}}))
    }

    pub fn meta(self, text: &str) -> Self {
        self.user(text).with(json!({"isMeta": true}))
    }

    pub fn prompt_id(self, id: &str) -> Self {
        self.with(json!({"promptId": id}))
    }

    pub fn prompt(self, text: &str) -> Self {
        self.user(text).with(json!({"promptSource": "typed"}))
    }

    pub fn command(self, name: &str) -> Self {
        self.user(format!("<command-message>{name}</command-message>\n<command-name>/{name}</command-name>"))
    }

    pub fn local_command(self, name: &str) -> Self {
        self.user(format!("<command-name>/{name}</command-name>\n<command-message>{name}</command-message>"))
            .user("<local-command-stdout>Done.</local-command-stdout>")
    }

    pub fn skill_text(self, folder: &str) -> Self {
        self.meta(&format!("Base directory for this skill: {folder}\n\nDo it."))
    }

    pub fn notification(self, ids: &str) -> Self {
        self.user(format!("<task-notification>\n{ids}\n</task-notification>"))
            .with(json!({"origin": {"kind": "task-notification"}, "promptSource": "system"}))
    }

    /// A closing reply, with 10 tokens of input.
    pub fn reply(self, output: u64) -> Self {
        let (id, request) = (self.id("msg"), self.id("req"));
        self.line(json!({
            "message": {
                "model": MODEL, "id": id, "type": "message", "role": "assistant",
                "content": [{"type": "text", "text": "Done."}], "stop_reason": "end_turn",
                "usage": {"input_tokens": 10, "output_tokens": output},
            },
            "requestId": request, "type": "assistant",
        }))
    }

    /// A call with one token of output that uses a tool.
    pub fn tool(self, name: &str, id: &str, input: Value) -> Self {
        let content = json!([{"type": "tool_use", "id": id, "name": name, "input": input}]);
        self.reply(1).with(json!({"message": {"content": content, "stop_reason": "tool_use"}}))
    }

    pub fn result(self, id: &str, report: Value) -> Self {
        self.user(json!([{"tool_use_id": id, "type": "tool_result", "content": "ok"}]))
            .with(json!({"toolUseResult": report}))
    }

    /// The running total of a process that started at `start`, in the transcript's seconds.
    pub fn total(mut self, start: i64, input: u64, output: u64) -> Self {
        self.lines.push(json!({
            "type": "cost-state", "sessionId": self.session, "startTime": EPOCH_MS + start * 1000,
            "modelUsage": {MODEL: {"inputTokens": input, "outputTokens": output}},
        }));
        self
    }

    pub fn path(&self) -> String {
        let session = format!(".claude/projects/-home-dev-shop/{}", self.session);
        match self.agent.as_deref() {
            Some("model-calls") => format!("{session}/subagents/model-calls/calls.jsonl.record"),
            Some(agent) => format!("{session}/subagents/agent-{agent}.jsonl"),
            None => format!("{session}.jsonl"),
        }
    }

    pub fn text(&self) -> String {
        jsonl(&self.lines)
    }
}

fn merge(into: &mut Value, fields: Value) {
    match (into, fields) {
        (Value::Object(into), Value::Object(fields)) => {
            for (key, value) in fields {
                if value.is_null() {
                    into.shift_remove(&key);
                } else {
                    merge(into.entry(key).or_insert(Value::Null), value);
                }
            }
        }
        (into, value) => *into = value,
    }
}

pub fn machine(files: &[&Transcript]) -> Machine {
    let machine = Machine::new();
    for file in files {
        machine.write(file.path(), file.text());
    }
    machine
}

/// The named fields of every run, in order of start.
pub fn columns(machine: &Machine, fields: &[&str]) -> Value {
    pick(&machine.runs(&[]).into(), fields)
}

pub fn read(files: &[&Transcript], fields: &[&str]) -> Value {
    columns(&machine(files), fields)
}
