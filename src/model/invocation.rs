use serde::{Deserialize, Serialize};

use super::{Key, Name, Time};

/// A command or skill as it was when it ran.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Invocation {
    /// `plugin:name` or `name`, with no sigil.
    pub name: Name,
    /// Set only on evidence: a colon in the name does not prove a plugin.
    pub plugin: Option<Name>,
    pub version: Option<Name>,
    /// A hash of the definition.
    pub revision: Option<Name>,
    /// Where it came from: a marketplace's name or one of the constants below.
    pub source: Option<Name>,
}

impl Invocation {
    pub const PERSONAL: &str = "personal";
    pub const PROJECT: &str = "project";
    pub const BUILT_IN: &str = "built-in";

    pub fn named(name: impl Into<Name>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn built_in(name: impl Into<Name>) -> Self {
        Self { source: Some(Name::new_static(Self::BUILT_IN)), ..Self::named(name) }
    }

    /// Whether it is known to come from a personal or project folder, and so from no plugin.
    pub fn is_loose(&self) -> bool {
        matches!(self.source.as_deref(), Some(Self::PERSONAL | Self::PROJECT))
    }

    /// Merges another sighting, in any order. The longer name wins: it has the plugin's prefix.
    pub fn merge(&mut self, other: Self) {
        if (other.name.len(), &other.name) > (self.name.len(), &self.name) {
            self.name = other.name;
        }
        self.plugin = self.plugin.take().max(other.plugin);
        self.version = self.version.take().max(other.version);
        self.revision = self.revision.take().max(other.revision);
        self.source = self.source.take().max(other.source);
    }

    /// Fills what is unknown from what was installed when it ran. If that is no plugin's, neither is this.
    pub fn take_note(&mut self, installed: &Self) {
        self.fill_from(installed);
        if self.is_loose() {
            self.plugin = None;
        }
    }

    /// Fills what is unknown from `other`, and changes nothing that is known.
    pub fn fill_from(&mut self, other: &Self) {
        let fill = |mine: &mut Option<Name>, theirs: &Option<Name>| {
            if mine.is_none() {
                mine.clone_from(theirs);
            }
        };
        fill(&mut self.plugin, &other.plugin);
        fill(&mut self.version, &other.version);
        fill(&mut self.revision, &other.revision);
        fill(&mut self.source, &other.source);
    }
}

/// A skill loaded inside a turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SkillUse {
    /// Tells loads within one turn apart; sightings with the same key merge.
    pub key: Key,
    pub time: Time,
    pub skill: Invocation,
}

impl SkillUse {
    pub fn merge(&mut self, other: Self) {
        self.time = self.time.min(other.time);
        self.skill.merge(other.skill);
    }
}
