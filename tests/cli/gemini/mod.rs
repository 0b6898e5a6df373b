//! Gemini CLI's sessions, written small, through the real binaries.

mod files;
mod live;
mod runs;

use serde_json::{Value, json};

use crate::support::{Machine, columns, jsonl};

const PROJECT: &str = ".gemini/tmp/shop";
/// 2026-03-01T10:00:00Z, from which a chat's seconds count.
const EPOCH_MS: i64 = 1_772_359_200_000;

/// Builds a session's file line by line, a second apart.
#[derive(Clone)]
struct Chat {
    session: String,
    path: String,
    second: i64,
    lines: Vec<Value>,
}

impl Chat {
    fn new(session: &str) -> Self {
        Self::at(session, format!("session-2026-03-01T10-00-{session}.jsonl"), "main", 0)
    }

    fn at(session: &str, file: String, kind: &str, second: i64) -> Self {
        let path = format!("{PROJECT}/chats/{file}");
        let chat = Self { session: session.to_owned(), path, second, lines: Vec::new() };
        let header =
            json!({"sessionId": session, "projectHash": "8f09", "startTime": chat.time(), "kind": kind});
        chat.line(header)
    }

    /// The file of a subagent that starts now.
    fn agent(&self, id: &str) -> Self {
        Self::at(id, format!("{}/{id}.jsonl", self.session), "subagent", self.second + 1).user("Survey.")
    }

    fn time(&self) -> String {
        chrono::DateTime::from_timestamp_millis(EPOCH_MS + self.second * 1000).unwrap().to_rfc3339()
    }

    fn wait(mut self, seconds: i64) -> Self {
        self.second += seconds;
        self
    }

    fn line(mut self, line: Value) -> Self {
        self.lines.push(line);
        self
    }

    /// Sets a field of the last line.
    fn with(mut self, key: &str, value: Value) -> Self {
        self.lines.last_mut().unwrap()[key] = value;
        self
    }

    fn message(self, speaker: &str, content: Value) -> Self {
        let chat = self.wait(1);
        let id = format!("message-{}-{:04}", chat.session, chat.second);
        let message = json!({"id": id, "timestamp": chat.time(), "type": speaker, "content": content});
        chat.line(message)
    }

    fn user(self, text: &str) -> Self {
        self.message("user", json!([{"text": text}]))
    }

    fn shown_as(self, text: &str) -> Self {
        self.with("displayContent", json!([{"text": text}]))
    }

    fn command(self, name: &str) -> Self {
        self.user("Do what the command says, and report on it.").shown_as(&format!("/{name} unit"))
    }

    fn reply(self, output: u64) -> Self {
        let tokens = json!({"input": 1000, "output": output, "cached": 0, "thoughts": 0, "tool": 0});
        self.message("gemini", json!("Done.")).with("tokens", tokens).with("model", json!("gemini-2.5-pro"))
    }

    /// Writes the last message once more, with a tool that has succeeded.
    fn tool(self, name: &str, mut fields: Value) -> Self {
        for (key, value) in
            [("id", format!("{name}_{}_0", self.second)), ("name", name.into()), ("status", "success".into())]
        {
            fields.as_object_mut().unwrap().entry(key).or_insert(value.into());
        }
        let last = self.lines.last().unwrap().clone();
        let mut tools = last["toolCalls"].as_array().cloned().unwrap_or_default();
        tools.push(fields);
        self.line(last).with("toolCalls", tools.into())
    }

    fn resumed(self) -> Self {
        let session = self.session.clone();
        self.line(json!({"$set": {"sessionId": session}}))
    }

    /// As 0.38 writes it.
    fn document(&self) -> String {
        let mut messages = self.lines[1..].to_vec();
        messages.reverse();
        messages.dedup_by_key(|message| message["id"].clone());
        messages.reverse();
        let mut document = self.lines[0].clone();
        document["messages"] = messages.into();
        format!("{document:#}")
    }
}

fn machine(chats: &[&Chat]) -> Machine {
    let machine = Machine::new();
    for chat in chats {
        machine.write(&chat.path, jsonl(&chat.lines));
    }
    machine
}

/// The named fields of every run, in order of start.
fn read(chats: &[&Chat], fields: &str) -> Value {
    columns(&machine(chats).runs(&[]), fields)
}
