use memchr::memmem;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::jsonl::{self, BadLine};
use crate::model::Facts;

/// Records glued to one line that are still looked for.
const GLUE_RETRIES: usize = 8;
const USUAL_STATE_BYTES: usize = 512;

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
    /// Only a line that `may_be_glued` is searched for a second [`Reading::opening`].
    fn feed(&mut self, line: &[u8], may_be_glued: bool, facts: &mut Facts) -> Result<(), BadLine>;

    /// As `feed`, but parses every line.
    fn feed_parsing_all(&mut self, line: &[u8], facts: &mut Facts) -> Result<(), BadLine>;

    fn opening(&self) -> &'static [u8];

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
    Some(Box::new(Running(reader)))
}

struct Running<R>(R);

impl<R: Reader> Reading for Running<R> {
    fn feed(&mut self, line: &[u8], may_be_glued: bool, facts: &mut Facts) -> Result<(), BadLine> {
        let is_glued = || may_be_glued && memmem::find(&line[1..], R::OPENING).is_some();
        if line.ends_with(b"}") && self.0.skips(line) && !is_glued() {
            return Ok(());
        }
        self.feed_parsing_all(line, facts)
    }

    fn feed_parsing_all(&mut self, line: &[u8], facts: &mut Facts) -> Result<(), BadLine> {
        if line.starts_with(b"{") && self.0.read(line, facts).is_ok() {
            return Ok(());
        }
        let mut from = 0;
        for at in memmem::find_iter(line, R::OPENING).filter(|&at| at > 0).take(GLUE_RETRIES) {
            // What comes before may be whole too, and lack only its newline.
            if line[from] == b'{' {
                _ = self.0.read(jsonl::trim(&line[from..at]), facts);
            }
            if self.0.read(&line[at..], facts).is_ok() {
                break;
            }
            from = at;
        }
        Err(BadLine)
    }

    fn opening(&self) -> &'static [u8] {
        R::OPENING
    }

    fn state(&self) -> Vec<u8> {
        // An empty state fails to restore, which means a fresh read.
        postcard::to_extend(&self.0, Vec::with_capacity(USUAL_STATE_BYTES)).unwrap_or_default()
    }
}
