//! The SQL views say what the JSON says.

use rusqlite::Connection;
use rusqlite::types::ValueRef;
use serde_json::{Value, json};

use crate::support::{Machine, fixture, pick};

fn select(machine: &Machine, sql: &str) -> Vec<Value> {
    let db = Connection::open(machine.state().join("ledger.db")).unwrap();
    let mut query = db.prepare(sql).unwrap();
    let names: Vec<String> = query.column_names().map(str::to_owned).collect();
    let cell = |name: &str, value: ValueRef| match value {
        ValueRef::Integer(number) => json!(number),
        ValueRef::Real(number) => json!(number),
        ValueRef::Text(list) if ["skills", "models"].contains(&name) => serde_json::from_slice(list).unwrap(),
        other => json!(other.as_str_or_null().unwrap()),
    };
    let row = |row: &rusqlite::Row| {
        Ok(names.iter().map(|name| (name.clone(), cell(name, row.get_ref_unwrap(&**name)))).collect())
    };
    query.query_map([], row).unwrap().map(Result::unwrap).collect()
}

#[test]
fn the_views_agree_with_runs_and_report() {
    let machine = Machine::new();
    machine.ok(&["scan", fixture("corpus").to_str().unwrap(), fixture("demo").to_str().unwrap()]);
    machine.ok(&["forget", "--command", "release-notes", "--yes"]);

    let mut runs = machine.runs(&[]);
    runs.sort_by_key(|run| run["id"].to_string());
    let in_view = select(&machine, "SELECT * FROM runs ORDER BY id");
    assert!(runs.len() > 300 && runs.len() == in_view.len());
    for (mut run, mut row) in runs.into_iter().zip(in_view) {
        run.as_object_mut().unwrap().retain(|name, _| name != "over_budget" && name != "limit_percent");
        row.as_object_mut().unwrap().retain(|name, _| !name.ends_with("_usd") || name.contains("cost"));
        assert_eq!(row, run);
    }
    let why = machine.json(&["why"]);
    for (cause, dollars) in why["causes_usd"].as_object().unwrap() {
        for view in ["runs", "slices"] {
            assert_eq!(
                select(&machine, &format!("SELECT round(sum({cause}_usd), 9) AS it FROM {view}"))[0]["it"],
                *dollars
            );
        }
    }
    let dearest =
        "SELECT tool AS name, sum(uses) AS uses, sum(tokens) AS tokens, round(sum(cost_usd), 9) AS cost_usd
                   FROM tools GROUP BY tool ORDER BY 4 DESC LIMIT 1";
    assert_eq!(select(&machine, dearest)[0], why["tools"][0]);

    let keys = r#"command, "trigger", plugin, plugin_version, client, model, skill, agent"#;
    let sums = "sum(calls) AS calls, sum(cache_read) AS cache_read, sum(output) AS output, round(sum(cost_usd), 9) AS cost_usd";
    let sql = format!(
        "SELECT {keys}, plugin_version AS version, {sums} FROM slices WHERE command NOTNULL GROUP BY {keys}"
    );
    let report = machine.json(&[
        "report",
        "--command",
        "*",
        "--by",
        "command,plugin,version,client,model,skill,agent",
    ]);
    let sorted = |rows: &Value| {
        let fields =
            "command trigger plugin version client model skill agent calls cache_read output cost_usd";
        let mut rows = pick(rows, &fields.split(' ').collect::<Vec<_>>()).as_array().unwrap().clone();
        rows.sort_by_key(Value::to_string);
        rows
    };
    assert_eq!(sorted(&select(&machine, &sql).into()), sorted(&report["rows"]));
    let total = select(&machine, "SELECT round(sum(cost_usd), 9) AS cost FROM slices");
    assert_eq!(total[0]["cost"], machine.json(&["report"])["total"]["cost_usd"]);
}
