//! The files that describe plugins and marketplaces, which the clients largely share.

use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::locate;
use crate::config::Env;
use crate::model::Name;

/// A `plugin.json`, or a plugin's entry in a marketplace.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Manifest {
    #[serde(rename = "$schema")]
    schema: String,
    pub name: Option<Name>,
    pub version: Option<Name>,
    skills: Value,
    commands: Value,
    source: Value,
}

impl Manifest {
    /// Whether it follows the Agent Plugins specification, whose folders are fixed.
    pub fn is_portable(&self) -> bool {
        self.schema.contains("agent-plugins.org")
    }

    /// The folders of skills that it names in the plugin at `root`, if any.
    pub fn skills(&self, root: &Path) -> Option<Vec<PathBuf>> {
        paths(&self.skills, root)
    }

    /// The files and folders of commands that it names in the plugin at `root`, if any.
    pub fn commands(&self, root: &Path) -> Option<Vec<PathBuf>> {
        paths(&self.commands, root)
    }

    /// The commands that it names itself, each with its file unless it is written inline.
    pub fn named_commands(&self, root: &Path) -> impl Iterator<Item = (Name, Option<PathBuf>)> {
        let commands = self.commands.as_object().into_iter().flatten();
        commands.map(|(name, command)| {
            (name.into(), command["source"].as_str().and_then(|file| inside(root, file)))
        })
    }

    /// Whether this entry's plugin is its marketplace's whole folder.
    pub fn is_whole_marketplace(&self) -> bool {
        matches!(self.source.as_str(), Some("." | "./"))
    }
}

fn paths(field: &Value, root: &Path) -> Option<Vec<PathBuf>> {
    let listed = field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice);
    (!field.is_null()).then(|| listed.iter().filter_map(|path| inside(root, path.as_str()?)).collect())
}

/// The clients refuse a path that leaves its plugin.
fn inside(root: &Path, relative: &str) -> Option<PathBuf> {
    Path::new(relative).components().try_fold(root.to_owned(), |path, part| match part {
        Component::Normal(name) => Some(path.join(name)),
        Component::CurDir => Some(path),
        _ => None,
    })
}

/// A `marketplace.json`.
#[derive(Deserialize)]
pub struct Marketplace {
    plugins: Vec<Manifest>,
    #[serde(default)]
    metadata: Value,
}

impl Marketplace {
    /// A plugin's entry, and its folder if that is inside the marketplace at `root`.
    pub fn entry(self, root: &Path, plugin: &str) -> Option<(Manifest, Option<PathBuf>)> {
        let entry = self.plugins.into_iter().find(|entry| entry.name.as_deref() == Some(plugin))?;
        let folder = entry.source.as_str().and_then(|source| {
            let base = self.metadata["pluginRoot"].as_str().filter(|_| !source.starts_with('.'));
            inside(&inside(root, base.unwrap_or("."))?, source)
        });
        Some((entry, folder))
    }
}

/// Where a marketplace was added from.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct MarketplaceSource {
    source: String,
    path: String,
}

impl MarketplaceSource {
    /// The folder of a local marketplace, whose plugins are loaded in place.
    pub fn folder(&self, env: &Env) -> Option<PathBuf> {
        (self.source == "directory").then(|| locate(env, &self.path))
    }
}

/// `plugin@marketplace`.
#[derive(Clone, Copy)]
pub struct PluginId<'a> {
    pub plugin: &'a str,
    pub marketplace: &'a str,
}

impl<'a> PluginId<'a> {
    pub fn parse(id: &'a str) -> Option<Self> {
        id.rsplit_once('@').map(|(plugin, marketplace)| Self { plugin, marketplace })
    }
}
