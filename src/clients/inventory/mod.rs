//! The commands and skills that a client can run on this machine.

mod by_flag;
mod definition;
mod folders;
mod manifest;
mod places;

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

pub use self::by_flag::FolderSearch;
pub use self::definition::FrontMatter;
pub use self::folders::{ANY_DEPTH, Naming, Provider, walk};
pub use self::manifest::{Manifest, Marketplace, MarketplaceSource, PluginId};
pub use self::places::{locate, project_folders, subfolders};
use crate::config::Env;
use crate::model::{Invocation, Name};
use crate::text::BYTE_ORDER_MARK;

/// One installed command or skill.
#[derive(Clone, Debug, PartialEq)]
pub struct Installed {
    /// Named as a run would name it. The revision is left out, since it costs a read.
    pub invocation: Invocation,
    /// Another name that a run may record: its folder's, or its front matter's.
    pub also_called: Option<Name>,
    /// The file that defines it.
    pub definition: PathBuf,
    /// False if it is switched off, or is on only in another project.
    pub is_enabled: bool,
}

#[derive(Debug, Default)]
pub struct Inventory {
    /// Of several with one name, the client runs the first that is enabled.
    pub installed: Vec<Installed>,
    /// Files that could not be understood, each named.
    pub warnings: Vec<String>,
    /// Set when only one name is looked for, so that the rest can stay unread.
    wanted: Option<Name>,
}

pub trait Plugins {
    /// Adds everything that the client can run in the folder `project`, in its order of precedence.
    fn take_stock(&self, _env: &Env, _project: &Path, _inventory: &mut Inventory) {}

    /// The client's own commands and skills, as far as its transcripts may leave them unmarked.
    fn built_ins(&self) -> &'static [&'static str] {
        &[]
    }

    /// The folders that the client has worked in. Needed only where its transcripts do not tell
    /// a project's command from any other.
    fn working_folders(&self, _env: &Env) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The plugins that sessions have loaded with `--plugin-dir`, and so without installing them.
    fn loaded_by_flag(&self, _env: &Env) -> Vec<Name> {
        Vec::new()
    }

    fn inventory(&self, env: &Env, project: &Path) -> Inventory {
        let mut inventory = Inventory::default();
        self.take_stock(env, project, &mut inventory);
        inventory
    }

    /// The installed command or skill called `name`, with its revision. It is quick enough for the hook.
    fn find_installed(&self, env: &Env, project: &Path, name: &str) -> Option<Invocation> {
        let mut inventory = Inventory { wanted: Some(name.into()), ..Inventory::default() };
        self.take_stock(env, project, &mut inventory);
        inventory.installed.iter().min_by_key(|found| !found.is_enabled).map(Installed::with_revision)
    }
}

impl Installed {
    pub fn is_called(&self, name: &str) -> bool {
        self.invocation.name == name || self.also_called.as_deref() == Some(name)
    }

    pub fn with_revision(&self) -> Invocation {
        Invocation { revision: definition::revision(&self.definition), ..self.invocation.clone() }
    }
}

impl Inventory {
    pub fn add(&mut self, installed: Installed) {
        let is_wanted = self.wanted.as_ref().is_none_or(|name| installed.is_called(name));
        let is_known = |known: &Installed| {
            known.invocation.name == installed.invocation.name && known.definition == installed.definition
        };
        if is_wanted && !self.installed.iter().any(is_known) {
            self.installed.push(installed);
        }
    }

    /// Whether the one name that is looked for has been found.
    pub fn is_complete(&self) -> bool {
        self.wanted.is_some() && self.installed.iter().any(|found| found.is_enabled)
    }

    /// Whether anything that is called `plugin:…` could still matter.
    pub fn wants_plugins(&self) -> bool {
        !self.is_complete() && self.wanted.as_ref().is_none_or(|name| name.contains(':'))
    }

    pub fn wants_plugin(&self, plugin: &str) -> bool {
        self.wants_plugins() && self.wanted.as_ref().is_none_or(|name| name.split(':').next() == Some(plugin))
    }

    pub fn warn(&mut self, file: &Path, problem: impl Display) {
        let warning = format!("cannot read {}: {problem}", file.display());
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// What `parse` makes of a file, if there is one. A broken file is a warning.
    pub fn read<T, E: Display>(&mut self, file: &Path, parse: impl Fn(&str) -> Result<T, E>) -> Option<T> {
        if !file.is_file() {
            return None;
        }
        let text = fs::read_to_string(file).map_err(|error| self.warn(file, error)).ok()?;
        parse(text.trim_start_matches(BYTE_ORDER_MARK)).map_err(|error| self.warn(file, error)).ok()
    }

    /// A JSON file, which may have lines of `//` comments, as Copilot's do.
    pub fn read_json<T: DeserializeOwned>(&mut self, file: &Path) -> Option<T> {
        self.read(file, |text| {
            let lines = text.lines().map(|line| if line.trim_start().starts_with("//") { "" } else { line });
            serde_json::from_str(&lines.collect::<Vec<_>>().join("\n"))
        })
    }

    /// The first of these JSON files that `folder` has.
    pub fn read_first<T: DeserializeOwned>(&mut self, folder: &Path, files: &[&str]) -> Option<T> {
        self.read_json(&files.iter().map(|file| folder.join(file)).find(|file| file.is_file())?)
    }
}
