//! The file that defines a command or skill.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use crate::model::Name;
use crate::text::BYTE_ORDER_MARK;

/// The same for every checkout of one text, on any platform. Revisions are stored, so this function
/// may never change. The letter in front keeps a spreadsheet from taking one for a number.
pub fn revision(file: &Path) -> Option<Name> {
    let mut text = fs::read(file).ok()?;
    text.retain(|&byte| byte != b'\r');
    let hash = xxh3_64(text.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(&text));
    Some(smol_str::format_smolstr!("h{:012x}", hash >> 16))
}

/// The lines between a definition's `---` fences. Clients accept much there that is not YAML, so no
/// parser would do.
#[derive(Default)]
pub struct FrontMatter(Vec<String>);

impl FrontMatter {
    pub fn of(file: &Path) -> Self {
        File::open(file).map(|file| Self::read(BufReader::new(file))).unwrap_or_default()
    }

    fn read(text: impl BufRead) -> Self {
        let is_fence = |line: &String| line.trim_start_matches(BYTE_ORDER_MARK).trim_end() == "---";
        let mut lines = text.lines().map_while(Result::ok);
        let is_fenced = lines.next().as_ref().is_some_and(is_fence);
        Self(lines.take_while(|line| is_fenced && !is_fence(line)).collect())
    }

    pub fn value(&self, key: &str) -> Option<Name> {
        unquoted(self.find(key)?.0)
    }

    /// A list written as `a, b`, as `[a, b]`, or as `- a` lines.
    pub fn list(&self, key: &str) -> Vec<Name> {
        let (inline, below) = self.find(key).unwrap_or_default();
        let items = below.iter().map_while(|line| line.trim_start().strip_prefix("- "));
        inline.split([',', '[', ']']).chain(items).filter_map(unquoted).collect()
    }

    /// The rest of the key's line, and the lines after it.
    fn find(&self, key: &str) -> Option<(&str, &[String])> {
        let mut lines = self.0.iter();
        let rest = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
        Some((rest, lines.as_slice()))
    }
}

fn unquoted(text: &str) -> Option<Name> {
    let value = text.split(" #").next()?.trim().trim_matches(['"', '\'']);
    (!value.is_empty()).then(|| Name::new(value))
}

pub fn declared_name(file: &Path) -> Option<Name> {
    FrontMatter::of(file).value("name")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_front_matters_own_name_counts() {
        let name = |text: &str| FrontMatter::read(text.as_bytes()).value("name");
        assert_eq!(name("\u{feff}---\r\nabout: a: b\r\nname: \"tidy\" # ours\r\n---\r\n").unwrap(), "tidy");
        assert_eq!(name("---\nauthor:\n  name: dev\n---\nname: body\n"), None);
        assert_eq!(name("# Tidy\nname: body\n"), None);
    }

    #[test]
    fn a_revision_follows_the_text_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let of = |name: &str, text: &str| {
            fs::write(folder.path().join(name), text).unwrap();
            revision(&folder.path().join(name)).unwrap()
        };
        assert_eq!(of("a.md", "One\nTwo\n"), of("b.md", "\u{feff}One\r\nTwo\r\n"));
        assert_ne!(of("a.md", "One\nTwo\n"), of("a.md", "One\nToo\n"));
        assert_eq!(of("a.md", ""), "h2d06800538d3");
    }
}
