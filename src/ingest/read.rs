//! Reading one source from its cursor on, in pieces.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::Source;
use super::discover::is_absence;
use crate::clients::{Form, Reading};
use crate::jsonl::{self, Line, Lines, MAX_LINE_BYTES};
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
    pub work: Work,
    pub problem: Option<String>,
    pub is_cut_short: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub bytes: u64,
    pub lines: u64,
    pub skipped: u64,
    /// Of the skipped lines, those over the size limit.
    pub too_long: u64,
    pub time: Duration,
}

/// Gives `send` the source's new facts piece by piece, until it returns false or `deadline` passes.
pub fn read<'a>(
    source: &'a Source,
    cursor: Option<Cursor>,
    deadline: Option<Instant>,
    send: &mut dyn FnMut(Piece<'a>) -> bool,
) {
    let cursor =
        cursor.filter(|cursor| cursor.reader == source.client.reader_version() && cursor.state.is_some());
    let result = Pass::start(source, deadline, send).and_then(|mut pass| {
        let result = match source.form {
            Form::Lines => pass.lines(cursor),
            Form::CompressedLines => pass.compressed_lines(),
            Form::Document => pass.document(),
            Form::Rows => pass.rows(cursor),
        };
        if result.is_ok() || pass.work.lines > 0 || pass.cursor.finished {
            pass.cursor.finished |= result.is_ok() && !pass.stopped;
            pass.flush();
        }
        result
    });
    if let Err(error) = result
        && !error.downcast_ref().is_some_and(is_absence)
    {
        let problem = Some(format!("cannot read {}: {error:#}", source.path.display()));
        send(Piece {
            source,
            facts: Facts::default(),
            cursor: None,
            work: Work::default(),
            problem,
            is_cut_short: false,
        });
    }
}

struct Pass<'a, 'b> {
    source: &'a Source,
    send: &'b mut dyn FnMut(Piece<'a>) -> bool,
    deadline: Option<Instant>,
    reader: Box<dyn Reading>,
    cursor: Cursor,
    facts: Facts,
    work: Work,
    began: Instant,
    stopped: bool,
}

