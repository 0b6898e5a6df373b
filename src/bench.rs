//! Doors into the inside for the benchmarks, fuzz targets and tests. Not a stable interface.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::clients::{Form, Intake};
use crate::config::{Config, Env};
use crate::ingest::{Found, Source};
use crate::jsonl::{self, BadLine, Line, Lines};
use crate::ledger::{Ledger, Order};
use crate::model::{Facts, Name};
use crate::report::{By, Filter, Grouping, Query};
use crate::{attribute, clients, team};

pub fn client_names() -> impl Iterator<Item = &'static str> {
    clients::ALL.iter().map(|client| client.name())
}

/// A source, with its records as JSON lines whatever form it has.
pub struct Sample {
    pub client: &'static str,
    pub path: PathBuf,
    /// The same for the samples that go to the same reader.
    pub kind: String,
    pub lines: Vec<u8>,
}

/// The sources of every home at or below `folder`.
pub fn samples(folder: &Path) -> anyhow::Result<Vec<Sample>> {
    let mut samples = Vec::new();
    let mut walk =
        WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|entry| entry.path().is_dir());
    while let Some(entry) = walk.next().transpose()? {
        let sources = Found::in_home(&Env::at(entry.path())).sources;
        if !sources.is_empty() {
            walk.skip_current_dir();
        }
        for source in sources {
            samples.push(sample(source)?);
        }
    }
    Ok(samples)
}

fn sample(Source { client, path, form, .. }: Source) -> anyhow::Result<Sample> {
    let mut copier = Copier::default();
    match form {
        Form::Lines => copier.lines = fs::read(&path)?,
        Form::CompressedLines => copier.lines = zstd::decode_all(File::open(&path)?)?,
        Form::Document => copier.count(&fs::read(&path)?, Ok(())),
        Form::Rows => _ = client.read_rows(&path, None, &mut copier)?,
    }
    let opening = client.reader(&path, None).map(|reader| reader.opening()).unwrap_or_default();
    let kind = format!("{form:?} {}", opening.escape_ascii());
    Ok(Sample { client: client.name(), path, kind, lines: copier.lines })
}

#[derive(Default)]
struct Copier {
    facts: Facts,
    lines: Vec<u8>,
}

impl Intake for Copier {
    fn facts(&mut self) -> &mut Facts {
        &mut self.facts
    }

    fn count(&mut self, row: &[u8], _outcome: Result<(), BadLine>) {
        self.lines.extend(row.iter().filter(|&&byte| byte != b'\n').chain(b"\n"));
    }

    fn checkpoint(&mut self, _cursor: &dyn Fn() -> Vec<u8>) -> bool {
        true
    }
}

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

    /// Sizes are those of the text as written, so they change with its spelling.
    #[must_use]
    pub fn without_sizes(mut self) -> Self {
        for turn in self.facts.turns.values_mut() {
            turn.opening_bytes = turn.opening_bytes.min(1);
            turn.tools.iter_mut().for_each(|tool| tool.result_size = tool.result_size.map(|_| 0));
        }
        self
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
        let files = [export.to_owned()];
        team::import(&self.ledger, &files, team::Purpose::Look).map(drop)
    }

    /// The number of rows in the report by command.
    pub fn report(&self) -> anyhow::Result<usize> {
        let Self { ledger, config } = self;
        let query = Query { ledger, config, filter: Filter::default(), owner: Name::default() };
        let mut grouping = Grouping::new(&query, &[By::Command]);
        query.each(Order::Any, |run| {
            grouping.add(run);
            Ok(())
        })?;
        Ok(grouping.finish().rows.len())
    }
}
