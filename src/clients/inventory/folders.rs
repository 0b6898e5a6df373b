//! Finding skills and commands in a folder.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::definition::declared_name;
use super::{Installed, Inventory};
use crate::model::{Invocation, Name};

const SKILL_FILE: &str = "SKILL.md";

/// As deep as any client looks.
pub const ANY_DEPTH: usize = 6;

/// What a client calls a skill or command whose front matter and path disagree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Naming {
    ByPath,
    ByFrontMatter,
}

/// A plugin, or the person or project that a folder of skills belongs to.
#[derive(Clone, Debug)]
pub struct Provider {
    pub plugin: Option<Name>,
    pub version: Option<Name>,
    pub source: Option<Name>,
    pub is_enabled: bool,
}

impl Provider {
    /// For what is in no plugin; `source` is one of [`Invocation`]'s constants.
    pub fn loose(source: &str) -> Self {
        Self { plugin: None, version: None, source: Some(source.into()), is_enabled: true }
    }

    fn full_name(&self, name: Name) -> Name {
        match &self.plugin {
            Some(plugin) if name.split_once(':').is_none_or(|(prefix, _)| prefix != plugin) => {
                smol_str::format_smolstr!("{plugin}:{name}")
            }
            _ => name,
        }
    }

    pub fn provides(&self, name: Name, definition: PathBuf) -> Installed {
        let Self { plugin, version, source, is_enabled } = self.clone();
        let invocation = Invocation { name: self.full_name(name), plugin, version, revision: None, source };
        Installed { invocation, also_called: None, definition, is_enabled }
    }
}

impl Inventory {
    /// Adds the skill that `folder` is, or else those in folders down to `depth` below it.
    pub fn add_skills(&mut self, provider: &Provider, folder: &Path, depth: usize, naming: Naming) {
        if self.is_complete() || self.add_skill(provider, folder, Naming::ByFrontMatter) {
            return;
        }
        // Most skills are in a folder of their own name, which saves reading the others.
        if let Some(likely) = self.wanted.as_ref().and_then(|name| name.rsplit(':').next()) {
            self.add_skill(provider, &folder.join(likely), naming);
            if naming == Naming::ByPath && depth == 1 {
                return;
            }
        }
        let mut walk = walk(folder, depth);
        while !self.is_complete()
            && let Some(entry) = walk.next()
        {
            if entry.depth() > 0 && entry.file_type().is_dir() {
                self.add_skill(provider, entry.path(), naming);
            }
        }
    }

    /// Adds the skill that `folder` is, and says whether it is one.
    pub fn add_skill(&mut self, provider: &Provider, folder: &Path, naming: Naming) -> bool {
        let file = folder.join(SKILL_FILE);
        let is_skill = file.is_file();
        if is_skill {
            let by_path = Name::new(folder.file_name().unwrap_or_default().to_string_lossy());
            let declared = declared_name(&file).unwrap_or_else(|| by_path.clone());
            let (name, other) =
                if naming == Naming::ByPath { (by_path, declared) } else { (declared, by_path) };
            let also_called = (other != name).then(|| provider.full_name(other));
            self.add(Installed { also_called, ..provider.provides(name, file) });
        }
        is_skill
    }

    /// Adds the Markdown file `path`, or those down to `depth` below it: `a/b.md` is `a:b`.
    pub fn add_commands(&mut self, provider: &Provider, path: &Path, depth: usize, naming: Naming) {
        if self.is_complete() {
            return;
        }
        let is_markdown = |entry: &DirEntry| {
            entry.file_type().is_file() && entry.path().extension().is_some_and(|ending| ending == "md")
        };
        for entry in walk(path, depth).filter(is_markdown) {
            let declared = (naming == Naming::ByFrontMatter).then(|| declared_name(entry.path())).flatten();
            let name = declared.unwrap_or_else(|| command_name(&entry));
            self.add(provider.provides(name, entry.into_path()));
        }
    }
}

fn command_name(entry: &DirEntry) -> Name {
    let path = entry.path().with_extension("");
    let mut parts: Vec<_> =
        path.iter().rev().take(entry.depth().max(1)).map(|part| part.to_string_lossy()).collect();
    // A skill's folder among commands is one command.
    if parts.len() > 1 && entry.file_name() == SKILL_FILE {
        parts.remove(0);
    }
    parts.reverse();
    parts.join(":").into()
}

/// What is below `root`, without hidden files and `node_modules`.
pub fn walk(root: &Path, depth: usize) -> impl Iterator<Item = DirEntry> + use<> {
    let is_visible = |entry: &DirEntry| {
        let name = entry.file_name();
        entry.depth() == 0 || !(name.as_encoded_bytes().starts_with(b".") || name == "node_modules")
    };
    let walk = WalkDir::new(root).max_depth(depth).follow_links(true).sort_by_file_name();
    walk.into_iter().filter_entry(is_visible).flatten()
}
