use super::*;

fn install_plugin(machine: &Machine, version: &str) -> String {
    let folder = format!(".claude/plugins/cache/demo/modernize/{version}");
    machine.write(format!("{folder}/commands/build.md"), format!("Build it the {version} way."));
    let root = machine.home().join(folder);
    let index = json!({"plugins": {"modernize@demo": [{"installPath": root, "version": version}]}});
    machine.write(".claude/plugins/installed_plugins.json", index.to_string());
    root.display().to_string()
}

fn noted(machine: &Machine) -> Vec<(Value, Value)> {
    machine.runs(&[]).iter().map(|run| (run["plugin_version"].clone(), run["revision"].clone())).collect()
}

#[test]
fn only_the_live_run_gets_what_is_installed_and_keeps_it() {
    let machine = machine(&[], "");
    let second = build(1).command("modernize:build").prompt_id("p2").reply(1);
    install_plugin(&machine, "1.0.0");
    stop(&machine, &second, "p2");
    install_plugin(&machine, "2.0.0");
    stop(&machine, &second.command("modernize:build").prompt_id("p3").reply(1), "p3");

    let (versions, revisions): (Vec<_>, Vec<_>) = noted(&machine).into_iter().unzip();
    assert_eq!(json!(versions), json!([null, "1.0.0", "2.0.0"]));
    assert!(revisions[0].is_null() && revisions[1].is_string() && revisions[2].is_string());
    assert_ne!(revisions[1], revisions[2]);
}

#[test]
fn it_is_noted_without_receipts_and_for_a_failed_or_stopped_turn() {
    for event in ["Stop", "StopFailure", "PostToolBatch"] {
        let machine = machine(&[&build(1)], "receipt = 'off'\n[guard]\nstop_run = 0.001");
        install_plugin(&machine, "1.0.0");
        machine.hook(&["claude", event], payload(&machine, &build(1), "p1"));
        assert_eq!(noted(&machine)[0].0, "1.0.0", "{event}");
    }
}

#[test]
fn an_old_run_gets_nothing_when_its_session_is_resumed() {
    let machine = machine(&[&build(1)], "receipt = 'off'");
    install_plugin(&machine, "2.0.0");
    machine.hook(&["claude", "Stop"], payload(&machine, &build(1), "not-written-yet"));
    machine.hook(&["claude", "SubagentStop"], payload(&machine, &build(1), "p1"));
    assert_eq!(noted(&machine), [(Value::Null, Value::Null)]);
}

#[test]
fn a_run_of_one_version_does_not_get_the_revision_of_another() {
    let machine = machine(&[], "");
    let loaded = format!("{}/skills/build", install_plugin(&machine, "1.0.0"));
    install_plugin(&machine, "2.0.0");
    let transcript =
        Transcript::new("s1").command("modernize:build").prompt_id("p1").skill_text(&loaded).reply(1);
    stop(&machine, &transcript, "p1");
    assert_eq!(noted(&machine), [(json!("1.0.0"), Value::Null)]);
}
