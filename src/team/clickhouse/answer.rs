//! A row of a query's result.

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use crate::model::Name;

pub struct Record(Map<String, Value>);

impl Record {
    /// `None` for an error that came up after the first rows, in either form that servers give it.
    pub fn parse(line: &str) -> Option<Self> {
        serde_json::from_str(line).ok().map(Self).filter(|record| !record.0.contains_key("exception"))
    }

    fn read<T>(&self, column: &str, read: impl Fn(&Value) -> Option<T>) -> Result<T> {
        self.0
            .get(column)
            .and_then(read)
            .with_context(|| format!("the server's answer has no sound {column}"))
    }

    pub fn name(&self, column: &str) -> Result<Name> {
        self.read(column, |value| value.as_str().map(Name::new))
    }

    pub fn number<T: TryFrom<i64>>(&self, column: &str) -> Result<T> {
        self.read(column, whole)
    }

    pub fn names(&self, column: &str) -> Result<Vec<Name>> {
        self.read(column, |value| value.as_array()?.iter().map(|name| name.as_str().map(Name::new)).collect())
    }

    pub fn numbers(&self, column: &str) -> Result<Vec<i64>> {
        self.read(column, |value| value.as_array()?.iter().map(whole).collect())
    }

    /// The choice whose place the column gives.
    pub fn one_of<T: Copy>(&self, column: &str, choices: &[T]) -> Result<T> {
        self.read(column, |value| choices.get(whole::<usize>(value)?).copied())
    }
}

/// Some servers put numbers of 64 bits in quotes.
fn whole<T: TryFrom<i64>>(value: &Value) -> Option<T> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())?.try_into().ok()
}
