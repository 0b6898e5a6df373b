//! Prompts and results are long and full of escapes, and most are measured but never read.

use std::cell::OnceCell;
use std::ops::Deref;

use super::values::unescaped;
use super::{BadLine, Parse, Scanner, Text};

/// A JSON string whose escapes are undone only once its text is asked for.
#[derive(Default)]
pub struct Prose<'a> {
    /// What stands between its quotes.
    pub written: &'a [u8],
    text: OnceCell<String>,
}

impl<'a> Parse<'a> for Prose<'a> {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), BadLine> {
        scanner.string().map(|written| self.written = written)
    }
}

impl Deref for Prose<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        self.text()
    }
}

impl Prose<'_> {
    /// An impossible escape leaves the text as it was written.
    pub fn text(&self) -> &str {
        let read = || unescaped(self.written).unwrap_or_else(|_| Text::lossy(self.written));
        self.text.get_or_init(|| read().0.into_owned())
    }
}
