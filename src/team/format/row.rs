//! The cells of one row as values, with errors that name the row, the column and the cause.

use std::borrow::Cow;
use std::fmt::Display;

use anyhow::{Error, Result, anyhow};
use csv::ByteRecord;

use super::sheet::Header;
use super::{Column, VERSION, names, numbers};
use crate::model::{Name, RunId, Time};

const QUOTED_CHARACTERS: usize = 40;

pub struct Row<'a> {
    /// As a spreadsheet counts rows.
    pub number: u64,
    header: &'a Header,
    record: &'a ByteRecord,
    exact: Vec<(Column, Cow<'a, str>)>,
    decimal_mark: Option<char>,
}

impl<'a> Row<'a> {
    /// `decimal_mark` is what the file's rows have shown so far; this row may add to it.
    pub fn new(
        number: u64,
        header: &'a Header,
        record: &'a ByteRecord,
        decimal_mark: &mut Option<char>,
    ) -> Result<Self> {
        let mut row = Self { number, header, record, exact: Vec::new(), decimal_mark: None };
        *decimal_mark = numbers::decimal_mark(&row.text(Column::CostUsd)).or(*decimal_mark);
        row.decimal_mark = *decimal_mark;
        let format = row.text(Column::Format).to_ascii_lowercase();
        if format != VERSION {
            let is_newer =
                format.strip_prefix("cmdmeter-").is_some_and(|version| version.parse::<u32>().is_ok());
            let cause = if is_newer {
                "is a newer format; upgrade cmdmeter".to_owned()
            } else {
                format!("should be {VERSION}: the row was cut short, or its cells have shifted")
            };
            return Err(row.fault(Column::Format, cause));
        }
        let exact = str::from_utf8(header.cell(record, Column::Exact)).ok().and_then(names::pairs);
        row.exact =
            exact.ok_or_else(|| row.fault(Column::Exact, "is not a list such as branch=1-2&user=007"))?;
        Ok(row)
    }

    pub(super) fn fault(&self, column: Column, cause: impl Display) -> Error {
        let value: String = self.text(column).chars().take(QUOTED_CHARACTERS).collect();
        let value = if value.is_empty() { "the empty cell".to_owned() } else { format!("{value:?}") };
        anyhow!("row {}, column {}: {value} {cause}", self.number, column.name())
    }

    fn exact(&self, column: Column) -> Option<&str> {
        self.exact.iter().find(|(known, _)| *known == column).map(|(_, value)| &**value)
    }

    pub(super) fn text(&self, column: Column) -> Cow<'_, str> {
        let cell = || String::from_utf8_lossy(self.header.cell(self.record, column));
        self.exact(column).map_or_else(cell, Cow::Borrowed)
    }

    /// `None` for an empty cell.
    fn parsed<T, E: Display>(
        &self,
        column: Column,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Option<T>> {
        let text = self.text(column);
        (!text.is_empty()).then(|| parse(&text).map_err(|cause| self.fault(column, cause))).transpose()
    }

    /// A value that no row is without.
    pub(super) fn needs<T>(
        &self,
        column: Column,
        read: impl Fn(&Self, Column) -> Result<Option<T>>,
    ) -> Result<T> {
        read(self, column)?.ok_or_else(|| self.fault(column, "has lost its value"))
    }

    pub(super) fn name(&self, column: Column) -> Result<Option<Name>> {
        if let Some(name) = self.exact(column) {
            return Ok(Some(Name::new(name)));
        }
        self.parsed(column, |name| match name {
            _ if name.contains('\u{fffd}') => Err("is not UTF-8; save the file as CSV UTF-8"),
            _ if name.starts_with('#') => Err("is a spreadsheet's error, not a name"),
            _ => Ok(Name::new(name)),
        })
    }

    pub(super) fn number<T: TryFrom<u64>>(&self, column: Column) -> Result<Option<T>> {
        self.parsed(column, |text| {
            T::try_from(numbers::whole(text, self.decimal_mark)?).or(Err("is too large"))
        })
    }

    pub(super) fn id(&self, column: Column) -> Result<Option<RunId>> {
        self.parsed(column, |text| text.parse().map_err(|rule| format!("is damaged: {rule}")))
    }

    pub(super) fn stamp(&self, column: Column) -> Result<Option<Time>> {
        self.parsed(column, |text| {
            let time = text.strip_prefix(['t', 'T']).and_then(|ms| Time::from_millis(ms.parse().ok()?));
            time.ok_or("is damaged: a stamp is `t` and the milliseconds since 1970")
        })
    }

    pub(super) fn word<T: Copy>(
        &self,
        column: Column,
        all: &[T],
        spell: fn(T) -> &'static str,
    ) -> Result<Option<T>> {
        self.parsed(column, |text| {
            let words = || all.iter().map(|&word| spell(word)).collect::<Vec<_>>().join(", ");
            let found = all.iter().copied().find(|&word| spell(word).eq_ignore_ascii_case(text));
            found.ok_or_else(|| format!("is none of {}", words()))
        })
    }
}
