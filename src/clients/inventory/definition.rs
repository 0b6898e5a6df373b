//! The file that defines a command or skill.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use crate::model::Name;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The same for every checkout of one text, on any platform. Revisions are stored, so this function
/// may never change. The letter in front keeps a spreadsheet from taking one for a number.
pub fn revision(file: &Path) -> Option<Name> {
    let mut text = fs::read(file).ok()?;
    text.retain(|&byte| byte != b'\r');
    let hash = xxh3_64(text.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(&text));
    Some(smol_str::format_smolstr!("h{:012x}", hash >> 16))
}

/// The `name` in the front matter. Clients accept much there that is not YAML, so no parser would do.
pub fn declared_name(file: &Path) -> Option<Name> {
    name_in(BufReader::new(File::open(file).ok()?))
}

fn name_in(text: impl BufRead) -> Option<Name> {
    let is_fence = |line: &str| line.trim_start_matches(BYTE_ORDER_MARK).trim_end() == "---";
    let mut lines = text.lines().map_while(Result::ok);
    lines.next().filter(|first| is_fence(first))?;
    let line = lines.take_while(|line| !is_fence(line)).find(|line| line.starts_with("name:"))?;
    let value = line.strip_prefix("name:")?.split(" #").next()?.trim().trim_matches(['"', '\'']);
    (!value.is_empty()).then(|| Name::new(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_front_matters_own_name_counts() {
        let name = |text: &str| name_in(text.as_bytes());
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
