//! The cells of one row as values, with errors that name the row, the column and the cause.

use std::borrow::Cow;
use std::fmt::Display;

use anyhow::{Error, Result, anyhow, bail};
use csv::ByteRecord;

use super::sheet::Header;
use super::{Column, END, FORMAT_1, FORMAT_2, lists, numbers};
use crate::model::{Name, RunId, Time};

const QUOTED_CHARACTERS: usize = 40;
const NOT_WHOLE: &str = "the row was cut short, or its cells have shifted";

pub struct Row<'a> {
    /// As a spreadsheet counts rows.
    pub number: u64,
    pub is_format_1: bool,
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
        let mut row =
            Self { number, is_format_1: false, header, record, exact: Vec::new(), decimal_mark: None };
        *decimal_mark = numbers::decimal_mark(&row.text(Column::CostUsd)).or(*decimal_mark);
        row.decimal_mark = *decimal_mark;
        row.check_format()?;
        let exact = str::from_utf8(header.cell(record, Column::Exact)).ok().and_then(lists::pairs);
        let by_column = |(name, value)| Some((Column::named(name)?, value));
        let exact = exact.and_then(|pairs| pairs.into_iter().map(by_column).collect());
        row.exact =
            exact.ok_or_else(|| row.fault(Column::Exact, "is not a list such as branch=1-2&user=007"))?;
        Ok(row)
    }

    /// Each row has its own, since a sheet may be pasted together from exports of both.
    fn check_format(&mut self) -> Result<()> {
        match self.text(Column::Format).to_ascii_lowercase().as_str() {
            FORMAT_1 => self.is_format_1 = true,
            FORMAT_2 if !self.header.lacks.is_empty() => {
                bail!("row {}: the header lacks the column {}", self.number, self.header.lacks.join(", "))
            }
            FORMAT_2 if self.text(Column::End).eq_ignore_ascii_case(END) => {}
            FORMAT_2 => bail!(self.fault(Column::End, format_args!("should be {END}: {NOT_WHOLE}"))),
            other if other.strip_prefix("cmdmeter-").is_some_and(|number| number.parse::<u32>().is_ok()) => {
                bail!(self.fault(Column::Format, "is a newer format; upgrade cmdmeter"))
            }
            _ => bail!(
                self.fault(Column::Format, format_args!("should be {FORMAT_1} or {FORMAT_2}: {NOT_WHOLE}"))
            ),
        }
        Ok(())
    }

    fn has_column(&self, column: Column) -> bool {
        !self.is_format_1 || column.is_in_format_1()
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
        if !self.has_column(column) {
            return Cow::default();
        }
        let cell = || String::from_utf8_lossy(self.header.cell(self.record, column));
        self.exact(column).map_or_else(cell, Cow::Borrowed)
    }

    pub(super) fn has_any(&self, columns: &[Column]) -> bool {
        columns.iter().any(|&column| !self.text(column).is_empty())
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

    /// A number that the row must have; zero where its format has no such column.
    pub(super) fn count<T: TryFrom<u64> + Default>(&self, column: Column) -> Result<T> {
        if self.has_column(column) { self.needs(column, Self::number) } else { Ok(T::default()) }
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
