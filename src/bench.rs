//! Doors into the inside for the benchmarks, fuzz targets and tests. Not a stable interface.

use std::path::Path;

use crate::config::Config;
use crate::jsonl::{self, Line, Lines};
use crate::ledger::{Ledger, Order};
use crate::model::{Facts, Name};
use crate::report::{By, Filter, Grouping, Query};
use crate::{attribute, clients, team};

/// What a reader makes of a source, in a form that compares equal where the ledger would.
#[derive(Debug, PartialEq)]
pub struct Findings {
    facts: Facts,
    pub bad_lines: usize,
}

impl Findings {
    pub fn calls(&self) -> usize {
        self.facts.turns.values().map(|turn| turn.calls.len()).sum()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Parsing {
    FastPath,
    EveryLine,
    /// The fast path, with the reader saved and restored after each line.
    Resuming,
}

/// Gives `each` the lines of at most `limit` bytes, and returns how many were longer.
pub fn split_lines(bytes: &[u8], limit: usize, mut each: impl FnMut(&[u8])) -> usize {
    split(Lines::new(bytes, br#"{"type":"#, limit), |line, _| each(line))
}

fn split(mut lines: Lines<&[u8]>, mut each: impl FnMut(&[u8], bool)) -> usize {
    let mut too_long = 0;
    while let Ok(Some(line)) = lines.next_line() {
        match line {
            Line::Whole { bytes, may_be_glued } => each(bytes, may_be_glued),
            Line::Unterminated(bytes) => each(bytes, true),
            Line::TooLong => too_long += 1,
        }
    }
    too_long
}

/// Reads `bytes` as the client's source at `path`; `None` if that is not one.
pub fn read(client: &str, path: &Path, bytes: &[u8], parsing: Parsing) -> Option<Findings> {
    let client = clients::named(client)?;
    client.form(path)?;
    let mut reader = client.reader(path, None)?;
    let (mut facts, mut bad_lines) = (Facts::default(), 0);
    split(Lines::new(bytes, reader.opening(), jsonl::MAX_LINE_BYTES), |line, may_be_glued| {
        let result = match (jsonl::trim(line), parsing) {
            ([], _) => Ok(()),
            (line, Parsing::EveryLine) => reader.feed_parsing_all(line, &mut facts),
            (line, _) => reader.feed(line, may_be_glued, &mut facts),
        };
        bad_lines += usize::from(result.is_err());
        if parsing == Parsing::Resuming {
            reader = client.reader(path, Some(&reader.state())).expect("a saved reader can be restored");
        }
    });
    facts.sign(&Name::new_static(client.name()), client.reader_version());
    facts.turns.values_mut().for_each(|turn| turn.tidy());
    Some(Findings { facts, bad_lines })
}

/// A throwaway ledger with the default settings.
pub struct Scratch {
    ledger: Ledger,
    config: Config,
}

impl Scratch {
    pub fn new() -> anyhow::Result<Self> {
        Ok(Self { ledger: Ledger::throwaway()?, config: Config::default() })
    }

    /// Merges, links, prices and saves.
    pub fn write(&self, findings: Findings) -> anyhow::Result<()> {
        self.ledger.transaction(|| attribute::absorb(&self.ledger, &self.config, findings.facts).map(drop))
    }

    pub fn import(&self, export: &Path) -> anyhow::Result<()> {
        team::import(&self.ledger, export).map(drop)
    }

    /// The number of rows in the report by command.
    pub fn report(&self) -> anyhow::Result<usize> {
        let Self { ledger, config } = self;
        let query = Query { ledger, config, filter: Filter::default(), owner: Name::default() };
        let mut grouping = Grouping::new(&query, &[By::Command]);
        query.each(Order::Any, |run| {
            grouping.add(&run);
            Ok(())
        })?;
        Ok(grouping.finish().rows.len())
    }
}
