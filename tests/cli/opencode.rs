//! OpenCode's database and plugin. What the real client wrote is in the corpus.

use std::fs;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::{Machine, columns, files_in, sum};

const DATABASE: &str = ".local/share/opencode/opencode.db";
const PLUGIN: &str = ".config/opencode/plugins/cmdmeter.js";
const EPOCH_MS: i64 = 1_790_000_000_000;

/// A database that its client holds open, on a machine where a token of output costs a cent.
struct Client {
    machine: Machine,
    db: Connection,
}

impl Client {
    fn new(settings: &str) -> Self {
        let machine = Machine::new();
        machine.configure(format!("{settings}\n[prices.claude-sonnet-4-6]\ninput = 0\noutput = 10000\n"));
        let db = Connection::open(machine.write(DATABASE, "")).unwrap();
        db.execute_batch(
            "PRAGMA journal_mode = WAL;
             CREATE TABLE session (id PRIMARY KEY, parent_id, directory, version, time_created, time_updated);
             CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
             CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_created, time_updated, data);
             CREATE TABLE credential (secret); INSERT INTO credential VALUES ('zebra');",
        )
        .unwrap();
        Self { machine, db }
    }

    fn session(&self, id: &str, parent: Option<&str>) -> &Self {
        let sql = "INSERT INTO session VALUES (?, ?, '/home/dev/shop', '1.19.5', ?3, ?3)";
        self.db.execute(sql, (id, parent, EPOCH_MS)).unwrap();
        self
    }

    /// Writes or rewrites the message of that second.
    fn message(&self, session: &str, second: i64, mut data: Value, parts: &[Value]) -> &Self {
        let (id, time) = (format!("msg_{session}{second:04}"), EPOCH_MS + second * 1000);
        data["time"] = json!({"created": time, "completed": time + 500});
        let sql = "INSERT OR REPLACE INTO message VALUES (?, ?, ?3, ?3, ?4)";
        self.db.execute(sql, (&id, session, time, data.to_string())).unwrap();
        for (number, part) in parts.iter().enumerate() {
            let sql = "INSERT OR REPLACE INTO part VALUES (?, ?, ?, ?4, ?4, ?5)";
            self.db.execute(sql, (format!("{id}_{number}"), &id, session, time, part.to_string())).unwrap();
        }
        self
    }

    fn command(&self, session: &str, second: i64, name: &str) -> &Self {
        let text = json!({"type": "text", "text": "Go.", "metadata": {"cmdmeter": {"command": name}}});
        self.message(session, second, json!({"role": "user"}), &[text])
    }

    /// Answers the message of the second before.
    fn reply(&self, session: &str, second: i64, model: &str, parts: &[Value]) -> &Self {
        let prompt = format!("msg_{session}{:04}", second - 1);
        self.message(
            session,
            second,
            json!({"role": "assistant", "parentID": prompt, "modelID": model, "finish": "stop"}),
            parts,
        )
    }

    fn build(&self, session: &str, output: u64) -> &Self {
        self.command(session, 1, "build").reply(session, 2, "claude-sonnet-4-6", &[call(output, 0.0)])
    }

    fn fire(&self, event: &str, session: &str) -> Value {
        serde_json::from_str(&self.machine.hook(&["opencode", event], json!({"sessionID": session})).stdout)
            .unwrap_or_default()
    }

    fn rows(&self, args: &[&str], fields: &str) -> Value {
        columns(&self.machine.runs(args), fields)
    }
}

fn call(output: u64, cost: f64) -> Value {
    let tokens = json!({"input": 10, "output": output, "reasoning": 0, "cache": {"read": 0, "write": 0}});
    json!({"type": "step-finish", "reason": "stop", "tokens": tokens, "cost": cost})
}

