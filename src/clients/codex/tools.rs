//! A turn's tools. A rollout shows a tool before the usage of the call that asked for it, and its result
//! before or after, so a tool waits here until both are known.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};
use smol_str::format_smolstr;

use super::wire::ToolCall;
use crate::jsonl::Text;
use crate::model::{Facts, Key, Name, Time, ToolUse};

/// Far more than one call asks for.
const MAX_WAITING: usize = 256;
/// How a script of the `exec` tool calls another tool.
const SCRIPT_CALL: &str = "tools.";
static SCRIPT_CALLS: LazyLock<Finder> = LazyLock::new(|| Finder::new(SCRIPT_CALL));

#[derive(Default, Serialize, Deserialize)]
pub struct Tools {
    waiting: Vec<Waiting>,
    /// Some providers repeat their ids, so a use's key is its number in the turn.
    count: i64,
    /// The last call, if no tool came before it.
    bare_call: Option<(Key, Time)>,
}

#[derive(Serialize, Deserialize)]
struct Waiting {
    id: Key,
    number: i64,
    name: Name,
    call: Option<(Key, Time)>,
    result_size: Option<u64>,
}

impl Tools {
    /// Old versions, such as 0.39, may write a call's usage before its tools.
    pub fn ask(&mut self, id: &str, name: Name, may_follow_usage: bool, turn: Key, facts: &mut Facts) {
        self.count += 1;
        let call = self.bare_call.filter(|_| may_follow_usage);
        let tool = Waiting { id: Key::of(id), number: self.count, name, call, result_size: None };
        tool.report(turn, facts);
        if self.waiting.len() < MAX_WAITING {
            self.waiting.push(tool);
        }
    }

    /// Sizes only share a call's growth out among its tools, so they say nothing of tools with one name.
    pub fn needs_results(&self) -> bool {
        let is_telling = |tool: &Waiting| {
            tool.call.is_none() || tool.call == self.bare_call || tool.name != self.waiting[0].name
        };
        self.waiting.iter().any(is_telling) || self.awaits_agent()
    }

    fn awaits_agent(&self) -> bool {
        self.waiting.iter().any(|tool| tool.result_size.is_none() && starts_agent(&tool.name))
    }

    /// Takes a result, and returns the name of its tool.
    pub fn answer(&mut self, id: &str, size: usize, turn: Key, facts: &mut Facts) -> Option<&str> {
        let id = Key::of(id);
        let tool = self.waiting.iter_mut().find(|tool| tool.id == id && tool.result_size.is_none())?;
        tool.result_size = Some(size as u64);
        tool.report(turn, facts);
        Some(&tool.name)
    }

    /// Gives a call the tools that were asked for since the last one.
    pub fn give_to(&mut self, call: Key, time: Time, turn: Key, facts: &mut Facts) {
        self.waiting.retain(|tool| tool.call.is_none());
        self.bare_call = self.waiting.is_empty().then_some((call, time));
        for tool in &mut self.waiting {
            tool.call = Some((call, time));
            tool.report(turn, facts);
        }
    }

    /// Something other than a tool has made the turn go on.
    pub fn part_from_last_call(&mut self) {
        self.bare_call = None;
    }
}

impl Waiting {
    fn report(&self, turn: Key, facts: &mut Facts) {
        let Some((call, time)) = self.call else { return };
        let (key, name) = (call.and_number(self.number), self.name.clone());
        facts.tool(turn, ToolUse { key, name, call: Some(call), time, result_size: self.result_size });
    }
}

pub fn starts_agent(name: &str) -> bool {
    name == "spawn_agent"
}

/// A script that only calls one MCP tool goes by that tool's name.
pub fn name_of(call: &ToolCall) -> Name {
    if let Some(server) = call.namespace.as_deref().filter(|namespace| namespace.starts_with("mcp__")) {
        let name = format_smolstr!("{}__{}", server.trim_end_matches('_'), call.name.trim_start_matches('_'));
        return Text(name.as_str().into()).name();
    }
    let mut called = called_by_script(call);
    let only = called.next().filter(|first| first.starts_with("mcp__") && called.all(|next| next == *first));
    only.map_or_else(|| call.name.name(), |name| Text(name.into()).name())
}

/// The tools that the JavaScript of an `exec` calls.
pub fn called_by_script<'a>(call: &'a ToolCall) -> impl Iterator<Item = &'a str> {
    let script = if &*call.name == "exec" { call.input.written } else { &[] };
    SCRIPT_CALLS.find_iter(script).filter_map(move |at| {
        let rest = &script[at + SCRIPT_CALL.len()..];
        let end = rest.iter().position(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_')?;
        str::from_utf8(&rest[..end]).ok().filter(|_| rest[end] == b'(')
    })
}
