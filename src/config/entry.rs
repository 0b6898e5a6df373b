//! A key of `config.toml` with its value, read so that every complaint knows its place.

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

/// What is wrong, and at which byte of the file.
pub struct Problem {
    pub offset: usize,
    pub message: String,
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub key: &'a str,
    pub offset: usize,
    pub value: &'a Spanned<DeValue<'a>>,
}

/// In the order of the file.
pub fn entries<'a>(table: &'a DeTable<'a>) -> Vec<Entry<'a>> {
    let mut entries: Vec<_> = table
        .iter()
        .map(|(key, value)| Entry { key: key.get_ref(), offset: key.span().start, value })
        .collect();
    entries.sort_by_key(|entry| entry.offset);
    entries
}

impl<'a> Entry<'a> {
    pub fn problem(self, message: impl Into<String>) -> Problem {
        Problem { offset: self.offset, message: message.into() }
    }

    pub fn must_be(self, wanted: &str) -> Problem {
        let hint = if self.value.get_ref().is_table() { "; put a name that has dots in quotes" } else { "" };
        self.problem(format!("{:?} must be {wanted}{hint}", self.key))
    }

    pub fn unknown(self, known: &[&str]) -> Problem {
        self.problem(format!("unknown key {:?}; the keys here are {}", self.key, known.join(", ")))
    }

    pub fn table(self) -> Result<Vec<Self>, Problem> {
        self.value.get_ref().as_table().map(entries).ok_or_else(|| self.must_be("a table"))
    }

    /// The items of a list, each under this key.
    pub fn list(self) -> Option<Vec<Self>> {
        let items = self.value.get_ref().as_array()?.iter();
        Some(items.map(|value| Self { value, offset: value.span().start, ..self }).collect())
    }

    pub fn text(self, wanted: &str) -> Result<&'a str, Problem> {
        let text = self.value.get_ref().as_str().map(str::trim).filter(|text| !text.is_empty());
        text.ok_or_else(|| self.must_be(&format!("{wanted}, in quotes")))
    }

    /// A number that is not negative, and small enough to be meant.
    pub fn number(self, wanted: &str) -> Result<f64, Problem> {
        let number = f64::deserialize(ValueDeserializer::from(self.value.clone())).ok();
        number.filter(|number| (0.0..=1e9).contains(number)).ok_or_else(|| self.must_be(wanted))
    }
}
