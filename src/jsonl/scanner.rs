//! Walking over JSON without building anything: most of a transcript's bytes are only passed over.

use ascii::AsciiStr;

use super::BadLine;
use super::search::{nested_length, split_any, split_plain, string_after};

/// A number of fewer digits fits in an `i64`.
const SAFE_DIGITS: usize = 19;

pub struct Scanner<'a> {
    /// What has not been passed yet.
    pub rest: &'a [u8],
}

impl<'a> Scanner<'a> {
    pub fn new(json: &'a [u8]) -> Self {
        Self { rest: json }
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
        self.word(&[byte]).or_else(|_| self.peek_past_space().and_then(|_| self.word(&[byte])))
    }

    #[inline]
    pub fn word(&mut self, word: &[u8]) -> Result<(), BadLine> {
        self.rest = self.rest.strip_prefix(word).ok_or(BadLine)?;
        Ok(())
    }

    /// Moves to the next member or item, or past the closing `bracket` if there is none.
    #[inline(always)]
    pub fn has_next(&mut self, bracket: u8, is_first: bool) -> Result<bool, BadLine> {
        if self.peek()? == bracket {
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
        self.expect(b'{')?;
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

    /// Passes a string if it is short, ASCII and without escapes, as nearly all that are read are.
    #[inline(always)]
    pub fn plain_string(&mut self) -> Option<&'a str> {
        let (bytes, rest) = split_plain(self.rest.strip_prefix(b"\"")?)?;
        let text = AsciiStr::from_ascii(bytes).ok()?;
        self.rest = rest;
        Some(text.as_str())
    }

    /// Passes a string, and returns what is between its quotes.
    pub fn string(&mut self) -> Result<&'a [u8], BadLine> {
        self.peek()?;
        let written;
        (written, self.rest) = string_after(b"\"", self.rest).ok_or(BadLine)?;
        Ok(written)
    }

    /// Passes a number if it is digits alone, as nearly all are.
    #[inline(always)]
    pub fn whole_number(&mut self) -> Option<u64> {
        let mut number = 0;
        for at in 0..SAFE_DIGITS {
            match self.rest.get(at) {
                Some(byte @ b'0'..=b'9') => number = number * 10 + u64::from(byte - b'0'),
                Some(b',' | b'}') | None if at > 0 => {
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

    /// Passes any value. What is inside a string, an object or an array is not checked.
    #[inline]
    pub fn skip(&mut self) -> Result<(), BadLine> {
        match self.rest.strip_prefix(b"\"").and_then(split_plain) {
            Some((_, rest)) => {
                self.rest = rest;
                Ok(())
            }
            None => self.skip_any(),
        }
    }

    #[inline(never)]
    fn skip_any(&mut self) -> Result<(), BadLine> {
        match self.peek()? {
            b'"' => split_any(&self.rest[1..]).map(|(_, rest)| self.rest = rest).ok_or(BadLine),
            b'n' => self.word(b"null"),
            b't' => self.word(b"true"),
            b'f' => self.word(b"false"),
            b'{' | b'[' => {
                nested_length(self.rest).map(|length| self.rest = &self.rest[length..]).ok_or(BadLine)
            }
            _ => self.number(),
        }
    }
}
