//! cmdmeter's handlers among everyone's, in the `hooks` member of a client's settings.

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::program::is_hook;
use crate::clients::settings::{Slot, line};
use crate::json_text::{JsonText, Place};

/// The members of a handler that say what it runs. The others are the user's to add and change.
const LINE_MEMBERS: [&str; 6] = ["command", "bash", "exec", "args", "powershell", "commandWindows"];

/// A handler of cmdmeter's.
pub struct Handler {
    pub slot: Slot,
    pub program: String,
    /// False in a `hooks` or an event that a later one of the same name hides.
    pub is_heeded: bool,
    place: Place,
    /// What goes when it is removed: its group, if it is alone there.
    entry: Place,
}

/// In the order of the text.
pub fn ours(json: &JsonText) -> Vec<Handler> {
    let mut found = Vec::new();
    for list in json.members(&[], "hooks").iter().flat_map(|hooks| json.children(hooks)) {
        let Some(event) = json.name(&list) else { continue };
        let is_heeded =
            json.member(&[], "hooks").and_then(|hooks| json.member(&hooks, event)) == Some(list.clone());
        for (group, entry) in json.children(&list).into_iter().enumerate() {
            let handlers =
                json.member(&entry, "hooks").map_or(vec![entry.clone()], |list| json.children(&list));
            for (index, place) in handlers.iter().enumerate() {
                found.extend(program_of(&json.value(place)).map(|program| Handler {
                    slot: Slot { event: event.to_owned(), group, index },
                    program,
                    is_heeded,
                    place: place.clone(),
                    entry: if handlers.len() == 1 { &entry } else { place }.clone(),
                }));
            }
        }
    }
    found
}

/// Leaves one handler of ours for each of the wanted events, and no other. One that is there keeps its
/// place, since Codex trusts hooks by their places.
pub fn install(json: &mut JsonText, wanted: &[(&str, Value)], has_groups: bool) -> Result<()> {
    let mut missing = Vec::from_iter(wanted);
    let mut fates = Vec::new();
    for handler in ours(json) {
        let at = missing.iter().position(|(event, _)| handler.is_heeded && *event == handler.slot.event);
        fates.push((handler.place, at.map(|at| &missing.remove(at).1)));
    }
    // From the end, so that the places before stay valid.
    for (place, fresh) in fates.into_iter().rev() {
        match fresh {
            Some(fresh) => renew_line(json, &place, fresh)?,
            None => remove(json, &place)?,
        }
    }
    for (event, handler) in missing {
        add(json, event, if has_groups { json!({ "hooks": [handler] }) } else { handler.clone() })?;
    }
    Ok(())
}

pub fn uninstall(json: &mut JsonText) -> Result<()> {
    install(json, &[], false)
}

fn add(json: &mut JsonText, event: &str, entry: Value) -> Result<()> {
    let Some(hooks) = json.member(&[], "hooks") else {
        return json.append(&[], Some("hooks"), &json!({ event: [entry] }));
    };
    match (json.value(&hooks), json.member(&hooks, event)) {
        (Value::Null, _) => json.replace(&hooks, &json!({ event: [entry] })),
        (Value::Object(_), None) => json.append(&hooks, Some(event), &json!([entry])),
        (Value::Object(_), Some(list)) => match json.value(&list) {
            Value::Null => json.replace(&list, &json!([entry])),
            Value::Array(_) => json.append(&list, None, &entry),
            _ => bail!("\"hooks\".\"{event}\" is not a list"),
        },
        _ => bail!("\"hooks\" is not an object"),
    }
}

fn remove(json: &mut JsonText, place: &[usize]) -> Result<()> {
    let handler = ours(json).into_iter().find(|handler| handler.place == place);
    handler.map_or(Ok(()), |handler| json.remove_with_holders(&handler.entry))
}

fn renew_line(json: &mut JsonText, handler: &[usize], fresh: &Value) -> Result<()> {
    for name in LINE_MEMBERS {
        match (json.member(handler, name), fresh.get(name)) {
            (Some(old), Some(new)) if json.value(&old) != *new => json.replace(&old, new)?,
            (Some(old), None) => json.remove(&old)?,
            (None, Some(new)) => json.append(handler, Some(name), new)?,
            _ => {}
        }
    }
    Ok(())
}

/// The program of a handler that is exactly `cmdmeter-hook CLIENT EVENT`. Any other line is someone's own.
fn program_of(handler: &Value) -> Option<String> {
    let command = ["command", "bash", "exec"].into_iter().find_map(|key| handler[key].as_str())?;
    let (program, arguments) = match handler["args"].as_array() {
        Some(arguments) => (command.to_owned(), arguments.len()),
        None => line::words(command)?.split_first().map(|(program, rest)| (program.clone(), rest.len()))?,
    };
    (arguments == 2 && is_hook(&program)).then_some(program)
}
