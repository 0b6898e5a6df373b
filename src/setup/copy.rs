//! The copy of both binaries that hooks run when cmdmeter itself came from npm or PyPI.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use super::program::{HOOK_NAME, executable, own_folder};
use super::{HookSettings, StatusLine};
use crate::clients::{self, Client};
use crate::config::{Env, Paths};
use crate::files::{create_folder, create_private_folder, replace_with_copy};

/// The hook starts the `cmdmeter` beside it.
const PROGRAMS: [&str; 2] = ["cmdmeter", HOOK_NAME];

pub struct StableCopy {
    pub folder: PathBuf,
}

impl StableCopy {
    pub fn new(paths: &Paths) -> Self {
        let folder = paths.binaries();
        Self { folder: std::path::absolute(&folder).unwrap_or(folder) }
    }

    pub fn hook(&self) -> PathBuf {
        self.folder.join(executable(HOOK_NAME))
    }

    /// Whether it is missing, or differs from the running binaries without being a newer release.
    pub fn is_stale(&self) -> bool {
        let Ok(own) = own_folder() else { return false };
        let differs = |name: &String| {
            fs::read(own.join(name)).is_ok_and(|own| fs::read(self.folder.join(name)).ok() != Some(own))
        };
        let is_newer =
            || self.version().is_some_and(|its| numbers(&its) > numbers(env!("CARGO_PKG_VERSION")));
        PROGRAMS.map(executable).iter().any(differs) && !(self.hook().exists() && is_newer())
    }

    pub fn version(&self) -> Option<String> {
        let mut command = Command::new(self.folder.join(executable(PROGRAMS[0])));
        let said = command.arg("--version").stdin(Stdio::null()).output().ok()?.stdout;
        Some(String::from_utf8(said).ok()?.split_whitespace().nth(1)?.to_owned())
    }

    /// Makes it a copy of the running binaries.
    pub fn refresh(&self) -> Result<()> {
        let create = || {
            self.folder
                .parent()
                .map_or(Ok(()), create_private_folder)
                .and_then(|()| create_folder(&self.folder))
        };
        create().with_context(|| format!("cannot create {}", self.folder.display()))?;
        let own = own_folder()?;
        PROGRAMS
            .map(executable)
            .iter()
            .try_for_each(|name| replace_with_copy(&self.folder.join(name), &own.join(name)))
    }

    /// Whether a hook or a status line runs it. Settings that cannot be read might.
    pub fn is_in_use(&self, env: &Env) -> bool {
        let is_inside = |program: &String| Path::new(program).starts_with(&self.folder);
        self.folder.exists()
            && clients::ALL
                .iter()
                .any(|&client| programs(client, env).map_or(true, |all| all.iter().any(is_inside)))
    }

    /// Returns whether there was anything to remove. Other files in its folder stay.
    pub fn remove(&self) -> Result<bool> {
        let files = PROGRAMS.map(|name| self.folder.join(executable(name)));
        let present: Vec<_> = files.iter().filter(|file| file.exists()).collect();
        for file in &present {
            fs::remove_file(file).with_context(|| format!("cannot remove {}", file.display()))?;
        }
        _ = fs::remove_dir(&self.folder);
        Ok(!present.is_empty())
    }
}

fn programs(client: &'static dyn Client, env: &Env) -> Result<Vec<String>> {
    let Some(live) = client.hooking().live() else { return Ok(Vec::new()) };
    let mut programs = HookSettings::read(live, env)?.programs();
    if let Some(file) = live.status_line(env) {
        programs.extend(StatusLine::read(client.name(), file)?.program());
    }
    Ok(programs)
}

fn numbers(version: &str) -> Vec<u64> {
    version.split(['.', '-']).map_while(|number| number.parse().ok()).collect()
}
