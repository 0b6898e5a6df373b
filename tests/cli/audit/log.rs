use super::*;

#[test]
fn the_log_has_each_use_in_time_order() {
    let home = Home::new();
    home.copy("corpus/claude/skill-in-command/home");
    home.types_live("garden", "kit:wrap");
    let (log, runs) = (home.rows("shop", &["--log"]), home.machine.runs(&[]));
    assert!(runs[0]["revision"].is_string());
    let first = json!({
        "started_at": "2026-11-01T09:00:00.000Z", "user": "dev", "client": "claude", "project": "garden",
        "command": "kit:wrap", "plugin_version": "1.10.0", "revision": runs[0]["revision"], "trigger": "typed",
        "outcome": "completed", "run_id": runs[0]["id"], "findings": [],
    });
    assert_eq!(log[0], first);
    let table = home.audit("shop", &["--log"]).stdout;
    let (revision, id) = (runs[0]["revision"].as_str().unwrap(), &runs[0]["id"].as_str().unwrap()[..9]);
    let words: Vec<_> = table.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(
        words.join(" "),
        format!("2026-11-01 09:00 dev claude garden kit:wrap 1.10.0 {revision} typed completed {id}")
    );
    let rest: Vec<_> = log[1..].iter().map(|used| fields(used, &["command", "trigger", "run_id"])).collect();
    let expected =
        [("build", "typed", 1), ("lint", "loaded", 1), ("review", "loaded", 1), ("lint", "typed", 2)];
    assert_eq!(
        rest,
        expected.map(|(name, how, run)| json!([format!("modernize:{name}"), how, runs[run]["id"]]))
    );
}

#[test]
fn every_format_has_the_rows_and_the_exit_code() {
    let home = Home::new();
    home.types("shop", "kit:wrap");
    let list = home.allow_list("custom:*");
    for format in ["table", "markdown", "csv", "json"] {
        for view in [&["--log"][..], &[]] {
            let done = home.audit("shop", &[view, &["--allow", &list, "--format", format]].concat());
            let is_its_row = |line: &str| line.contains("kit:wrap") && line.contains("not-allowed");
            assert!(done.code == 1 && done.stdout.lines().any(is_its_row), "{format} {view:?}: {done:?}");
        }
    }
}