impl<'a, 'b> Pass<'a, 'b> {
    fn start(
        source: &'a Source,
        deadline: Option<Instant>,
        send: &'b mut dyn FnMut(Piece<'a>) -> bool,
    ) -> Result<Self> {
        let reader = source.client.reader(&source.path, None).context("not a transcript")?;
        let (version, stamp) = source.version();
        let cursor = Cursor { reader: version, stamp, size: source.size, ..Cursor::default() };
        let began = Instant::now();
        let stopped = deadline.is_some_and(|deadline| began >= deadline);
        Ok(Self {
            source,
            send,
            deadline,
            reader,
            cursor,
            facts: Facts::default(),
            work: Work::default(),
            began,
            stopped,
        })
    }

    /// Goes on from a cursor whose fingerprint has been checked, if its state can be restored.
    fn resume(&mut self, cursor: &Cursor) {
        if let Some(reader) = self.source.client.reader(&self.source.path, cursor.state.as_deref()) {
            self.reader = reader;
            (self.cursor.position, self.cursor.skipped) = (cursor.position, cursor.skipped);
        }
    }

    fn lines(&mut self, cursor: Option<Cursor>) -> Result<()> {
        let (mut file, size) = (File::open(&self.source.path)?, self.source.size);
        // Taken before reading, so that a rewrite in mid-read shows the next time.
        self.cursor.fingerprint = fingerprint(&mut file, size)?;
        // A file that changed without growing was rewritten.
        if let Some(cursor) = cursor.filter(|cursor| cursor.size < size || cursor.stamp == self.source.stamp)
            && fingerprint(&mut file, cursor.size)? == cursor.fingerprint
        {
            self.resume(&cursor);
        }
        file.seek(SeekFrom::Start(self.cursor.position))?;
        self.stream(file.take(size.saturating_sub(self.cursor.position)))
    }

    fn compressed_lines(&mut self) -> Result<()> {
        let limit = self.source.size.saturating_mul(MAX_EXPANSION).saturating_add(MAX_LINE_BYTES as u64);
        let mut content = zstd::Decoder::new(File::open(&self.source.path)?)?.take(limit);
        self.stream(&mut content)?;
        if content.limit() == 0 {
            // Finished, or every scan would expand it again.
            self.cursor.finished = true;
            bail!("it expands more than any transcript does; stopped after {} MB", limit >> 20);
        }
        Ok(())
    }

    fn stream(&mut self, input: impl Read) -> Result<()> {
        let start = self.cursor.position;
        let mut lines = Lines::new(input, self.reader.opening(), MAX_LINE_BYTES);
        while !self.stopped
            && let Some(line) = lines.next_line()?
        {
            match line {
                Line::Whole { bytes, may_be_glued } => self.feed(bytes, may_be_glued),
                Line::Unterminated(line) if is_whole_record(line) => self.feed(line, true),
                Line::Unterminated(_) => break,
                Line::TooLong => self.pass_over(),
            }
            self.work.bytes += start + lines.position() - self.cursor.position;
            self.cursor.position = start + lines.position();
            lines.end_turn();
            self.flush_if_full();
        }
        Ok(())
    }

    fn document(&mut self) -> Result<()> {
        if self.source.size > MAX_LINE_BYTES as u64 {
            self.pass_over();
        } else {
            self.feed(&std::fs::read(&self.source.path)?, true);
        }
        self.work.bytes = self.source.size;
        Ok(())
    }

    /// The fingerprint of rows is a hash of the last one read.
    fn rows(&mut self, cursor: Option<Cursor>) -> Result<()> {
        let Source { client, path, .. } = self.source;
        let hash = |row: &[u8]| Key::of("row").and(row);
        let mut from = 0;
        if let Some(cursor) = cursor {
            client.rows(path, cursor.position, &mut |number, row| {
                if (number, hash(row)) == (cursor.position, cursor.fingerprint) {
                    self.resume(&cursor);
                    (self.cursor.fingerprint, from) = (cursor.fingerprint, self.cursor.position + 1);
                }
                false
            })?;
        }
        client.rows(path, from, &mut |number, row| {
            self.feed(row, true);
            self.work.bytes += row.len() as u64;
            (self.cursor.position, self.cursor.fingerprint) = (number, hash(row));
            self.flush_if_full();
            !self.stopped
        })
    }

    fn feed(&mut self, line: &[u8], may_be_glued: bool) {
        let line = jsonl::trim(line);
        self.work.lines += 1;
        if !line.is_empty() && self.reader.feed(line, may_be_glued, &mut self.facts).is_err() {
            self.work.skipped += 1;
        }
    }

    fn pass_over(&mut self) {
        self.work.lines += 1;
        self.work.skipped += 1;
        self.work.too_long += 1;
    }

    fn flush_if_full(&mut self) {
        if self.work.bytes >= PIECE_BYTES || self.work.lines >= PIECE_LINES {
            self.flush();
        }
    }

    fn flush(&mut self) {
        let work = Work { time: self.began.elapsed(), ..std::mem::take(&mut self.work) };
        self.cursor.skipped += work.skipped;
        let cursor = Some(Cursor { state: Some(self.reader.state()), ..self.cursor.clone() });
        let mut facts = std::mem::take(&mut self.facts);
        facts.sign(&Name::new_static(self.source.client.name()), self.cursor.reader);
        let is_wanted = (self.send)(Piece {
            source: self.source,
            facts,
            cursor,
            work,
            problem: None,
            is_cut_short: self.stopped,
        });
        self.began = Instant::now();
        self.stopped = !is_wanted || self.deadline.is_some_and(|deadline| self.began >= deadline);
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
