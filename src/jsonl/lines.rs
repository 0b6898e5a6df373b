use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::search::mark_lines;
use crate::text::BYTE_ORDER_MARK;

/// Far above any real line; those with inline images reach tens of megabytes.
pub const MAX_LINE_BYTES: usize = 256 << 20;
/// Small enough to stay in the processor's cache between reading and splitting.
const CHUNK_BYTES: usize = 64 << 10;
/// Also in a buffer that a long line has grown, so that little is left once that line is returned.
const LONGEST_READ_BYTES: usize = 2 * CHUNK_BYTES;
/// A hook often finds only a few new lines, and fresh memory is dear.
const FIRST_BYTES: usize = 8 << 10;
/// Threads take turns at holding a line longer than this, so memory does not multiply by their number.
const HUGE_LINE_BYTES: usize = 16 << 20;

static HUGE_LINE: Mutex<()> = Mutex::new(());

#[derive(Debug, PartialEq)]
pub enum Line<'a> {
    /// `may_be_glued` is false if no record opens after its first byte.
    Whole { bytes: &'a [u8], may_be_glued: bool },
    /// The input ended before the newline: the line may still be being written.
    Unterminated(&'a [u8]),
    /// A line over the limit, which was passed over.
    TooLong,
}

/// Splits a stream on byte 0x0A, in memory that grows only with the longest line.
pub struct Lines<R> {
    input: R,
    buffer: Vec<u8>,
    /// In `buffer`: where the next line starts, and where input ends.
    start: usize,
    end: usize,
    opening: &'static [u8],
    /// In the input: the newlines ahead, and where `opening` may start.
    marks: VecDeque<u64>,
    /// The bytes dropped from the front of `buffer`.
    dropped: u64,
    limit: usize,
    turn: Option<MutexGuard<'static, ()>>,
}

impl<R: Read> Lines<R> {
    /// `opening` is what a record begins with. Lines over `limit` are passed over.
    pub fn new(input: R, opening: &'static [u8], limit: usize) -> Self {
        let (buffer, marks) = Default::default();
        Self { input, buffer, start: 0, end: 0, opening, marks, dropped: 0, limit, turn: None }
    }

    /// The number of bytes in the lines returned so far.
    pub fn position(&self) -> u64 {
        self.dropped + self.start as u64
    }

    pub fn next_line(&mut self) -> io::Result<Option<Line<'_>>> {
        let (mut too_long, mut may_be_glued) = (false, false);
        loop {
            while let Some(mark) = self.marks.pop_front() {
                let at = (mark - self.dropped) as usize;
                if self.buffer[at] != b'\n' {
                    may_be_glued |= at > self.start && self.may_open_at(at);
                    continue;
                }
                let bytes = &self.buffer[std::mem::replace(&mut self.start, at + 1)..at];
                too_long |= bytes.len() > self.limit;
                return Ok(Some(if too_long { Line::TooLong } else { Line::Whole { bytes, may_be_glued } }));
            }
            if too_long || self.end - self.start > self.limit {
                too_long = true;
                self.start = self.end;
            }
            if self.refill()? == 0 {
                self.start = self.end;
                let rest = (self.end > 0).then_some(Line::Unterminated(&self.buffer[..self.end]));
                return Ok(if too_long { Some(Line::TooLong) } else { rest });
            }
        }
    }

    /// Lets go of a huge line that has been returned. Call it before waiting for another thread.
    pub fn end_turn(&mut self) {
        if self.turn.is_some() {
            self.drop_returned();
            self.buffer = self.buffer[..self.end].to_vec();
            self.turn = None;
        }
    }

    fn may_open_at(&self, at: usize) -> bool {
        self.buffer[at..self.end].iter().zip(self.opening).all(|(byte, expected)| byte == expected)
    }

    fn drop_returned(&mut self) {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
        }
        self.dropped += self.start as u64;
        (self.start, self.end) = (0, self.end - self.start);
    }

    fn refill(&mut self) -> io::Result<usize> {
        let was_full = self.end == self.buffer.len();
        self.drop_returned();
        if self.end > HUGE_LINE_BYTES {
            self.turn.get_or_insert_with(|| HUGE_LINE.lock().unwrap_or_else(PoisonError::into_inner));
        } else {
            self.end_turn();
        }
        let room = self.buffer.len() - self.end;
        if room == 0 || (was_full && room < CHUNK_BYTES / 2) {
            // Doubling would take twice the limit for a line just under it.
            let more =
                if self.dropped == 0 && self.end == 0 { FIRST_BYTES } else { CHUNK_BYTES.max(self.end / 4) };
            self.buffer.reserve_exact(more);
            self.buffer.resize(self.buffer.len() + more, 0);
        }
        let room = &mut self.buffer[self.end..];
        let length = room.len().min(LONGEST_READ_BYTES);
        let read = self.input.read(&mut room[..length])?;
        mark_lines(&room[..read], self.opening, self.dropped + self.end as u64, &mut self.marks);
        self.end += read;
        Ok(read)
    }
}

