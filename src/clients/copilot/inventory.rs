//! What Copilot CLI can run, as 1.0.102 finds it.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde::Deserialize;

use super::Copilot;
use crate::clients::Transcripts;
use crate::clients::inventory::{
    ANY_DEPTH, FolderSearch, Inventory, Manifest, Marketplace, MarketplaceSource, Naming, PluginId, Plugins,
    Provider, locate, project_folders,
};
use crate::config::Env;
use crate::model::{Invocation, Name};

const MANIFESTS: [&str; 4] =
    ["plugin.json", ".plugin/plugin.json", ".github/plugin/plugin.json", ".claude-plugin/plugin.json"];
const MARKETPLACES: [&str; 4] = [
    "marketplace.json",
    ".plugin/marketplace.json",
    ".github/plugin/marketplace.json",
    ".claude-plugin/marketplace.json",
];

/// `config.json` or a `settings.json`; earlier versions kept everything in the first.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    #[serde(alias = "installed_plugins")]
    installed_plugins: Vec<Install>,
    enabled_plugins: BTreeMap<String, bool>,
    extra_known_marketplaces: BTreeMap<String, KnownMarketplace>,
    skill_directories: Vec<String>,
    disabled_skills: Vec<Name>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Install {
    name: Name,
    /// Empty for a plugin that was installed directly.
    marketplace: Name,
    version: Option<Name>,
    cache_path: String,
    enabled: Option<bool>,
}

#[derive(Deserialize)]
struct KnownMarketplace {
    source: MarketplaceSource,
}

impl Plugins for Copilot {
    fn take_stock(&self, env: &Env, project: &Path, inventory: &mut Inventory) {
        let (home, projects) = (self.folder(env), project_folders(env, project));
        let settings = Settings::read(&home, &projects, inventory);
        add_copied_plugins(env, &settings, inventory);
        add_live_plugins(env, &settings, inventory);

        let (project, personal) =
            (Provider::loose(Invocation::PROJECT), Provider::loose(Invocation::PERSONAL));
        for above in projects {
            for skills in [".github/skills", ".agents/skills", ".claude/skills"] {
                inventory.add_skills(&project, &above.join(skills), ANY_DEPTH, Naming::ByFrontMatter);
            }
            inventory.add_commands(&project, &above.join(".claude/commands"), 1, Naming::ByFrontMatter);
        }
        let added = settings.skill_directories.iter().map(|folder| locate(env, folder));
        for folder in [home.join("skills"), env.home.join(".agents/skills")].into_iter().chain(added) {
            inventory.add_skills(&personal, &folder, ANY_DEPTH, Naming::ByFrontMatter);
        }
        // A plugin's skill is loaded once, even if one of those folders holds it.
        let mut loaded = HashSet::new();
        inventory.installed.retain(|skill| loaded.insert(skill.definition.clone()));
        for skill in &mut inventory.installed {
            let name = &skill.invocation.name;
            let is_off = |off: &Name| off == name || off == super::skills::bare_name(name);
            skill.is_enabled &= !settings.disabled_skills.iter().any(is_off);
        }
    }

    fn built_ins(&self) -> &'static [&'static str] {
        &["customize-cloud-agent", "github-pr-media"]
    }

    fn loaded_by_flag(&self, env: &Env) -> Vec<Name> {
        let settings = Settings::read(&self.folder(env), &[], &mut Inventory::default());
        let local = settings.extra_known_marketplaces.values().filter_map(|known| known.source.folder(env));
        let search = FolderSearch {
            roots: self.roots(env),
            mark: "\"skill.invoked\"",
            folder_in: |line| line["data"]["path"].as_str(),
            manifests: &MANIFESTS,
            known: local.chain([self.folder(env)]).collect(),
        };
        search.plugins(env)
    }
}

impl Settings {
    fn read(home: &Path, projects: &[&Path], inventory: &mut Inventory) -> Self {
        let of_projects = projects.iter().rev().map(|above| above.join(".github/copilot/settings.json"));
        let mut settings = Self::default();
        for file in [home.join("config.json"), home.join("settings.json")].into_iter().chain(of_projects) {
            settings.overlay(inventory.read_json(&file).unwrap_or_default());
        }
        settings
    }

    fn overlay(&mut self, nearer: Self) {
        self.installed_plugins.extend(nearer.installed_plugins);
        self.enabled_plugins.extend(nearer.enabled_plugins);
        self.extra_known_marketplaces.extend(nearer.extra_known_marketplaces);
        self.skill_directories.extend(nearer.skill_directories);
        self.disabled_skills.extend(nearer.disabled_skills);
    }
}

fn add_copied_plugins(env: &Env, settings: &Settings, inventory: &mut Inventory) {
    for install in &settings.installed_plugins {
        if inventory.wants_plugin(&install.name) {
            let switch = settings.enabled_plugins.get(&format!("{}@{}", install.name, install.marketplace));
            let plugin = Provider {
                plugin: Some(install.name.clone()),
                version: install.version.clone(),
                source: Some(install.marketplace.clone()).filter(|name| !name.is_empty()),
                is_enabled: switch.copied().or(install.enabled) != Some(false),
            };
            add_plugin(plugin, &locate(env, &install.cache_path), inventory);
        }
    }
}

/// A local marketplace's plugins are never copied, and are on record only in the settings.
fn add_live_plugins(env: &Env, settings: &Settings, inventory: &mut Inventory) {
    for (id, &is_enabled) in &settings.enabled_plugins {
        if let Some(id) = PluginId::parse(id).filter(|id| inventory.wants_plugin(id.plugin))
            && let Some(known) = settings.extra_known_marketplaces.get(id.marketplace)
            && let Some(folder) = known.source.folder(env)
            && let Some(marketplace) = inventory.read_first::<Marketplace>(&folder, &MARKETPLACES)
            && let Some((entry, Some(root))) = marketplace.entry(&folder, id.plugin)
        {
            let source = Some(id.marketplace.into());
            let plugin = Provider { plugin: entry.name, version: entry.version, source, is_enabled };
            add_plugin(plugin, &root, inventory);
        }
    }
}

/// Declared folders replace the usual ones.
fn add_plugin(listed: Provider, root: &Path, inventory: &mut Inventory) {
    let manifest: Manifest = inventory.read_first(root, &MANIFESTS).unwrap_or_default();
    let plugin = Provider { version: manifest.version.clone().or(listed.version), ..listed };
    let usual_skills = Some(root.join("skills")).filter(|skills| skills.is_dir());
    match manifest.skills(root).or(usual_skills.map(|skills| vec![skills])) {
        Some(folders) => {
            for folder in folders {
                inventory.add_skills(&plugin, &folder, ANY_DEPTH, Naming::ByFrontMatter);
            }
        }
        None => _ = inventory.add_skill(&plugin, root, Naming::ByFrontMatter),
    }
    let usual_commands = if manifest.is_portable() { "com.github.copilot/commands" } else { "commands" };
    for path in manifest.commands(root).unwrap_or_else(|| vec![root.join(usual_commands)]) {
        inventory.add_commands(&plugin, &path, 1, Naming::ByFrontMatter);
    }
}
