use serde_json::json;

use super::Session;
use crate::support::{Machine, pick};

#[test]
fn tools_share_a_prompts_growth_and_an_mcp_tool_names_its_server() {
    let mut session = Session::new("s");
    session.command("build").record(1000, 0).event("assistant.message", json!({"toolRequests": [{}, {}]}));
    session.tool("bash", json!("not an object"), json!({"result": {"content": "x".repeat(300)}}));
    session.tool("tracker-list", json!({}), json!({"result": {"content": "x".repeat(100)}}));
    let start = session.lines.len() - 2;
    session.lines[start]["data"]["mcpServerName"] = json!("tracker");
    session.lines[start]["data"]["mcpToolName"] = json!("list");
    let machine = Machine::new();
    session.record(5000, 0).done().write(&machine);
    let tools = pick(&machine.json(&["why"])["tools"], &["name", "uses", "tokens"]);
    assert_eq!(tools, json!([["bash", 1, 3000], ["mcp__tracker__list", 1, 1000]]));
}
