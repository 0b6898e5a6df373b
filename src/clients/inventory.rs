//! The commands and skills that a client can run on this machine.

use std::path::{Path, PathBuf};

use crate::config::Env;
use crate::model::Invocation;

/// One installed command or skill.
#[derive(Clone, Debug, PartialEq)]
pub struct Installed {
    /// Named as a run would name it. The revision is left out, since it costs a read.
    pub invocation: Invocation,
    /// The file that defines it.
    pub definition: PathBuf,
}

#[derive(Debug, Default)]
pub struct Inventory {
    pub installed: Vec<Installed>,
    /// Files that could not be understood, each named.
    pub warnings: Vec<String>,
}

pub trait Plugins {
    /// Everything that the client can run in the folder `project`.
    fn inventory(&self, _env: &Env, _project: &Path) -> Inventory {
        Inventory::default()
    }

    /// The installed command or skill called `name`, with its revision. The hook calls this, so it
    /// should not list the rest.
    fn find_installed(&self, _env: &Env, _project: &Path, _name: &str) -> Option<Invocation> {
        None
    }
}