/// Strips what editors and crashes leave at a line's edges: spaces, CR, NULs, a byte-order mark.
pub fn trim(line: &[u8]) -> &[u8] {
    let line = line.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(line);
    let is_content = |byte: &u8| *byte != 0 && !byte.is_ascii_whitespace();
    let start = line.iter().position(is_content).unwrap_or(line.len());
    let end = line.iter().rposition(is_content).map_or(start, |last| last + 1);
    &line[start..end]
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPENING: &[u8] = br#"{"type":"#;

    fn single(bytes: &[u8]) -> Line<'_> {
        Line::Whole { bytes, may_be_glued: false }
    }

    #[test]
    fn a_record_inside_a_line_is_noticed_wherever_a_read_ends() {
        for before in 0..140 {
            let torn = format!(r#"{{"type":"{}"#, "x".repeat(before));
            let (glued, whole) = (format!(r#"{torn}{{"type":1}}"#), r#"{"type":{"types":2}}"#);
            let input = format!("{glued}\n\n{torn}");
            for (first, second) in (0..input.len()).map(|end| input.as_bytes().split_at(end)) {
                let mut lines = Lines::new(first.chain(second), OPENING, MAX_LINE_BYTES);
                assert_eq!(
                    lines.next_line().unwrap(),
                    Some(Line::Whole { bytes: glued.as_bytes(), may_be_glued: true })
                );
                assert_eq!(lines.next_line().unwrap(), Some(single(b"")));
            }
            let input = format!("{whole}\n{torn}");
            let mut lines = Lines::new(input.as_bytes(), OPENING, MAX_LINE_BYTES);
            assert_eq!(lines.next_line().unwrap(), Some(single(whole.as_bytes())));
        }
    }

    #[test]
    fn lines_cross_chunks_and_overlong_ones_are_passed_over() {
        let long = "x".repeat(3 * CHUNK_BYTES);
        let input = format!("a\n{long}\n{long}{long}\nb\ntail");
        let mut lines = Lines::new(input.as_bytes(), OPENING, long.len());
        assert_eq!(lines.next_line().unwrap(), Some(single(b"a")));
        assert_eq!(lines.position(), 2);
        assert_eq!(lines.next_line().unwrap(), Some(single(long.as_bytes())));
        assert_eq!(lines.next_line().unwrap(), Some(Line::TooLong));
        assert_eq!(lines.next_line().unwrap(), Some(single(b"b")));
        assert_eq!(lines.next_line().unwrap(), Some(Line::Unterminated(b"tail")));
        assert_eq!(lines.next_line().unwrap(), None);
        assert_eq!(lines.position(), input.len() as u64);
    }

    #[test]
    fn a_huge_line_that_was_let_go_keeps_nobody_waiting() {
        let input = "x".repeat(HUGE_LINE_BYTES + 4 * CHUNK_BYTES) + "\na\nb\n";
        let mut lines = Lines::new(input.as_bytes(), OPENING, MAX_LINE_BYTES);
        assert!(
            matches!(lines.next_line().unwrap(), Some(Line::Whole { bytes, .. }) if bytes.len() > HUGE_LINE_BYTES)
        );
        assert!(lines.turn.is_some());
        lines.end_turn();
        assert!(lines.turn.is_none() && lines.buffer.len() <= LONGEST_READ_BYTES);
        assert_eq!(lines.next_line().unwrap(), Some(single(b"a")));
        assert_eq!(lines.position(), input.len() as u64 - 2);
    }

    #[test]
    fn edges_are_trimmed() {
        assert_eq!(trim(b"\xef\xbb\xbf\0\0 {\"a\": 1}\r\0"), b"{\"a\": 1}");
        assert_eq!(trim(b"\0\r"), b"");
    }
}
