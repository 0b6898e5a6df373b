//! The names of skills, as Copilot reports them and as people type them.

use super::wire::Skill;
use crate::clients::SkillPath;
use crate::jsonl::Text;
use crate::model::{Invocation, Key, Name};

/// A skill by its bare name, with its plugin where it has one.
pub fn in_plugin(name: Name, plugin: Option<&Text>, version: Option<&Text>) -> Invocation {
    let plugin = plugin.map(Text::name);
    let name = match &plugin {
        Some(plugin) if !name.starts_with(&format!("{plugin}:")) => Name::new(format!("{plugin}:{name}")),
        _ => name,
    };
    Invocation { plugin, version: version.map(Text::name), ..Invocation::named(name) }
}

pub fn invocation(skill: &Skill) -> Invocation {
    let path = skill.path.as_deref().unwrap_or_default();
    let source = match skill.source.as_deref() {
        Some("personal-copilot" | "personal-agents") => Some(Name::new_static(Invocation::PERSONAL)),
        Some("project" | "inherited") => Some(Name::new_static(Invocation::PROJECT)),
        Some("builtin") => Some(Name::new_static(Invocation::BUILT_IN)),
        _ if skill.plugin_name.is_some() => marketplace(path),
        _ => SkillPath::parse(path).invocation(&skill.name).source,
    };
    let named = in_plugin(skill.name.name(), skill.plugin_name.as_ref(), skill.plugin_version.as_ref());
    Invocation { source, ..named }
}

fn marketplace(path: &str) -> Option<Name> {
    let mut parts = path.split(['/', '\\']).skip_while(|part| *part != "installed-plugins");
    parts.nth(1).filter(|market| *market != "_direct").map(Name::new)
}

/// The command that a word names, if it is a plugin's `goal`.
pub fn plugin_goal(word: &str) -> Option<Invocation> {
    let is_in_a_name = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
    word.strip_suffix(":goal")?.chars().all(is_in_a_name).then(|| typed_invocation(word))
}

/// In Copilot only a plugin's skills are typed with a prefix.
pub fn typed_invocation(word: &str) -> Invocation {
    let name = Text(word.into()).name();
    Invocation {
        plugin: name.split_once(':').map(|(plugin, _)| Name::new(plugin)),
        ..Invocation::named(name)
    }
}

/// Stands in for a typed word, which may be no command and so is never kept.
pub fn typed_key(word: &str) -> Key {
    Key::of("copilot typed").and(word.to_lowercase())
}

pub fn is_typed_as(skill: &Invocation, typed: Key) -> bool {
    [&skill.name, bare_name(&skill.name)].into_iter().any(|name| typed_key(name) == typed)
}

pub fn bare_name(name: &str) -> &str {
    name.rsplit_once(':').map_or(name, |(_, bare)| bare)
}
