//! Whatever is not cmdmeter's stays as it was, byte for byte.

use super::*;

#[test]
fn their_hooks_and_comments_come_back_byte_for_byte() {
    let theirs = r#"{"matcher":"", "hooks":[{"type":"command","command":"say \u0064one","timeout":1.50}]}"#;
    for original in [
        format!(r#"{{"hooks":{{"Stop":[{theirs}]}}}}"#),
        format!("{{\n  \"hooks\": {{ \"Stop\": [{theirs}], \"SessionEnd\": [] }} // mine\n\n}}\n"),
        format!(
            "// Mine.\r\n{{\r\n\t\"hooks\": {{\r\n\t\t\"Stop\": [\r\n\t\t\t{theirs} /* loud */\r\n\t\t\t// more?\r\n\t\t]\r\n\t}}\r\n}}"
        ),
        format!("{{\"hooks\": {{\n  \"Stop\": [{theirs}],\n  \"Stop\": [ {theirs} ]\n}}}}"),
        format!("{{\"hooks\": {{\"Stop\": [{theirs}]}},\n \"hooks\": {{ }}}}"),
        "{\"hooks\": {}}".to_owned(),
        "{\n  // nothing yet\n}\n".to_owned(),
    ] {
        let machine = Machine::new();
        machine.write(CLAUDE, &original);
        machine.ok(&["install", "--status-line"]);
        let installed = text(&machine, CLAUDE);
        assert_eq!(installed.matches(theirs).count(), original.matches(theirs).count(), "{installed}");
        machine.ok(&["doctor"]);
        machine.ok(&["uninstall"]);
        assert_eq!(text(&machine, CLAUDE), original, "from:\n{installed}");
    }
}

#[test]
fn what_they_added_to_our_handler_survives_a_new_path() {
    let machine = Machine::new();
    let mut handler = json!({"type": "command", "command": "/old/cmdmeter-hook", "args": ["claude", "Stop"]});
    (handler["env"], handler["timeout"]) = (json!({"CMDMETER_HOME": "/data"}), json!(30));
    machine.write(CLAUDE, json!({"hooks": {"Stop": [{"matcher": "*", "hooks": [handler]}]}}).to_string());
    machine.ok(&["install"]);
    handler["command"] = json!(hook_path());
    assert_eq!(
        parse(&text(&machine, CLAUDE))["hooks"]["Stop"],
        json!([{"matcher": "*", "hooks": [handler]}])
    );
}

#[test]
fn lines_of_the_first_release_are_ours() {
    let machine = Machine::new();
    let handler = json!({
        "type": "command",
        "bash": "'/old place/cmdmeter-hook' copilot agentStop",
        "powershell": "& '/old place/cmdmeter-hook' copilot agentStop",
        "timeoutSec": 5,
    });
    machine.write(COPILOT, format!("{:#}\n", json!({"version": 1, "hooks": {"agentStop": [handler]}})));
    machine.ok(&["install"]);
    assert_eq!(parse(&text(&machine, COPILOT)), parse(&machine.ok(&["install", "copilot", "--print"])));
}
