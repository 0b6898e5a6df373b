//! Reading one source from its cursor on, in pieces.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::Source;
use super::discover::{Limit, is_absence};
use crate::clients::{Aside, Form, Intake, Reading};
use crate::jsonl::{self, BadLine, Line, LineCounts, Lines, MAX_LINE_BYTES};
use crate::ledger::Cursor;
use crate::model::{Facts, Key, Name};

/// A piece ends after this much input or this many lines, which bounds memory and a hook's overrun.
const PIECE_BYTES: u64 = 4 << 20;
const PIECE_LINES: u64 = 1024;
const FINGERPRINT_BYTES: u64 = 2048;
/// Transcripts compress about tenfold.
const MAX_EXPANSION: u64 = 200;

/// Facts, and the cursor that must be saved with them.
pub struct Piece<'a> {
    pub source: &'a Source,
    pub facts: Facts,
    /// `None` if the source could not be opened.
    pub cursor: Option<Cursor>,
    pub counts: LineCounts,
    pub time: Duration,
    pub problem: Option<String>,
    pub is_cut_short: bool,
}

/// Gives `send` the source's new facts piece by piece, until it returns false or `deadline` passes.
pub fn read<'a>(
    source: &'a Source,
    saved: Option<Cursor>,
    deadline: Option<Instant>,
    send: &mut dyn FnMut(Piece<'a>) -> bool,
) {
    let (reader, stamp) = source.version();
    let saved = saved.filter(|saved| saved.reader == reader && saved.state.is_some());
    let cursor = Cursor { reader, stamp, size: source.size, ..Cursor::default() };
    let (facts, counts, began) = (Facts::default(), LineCounts::default(), Instant::now());
    let stopped = deadline.is_some_and(|deadline| began >= deadline);
    let mut pass = Pass { source, send, deadline, cursor, facts, counts, began, stopped };
    let state = match source.form {
        Form::Lines => pass.lines(saved),
        Form::CompressedLines => pass.compressed_lines(),
        Form::Document => pass.document(),
        Form::Rows => pass.rows(saved),
    };
    match state {
        Ok(state) => {
            pass.cursor.finished = !pass.stopped;
            pass.flush(Some(state));
        }
        Err(error) => pass.fail(&error),
    }
}

/// One reading of a source. The method for each form returns the state to go on from.
struct Pass<'a, 'b> {
    source: &'a Source,
    send: &'b mut dyn FnMut(Piece<'a>) -> bool,
    deadline: Option<Instant>,
    cursor: Cursor,
    facts: Facts,
    counts: LineCounts,
    began: Instant,
    stopped: bool,
}

impl Intake for Pass<'_, '_> {
    fn facts(&mut self) -> &mut Facts {
        &mut self.facts
    }

    fn only_session(&self) -> Option<Name> {
        if let Limit::Session(session) = &self.source.limit { Some(session.clone()) } else { None }
    }

    fn count(&mut self, row: &[u8], outcome: Result<(), BadLine>) {
        self.counts.add(row, outcome);
    }

    fn threads(&self) -> usize {
        if self.deadline.is_some() { 1 } else { rayon::current_num_threads() }
    }

    fn take_over(&mut self, aside: Aside) {
        self.facts.append(aside.facts);
        self.counts += aside.counts;
    }

    fn checkpoint(&mut self, state: &dyn Fn() -> Vec<u8>) -> bool {
        if self.counts.bytes >= PIECE_BYTES || self.counts.lines >= PIECE_LINES {
            self.flush(Some(state()));
        }
        !self.stopped
    }
}

impl Pass<'_, '_> {
    fn reader(&self, state: Option<&[u8]>) -> Result<Box<dyn Reading>> {
        self.source.client.reader(&self.source.path, state).context("not a transcript")
    }

    fn lines(&mut self, saved: Option<Cursor>) -> Result<Vec<u8>> {
        let (mut file, size) = (File::open(&self.source.path)?, self.source.size);
        // Taken before reading, so that a rewrite in mid-read shows the next time.
        self.cursor.fingerprint = fingerprint(&mut file, size)?;
        // A file that changed without growing was rewritten.
        let reader = if let Some(saved) = saved
            && (saved.size < size || saved.stamp == self.source.stamp)
            && fingerprint(&mut file, saved.size)? == saved.fingerprint
            && let Ok(reader) = self.reader(saved.state.as_deref())
        {
            (self.cursor.position, self.cursor.skipped) = (saved.position, saved.skipped);
            reader
        } else {
            self.reader(None)?
        };
        file.seek(SeekFrom::Start(self.cursor.position))?;
        self.stream(reader, file.take(size.saturating_sub(self.cursor.position)))
    }

