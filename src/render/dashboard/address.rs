//! The filters in a served page's address, and the addresses that its links lead to.

use crate::render::report::{key_name, label_text};
use crate::report::dashboard::Days;
use crate::report::{By, Label};

/// Flags of the command line without their dashes, each with its value.
#[derive(Clone, Default)]
pub struct Address(pub Vec<(String, String)>);

impl Address {
    pub(super) fn values(&self, flag: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(name, _)| name == flag).map(|(_, value)| value.as_str())
    }

    pub(super) fn without(&self, flags: &[&str]) -> Self {
        Self(self.0.iter().filter(|(name, _)| !flags.contains(&name.as_str())).cloned().collect())
    }

    pub(super) fn with(&self, flag: &str, value: &str) -> Self {
        let mut address = self.without(&[flag]);
        address.0.push((flag.to_owned(), value.to_owned()));
        address
    }

    pub(super) fn unfiltered(&self) -> Self {
        Self(self.0.iter().filter(|(name, _)| name == "timezone").cloned().collect())
    }

    pub(super) fn during(&self, days: Days) -> Self {
        self.with("since", &days.first.to_string()).with("until", &days.last.to_string())
    }

    pub(super) fn narrowed(&self, key: By, label: &Label) -> Option<Self> {
        Some(self.with(key_name(key), &pattern(key, label)?))
    }

    /// Relative, so that it keeps the token in the page's own address.
    pub(super) fn to(&self, path: &str, more: &[(&str, &str)]) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        let query = query.extend_pairs(&self.0).extend_pairs(more).finish();
        if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
    }
}

/// What a filter must say to select a label, if one can.
pub(super) fn pattern(key: By, label: &Label) -> Option<String> {
    match label {
        // A filter has no way to escape a star, but `?` matches it and little else.
        Label::Name(name) | Label::Command(name, _) => Some(name.replace('*', "?")),
        Label::None if key != By::Team => None,
        _ => Some(label_text(key, label)),
    }
}