#[test]
fn it_is_read_while_it_is_being_written_and_left_as_it_was() {
    let client = Client::new("");
    client.session("a", None).command("a", 1, "build").reply("a", 2, "claude-sonnet-4-6", &[]);
    assert_eq!(client.rows(&[], "command calls"), json!([["build", 0]]));
    client.build("a", 41).db.execute_batch("BEGIN IMMEDIATE; DELETE FROM part").unwrap();
    let bytes = || {
        [DATABASE, &format!("{DATABASE}-wal")].map(|file| fs::read(client.machine.home().join(file)).unwrap())
    };
    let before = bytes();
    assert_eq!(client.rows(&[], "command calls cost_usd"), json!([["build", 1, 0.41]]));
    assert!(bytes() == before);
    client.db.execute_batch("COMMIT").unwrap();
    assert_eq!(client.rows(&[], "cost_usd"), json!([[0.41]]));
    for file in files_in(&client.machine.state()) {
        assert!(
            !String::from_utf8_lossy(&fs::read(client.machine.state().join(file)).unwrap()).contains("zebra")
        );
    }
}

#[test]
fn its_own_cost_serves_for_an_unknown_model_and_its_zero_is_not_free() {
    let client = Client::new("");
    client.session("a", None).command("a", 1, "paid").reply("a", 2, "homemade", &[call(5, 0.25)]);
    client.command("a", 3, "unknown").reply("a", 4, "homemade", &[call(5, 0.0)]);
    let expected = json!([["paid", 0.25, 0, "estimated"], ["unknown", null, 1, "exact"]]);
    assert_eq!(client.rows(&[], "command cost_usd unpriced_calls basis"), expected);
}

#[test]
fn long_parts_give_what_short_ones_do() {
    let facts = |scale: usize| {
        let tool = |name: &str, lines: usize| {
            let state = json!({"status": "completed", "output": "x".repeat(lines * scale - 2), "input": {"name": "lint"}});
            json!({"type": "tool", "tool": name, "callID": name, "state": state})
        };
        let text = json!({"type": "text", "text": "x".repeat(scale)});
        let mut reordered = json!({"metadata": text.clone()});
        reordered.as_object_mut().unwrap().extend(tool("grep", 3).as_object().unwrap().clone());
        let steps =
            [vec![tool("bash", 1)], vec![tool("read", 1), reordered], vec![tool("skill", 1)], vec![text]];
        let client = Client::new("");
        client.machine.configure("");
        client.session("a", None).command("a", 1, "build");
        for (second, mut parts) in (2..).zip(steps) {
            let mut finish = call(0, 0.0);
            finish["tokens"]["input"] = json!(second * 100_000);
            parts.push(finish);
            let reply = json!({"role": "assistant", "parentID": "msg_a0001", "modelID": "claude-sonnet-4-6"});
            client.message("a", second, reply, &parts);
        }
        (
            client.rows(&[], "calls skills"),
            columns(client.machine.json(&["why"])["tools"].as_array().unwrap(), "name tokens"),
        )
    };
    let tools = json!([["bash", 100_000], ["skill", 100_000], ["grep", 75_000], ["read", 25_000]]);
    for scale in [100, 50_000] {
        assert_eq!(facts(scale), (json!([[4, ["lint"]]]), tools.clone()), "{scale}");
    }
}

#[test]
fn an_unknown_schema_is_said_and_loses_nothing() {
    let client = Client::new("");
    client.session("a", None).build("a", 1).machine.ok(&["scan"]);
    client.session("b", None).build("b", 20);
    client.db.execute_batch("ALTER TABLE part RENAME COLUMN data TO body").unwrap();
    let said = client.machine.run(&["scan"]).stderr;
    assert!(said.contains("not laid out as in OpenCode") && said.contains("part.data"), "{said}");
    assert_eq!(client.rows(&[], "output"), json!([[1]]));
    client.db.execute_batch("ALTER TABLE part RENAME COLUMN body TO data").unwrap();
    assert_eq!(client.machine.json(&["report"])["total"]["output"], 21);
}

#[test]
fn a_scan_reads_only_the_sessions_that_changed() {
    let client = Client::new("");
    client.session("a", None).build("a", 1).session("b", None).build("b", 2);
    let lines = || {
        client
            .machine
            .json(&["scan"])
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|row| row["lines"].as_u64())
            .sum::<u64>()
    };
    assert_eq!([lines(), lines()], [6, 0]);
    client.command("b", 3, "ship");
    assert_eq!(lines(), 4);
}

