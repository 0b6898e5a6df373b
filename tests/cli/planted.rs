//! Claude Code sessions with known costs: a token of output is a tenth of a cent, and input is free.

use std::path::Path;

use serde_json::json;

pub use crate::claude::transcript::Transcript;
use crate::claude::transcript::{self, MODEL};
use crate::support::Machine;

pub const SMALL_MODEL: &str = "claude-haiku-4-5";

pub fn prices() -> String {
    [MODEL, SMALL_MODEL].map(|model| format!("[prices.{model}]\ninput = 0\noutput = 1000\n")).concat()
}

pub fn machine(files: &[&Transcript]) -> Machine {
    let machine = transcript::machine(files);
    machine.configure(prices());
    machine
}

/// Text with its line breaks and padding undone.
pub fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn folder(version: &str, name: &str) -> String {
    format!("/home/dev/.claude/plugins/cache/shop/kit/{version}/skills/{name}")
}

impl Transcript {
    /// Types a command of the plugin `kit`.
    pub fn kit(self, name: &str, version: &str) -> Self {
        self.command(&format!("kit:{name}")).skill_text(&folder(version, name))
    }

    /// The model loads a skill of `kit`, in a call with one token of output.
    pub fn load(self, name: &str, version: &str) -> Self {
        let id = format!("load{}", self.lines.len());
        let loading =
            self.tool("Skill", &id, json!({"skill": format!("kit:{name}")})).result(&id, json!(null));
        loading.skill_text(&folder(version, name)).with(json!({"sourceToolUseID": id}))
    }

    /// Starts a `scout`, in a call with one token of output, and writes the scout's files.
    pub fn delegate(self, machine: &Machine, output: u64) -> Self {
        let id = Path::new(&self.path()).file_stem().unwrap().to_str().unwrap().to_owned()
            + &self.lines.len().to_string();
        let caller = self.tool("Agent", &id, json!({}));
        let scout = caller.agent(&id).user("Survey.").reply(output).on(SMALL_MODEL);
        machine.write(scout.path(), scout.text());
        let meta = json!({"agentType": "scout", "toolUseId": id});
        machine.write(scout.path().replace(".jsonl", ".meta.json"), meta.to_string());
        caller.wait(2).result(&id, json!({"agentId": id}))
    }

    /// Sets the last reply's model.
    pub fn on(self, model: &str) -> Self {
        self.with(json!({"message": {"model": model}}))
    }

    pub fn save(&self, machine: &Machine) {
        machine.write(self.path(), self.text());
    }
}
