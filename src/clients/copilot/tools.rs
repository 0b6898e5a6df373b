//! The tool calls that matter to a run: those that load a skill or start work elsewhere.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::skills::in_plugin;
use super::threads::Threads;
use super::wire::{Event, ToolComplete, ToolStart};
use super::{names, push_bounded, ultracode};
use crate::model::{Facts, Key, Name, Time};

/// In the result of a shell that was left running, as in `<command started in background with shellId: 3>`.
const BEFORE_SHELL_ID: &str = "with shellId: ";
static SHELL_ID: LazyLock<Finder> = LazyLock::new(|| Finder::new(BEFORE_SHELL_ID));

#[derive(Clone, Copy)]
pub enum Tool {
    Skill,
    Task,
    WriteAgent,
    Workflow,
}

impl Tool {
    pub fn named(name: &[u8]) -> Option<Self> {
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
        let Some(tool) = Tool::named(call.tool_name.as_bytes()) else { return };
        let turn = threads.get(event.agent_or(&call.parent_tool_call_id), event.moment(), facts).turn;
        let mut give_to = |agent: Option<&str>| {
            if let Some(agent) = agent {
                facts.alias(names::giver(&threads.session, agent), time, turn);
            }
        };
        let mut wait_for =
            |awaited| push_bounded(&mut self.0, (call_key(call.tool_call_id.as_bytes()), awaited));
        let arguments = call.arguments.as_ref();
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
            None => {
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

fn call_key(id: &[u8]) -> Key {
    Key::of("copilot tool call").and(id)
}

/// The notice follows the shell's own output, which may hold anything.
fn shell_id(result: &str) -> Option<&str> {
    result.rsplit_once(BEFORE_SHELL_ID)?.1.split([' ', '>']).next()
}
