//! The list of what may run.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use encoding_rs_io::DecodeReaderBytes;

use super::stock::loose_source;
use crate::config::Glob;
use crate::model::Invocation;

pub struct AllowList(Vec<Rule>);

/// `[personal/|project/]NAME[@VERSION]`.
struct Rule {
    source: Option<&'static str>,
    name: Glob,
    /// The name has a prefix, and so stands for a plugin's.
    has_prefix: bool,
    version: Option<Glob>,
}

/// How a use falls short of a rule, the nearest miss last.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Unrelated,
    Lookalike,
    OtherVersion,
    Match,
}

impl AllowList {
    pub fn load(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| DecodeReaderBytes::new(file).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read {}", path.display()))?;
        let text = String::from_utf8_lossy(&bytes);
        Self::parse(&text).map_err(|error| anyhow!("{}, {error:#}", path.display()))
    }

    fn parse(text: &str) -> Result<Self> {
        let lines = text.lines().flat_map(|line| line.split('\r')).zip(1..);
        let patterns =
            lines.map(|(line, number)| (line.split('#').next().unwrap_or_default().trim(), number));
        let rules = patterns
            .filter(|(pattern, _)| !pattern.is_empty())
            .map(|(pattern, number)| Rule::parse(pattern).with_context(|| format!("line {number}")));
        rules.collect::<Result<_>>().map(Self)
    }

    /// Fails, with the reason if a line came close, for a use that no line allows.
    pub fn check(&self, used: &Invocation) -> Result<(), Option<String>> {
        let Invocation { name, version, .. } = used;
        match self.0.iter().map(|rule| rule.fit(used)).max().unwrap_or(Fit::Unrelated) {
            Fit::Match => Ok(()),
            Fit::Unrelated => Err(None),
            Fit::Lookalike => Err(loose_source(used).map(|source| {
                format!("it is a {source} command or skill, not the plugin's; the line {source}/{name} would allow it")
            })),
            Fit::OtherVersion => Err(Some(match version {
                Some(version) => format!("it ran at version {version}"),
                None => "its line names a version, and the one that ran is not on record".to_owned(),
            })),
        }
    }
}

impl Rule {
    fn parse(line: &str) -> Result<Self> {
        let pattern = line.trim_matches(['"', '\'']);
        ensure!(!pattern.contains([',', ';', '\t', '"']), "write one pattern a line, not {line:?}");
        ensure!(!pattern.contains(char::is_control), "this is not text in UTF-8");
        let (source, rest) = [Invocation::PERSONAL, Invocation::PROJECT]
            .into_iter()
            .find_map(|source| Some((Some(source), pattern.strip_prefix(source)?.strip_prefix('/')?)))
            .unwrap_or((None, pattern));
        let (name, version) =
            rest.split_once('@').map_or((rest, None), |(name, version)| (name, Some(version.trim())));
        ensure!(!name.trim().is_empty() && version != Some(""), "{line:?} is not NAME or NAME@VERSION");
        ensure!(
            !name.contains(['[', '{'])
                && !version.is_some_and(|version| version.contains(['[', '{', '^', '~', '<', '>', '='])),
            "the only wildcards are * and ?, so {line:?} would match nothing"
        );
        Ok(Self {
            source,
            name: Glob::new(name),
            has_prefix: name.contains(':'),
            version: version.map(Glob::new),
        })
    }

    fn fit(&self, used: &Invocation) -> Fit {
        let loose = loose_source(used);
        let version = used.version.as_deref().unwrap_or_default();
        if !self.name.matches(&used.name) || (self.source.is_some() && self.source != loose) {
            Fit::Unrelated
        } else if self.has_prefix && self.source != loose {
            Fit::Lookalike
        } else if self.version.as_ref().is_some_and(|wanted| !wanted.matches(version)) {
            Fit::OtherVersion
        } else {
            Fit::Match
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(list: &str, name: &str, version: Option<&str>, source: &str) -> bool {
        let (version, source) = (version.map(Into::into), Some(source.into()));
        AllowList::parse(list)
            .unwrap()
            .check(&Invocation { version, source, ..Invocation::named(name) })
            .is_ok()
    }

    #[test]
    fn a_version_must_be_known_to_match() {
        assert!(allows("kit:*@3.*", "kit:pack", Some("3.1.0"), "store"));
        assert!(!allows("kit:*@3.*", "kit:pack", Some("30.0"), "store"));
        assert!(!allows("kit:*@3.*", "kit:pack", None, "store"));
        assert!(allows("kit:*@*", "kit:pack", None, "store"));
    }

    #[test]
    fn a_prefix_stands_for_a_plugin_unless_the_line_says_otherwise() {
        assert!(!allows("kit:*\nkit:pack\n*:*", "kit:pack", None, "project"));
        assert!(allows("project/kit:pack", "kit:pack", None, "project"));
        assert!(!allows("project/*", "kit:pack", None, "store"));
        assert!(!allows("project/*", "tidy", None, "personal"));
        assert!(allows("/Tidy  # ours", "tidy", None, "personal"));
        assert!(!allows("pack", "kit:pack", None, "store"));
    }
}
