//! Where `cmdmeter-hook` is.

use std::env::{self, consts::EXE_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use super::StableCopy;
use crate::config::{Env, Paths};

pub const HOOK_NAME: &str = "cmdmeter-hook";
/// Folders of package and version managers, whose content is cleared or moved.
const MANAGED_FOLDERS: [&str; 6] = ["node_modules", "_npx", ".pyenv", "pyenv-win", ".asdf", "mise"];
const CACHES_IN_HOME: [&str; 3] = [".cache", "Library/Caches", "AppData/Local/uv"];
/// What lies beside the `bin` of a Python environment.
const ENVIRONMENT_MARKS: [&str; 2] = ["pyvenv.cfg", "conda-meta"];

/// The binary that hook lines run.
pub struct HookProgram {
    /// Absolute.
    pub path: String,
    /// The copy that `path` is in, if the binaries themselves are in a place that does not last.
    pub copy: Option<StableCopy>,
}

impl HookProgram {
    /// The binary beside this one, or a copy of that, else the one on `PATH`.
    pub fn find(env: &Env, paths: &Paths) -> Result<Self> {
        let sibling = own_folder()?.join(executable(HOOK_NAME));
        let copy = (is_runnable(&sibling) && is_transient(&sibling, env)).then(|| StableCopy::new(paths));
        let path = match &copy {
            Some(copy) => Some(copy.hook()),
            None if is_runnable(&sibling) => {
                // A package manager's link on PATH outlives an upgrade; the folder that it leads to does not.
                let is_same = |path: &PathBuf| fs::canonicalize(path).ok() == fs::canonicalize(&sibling).ok();
                on_path().filter(is_same).or_else(|| Some(sibling.clone()))
            }
            None => on_path(),
        };
        let path =
            path.with_context(|| format!("cannot find {}, or {HOOK_NAME} on PATH", sibling.display()))?;
        let path = path.into_os_string().into_string();
        Ok(Self {
            path: path.map_err(|path| anyhow!("{} is not UTF-8, as settings must be", path.display()))?,
            copy,
        })
    }
}

/// The folder of the running binary. On macOS that may have been started through a link.
pub fn own_folder() -> Result<PathBuf> {
    let this =
        env::current_exe().and_then(|this| if this.is_symlink() { this.canonicalize() } else { Ok(this) });
    Ok(this.context("cannot tell where cmdmeter is")?.parent().map(Path::to_owned).unwrap_or_default())
}

pub fn executable(name: &str) -> String {
    format!("{name}{EXE_SUFFIX}")
}

/// Whether a path from any system names the hook.
pub fn is_hook(program: &str) -> bool {
    let name = program.rsplit(['/', '\\']).next().unwrap_or_default();
    name.strip_suffix(".exe").unwrap_or(name) == HOOK_NAME
}

fn is_transient(program: &Path, env: &Env) -> bool {
    let environment = program.ancestors().nth(2).unwrap_or(program);
    program.iter().any(|name| MANAGED_FOLDERS.iter().any(|managed| name == *managed))
        || CACHES_IN_HOME.iter().any(|cache| program.starts_with(env.home.join(cache)))
        || ENVIRONMENT_MARKS.iter().any(|mark| environment.join(mark).exists())
}

pub fn on_path() -> Option<PathBuf> {
    let folders = env::var_os("PATH")?;
    let mut paths = env::split_paths(&folders).map(|folder| folder.join(executable(HOOK_NAME)));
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
