use super::*;

const CALLS: &str = "command calls";
const AGENT: &str = "00d087be-a488-4527-a64f-709c742da7e0";

fn built() -> Chat {
    Chat::new("s").command("kit:build").reply(5)
}

fn loading(chat: Chat, folder: &str, id: &str) -> Chat {
    let shown = format!("Skill **lint** activated. Resources loaded from `{folder}`:");
    chat.tool("activate_skill", json!({"id": id, "args": {"name": "lint"}, "resultDisplay": shown}))
}

#[test]
fn the_four_counts_do_not_overlap() {
    let tokens = json!({"input": 1000, "output": 20, "cached": 700, "thoughts": 5, "tool": 3});
    let counts = read(&[&built().with("tokens", tokens)], "input cache_read cache_write output reasoning");
    assert_eq!(counts, json!([[303, 700, 0, 25, 5]]));
}

#[test]
fn only_an_expanded_slash_is_a_command() {
    let chat = Chat::new("s").user("/unknown thing").reply(1);
    let chat = chat.user("/unknown @a.py\n--- Content ---").shown_as("/unknown @a.py").reply(1);
    let chat = chat.user("read @a.py\n--- Content ---").shown_as("read @a.py").reply(1);
    assert_eq!(read(&[&chat.command("ship").reply(1)], "command"), json!([[null], [null], [null], ["ship"]]));
}

#[test]
fn a_prompt_that_no_call_answers_is_no_run() {
    let chat = built().command("ship").user("never mind").command("test").reply(1).user("bye");
    assert_eq!(read(&[&chat], CALLS), json!([["kit:build", 1], ["test", 1]]));
}

#[test]
fn a_command_typed_again_is_a_new_run_even_if_it_quotes_something_else() {
    let again = built().user("Do what the command says, with another diff.").shown_as("/kit:build unit");
    assert_eq!(read(&[&again.reply(1)], CALLS), json!([["kit:build", 1], ["kit:build", 1]]));
}

#[test]
fn a_hooks_reason_goes_on_with_the_run() {
    let warned = built().message("warning", json!("Agent execution blocked: Test it."));
    let plain = Chat::new("s").user("fix it").reply(1);
    for chat in [
        warned.user("Test it."),
        built().wait(60).user("Test it.").shown_as("/kit:build unit"),
        plain.wait(60).user("Test it.").shown_as("fix it"),
        built().resumed().user("Test it.").with("displayContent", json!([{"functionResponse": {}}])),
    ] {
        assert_eq!(read(&[&chat.reply(1)], "calls outcome"), json!([[2, "completed"]]));
    }
    let resumed = built().resumed().user("Test it.").shown_as("/kit:build unit").reply(1);
    assert_eq!(read(&[&resumed], "calls"), json!([[1], [1]]));
}

#[test]
fn the_clients_own_words_open_no_run() {
    for text in
        ["System: Potential loop detected. Step back.", "User steering update: faster", "Please continue."]
    {
        assert_eq!(read(&[&built().user(text).reply(1)], CALLS), json!([["kit:build", 2]]), "{text}");
    }
    let typed = built().wait(60).user("Please continue.").reply(1);
    assert_eq!(read(&[&typed], CALLS), json!([["kit:build", 1], [null, 1]]));
}

#[test]
fn a_run_ends_as_its_last_lines_say() {
    let working = || built().tool("read_file", json!({}));
    for (chat, outcome) in [
        (working(), "open"),
        (working().reply(1), "completed"),
        (working().message("info", json!("Request cancelled.")), "interrupted"),
        (working().message("error", json!("[API Error]")), "failed"),
        (working().user("next").reply(1), "interrupted"),
        (built().user("next").message("info", json!("Request cancelled.")), "completed"),
    ] {
        assert_eq!(read(&[&chat], "outcome")[0][0], outcome);
    }
}

#[test]
fn a_skill_is_named_by_its_folder_and_carries_only_later_calls() {
    for (folder, name) in [
        ("/home/dev/.gemini/extensions/kit/skills/lint", "kit:lint"),
        (r"C:\Users\dev\.gemini\extensions\kit\skills\lint", "kit:lint"),
        ("/home/dev/.gemini/skills/lint", "lint"),
    ] {
        let chat = loading(Chat::new("s").user("check").reply(1), folder, "activate_skill_1_0");
        let report =
            machine(&[&chat.tool("read_file", json!({})).reply(20)]).json(&["report", "--command", name]);
        assert_eq!(report["total"]["output"], 20, "{folder}");
    }
}

#[test]
fn a_typed_skill_is_a_command_and_no_use_of_the_run_before() {
    let folder = "/home/dev/.gemini/extensions/kit/skills/lint";
    let typed = loading(built(), folder, &format!("activate_skill-{}-4a", EPOCH_MS + 30_000));
    let runs = read(&[&typed.wait(30).command("kit:lint").reply(1)], "command plugin skills outcome");
    assert_eq!(runs, json!([["kit:build", null, [], "completed"], ["kit:lint", "kit", [], "completed"]]));

    let by_an_older_model = loading(built(), folder, &format!("activate_skill-{}-4a", EPOCH_MS + 1_900));
    assert_eq!(read(&[&by_an_older_model], "skills"), json!([[["kit:lint"]]]));
}

#[test]
fn subagents_belong_to_the_run_of_their_time_before_their_parent_names_them() {
    let chat = built();
    let (one, two) = (chat.agent(AGENT).reply(20), chat.agent("khd6ce").reply(300));
    let chat = chat.wait(10).user("later").reply(1);
    assert_eq!(read(&[&chat, &one, &two], "subagent_calls output"), json!([[2, 325], [0, 1]]));
}

#[test]
fn a_run_is_partial_until_its_subagents_file_is_there() {
    let named = json!({"agentId": AGENT, "args": {"agent_name": "scout"}});
    let unnamed = json!({"resultDisplay": {"isSubagentProgress": true, "agentName": "scout"}});
    for (tool, fields, id) in [("invoke_agent", named, AGENT), ("scout", unnamed, "khd6ce")] {
        let agent = built().agent(id).reply(20);
        let chat = built().tool(tool, fields).wait(10).reply(1);
        assert_eq!(read(&[&chat], "basis output"), json!([["partial", 6]]));
        assert_eq!(read(&[&chat, &agent], "basis output"), json!([["exact", 26]]));
    }
}

#[test]
fn a_prompts_growth_is_shared_among_its_tools_by_their_results() {
    let result = |bytes: usize| json!("x".repeat(bytes - 2));
    let lookup = json!({"result": result(300), "displayName": "find_one (my_wiki MCP Server)"});
    let chat = built().tool("read_file", json!({"result": result(100)})).tool("mcp_my_wiki_find_one", lookup);
    let why = machine(&[&chat.reply(1).with("tokens", json!({"input": 5005}))]).json(&["why"]);
    let tools = columns(why["tools"].as_array().unwrap(), "name uses tokens");
    assert_eq!(tools, json!([["mcp__my_wiki__find_one", 1, 3000], ["read_file", 1, 1000]]));
}
