//! Walking over JSON without building anything: most of a transcript's bytes are only passed over.

use super::BadLine;
use super::strings::{split_any, split_plain, string_after};

/// Far above any real line, and far below what would exhaust a thread's stack.
const MAX_DEPTH: u32 = 256;
/// A number of fewer digits fits in an `i64`.
const SAFE_DIGITS: usize = 19;

pub struct Scanner<'a> {
    /// What has not been passed yet.
    pub rest: &'a [u8],
    depth: u32,
}

/// What is between a string's quotes.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub bytes: &'a [u8],
    pub has_escapes: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(json: &'a [u8]) -> Self {
        Self { rest: json, depth: 0 }
    }

    /// The next byte that is not white space, left in place.
    #[inline]
    pub fn peek(&mut self) -> Result<u8, BadLine> {
        match *self.rest {
            [byte @ (b'!'..), ..] => Ok(byte),
            _ => self.peek_past_space(),
        }
    }

    #[cold]
    fn peek_past_space(&mut self) -> Result<u8, BadLine> {
        while let [b' ' | b'\t' | b'\r' | b'\n', rest @ ..] = self.rest {
            self.rest = rest;
        }
        self.rest.first().copied().ok_or(BadLine)
    }

    #[inline(always)]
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
    #[inline(always)]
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

    /// Enters an object, and says whether it has a member.
    #[inline]
    pub fn enter_object(&mut self) -> Result<bool, BadLine> {
        self.open(b'{')?;
        self.has_next(b'}', true)
    }

    /// Moves to the key of an object's next member, or past the closing brace if there is none.
    #[inline(always)]
    pub fn has_next_member(&mut self) -> Result<bool, BadLine> {
        if let [b',', rest @ ..] = self.rest
            && let [b'"', ..] = rest
        {
            self.rest = rest;
            return Ok(true);
        }
        Ok(self.has_next(b'}', false)? && self.peek().map(|_| true)?)
    }

    /// Passes a key, quotes included, if it comes next.
    #[inline(always)]
    pub fn takes(&mut self, key: &str) -> bool {
        self.word(key.as_bytes()).is_ok()
    }

    /// Passes a string.
    #[inline(always)]
    pub fn string(&mut self) -> Result<Written<'a>, BadLine> {
        self.plain(b"\"", b"\"").map_or_else(|| self.any_string(), Ok)
    }

    /// Passes an object's next key and its colon, or the closing brace if there is none.
    #[inline(always)]
    fn key(&mut self, is_first: bool) -> Result<Option<Written<'a>>, BadLine> {
        let key = if is_first { self.plain(b"\"", b"\":") } else { self.plain(b",\"", b"\":") };
        match (key, self.rest) {
            (Some(_), _) => Ok(key),
            (None, [b'}', ..]) => self.has_next(b'}', is_first).map(|_| None),
            _ => self.any_key(is_first),
        }
    }

    /// The usual case in one step: a short string without escapes, and no white space around it.
    #[inline(always)]
    fn plain(&mut self, lead: &[u8], ending: &[u8]) -> Option<Written<'a>> {
        let bytes;
        (bytes, self.rest) = split_plain(self.rest.strip_prefix(lead)?, ending)?;
        Some(Written { bytes, has_escapes: false })
    }

    #[inline(never)]
    fn any_string(&mut self) -> Result<Written<'a>, BadLine> {
        self.expect(b'"')?;
        let bytes;
        (bytes, self.rest) = split_any(self.rest).ok_or(BadLine)?;
        Ok(Written { bytes, has_escapes: memchr::memchr(b'\\', bytes).is_some() })
    }

    #[inline(never)]
    fn any_key(&mut self, is_first: bool) -> Result<Option<Written<'a>>, BadLine> {
        if !self.has_next(b'}', is_first)? {
            return Ok(None);
        }
        let key = self.any_string()?;
        self.expect(b':').map(|()| Some(key))
    }

    /// Passes a number if it is digits alone, as nearly all are.
    #[inline]
    pub fn whole_number(&mut self) -> Option<u64> {
        let mut number = 0;
        for (at, &byte) in self.rest.iter().enumerate().take(SAFE_DIGITS) {
            match byte {
                b'0'..=b'9' => number = number * 10 + u64::from(byte - b'0'),
                b',' | b'}' if at > 0 => {
                    self.rest = &self.rest[at..];
                    return Some(number);
                }
                _ => break,
            }
        }
        None
    }

    /// Passes the characters that a number may have.
    #[inline]
    fn number(&mut self) -> Result<(), BadLine> {
        let is_part = |byte: &u8| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E');
        let number;
        (number, self.rest) = self.rest.split_at(self.rest.iter().take_while(|byte| is_part(byte)).count());
        if matches!(number, [b'0'..=b'9' | b'-', ..]) { Ok(()) } else { Err(BadLine) }
    }

    /// Passes any value, checking its structure but not what is inside its strings.
    #[inline(never)]
    pub fn skip(&mut self) -> Result<(), BadLine> {
        self.skip_value()
    }

    #[inline(always)]
    fn skip_value(&mut self) -> Result<(), BadLine> {
        match self.peek()? {
            b'"' => string_after(b"\"", self.rest).map(|(_, rest)| self.rest = rest).ok_or(BadLine),
            b'n' => self.word(b"null"),
            b't' => self.word(b"true"),
            b'f' => self.word(b"false"),
            b'{' => self.skip_object(),
            b'[' => self.skip_array(),
            _ => self.number(),
        }
    }

    #[inline(never)]
    fn skip_object(&mut self) -> Result<(), BadLine> {
        self.open(b'{')?;
        let mut is_first = true;
        while self.key(std::mem::take(&mut is_first))?.is_some() {
            self.skip_value()?;
        }
        Ok(())
    }

    fn skip_array(&mut self) -> Result<(), BadLine> {
        self.open(b'[')?;
        let mut is_first = true;
        while self.has_next(b']', std::mem::take(&mut is_first))? {
            self.skip()?;
        }
        Ok(())
    }
}
