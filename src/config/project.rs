//! From a working directory to a project's name.

use std::fs;
use std::path::{Path, PathBuf};

use crate::model::{Name, Project};

pub fn project_of(folder: &str) -> Option<Project> {
    repository(Path::new(folder)).map(Project::Repository).or_else(|| by_name(folder))
}

fn repository(folder: &Path) -> Option<Name> {
    // A home kept in Git for its dotfiles is not the project of every folder below it.
    let home = std::env::home_dir();
    let mut candidates =
        folder.ancestors().take_while(|&above| above.is_absolute() && Some(above) != home.as_deref());
    let top = candidates.find(|above| above.join(".git").exists())?;
    let top = main_checkout(top).unwrap_or_else(|| top.to_owned());
    let name = top.file_name()?.to_string_lossy();
    Some(Name::new(name.strip_suffix(".git").unwrap_or(&name)))
}

/// A worktree's `.git` is a file that says `gitdir: <repository>/.git/worktrees/<name>`.
fn main_checkout(worktree: &Path) -> Option<PathBuf> {
    let pointer = Some(worktree.join(".git")).filter(|path| path.is_file())?;
    let own = worktree.join(fs::read_to_string(pointer).ok()?.strip_prefix("gitdir:")?.trim());
    let shared = own.parent().filter(|parent| parent.ends_with("worktrees"))?.parent()?;
    let is_hidden = shared.file_name()?.as_encoded_bytes().starts_with(b".");
    let checkout = if is_hidden { shared.parent()? } else { shared };
    Some(checkout.canonicalize().unwrap_or_else(|_| checkout.to_owned()))
}

/// For a folder that is gone, or on another machine with either kind of slash.
fn by_name(folder: &str) -> Option<Project> {
    let parts: Vec<&str> = folder.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
    let worktree = parts.windows(3).find(|parts| parts[1] == ".worktrees");
    worktree.map_or(parts.last(), |parts| parts.first()).map(|name| Project::Folder(Name::new(name)))
}
