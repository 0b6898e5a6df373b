//! A team of three, and an export as a table to be edited.

use serde_json::{Value, json};

use crate::support::{Machine, files_in, fixture, without};
use crate::transcript::{self, Transcript};

/// Names that a spreadsheet would run, take for a value, or lose in a code page.
pub const AWKWARD: [&str; 14] = [
    "=1+1",
    "+SUM(A1)",
    "-x",
    "@A1",
    "'quoted",
    "a;=1+1",
    "3.10",
    "1.2.3",
    "1-2",
    "007",
    "true",
    "12e345",
    "größe-日本",
    "a, \"b\"",
];

/// The demo; awkward names; and real files with estimated, unknown and unrecorded usage.
pub fn members() -> [Machine; 3] {
    let mut awkward = Transcript::new("0123");
    for name in AWKWARD {
        let branch = json!({"gitBranch": name});
        awkward = awkward.command("build").with(branch.clone()).reply(1200).with(branch);
    }
    let unpriced = json!({"message": {"model": "no-such-model"}});
    let awkward = awkward
        .prompt("Port it.")
        .tool("Skill", "t1", json!({"skill": "kit:port"}))
        .result("t1", json!({"success": true, "commandName": "kit:port"}))
        .skill_text("/home/dev/.claude/plugins/cache/shop/kit/3.10/skills/port")
        .reply(5)
        .with(unpriced.clone())
        .command("offline")
        .reply(3)
        .with(unpriced)
        .command("unanswered")
        .meta("Do it.");
    let real = Machine::new();
    for home in
        ["copilot/subagent-v1.0.63", "claude/side-calls", "claude/skill-in-command", "codex/subagents"]
    {
        let home = fixture(&format!("corpus/{home}/home"));
        for file in files_in(&home) {
            real.write(&file, std::fs::read(home.join(&file)).unwrap());
        }
    }
    [
        Machine::with_home("demo").env("CMDMETER_USER", "ann@example.com"),
        transcript::machine(&[&awkward]).env("CMDMETER_USER", "björn"),
        real.env("CMDMETER_USER", "007"),
    ]
}

/// The runs of several machines, in the order of one list.
pub fn runs_of(machines: &[Machine]) -> Vec<Value> {
    by_id(machines.iter().flat_map(|machine| machine.runs(&[])).collect())
}

/// Without what comes from a plan's readings, which stay on their machine.
pub fn by_id(mut runs: Vec<Value>) -> Vec<Value> {
    runs.sort_by_key(|run| run["id"].to_string());
    runs.into_iter().map(|run| without("limit_percent", run)).collect()
}

/// A command of 1 + 2 output tokens, and its subagent of 20 on another model.
pub fn parent_and_child() -> (Transcript, Transcript) {
    let parent = Transcript::new("s").command("build").prompt_id("p1").tool("Agent", "t1", json!({}));
    let child = parent.agent("a1").user("Survey.").prompt_id("p1").reply(20);
    let child = child.with(json!({"message": {"model": "claude-haiku-4-5"}}));
    (parent.result("t1", json!({"agentId": "a1"})).reply(2), child)
}

/// A run of ten calls, cut off after the second and whole.
pub fn half_and_whole() -> (Transcript, Transcript) {
    let call = |file: Transcript, number| file.tool("Bash", &format!("t{number}"), json!({}));
    let half = (0..2).fold(Transcript::new("s").command("build"), call);
    (half.clone(), (2..9).fold(half, call).reply(5))
}

/// Imports files with these contents, which must succeed, and returns what was said.
pub fn import(machine: &Machine, files: &[impl AsRef<[u8]>]) -> String {
    let write = |(number, file)| machine.write(format!("{number}.csv"), file).display().to_string();
    let paths: Vec<String> = files.iter().enumerate().map(write).collect();
    machine.ok(&["import"].into_iter().chain(paths.iter().map(String::as_str)).collect::<Vec<_>>())
}

/// The header, then the rows.
#[derive(Clone)]
pub struct Sheet(pub Vec<Vec<String>>);

impl Sheet {
    pub fn parse(text: &str) -> Self {
        let reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
        Self(reader.into_deserialize().map(Result::unwrap).collect())
    }

    pub fn place(&self, column: &str) -> usize {
        self.0[0].iter().position(|title| title == column).unwrap()
    }

    pub fn column(&self, column: &str) -> Vec<&str> {
        self.0[1..].iter().map(|row| row[self.place(column)].as_str()).collect()
    }

    pub fn sum(&self, column: &str) -> u64 {
        self.column(column)
            .iter()
            .filter(|cell| !cell.is_empty())
            .map(|cell| cell.parse::<u64>().unwrap())
            .sum()
    }

    pub fn map(mut self, column: &str, change: impl Fn(&str) -> String) -> Self {
        let place = self.place(column);
        self.0[1..].iter_mut().for_each(|row| row[place] = change(&row[place]));
        self
    }

    pub fn edit(mut self, change: impl FnOnce(&mut Vec<Vec<String>>)) -> Self {
        change(&mut self.0);
        self
    }

    pub fn text(&self, delimiter: u8) -> String {
        let mut writer =
            csv::WriterBuilder::new().delimiter(delimiter).flexible(true).from_writer(Vec::new());
        self.0.iter().for_each(|row| writer.write_record(row).unwrap());
        String::from_utf8(writer.into_inner().unwrap()).unwrap()
    }

    /// As a member who has not upgraded would have written it.
    pub fn in_format_1(self) -> Self {
        let columns = self.place("format") + 1;
        self.map("format", |_| "cmdmeter-1".into())
            .edit(|rows| rows.iter_mut().for_each(|row| row.truncate(columns)))
    }

    /// A single run's row, repeated under `count` ids.
    pub fn multiplied(self, count: u64) -> Self {
        self.edit(|rows| {
            let row = rows.pop().unwrap();
            rows.extend((0..count).map(|id| [&[format!("r{id:016x}")], &row[1..]].concat()));
        })
    }
}
