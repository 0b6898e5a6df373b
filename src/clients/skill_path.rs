use crate::model::{Invocation, Name};

/// What the path of a skill's folder, or of its `SKILL.md`, tells about the skill. Transcripts from
/// any platform are read on any other, so both slashes count.
#[derive(Debug, Default, PartialEq)]
pub struct SkillPath<'a> {
    /// The name of the skill's own folder.
    pub folder: &'a str,
    plugin: Option<&'a str>,
    version: Option<&'a str>,
    source: Option<&'a str>,
}

impl<'a> SkillPath<'a> {
    pub fn parse(path: &'a str) -> Self {
        let mut parts: Vec<&str> = path.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
        parts.pop_if(|last| last.eq_ignore_ascii_case("SKILL.md"));
        let folder = parts.last().copied().unwrap_or_default();
        let cached = parts.windows(6).rev().find_map(|window| match *window {
            ["plugins", "cache", market, plugin, version, _] => Some((market, plugin, version)),
            // Claude Code's `plugins` folder can be moved, and have any name.
            [_, "cache", market, plugin, version, "skills"] if is_version(version) => {
                Some((market, plugin, version))
            }
            _ => None,
        });
        match cached {
            Some((market, plugin, version)) => {
                let version = (version != "unknown").then_some(version);
                Self { folder, plugin: Some(plugin), version, source: Some(market) }
            }
            None => Self { folder, source: loose_source(&parts), ..Self::default() },
        }
    }

    /// The skill called `name`, with what the path shows. A plugin's skill gets its prefix.
    pub fn invocation(&self, name: &str) -> Invocation {
        let name = match self.plugin {
            Some(plugin) if !name.contains(':') => smol_str::format_smolstr!("{plugin}:{name}"),
            _ => Name::new(name),
        };
        Invocation {
            name,
            plugin: self.plugin.map(Name::new),
            version: self.version.map(Name::new),
            revision: None,
            source: self.source.map(Name::new),
        }
    }
}

/// A release's number or a commit's hash.
fn is_version(text: &str) -> bool {
    let is_hash = text.len() >= 7 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash || text == "unknown" || text.starts_with(|first: char| first.is_ascii_digit())
}

/// Tells `<home>/.claude/skills/…` from `<project>/.claude/skills/…`, for any client's dot folder.
fn loose_source(parts: &[&str]) -> Option<&'static str> {
    let at = parts.windows(2).rposition(|pair| pair[0].starts_with('.') && pair[1] == "skills")?;
    if parts.get(at + 2) == Some(&".system") {
        return Some(Invocation::BUILT_IN);
    }
    let in_home = matches!(parts[..at], ["~" | "root"] | [.., "home"] | [.., "home" | "Users", _]);
    Some(if in_home { Invocation::PERSONAL } else { Invocation::PROJECT })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cached_plugin_shows_its_marketplace_and_version() {
        let path = SkillPath::parse(r"C:\Users\a\.claude\plugins\cache\shop\kit\3.1.0\skills\build\SKILL.md");
        let skill = path.invocation(path.folder);
        assert_eq!(skill.name, "kit:build");
        assert_eq!((skill.version.as_deref(), skill.source.as_deref()), (Some("3.1.0"), Some("shop")));
    }

    #[test]
    fn loose_skills_are_personal_or_a_projects() {
        let source = |path| SkillPath::parse(path).source;
        assert_eq!(source("/home/a/.claude/skills/tidy"), Some("personal"));
        assert_eq!(source("/home/a/shop/.agents/skills/tidy/SKILL.md"), Some("project"));
        assert_eq!(source("/home/a/.codex/skills/.system/plan/SKILL.md"), Some("built-in"));
        assert_eq!(source("/src/market/kit/skills/build"), None);
    }
}
