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
    /// Leaves the escapes alone, unless one stands in the way.
    pub fn starts_with(&self, opening: &str) -> bool {
        let same =
            self.written.iter().zip(opening.bytes()).take_while(|&(&a, b)| a == b && b != b'\\').count();
        same == opening.len() || (self.written.get(same) == Some(&b'\\') && self.text().starts_with(opening))
    }

    /// An impossible escape leaves the text as it was written.
    pub fn text(&self) -> &str {
        let read = || unescaped(self.written).unwrap_or_else(|_| Text::lossy(self.written));
        self.text.get_or_init(|| read().0.into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::jsonl::parse;

    #[test]
    fn an_opening_is_found_however_it_is_written() {
        for json in
            [r#""<a>\n""#, r#""\u003ca>""#, r#""<a\u003e b""#, r#""<a""#, r#""<\\a>""#, r#""<b>""#, r#""""#]
        {
            let (prose, text): (Prose, String) =
                (parse(json.as_bytes()).unwrap(), serde_json::from_str(json).unwrap());
            for opening in ["<a>", "<a>\n", r"<\a", r"<\\", ""] {
                assert_eq!(prose.starts_with(opening), text.starts_with(opening), "{json} {opening}");
            }
        }
    }
}
