//! Patterns over names, wherever people write them.

use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

use wildmatch::WildMatch;

const WILDCARDS: [char; 2] = ['*', '?'];

/// Matches whole names, in any case: `*` stands for any text and `?` for one character.
#[derive(Clone, Debug, PartialEq)]
pub struct Glob(WildMatch);

impl Glob {
    /// A command's sigil, as in `/build` or `$build`, is no part of its name and is dropped.
    pub fn new(pattern: &str) -> Self {
        Self(WildMatch::new_case_insensitive(without_sigil(pattern)))
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.matches(name)
    }

    /// An exact name beats any pattern; then more fixed characters beat fewer.
    fn specificity(&self) -> (bool, usize) {
        let pattern = self.0.pattern_chars();
        let fixed = pattern.iter().filter(|character| !WILDCARDS.contains(character)).count();
        (fixed == pattern.len(), fixed)
    }
}

impl FromStr for Glob {
    type Err = Infallible;

    fn from_str(pattern: &str) -> Result<Self, Infallible> {
        Ok(Self::new(pattern))
    }
}

impl fmt::Display for Glob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

pub(super) fn without_sigil(name: &str) -> &str {
    name.trim().trim_start_matches(['/', '$'])
}

pub(super) fn has_wildcard(text: &str) -> bool {
    text.contains(WILDCARDS)
}

/// Globs with a value each. The most specific match wins, and the first among equals.
#[derive(Default)]
pub(super) struct Rules<T>(Vec<(Glob, T)>);

impl<T: PartialEq> Rules<T> {
    pub fn add(&mut self, pattern: &str, value: T) -> Result<(), String> {
        let glob = Glob::new(&pattern.to_lowercase());
        if self.0.iter().any(|(other, its_value)| *other == glob && *its_value != value) {
            return Err(format!("{pattern:?} was already given another value"));
        }
        let place = self.0.partition_point(|(other, _)| other.specificity() >= glob.specificity());
        self.0.insert(place, (glob, value));
        Ok(())
    }

    /// The value of the best rule that matches any of the names.
    pub fn find(&self, names: &[&str]) -> Option<&T> {
        self.0.iter().find(|(glob, _)| names.iter().any(|name| glob.matches(name))).map(|(_, value)| value)
    }
}
