use memchr::memmem::Finder;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::jsonl::{self, BadLine};
use crate::model::Facts;

/// Records glued to one line that are still looked for.
const GLUE_RETRIES: usize = 8;

/// A state machine over the lines of one source. It does no I/O and sees no other source.
///
/// It is saved with the source's cursor, so it holds names and numbers only, and stays small however
/// long the source is. Saving and restoring it between any two lines changes nothing.
pub trait Reader: Serialize + DeserializeOwned + 'static {
    /// The bytes that a record begins with, to find one that is glued to a torn line.
    const OPENING: &'static [u8];

    /// The fast path: true only when the line's head positively shows that `read` would neither
    /// find a fact in it nor change the state.
    fn skips(&self, _line: &[u8]) -> bool {
        false
    }

    /// Reads one trimmed line. On an error, neither the state nor `facts` has changed.
    fn read(&mut self, line: &[u8], facts: &mut Facts) -> Result<(), BadLine>;
}

/// A [`Reader`] at work, whatever its type.
pub trait Reading {
    /// Reads a trimmed line by the fast path. A damaged line is an error even if a part was saved.
    fn feed(&mut self, line: &[u8], facts: &mut Facts) -> Result<(), BadLine>;

    /// As `feed`, but parses every line.
    fn feed_parsing_all(&mut self, line: &[u8], facts: &mut Facts) -> Result<(), BadLine>;

    fn state(&self) -> Vec<u8>;
}

/// Restores a reader from its saved state, or starts `fresh` where there is none.
pub fn resume<R: Reader>(state: Option<&[u8]>, fresh: impl FnOnce() -> R) -> Option<Box<dyn Reading>> {
    resume_with(state, fresh, |reader| reader)
}

/// As [`resume`], for a reader that needs more than its saved state: `equip` adds it.
pub fn resume_with<R: Reader>(
    state: Option<&[u8]>,
    fresh: impl FnOnce() -> R,
    equip: impl FnOnce(R) -> R,
) -> Option<Box<dyn Reading>> {
    let reader = equip(match state {
        Some(state) => postcard::from_bytes(state).ok()?,
        None => fresh(),
    });
    Some(Box::new(Running { reader, opening: Finder::new(R::OPENING) }))
}

struct Running<R> {
    reader: R,
    opening: Finder<'static>,
}

impl<R: Reader> Running<R> {
    fn looks_whole(&self, line: &[u8]) -> bool {
        line.strip_suffix(b"}")
            .is_some_and(|line| self.opening.find(line.get(1..).unwrap_or_default()).is_none())
    }
}

impl<R: Reader> Reading for Running<R> {
    fn feed(&mut self, line: &[u8], facts: &mut Facts) -> Result<(), BadLine> {
        if self.reader.skips(line) && self.looks_whole(line) {
            return Ok(());
        }
        self.feed_parsing_all(line, facts)
    }

    fn feed_parsing_all(&mut self, line: &[u8], facts: &mut Facts) -> Result<(), BadLine> {
        if line.starts_with(b"{") && self.reader.read(line, facts).is_ok() {
            return Ok(());
        }
        let mut from = 0;
        for at in self.opening.find_iter(line).filter(|&at| at > 0).take(GLUE_RETRIES) {
            // What comes before may be whole too, and lack only its newline.
            if line[from] == b'{' {
                _ = self.reader.read(jsonl::trim(&line[from..at]), facts);
            }
            if self.reader.read(&line[at..], facts).is_ok() {
                break;
            }
            from = at;
        }
        Err(BadLine)
    }

    fn state(&self) -> Vec<u8> {
        // An empty state fails to restore, which means a fresh read.
        postcard::to_stdvec(&self.reader).unwrap_or_default()
    }
}
