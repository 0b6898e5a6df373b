//! Walking over JSON without building anything: most of a transcript's bytes are only passed over.

use super::BadLine;

/// Far above any real line, and far below what would exhaust a thread's stack.
const MAX_DEPTH: u32 = 256;
/// Keys and ids end within this many bytes, where a call to a vectorised search would not pay.
const SHORT_STRING_BYTES: usize = 48;

pub struct Scanner<'a> {
    /// What has not been passed yet.
    pub rest: &'a [u8],
    depth: u32,
}

impl<'a> Scanner<'a> {
    pub fn new(json: &'a [u8]) -> Self {
        Self { rest: json, depth: 0 }
    }

    /// The next byte that is not white space, left in place.
    #[inline]
    pub fn peek(&mut self) -> Result<u8, BadLine> {
        loop {
            match *self.rest {
                [byte @ (b'!'..), ..] => return Ok(byte),
                [b' ' | b'\t' | b'\r' | b'\n', ref rest @ ..] => self.rest = rest,
                _ => return Err(BadLine),
            }
        }
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Result<(), BadLine> {
        self.peek()?;
        self.word(&[byte])
    }

    #[inline]
    pub fn word(&mut self, word: &[u8]) -> Result<(), BadLine> {
        self.rest = self.rest.strip_prefix(word).ok_or(BadLine)?;
        Ok(())
    }

    /// Enters an object or array.
    pub fn open(&mut self, bracket: u8) -> Result<(), BadLine> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(BadLine) } else { self.expect(bracket) }
    }

    /// Moves to the next member or item, or past the closing `bracket` if there is none.
    #[inline]
    pub fn has_next(&mut self, bracket: u8, is_first: bool) -> Result<bool, BadLine> {
        if self.peek()? == bracket {
            self.depth -= 1;
            self.word(&[bracket]).map(|()| false)
        } else if is_first {
            Ok(true)
        } else {
            self.word(b",").map(|()| true)
        }
    }

    /// Passes a string, and returns what is between its quotes and whether that has escapes.
    #[inline]
    pub fn string(&mut self) -> Result<(&'a [u8], bool), BadLine> {
        self.expect(b'"')?;
        let bytes = self.rest;
        let (end, has_escapes) = string_end(bytes).ok_or(BadLine)?;
        self.rest = &bytes[end + 1..];
        Ok((&bytes[..end], has_escapes))
    }

    /// Passes the characters that a number may have.
    #[inline]
    pub fn number(&mut self) -> Result<&'a [u8], BadLine> {
        let is_part = |byte: &u8| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E');
        let number;
        (number, self.rest) = self.rest.split_at(self.rest.iter().take_while(|byte| is_part(byte)).count());
        if matches!(number, [b'0'..=b'9' | b'-', ..]) { Ok(number) } else { Err(BadLine) }
    }

    /// Passes any value, checking its structure but not what is inside its strings.
    pub fn skip(&mut self) -> Result<(), BadLine> {
        match self.peek()? {
            b'"' => self.string().map(drop),
            b'n' => self.word(b"null"),
            b't' => self.word(b"true"),
            b'f' => self.word(b"false"),
            opening @ (b'{' | b'[') => {
                self.open(opening)?;
                let (closing, mut is_first) = (if opening == b'{' { b'}' } else { b']' }, true);
                while self.has_next(closing, std::mem::take(&mut is_first))? {
                    if opening == b'{' {
                        self.string()?;
                        self.expect(b':')?;
                    }
                    self.skip()?;
                }
                Ok(())
            }
            _ => self.number().map(drop),
        }
    }
}

/// Splits off the string that `lead` opens, as it is written; the rest follows its closing quote.
#[inline]
pub fn string_after<'a>(lead: &[u8], bytes: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let bytes = bytes.strip_prefix(lead)?;
    let (end, _) = string_end(bytes)?;
    Some((&bytes[..end], &bytes[end + 1..]))
}

/// The position of a string's closing quote, and whether there are escapes before it.
#[inline]
fn string_end(bytes: &[u8]) -> Option<(usize, bool)> {
    let plain = plain_length(bytes)?;
    if bytes[plain] == b'"' { Some((plain, false)) } else { Some((closing_quote(bytes, plain)?, true)) }
}

/// The position of the first quote or backslash, sought eight bytes at a time.
#[inline]
fn plain_length(bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::MAX / 255;
    let mut at = 0;
    while at < SHORT_STRING_BYTES
        && let Some(word) = bytes[at..].first_chunk()
    {
        let word = u64::from_le_bytes(*word);
        // The lowest set bit marks the first byte that equals `byte`.
        let matches = |byte: u8| {
            let zeroed = word ^ (ONES * u64::from(byte));
            zeroed.wrapping_sub(ONES) & !zeroed & (ONES << 7)
        };
        match matches(b'"') | matches(b'\\') {
            0 => at += 8,
            found => return Some(at + found.trailing_zeros() as usize / 8),
        }
    }
    Some(at + memchr::memchr2(b'"', b'\\', &bytes[at..])?)
}

/// The first quote from `from` on that follows an even number of backslashes.
fn closing_quote(bytes: &[u8], from: usize) -> Option<usize> {
    let is_closing =
        |&at: &usize| bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0;
    memchr::memchr_iter(b'"', &bytes[from..]).map(|at| from + at).find(is_closing)
}