#[test]
fn the_hook_reads_its_own_session_with_its_subagents_and_gives_a_receipt() {
    let client = Client::new("");
    client.session("other", None).build("other", 900).session("a", None).command("a", 1, "build");
    let task = json!({"type": "tool", "tool": "task", "state": {"status": "completed", "metadata": {"sessionId": "kid"}}});
    client.reply("a", 2, "claude-sonnet-4-6", &[task, call(21, 0.0)]).session("kid", Some("a"));
    client.message(
        "kid",
        3,
        json!({"role": "user", "agent": "scout"}),
        &[json!({"type": "text", "text": "Look."})],
    );
    client.reply("kid", 4, "claude-sonnet-4-6", &[call(20, 0.0)]);
    assert_eq!(client.fire("session.idle", "kid"), Value::Null);
    let receipt = client.fire("session.idle", "a");
    assert!(receipt["notice"].as_str().is_some_and(|line| line.starts_with("/build  $0.41")), "{receipt}");
    assert_eq!(client.fire("session.idle", "a"), Value::Null);
    assert_eq!(client.rows(&["--no-scan"], "session subagent_calls"), json!([["a", 1]]));
}

#[test]
fn the_guard_stops_a_run_and_lets_the_next_one_work() {
    let client = Client::new("[guard]\nstop_run = 1.0");
    assert_eq!(client.session("a", None).build("a", 99).fire("chat.params", "a"), Value::Null);
    let answer = client
        .command("a", 3, "ship")
        .reply("a", 4, "claude-sonnet-4-6", &[call(101, 0.0)])
        .fire("chat.params", "a");
    assert!(answer["stop"].as_str().is_some_and(|line| line.contains("/ship")), "{answer}");
    assert_eq!(client.command("a", 5, "next").fire("chat.params", "a"), Value::Null);
    assert_eq!(client.rows(&[], "stopped_by"), json!([[null], ["stop_run"], [null]]));
}

#[test]
fn install_writes_a_plugin_that_doctor_sees_and_uninstall_removes() {
    let Client { machine, db: _db } = Client::new("");
    machine.ok(&["install", "opencode"]);
    assert!(fs::read_to_string(machine.home().join(PLUGIN)).unwrap().contains("HAS_GUARD = false"));
    machine.ok(&["doctor"]);
    machine.configure("[guard]\nstop_run = 1.0");
    assert_eq!(machine.run(&["doctor"]).code, 1);
    machine.ok(&["install", "opencode"]);
    machine.ok(&["doctor"]);
    machine.ok(&["uninstall", "opencode"]);
    assert!(!machine.home().join(PLUGIN).exists());
}

#[test]
fn the_audit_lists_commands_and_skills_wherever_the_client_finds_them() {
    let Client { machine, db: _db } = Client::new("");
    machine.write(".config/opencode/commands/kit/build.md", "Build.");
    machine.write(".config/opencode/opencode.jsonc", "// Mine.\n{\"command\": {\"ship\": {},},}");
    machine.write(".claude/skills/notes/SKILL.md", "---\nname: notes\n---\nNotes.");
    let rows = machine.json(&["audit", "--client", "opencode"]);
    assert_eq!(columns(rows.as_array().unwrap(), "command"), json!([["kit/build"], ["notes"], ["ship"]]));
}

#[test]
fn any_number_of_threads_reads_each_session_once() {
    for threads in ["1", "2", "8"] {
        let Client { machine, db } = Client::new("");
        let client = Client { machine: machine.env("RAYON_NUM_THREADS", threads), db };
        client.db.execute_batch("BEGIN").unwrap();
        for number in 1..=100 {
            let id = format!("s{number}_");
            client.session(&id, None).build(&id, number);
        }
        client.db.execute_batch("UPDATE part SET data = '{' WHERE id = 'msg_s70_0002_0'; COMMIT").unwrap();
        let scan = || client.machine.ok(&["scan"]);
        let output = || sum(&client.machine.runs(&[]), "output");
        assert!(scan().starts_with("Read 300 new lines in 1 of 1 file"), "with {threads}");
        assert_eq!(output(), 5050 - 70);
        client
            .build("s70_", 1000)
            .db
            .execute("UPDATE session SET time_updated = 0 WHERE id = 's70_'", [])
            .unwrap();
        assert!(scan().starts_with("Read 3 new lines"), "with {threads}");
        assert_eq!(output(), 5050 - 70 + 1000);
    }
}
