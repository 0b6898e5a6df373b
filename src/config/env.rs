use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Context;

/// A home folder in which clients are looked for, and the variables that may move them.
#[derive(Clone, Debug)]
pub struct Env {
    pub home: PathBuf,
    /// False for a home given by `--from`: this process's variables do not describe it.
    has_variables: bool,
}

impl Env {
    pub fn current() -> anyhow::Result<Self> {
        let home = std::env::home_dir().context("cannot find the home folder; set HOME")?;
        Ok(Self { home, has_variables: true })
    }

    pub fn at(home: &Path) -> Self {
        Self { home: home.to_owned(), has_variables: false }
    }

    /// Whether this is the home of the user who runs the program.
    pub fn is_current(&self) -> bool {
        self.has_variables
    }

    /// A variable that is set and not empty.
    pub fn var(&self, name: &str) -> Option<OsString> {
        std::env::var_os(name).filter(|value| self.has_variables && !value.is_empty())
    }

    /// The folder that `variable` names, else `default` in the home.
    pub fn folder(&self, variable: &str, default: &str) -> PathBuf {
        self.var(variable).map_or_else(|| self.home.join(default), PathBuf::from)
    }

    /// A path with the home in place of a leading `~`, for where no shell has done that.
    pub fn expand(&self, path: &Path) -> PathBuf {
        path.strip_prefix("~").map_or_else(|_| path.to_owned(), |rest| self.home.join(rest))
    }
}
