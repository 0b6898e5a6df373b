//! Prompts and results are long and full of escapes, and mostly their first words settle what they are.

use std::cell::OnceCell;

use memchr::memmem;

use super::values::unescaped;
use super::{BadLine, Parse, Scanner, Text};

/// A JSON string whose escapes are undone only as far as is asked for.
#[derive(Default)]
pub struct Prose<'a> {
    written: &'a [u8],
    text: OnceCell<String>,
}

impl<'a> Parse<'a> for Prose<'a> {
    fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), BadLine> {
        scanner.string().map(|written| self.written = written)
    }
}

impl Prose<'_> {
    pub fn text(&self) -> &str {
        self.text.get_or_init(|| read(self.written).0.into_owned())
    }

    pub fn starts_with(&self, opening: &str) -> bool {
        let mut pairs = self.written.iter().zip(opening.as_bytes());
        match pairs.find(|&(byte, wanted)| byte != wanted || *byte == b'\\') {
            Some((b'\\', _)) => self.text().starts_with(opening),
            Some(_) => false,
            None => self.written.len() >= opening.len(),
        }
    }

    pub fn first_line(&self) -> String {
        let is_escape = |&at: &usize| {
            self.written[..at].iter().rev().take_while(|&&byte| byte == b'\\').count().is_multiple_of(2)
        };
        let end = memmem::find_iter(self.written, br"\n").find(is_escape).unwrap_or(self.written.len());
        read(&self.written[..end]).split('\n').next().unwrap_or_default().to_owned()
    }
}

/// An impossible escape leaves the text as it was written.
fn read(written: &[u8]) -> Text<'_> {
    unescaped(written).unwrap_or_else(|_| Text::lossy(written))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::jsonl::parse;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn it_reads_as_the_whole_text_would(text in r#"[<n"\\\né]{0,8}"#, other in r"[<n\\]{0,3}") {
            let usual = serde_json::to_string(&text).unwrap();
            let escaped: String = text.chars().map(|letter| format!("\\u{:04x}", letter as u32)).collect();
            for json in [usual, format!("\"{escaped}\"")] {
                let prose: Prose = parse(json.as_bytes()).unwrap();
                prop_assert_eq!(prose.starts_with(&other), text.starts_with(&other));
                prop_assert!(text.char_indices().all(|(end, _)| prose.starts_with(&text[..end])));
                prop_assert_eq!(prose.first_line(), text.split('\n').next().unwrap());
                prop_assert_eq!(prose.text(), &text);
            }
        }
    }
}