    fn compressed_lines(&mut self) -> Result<Vec<u8>> {
        let limit = self.source.size.saturating_mul(MAX_EXPANSION).saturating_add(MAX_LINE_BYTES as u64);
        let mut content = zstd::Decoder::new(File::open(&self.source.path)?)?.take(limit);
        let state = self.stream(self.reader(None)?, &mut content)?;
        if content.limit() == 0 {
            // Finished, or every scan would expand it again.
            self.cursor.finished = true;
            bail!("it expands more than any transcript does; stopped after {} MB", limit >> 20);
        }
        Ok(state)
    }

    fn stream(&mut self, mut reader: Box<dyn Reading>, input: impl Read) -> Result<Vec<u8>> {
        let start = self.cursor.position;
        let mut lines = Lines::new(input, reader.opening(), MAX_LINE_BYTES);
        while self.checkpoint(&|| reader.state())
            && let Some(line) = lines.next_line()?
        {
            match line {
                Line::Whole { bytes, may_be_glued } => self.feed(&mut *reader, bytes, may_be_glued),
                Line::Unterminated(line) if is_whole_record(line) => self.feed(&mut *reader, line, true),
                Line::Unterminated(_) => break,
                Line::TooLong => self.pass_over(),
            }
            self.counts.bytes += start + lines.position() - self.cursor.position;
            self.cursor.position = start + lines.position();
            lines.end_turn();
        }
        Ok(reader.state())
    }

    fn document(&mut self) -> Result<Vec<u8>> {
        if self.source.size > MAX_LINE_BYTES as u64 {
            self.pass_over();
        } else {
            self.feed(&mut *self.reader(None)?, &std::fs::read(&self.source.path)?, true);
        }
        self.counts.bytes = self.source.size;
        Ok(Vec::new())
    }

    fn rows(&mut self, saved: Option<Cursor>) -> Result<Vec<u8>> {
        let Cursor { state, skipped, .. } = saved.unwrap_or_default();
        self.cursor.skipped = skipped;
        self.source.client.read_rows(&self.source.path, state.as_deref(), self)
    }

    fn feed(&mut self, reader: &mut dyn Reading, line: &[u8], may_be_glued: bool) {
        let line = jsonl::trim(line);
        self.counts.lines += 1;
        if !line.is_empty() && reader.feed(line, may_be_glued, &mut self.facts).is_err() {
            self.counts.skipped += 1;
        }
    }

    fn pass_over(&mut self) {
        self.counts += LineCounts { bytes: 0, lines: 1, skipped: 1, too_long: 1 };
    }

    fn flush(&mut self, state: Option<Vec<u8>>) {
        let (counts, time) = (std::mem::take(&mut self.counts), self.began.elapsed());
        self.cursor.skipped += counts.skipped;
        let cursor = Some(Cursor { state, ..self.cursor.clone() });
        let mut facts = std::mem::take(&mut self.facts);
        if let Limit::Turns(wanted) = &self.source.limit {
            facts.turns.retain(|key, _| wanted.contains(key));
            facts.aliases.retain(|alias| alias.turn.is_none_or(|key| wanted.contains(&key)));
            facts.totals.clear();
        }
        facts.sign(&Name::new_static(self.source.client.name()), self.cursor.reader);
        let piece = Piece {
            source: self.source,
            facts,
            cursor,
            counts,
            time,
            problem: None,
            is_cut_short: self.stopped,
        };
        let is_wanted = (self.send)(piece);
        self.began = Instant::now();
        self.stopped = !is_wanted || self.deadline.is_some_and(|deadline| self.began >= deadline);
    }

    /// Keeps what was read before the error, and reports it unless the source is simply gone.
    fn fail(mut self, error: &anyhow::Error) {
        if self.counts.lines > 0 || self.cursor.finished {
            self.flush(None);
        }
        if !error.downcast_ref().is_some_and(is_absence) {
            let (source, (facts, counts, time)) = (self.source, Default::default());
            let problem = Some(format!("cannot read {}: {error:#}", source.path.display()));
            (self.send)(Piece { source, facts, cursor: None, counts, time, problem, is_cut_short: false });
        }
    }
}

/// Some clients end a file without a newline; a line still being written is not valid JSON.
fn is_whole_record(line: &[u8]) -> bool {
    let line = jsonl::trim(line);
    line.ends_with(b"}") && jsonl::parse::<jsonl::Ignored>(line).is_ok()
}

/// A hash of the file's identity, its first bytes, and its last bytes before `end`.
fn fingerprint(file: &mut File, end: u64) -> io::Result<Key> {
    let length = end.min(FINGERPRINT_BYTES);
    let mut bytes = Vec::with_capacity(2 * FINGERPRINT_BYTES as usize + 8);
    for start in [0, end - length] {
        file.seek(SeekFrom::Start(start))?;
        file.by_ref().take(length).read_to_end(&mut bytes)?;
    }
    #[cfg(unix)]
    bytes.extend(std::os::unix::fs::MetadataExt::ino(&file.metadata()?).to_le_bytes());
    Ok(Key::of("bytes").and(bytes))
}
