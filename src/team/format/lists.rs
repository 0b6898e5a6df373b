//! Lists in one cell, as percent-encoded pairs: `skill=kit:port&plugin=kit&plugin_version=3.10`.
//! A pair with the list's leading key starts an item, and the pairs after it describe that item.

use std::borrow::Cow;
use std::fmt::{Display, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::model::{Invocation, Money, Name, ToolCost};

const ENCODED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b':').remove(b'/').remove(b'@');

pub fn add_pair(list: &mut String, key: &str, value: impl Display) {
    let joint = if list.is_empty() { "" } else { "&" };
    let _ = write!(list, "{joint}{key}={}", utf8_percent_encode(&value.to_string(), ENCODED));
}

pub fn pairs(list: &str) -> Option<Vec<(&str, Cow<'_, str>)>> {
    list.split_terminator('&')
        .map(|pair| {
            let (key, value) = pair.split_once('=')?;
            Some((key, percent_decode_str(value).decode_utf8().ok()?))
        })
        .collect()
}

/// What is known of a command or skill beside its name, under the names of its columns.
pub fn details(of: &Invocation) -> [(&'static str, Option<&Name>); 4] {
    let Invocation { name: _, plugin, version, revision, source } = of;
    [("plugin", plugin), ("plugin_version", version), ("revision", revision), ("source", source)]
        .map(|(key, value)| (key, value.as_ref()))
}

/// `None` for a key that is not among the [`details`].
pub fn set_detail(of: &mut Invocation, key: &str, value: &str) -> Option<()> {
    let detail = match key {
        "plugin" => &mut of.plugin,
        "plugin_version" => &mut of.version,
        "revision" => &mut of.revision,
        "source" => &mut of.source,
        _ => return None,
    };
    *detail = Some(value.into());
    Some(())
}

pub fn add_skill(list: &mut String, skill: &Invocation) {
    add_pair(list, "skill", &skill.name);
    for (key, value) in details(skill) {
        value.inspect(|value| add_pair(list, key, value));
    }
}

pub fn encode_skills(skills: &[Invocation]) -> String {
    let mut list = String::new();
    skills.iter().for_each(|skill| add_skill(&mut list, skill));
    list
}

pub fn decode_skills(list: &str) -> Option<Vec<Invocation>> {
    let mut skills = Vec::new();
    for (key, value) in pairs(list)? {
        match key {
            "skill" => skills.push(Invocation::named(value)),
            _ => set_detail(skills.last_mut()?, key, &value)?,
        }
    }
    Some(skills)
}

pub fn encode_tools(tools: &[ToolCost]) -> String {
    let mut list = String::new();
    for ToolCost { name, uses, tokens, cost } in tools {
        add_pair(&mut list, "tool", name);
        let _ = write!(list, "&uses={uses}&tokens={tokens}&cost_nanos={}", cost.0);
    }
    list
}

pub fn decode_tools(list: &str) -> Option<Vec<ToolCost>> {
    let mut tools = Vec::new();
    for tool in pairs(list)?.chunks(4) {
        let [("tool", name), ("uses", uses), ("tokens", tokens), ("cost_nanos", cost)] = tool else {
            return None;
        };
        let cost = Money(cost.parse().ok().filter(|&nanos| nanos >= 0)?);
        ToolCost { name: Name::new(name), uses: uses.parse().ok()?, tokens: tokens.parse().ok()?, cost }
            .add_to(&mut tools);
    }
    Some(tools)
}
