//! Where `cmdmeter-hook` is.

use std::env::{self, consts::EXE_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

pub const HOOK_NAME: &str = "cmdmeter-hook";

/// The absolute path for hook lines: of the binary beside this one, else of the one on `PATH`.
pub fn hook_program() -> Result<String> {
    let this = env::current_exe().context("cannot tell where cmdmeter is")?;
    let sibling = this.with_file_name(format!("{HOOK_NAME}{EXE_SUFFIX}"));
    // A package manager's link on PATH outlives an upgrade; the folder that it leads to does not.
    let is_same = |path: &PathBuf| fs::canonicalize(path).ok() == fs::canonicalize(&sibling).ok();
    let found = if is_runnable(&sibling) {
        on_path().filter(is_same).or_else(|| Some(sibling.clone()))
    } else {
        on_path()
    };
    let path = found.with_context(|| format!("cannot find {}, or {HOOK_NAME} on PATH", sibling.display()))?;
    path.into_os_string()
        .into_string()
        .map_err(|path| anyhow!("{} is not UTF-8, as settings must be", path.display()))
}

pub fn on_path() -> Option<PathBuf> {
    let folders = env::var_os("PATH")?;
    let mut paths = env::split_paths(&folders).map(|folder| folder.join(format!("{HOOK_NAME}{EXE_SUFFIX}")));
    paths.find(|path| path.is_absolute() && is_runnable(path))
}

pub fn is_runnable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| {
        #[cfg(unix)]
        if std::os::unix::fs::PermissionsExt::mode(&file.permissions()) & 0o111 == 0 {
            return false;
        }
        file.is_file()
    })
}
