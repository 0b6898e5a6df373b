//! Patterns over names, wherever people write them.

use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use wildmatch::WildMatch;

use crate::model::Name;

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

    /// Whether the pattern is this very text, in any case.
    pub fn is(&self, text: &str) -> bool {
        self.0.pattern_chars().iter().map(char::to_ascii_lowercase).eq(text.chars())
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
pub(super) struct Rules<T> {
    rules: Vec<(Glob, T)>,
    /// The place of each name's rule: a report asks a million times about the same few hundred names.
    found: Mutex<FxHashMap<Name, Option<usize>>>,
}

impl<T: PartialEq> Rules<T> {
    pub fn add(&mut self, pattern: &str, value: T) -> Result<(), String> {
        let glob = Glob::new(&pattern.to_lowercase());
        if self.rules.iter().any(|(other, its_value)| *other == glob && *its_value != value) {
            return Err(format!("{pattern:?} was already given another value"));
        }
        let place = self.rules.partition_point(|(other, _)| other.specificity() >= glob.specificity());
        self.rules.insert(place, (glob, value));
        self.found = Mutex::default();
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// The value of the best rule that matches any of the names.
    pub fn find(&self, names: &[&str]) -> Option<&T> {
        if self.is_empty() {
            return None;
        }
        let mut found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        let place = |name: &&str| {
            let search = || self.rules.iter().position(|(glob, _)| glob.matches(name));
            *found.entry(Name::new(name)).or_insert_with(search)
        };
        names.iter().filter_map(place).min().map(|place| &self.rules[place].1)
    }
}
