//! The commands and skills of one turn. What is known of each arrives over several lines: the
//! request, its result, the skill's text, and the attribution on the next call.

use serde::{Deserialize, Serialize};

use super::wire::Assistant;
use crate::clients::SkillPath;
use crate::jsonl::Text;
use crate::model::{Facts, Invocation, Key, Name, SkillUse, Time, Turn};

/// More than a model asks for in one reply.
const MAX_WAITING: usize = 32;

#[derive(Default, Serialize, Deserialize)]
pub struct Skills {
    /// Asked for by the model and not yet answered, by tool use.
    requested: Vec<(Key, Name)>,
    /// Loaded since the last call.
    fresh: Vec<Load>,
    /// The skill that the turn's calls now carry.
    current: Option<Name>,
}

#[derive(Serialize, Deserialize)]
struct Load {
    role: Role,
    time: Time,
    skill: Invocation,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Role {
    /// The typed command of the turn.
    Command,
    /// A skill, by the tool use or the line that loaded it.
    Skill(Key),
    /// The `context: fork` skill that a subagent's whole turn runs.
    Forked,
}

/// Reports what is known of a command or skill of `turn`.
pub fn report(turn: Key, role: Role, time: Time, skill: Invocation, facts: &mut Facts) {
    let used = |key, skill| Turn { skills: vec![SkillUse { key, time, skill }], ..Turn::default() };
    let sighting = match role {
        Role::Command => Turn { command: Some(skill), ..Turn::default() },
        Role::Skill(key) => used(key, skill),
        // Should the turn that started it never be found, the skill names the run.
        Role::Forked => Turn { command: Some(skill.clone()), ..used(turn, skill) },
    };
    facts.turn(turn, sighting);
}

pub fn load_key(id: &str) -> Key {
    Key::of("claude skill").and(id)
}

impl Skills {
    pub fn request(&mut self, tool_use: &str, name: Name) {
        if self.requested.len() < MAX_WAITING {
            self.requested.push((load_key(tool_use), name));
        }
    }

    pub fn awaits_result(&self) -> bool {
        !self.requested.is_empty()
    }

    /// The name of the skill that a tool use asked for, now that it has been answered.
    pub fn answer(&mut self, tool_use: &str) -> Option<Name> {
        let key = load_key(tool_use);
        let at = self.requested.iter().position(|(requested, _)| *requested == key)?;
        Some(self.requested.remove(at).1)
    }

    pub fn load(&mut self, turn: Key, role: Role, time: Time, skill: Invocation, facts: &mut Facts) {
        if role != Role::Command {
            self.current = Some(skill.name.clone());
        }
        // A forked skill's name is so far only its folder's, and a report cannot be taken back.
        if role != Role::Forked {
            report(turn, role, time, skill.clone(), facts);
        }
        if self.fresh.len() < MAX_WAITING {
            self.fresh.push(Load { role, time, skill });
        }
    }

    /// Whether the model has just loaded this skill. In 2.0 its expansion looks typed.
    pub fn just_loaded(&self, name: &str) -> bool {
        self.fresh.iter().any(|load| load.role != Role::Command && is_same(name, &load.skill.name))
    }

    /// Adds what its folder shows to the skill that `tool_use` loaded, or else to the last one.
    pub fn locate(&mut self, turn: Key, tool_use: Option<&str>, folder: &str, facts: &mut Facts) {
        let role = tool_use.map(|id| Role::Skill(load_key(id)));
        let Some(load) = self.fresh.iter_mut().rfind(|load| role.is_none_or(|role| load.role == role)) else {
            return;
        };
        let located = SkillPath::parse(folder).invocation(&load.skill.name);
        load.rename(located.name.clone(), &mut self.current);
        load.skill = located;
        report(turn, load.role, load.time, load.skill.clone(), facts);
    }

    /// Notes the first line of a call, and gives the skill that the call carries.
    pub fn attribute(&mut self, turn: Key, line: &Assistant, facts: &mut Facts) -> Option<Name> {
        let attributed = line.attribution_skill.as_ref().map(Text::name);
        self.requested.clear();
        for mut load in self.fresh.drain(..) {
            let is_named = |name: &&Name| load.role == Role::Forked || is_same(name, &load.skill.name);
            if let Some(name) = attributed.as_ref().filter(is_named) {
                load.rename(name.clone(), &mut self.current);
            }
            // `attributionPlugin` is whatever precedes a colon, so a folder knows better. It is given
            // for the last load alone; the same rule serves the others.
            if line.attribution_plugin.is_some() && load.skill.source.is_none() {
                let prefix = load.skill.name.split_once(':').map(|(prefix, _)| Name::new(prefix));
                let is_attributed = attributed.as_ref() == Some(&load.skill.name);
                let stated = line.attribution_plugin.as_ref().filter(|_| is_attributed).map(Text::name);
                load.skill.plugin = stated.or(prefix);
            }
            report(turn, load.role, load.time, load.skill, facts);
        }
        // A subagent's attribution stays the inherited one, whatever it loads itself.
        self.current.clone().or(attributed)
    }
}

impl Load {
    fn rename(&mut self, name: Name, current: &mut Option<Name>) {
        if current.as_ref() == Some(&self.skill.name) {
            *current = Some(name.clone());
        }
        self.skill.name = name;
    }
}

/// Whether `spelled` is `canonical`, perhaps without its plugin's prefix.
fn is_same(canonical: &str, spelled: &str) -> bool {
    canonical.strip_suffix(spelled).is_some_and(|prefix| prefix.is_empty() || prefix.ends_with(':'))
}
