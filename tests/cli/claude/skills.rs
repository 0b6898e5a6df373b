use serde_json::json;

use super::transcript::{Transcript, read};

const CACHED: &str = "/home/dev/.claude/plugins/cache/shop/kit/3.1.0/skills/lint";

fn load(file: Transcript, name: &str) -> Transcript {
    file.tool("Skill", "t1", json!({"skill": name})).result("t1", json!(null))
}

#[test]
fn a_skill_counts_whether_typed_or_loaded_by_the_model() {
    let typed = Transcript::new("s").command("kit:lint").skill_text(CACHED).reply(1);
    let file =
        load(typed.prompt("lint it"), "lint").skill_text(CACHED).with(json!({"sourceToolUseID": "t1"}));
    assert_eq!(
        read(&[&file.reply(1)], &["command", "plugin", "plugin_version", "skills"]),
        json!([["kit:lint", "kit", "3.1.0", []], [null, null, null, ["kit:lint"]]])
    );
}

#[test]
fn a_failed_load_is_no_skill_use() {
    let file = Transcript::new("s").prompt("go").tool("Skill", "t1", json!({"skill": "missing"}));
    let file = file.user(json!([{"type": "tool_result", "is_error": true, "tool_use_id": "t1"}])).reply(1);
    assert_eq!(read(&[&file], &["skills"]), json!([[[]]]));
}

#[test]
fn a_projects_skill_with_a_colon_is_no_plugins() {
    let file = Transcript::new("s").command("db:seed").skill_text(r"D:\shop\.claude\skills\seed").reply(1);
    let file = file.with(json!({"attributionSkill": "db:seed", "attributionPlugin": "db"}));
    assert_eq!(read(&[&file], &["command", "plugin"]), json!([["db:seed", null]]));
}

#[test]
fn the_first_of_stacked_commands_names_the_run_and_its_plugin() {
    let file = Transcript::new("s").command("kit:build").command("other:lint");
    let file = file.with(json!({"stackedExpansion": true})).reply(1);
    let file = file.with(json!({"attributionSkill": "other:lint", "attributionPlugin": "other"}));
    assert_eq!(
        read(&[&file], &["command", "plugin", "skills"]),
        json!([["kit:build", "kit", ["other:lint"]]])
    );
}

#[test]
fn a_command_that_the_model_ran_opens_no_run_though_it_looks_typed() {
    let file = Transcript::new("s").user("go").tool("SlashCommand", "t1", json!({"command": "/tidy src"}));
    let file = file.result("t1", json!({"success": true})).command("tidy").reply(1);
    assert_eq!(read(&[&file], &["command", "skills", "calls"]), json!([[null, ["tidy"], 2]]));
}

#[test]
fn a_skill_loaded_in_a_subagent_is_a_skill_of_the_run() {
    let file = Transcript::new("s").command("build").prompt_id("p1");
    let agent = load(file.agent("a1").user("Survey.").prompt_id("p1"), "lint").reply(1);
    assert_eq!(read(&[&file, &agent], &["command", "skills"]), json!([["build", ["lint"]]]));
}

#[test]
fn a_forked_skill_asked_for_by_a_bare_name_is_listed_once() {
    let file =
        Transcript::new("s").prompt("go").prompt_id("p1").tool("Skill", "t1", json!({"skill": "lint"}));
    let agent = file.agent("a1").skill_text("/src/kit/skills/lint").prompt_id("p1").reply(1);
    let agent = agent.with(json!({"attributionSkill": "kit:lint", "attributionPlugin": "kit"}));
    let file = file.wait(5).result("t1", json!({"status": "forked", "agentId": "a1"})).reply(1);
    assert_eq!(read(&[&file, &agent], &["skills", "calls"]), json!([[["kit:lint"], 3]]));
}

#[test]
fn a_typed_fork_skill_has_its_name_and_version_before_its_own_line_is_written() {
    let file = Transcript::new("s").prompt("earlier").prompt_id("p1").reply(1);
    let agent = file.agent("a1").wait(2).skill_text(CACHED).prompt_id("p2").reply(7);
    let whole = file.clone().meta("<local-command-caveat></local-command-caveat>");
    let whole = whole.user("/kit:lint src").prompt_id("p2");
    for file in [file, whole] {
        assert_eq!(
            read(&[&file, &agent], &["command", "plugin_version", "subagent_calls"]),
            json!([[null, null, 0], ["kit:lint", "3.1.0", 1]])
        );
    }
}
