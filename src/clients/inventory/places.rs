//! Where to look.

use std::fs;
use std::path::{Path, PathBuf};

use crate::config::Env;

/// The folders whose skills hold in `folder`: it and those above it, up to its repository's top.
/// A home is no project: what it holds is personal.
pub fn project_folders<'a>(env: &Env, folder: &'a Path) -> Vec<&'a Path> {
    let homes = [Some(env.home.clone()), env.home.canonicalize().ok(), std::env::home_dir()];
    let mut folders = Vec::new();
    for above in folder.ancestors().take_while(|above| !homes.iter().flatten().any(|home| home == above)) {
        folders.push(above);
        if above.join(".git").exists() {
            break;
        }
    }
    folders
}

/// Where a path from a client's index is now. The home may have been copied from elsewhere, even
/// from another platform; then it holds the end of that path.
pub fn locate(env: &Env, recorded: &str) -> PathBuf {
    let path = env.expand(Path::new(recorded));
    if path.starts_with(&env.home) || (env.is_current() && path.exists()) {
        return path;
    }
    let parts: Vec<&str> = recorded.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
    let mut endings = (1..parts.len()).map(|first| env.home.join(parts[first..].iter().collect::<PathBuf>()));
    endings.find(|moved| moved.exists()).unwrap_or(path)
}

/// Sorted by name.
pub fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    folders.sort();
    folders
}
