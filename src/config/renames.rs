//! Old names of commands, skills or projects, and the names under which reports show them.

use super::glob::{Rules, has_wildcard, without_sigil};
use crate::model::Name;

#[derive(Default)]
pub(super) struct Renames(Rules<Name>);

impl Renames {
    pub fn add(&mut self, old: &str, new: &str) -> Result<(), String> {
        let new = Name::new(without_sigil(new));
        if new.is_empty() || has_wildcard(&new) {
            return Err(format!("a rename needs one name to merge into, not {new:?}"));
        }
        let old = without_sigil(old);
        if new != old && self.of_command(&new) == old {
            return Err(format!("{old:?} and {new:?} are renamed to each other"));
        }
        self.0.add(old, new)
    }

    pub fn of_command(&self, command: &Name) -> Name {
        self.follow(command, |name| self.rename(name))
    }

    pub fn of_project(&self, project: &Name) -> Name {
        self.follow(project, |name| self.0.find(&[name]).cloned())
    }

    /// Follows renames to the last name.
    fn follow(&self, first: &Name, step: impl Fn(&str) -> Option<Name>) -> Name {
        let (mut name, mut passed) = (first.clone(), Vec::new());
        while !self.0.is_empty()
            && let Some(next) = step(&name).filter(|next| !passed.contains(next))
        {
            passed.push(std::mem::replace(&mut name, next));
        }
        name
    }

    /// A rule for a bare name also holds inside any plugin, but never moves a command to another.
    fn rename(&self, command: &str) -> Option<Name> {
        self.0.find(&[command]).cloned().or_else(|| {
            let (plugin, bare) = command.split_once(':')?;
            let new = self.0.find(&[bare])?;
            match new.split_once(':') {
                Some((its_plugin, _)) => (its_plugin == plugin).then(|| new.clone()),
                None => Some(smol_str::format_smolstr!("{plugin}:{new}")),
            }
        })
    }
}
