//! Tool calls: their names and results' sizes, and those that load a skill or start work elsewhere.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::skills::in_plugin;
use super::store::ROW_LAG_MS;
use super::threads::{Thread, Threads};
use super::wire::{Arguments, Event, ToolComplete, ToolStart};
use super::{names, push_bounded, ultracode};
use crate::jsonl::{self, Text};
use crate::model::{Facts, Key, Name, Time, ToolUse};

/// In the result of a shell that was left running, as in `<command started in background with shellId: 3>`.
const BEFORE_SHELL_ID: &str = "with shellId: ";
static SHELL_ID: LazyLock<Finder> = LazyLock::new(|| Finder::new(BEFORE_SHELL_ID));

#[derive(Clone, Copy)]
enum Tool {
    Skill,
    Task,
    WriteAgent,
    Workflow,
}

impl Tool {
    fn named(name: &[u8]) -> Option<Self> {
        match name {
            b"skill" => Some(Self::Skill),
            b"task" => Some(Self::Task),
            b"write_agent" => Some(Self::WriteAgent),
            b"ultracode_start" | b"ultracode_resume" => Some(Self::Workflow),
            _ => None,
        }
    }
}

#[derive(Serialize, Deserialize)]
enum Awaited {
    /// Some versions write no `skill.invoked`, and only the result shows that a load worked.
    Skill(Name),
    /// The result names the workflow, whose children may start before it is written.
    Workflow { asked: Time },
    /// Sizes share a call's growth out among its tools, so a lone tool needs none.
    Size,
}

/// The calls whose results are still to come.
#[derive(Default, Serialize, Deserialize)]
pub struct Tools(Vec<(Key, Awaited)>);

impl Tools {
    pub fn needs_result(&self, call: &[u8], line: &[u8]) -> bool {
        self.position(call).is_some() || SHELL_ID.find(line).is_some()
    }

    pub fn start(&mut self, event: &Event<ToolStart>, threads: &mut Threads, facts: &mut Facts) {
        let (call, time) = (&event.data, event.time());
        let (agent, tool) =
            (event.agent_or(&call.parent_tool_call_id), Tool::named(call.tool_name.as_bytes()));
        let thread = match tool {
            Some(_) => Some(threads.get(agent, event.moment(), facts)),
            None => threads.find(agent),
        };
        let Some(&mut Thread { turn, has_several_tools, .. }) = thread else { return };
        let key = call_key(call.tool_call_id.as_bytes());
        // The store's row of the call that asked may be stamped later than this.
        let after_row = time.plus_ms(ROW_LAG_MS.cast_signed());
        facts.tool(turn, ToolUse { key, name: name_of(call), time: after_row, ..ToolUse::default() });
        if has_several_tools && !matches!(tool, Some(Tool::Skill | Tool::Workflow)) {
            push_bounded(&mut self.0, (key, Awaited::Size));
        }
        let Some(tool) = tool else { return };
        let mut give_to = |agent: Option<&str>| {
            if let Some(agent) = agent {
                facts.alias(names::giver(&threads.session, agent), time, turn);
            }
        };
        let mut wait_for = |awaited| push_bounded(&mut self.0, (key, awaited));
        let arguments = jsonl::parse::<Arguments>(call.arguments.0).ok();
        let arguments = arguments.as_ref();
        match tool {
            Tool::Skill => {
                if let Some(skill) = arguments.and_then(|arguments| arguments.skill.as_ref()) {
                    wait_for(Awaited::Skill(skill.name()));
                }
            }
            Tool::Task => {
                give_to(Some(&call.tool_call_id));
                // Up to 1.0.78 a notification calls the agent by this name.
                give_to(arguments.and_then(|arguments| arguments.name.as_deref()));
            }
            Tool::WriteAgent => give_to(arguments.and_then(|arguments| arguments.agent_id.as_deref())),
            Tool::Workflow => wait_for(Awaited::Workflow { asked: time }),
        }
    }

    pub fn complete(&mut self, event: &Event<ToolComplete>, threads: &mut Threads, facts: &mut Facts) {
        let (call, time) = (&event.data, event.time());
        let awaited = self.position(call.tool_call_id.as_bytes()).map(|at| self.0.remove(at).1);
        let (result, telemetry) = (&call.result.content, &call.tool_telemetry);
        let shell = telemetry.properties.execution_mode.and_then(|_| shell_id(result.text()));
        let shell = shell.map(|id| names::shell(&threads.session, id));
        let thread = threads.find(event.agent_or(&call.parent_tool_call_id));
        if let Some(thread) = thread.as_ref().filter(|_| awaited.is_some()) {
            let (key, size) = (call_key(call.tool_call_id.as_bytes()), result.written.len() as u64);
            facts.tool(thread.turn, ToolUse { key, result_size: Some(size), ..ToolUse::default() });
        }
        let Some(thread) = thread.filter(|_| call.success != Some(false)) else { return };
        match awaited {
            Some(Awaited::Skill(name)) => {
                let shown = &telemetry.restricted_properties;
                let skill = in_plugin(name, shown.plugin_name.as_ref(), shown.plugin_version.as_ref());
                thread.load(time, skill, facts);
            }
            Some(Awaited::Workflow { asked }) => {
                if let Some(workflow) = ultracode::set_going(result.text()) {
                    facts.alias(workflow, asked, thread.turn);
                }
            }
            Some(Awaited::Size) | None => {
                if let Some(shell) = shell {
                    facts.alias(shell, time, thread.turn);
                }
            }
        }
    }

    fn position(&self, call: &[u8]) -> Option<usize> {
        self.0.iter().position(|(awaited, _)| *awaited == call_key(call))
    }
}

fn name_of(call: &ToolStart) -> Name {
    match (call.mcp_server_name.as_deref(), call.mcp_tool_name.as_deref()) {
        (None | Some(""), _) => call.tool_name.name(),
        (Some(server), tool) => {
            Text(format!("mcp__{server}__{}", tool.unwrap_or(&call.tool_name)).into()).name()
        }
    }
}

fn call_key(id: &[u8]) -> Key {
    Key::of("copilot tool call").and(id)
}

/// The notice follows the shell's own output, which may hold anything.
fn shell_id(result: &str) -> Option<&str> {
    result.rsplit_once(BEFORE_SHELL_ID)?.1.split([' ', '>']).next()
}
