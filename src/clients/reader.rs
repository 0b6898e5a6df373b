use memchr::memmem;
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

    /// The fast path, which deals with a line without parsing it if the line's head leaves no doubt.
    /// The facts and the state must come out as [`Reader::read`] would leave them.
    fn skim(&mut self, _line: &[u8], _facts: &mut Facts) -> Skim {
        Skim::MustParse
    }

    /// Parses one trimmed line. On an error, neither the state nor `facts` has changed.
    fn read(&mut self, line: &[u8], facts: &mut Facts) -> Result<(), BadLine>;
}

/// What a look at the head of a line came to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Skim {
    /// It holds nothing of interest.
    Skipped,
    /// It is a tool's result. Its id and size have been noted, and its text was passed over.
    Measured,
    /// Nothing has been done with it yet.
    MustParse,
}

impl Skim {
    pub fn skipped_if(is_idle: bool) -> Self {
        if is_idle { Self::Skipped } else { Self::MustParse }
    }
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
        let is_glued = may_be_glued && memmem::find(&line[1..], R::OPENING).is_some();
        if line.ends_with(b"}") && !is_glued && self.0.skim(line, facts) != Skim::MustParse {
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
        postcard::to_stdvec(&self.0).unwrap_or_default()
    }
}
