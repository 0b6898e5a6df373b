//! Names in cells: harmless to show, and exact to read back.

use std::borrow::Cow;
use std::fmt::Write;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::Column;
use crate::model::{Invocation, Name};

const ENCODED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b':').remove(b'/').remove(b'@');
/// A spreadsheet that speaks the language puts these in capitals, or translates them.
const TRUTH_VALUES: [&str; 12] = [
    "true",
    "false",
    "wahr",
    "falsch",
    "vrai",
    "faux",
    "vero",
    "falso",
    "verdadero",
    "verdadeiro",
    "waar",
    "onwaar",
];

/// Whether a name comes back unchanged from any spreadsheet, in any locale and code page.
pub fn is_sturdy(name: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._:/@".contains(&byte);
    if !name.starts_with(|first: char| first.is_ascii_alphanumeric()) || !name.bytes().all(is_plain) {
        return false;
    }
    if !name.bytes().any(|byte| byte.is_ascii_digit()) {
        return !TRUTH_VALUES.iter().any(|truth| truth.eq_ignore_ascii_case(name));
    }
    // Numbers and dates hold few words: `dec-1` and `usd5`; after a digit, `1e5` and `1-dec-3pm`.
    let too_few = if name.starts_with(|first: char| first.is_ascii_digit()) { 2 } else { 1 };
    name.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).nth(too_few).is_some()
}

/// Adds to a list such as `plugin_version=3.10&branch=caf%C3%A9`.
pub fn add_pair(pairs: &mut String, column: Column, value: &str) {
    let joint = if pairs.is_empty() { "" } else { "&" };
    let _ = write!(pairs, "{joint}{}={}", column.name(), utf8_percent_encode(value, ENCODED));
}

pub fn pairs(list: &str) -> Option<Vec<(Column, Cow<'_, str>)>> {
    list.split_terminator('&')
        .map(|pair| {
            let (name, value) = pair.split_once('=')?;
            Some((Column::named(name)?, percent_decode_str(value).decode_utf8().ok()?))
        })
        .collect()
}

/// What is known of a command or skill beside its name.
pub fn details(of: &Invocation) -> [(Column, Option<&Name>); 4] {
    [
        (Column::Plugin, of.plugin.as_ref()),
        (Column::PluginVersion, of.version.as_ref()),
        (Column::Revision, of.revision.as_ref()),
        (Column::Source, of.source.as_ref()),
    ]
}

/// One list of pairs, in which each `skill` is followed by its details.
pub fn encode_skills(skills: &[Invocation]) -> String {
    let mut list = String::new();
    for skill in skills {
        add_pair(&mut list, Column::Skill, &skill.name);
        for (column, value) in details(skill) {
            value.inspect(|value| add_pair(&mut list, column, value));
        }
    }
    list
}

pub fn decode_skills(list: &str) -> Option<Vec<Invocation>> {
    let mut skills = Vec::new();
    for (column, value) in pairs(list)? {
        let value = Name::new(value);
        match column {
            Column::Skill => skills.push(Invocation::named(value)),
            Column::Plugin => skills.last_mut()?.plugin = Some(value),
            Column::PluginVersion => skills.last_mut()?.version = Some(value),
            Column::Revision => skills.last_mut()?.revision = Some(value),
            Column::Source => skills.last_mut()?.source = Some(value),
            _ => return None,
        }
    }
    Some(skills)
}
