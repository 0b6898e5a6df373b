//! cmdmeter's handlers among everyone's, in the `hooks` member of a client's settings.

use anyhow::{Result, bail};
use serde_json::{Map, Value, json};

use super::program::HOOK_NAME;
use crate::clients::settings::{Settings, Slot};

/// Event names, each with its list of handlers or of groups of handlers.
#[derive(Clone, Default, PartialEq)]
pub struct HookList(pub Map<String, Value>);

impl HookList {
    /// Each of cmdmeter's handlers, with the program that it runs.
    pub fn ours(&self) -> Vec<(Slot, String)> {
        let mut found = Vec::new();
        for (event, entries) in &self.0 {
            for (group, entry) in entries.as_array().into_iter().flatten().enumerate() {
                let handlers = entry["hooks"].as_array().map_or(std::slice::from_ref(entry), Vec::as_slice);
                found.extend(handlers.iter().enumerate().filter_map(|(index, handler)| {
                    Some((Slot { event: event.clone(), group, index }, program_of(handler)?))
                }));
            }
        }
        found
    }

    /// Leaves one handler of ours for each event. One that is there keeps its place, since Codex
    /// trusts hooks by their places.
    pub fn install(&mut self, client: &dyn Settings, has_groups: bool, program: &str) -> Result<()> {
        let mut missing = client.events().to_vec();
        self.retain_ours(|event, handler| {
            let at = missing.iter().position(|wanted| *wanted == event);
            at.map(|at| *handler = client.handler(program, missing.remove(at))).is_some()
        });
        for event in missing {
            let handler = client.handler(program, event);
            let entry = if has_groups { json!({ "hooks": [handler] }) } else { handler };
            match self.0.entry(event).or_insert(Value::Null) {
                Value::Array(entries) => entries.push(entry),
                vacant @ Value::Null => *vacant = json!([entry]),
                _ => bail!("\"hooks\".\"{event}\" is not a list"),
            }
        }
        Ok(())
    }

    pub fn uninstall(&mut self) {
        self.retain_ours(|_, _| false);
    }

    /// Drops the handlers of ours that `keep` refuses, and the groups and events that held only those.
    fn retain_ours(&mut self, mut keep: impl FnMut(&str, &mut Value) -> bool) {
        self.0.retain(|event, entries| {
            let mut stays = |handler: &mut Value| program_of(handler).is_none() || keep(event, handler);
            prune(entries, |entry| match entry.get_mut("hooks") {
                Some(handlers) => prune(handlers, &mut stays),
                None => stays(entry),
            })
        });
    }
}

/// Filters a list, and returns false if that emptied it.
fn prune(list: &mut Value, stays: impl FnMut(&mut Value) -> bool) -> bool {
    let Some(items) = list.as_array_mut().filter(|items| !items.is_empty()) else { return true };
    items.retain_mut(stays);
    !items.is_empty()
}

/// The program of a handler that is exactly `cmdmeter-hook CLIENT EVENT`. Any other line is someone's own.
fn program_of(handler: &Value) -> Option<String> {
    let command = ["command", "bash", "exec"].into_iter().find_map(|key| handler[key].as_str())?;
    let (program, arguments) = match handler["args"].as_array() {
        Some(arguments) => (command.to_owned(), arguments.len()),
        None => shlex::split(command)?.split_first().map(|(program, rest)| (program.clone(), rest.len()))?,
    };
    let name = program.rsplit(['/', '\\']).next()?;
    (arguments == 2 && name.strip_suffix(".exe").unwrap_or(name) == HOOK_NAME).then_some(program)
}
