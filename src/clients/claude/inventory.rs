//! What Claude Code can run, as 2.1.358 finds it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::{Claude, places, said};
use crate::clients::Transcripts;
use crate::clients::inventory::{
    ANY_DEPTH, FolderSearch, Inventory, Manifest, Marketplace, MarketplaceSource, Naming, PluginId, Plugins,
    Provider, locate, project_folders, subfolders,
};
use crate::config::Env;
use crate::model::{Invocation, Name};

const OWN_MANIFEST: &str = ".claude-plugin/plugin.json";
const MANIFESTS: [&str; 2] = [OWN_MANIFEST, "plugin.json"];

/// Bundled skills and the commands that expand into a prompt, of this version and earlier ones.
#[rustfmt::skip]
const BUILT_INS: &[&str] = &[
    "batch", "claude-api", "claude-in-chrome", "code-review", "dataviz", "debug", "deep-research", "doctor",
    "fewer-permission-prompts", "goal", "init", "init-verifiers", "insights", "keybindings-help",
    "less-permission-prompts", "loop", "plugin-authoring", "pr-comments", "review", "run", "run-skill-generator",
    "schedule", "security-review", "simplify", "statusline", "team-onboarding", "ultrareview", "update-config",
    "verify", "workflow-authoring",
];

/// A transcript names its folder within this many lines.
const LINES_BEFORE_FOLDER: usize = 20;

#[derive(Deserialize)]
struct Index {
    plugins: BTreeMap<String, Installs>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Installs {
    ByScope(Vec<Install>),
    /// In version 1 of the index.
    One(Install),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Install {
    install_path: String,
    version: Option<Name>,
    project_path: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct KnownMarketplace {
    source: MarketplaceSource,
    install_location: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    enabled_plugins: BTreeMap<String, Value>,
}

/// `.claude.json`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct State {
    plugin_usage: BTreeMap<String, Value>,
}

impl Plugins for Claude {
    fn take_stock(&self, env: &Env, project: &Path, inventory: &mut Inventory) {
        let projects = project_folders(env, project);
        let mut owners = vec![(self.folder(env), Provider::loose(Invocation::PERSONAL))];
        owners.extend(
            projects.iter().map(|above| (above.join(".claude"), Provider::loose(Invocation::PROJECT))),
        );
        for (folder, owner) in &owners {
            inventory.add_skills(owner, &folder.join("skills"), 1, Naming::ByPath);
        }
        // `commands/kit/pack.md` takes the name `kit:pack` from the plugin.
        for (folder, owner) in &owners {
            inventory.add_commands(owner, &folder.join("commands"), ANY_DEPTH, Naming::ByPath);
        }
        if inventory.wants_plugins() {
            add_installed_plugins(env, &projects, inventory);
        }
        for (folder, owner) in owners {
            if inventory.wants_plugins() {
                add_plugins_among_skills(&folder.join("skills"), &owner, inventory);
            }
        }
    }

    fn built_ins(&self) -> &'static [&'static str] {
        BUILT_INS
    }

    fn working_folders(&self, env: &Env) -> Vec<PathBuf> {
        let projects = self.roots(env).into_iter().flat_map(|root| subfolders(&root));
        let recorded = projects.filter_map(|project| {
            fs::read_dir(project).ok()?.flatten().find_map(|entry| working_folder(&entry.path()))
        });
        recorded.map(|folder| locate(env, places::outside_worktree(&folder))).collect()
    }

    /// The client counts their uses under the marketplace `inline`, which older versions do not.
    fn loaded_by_flag(&self, env: &Env) -> Vec<Name> {
        let mut files = Inventory::default();
        let marketplaces = known_marketplaces(env, &mut files).into_values();
        let local = marketplaces.filter_map(|known| known.source.folder(env));
        let search = FolderSearch {
            roots: self.roots(env),
            mark: said::BEFORE_FOLDER,
            folder_in: |line| {
                let content = &line["message"]["content"];
                said::skill_folder(content.as_str().or(content[0]["text"].as_str())?)
            },
            manifests: &MANIFESTS,
            known: local.chain([self.folder(env), plugins_folder(env)]).collect(),
        };
        let state = env.folder("CLAUDE_CONFIG_DIR", "").join(".claude.json");
        let used = files.read_json::<State>(&state).unwrap_or_default().plugin_usage.into_keys();
        used.filter_map(|id| id.strip_suffix("@inline").map(Name::new)).chain(search.plugins(env)).collect()
    }
}

fn working_folder(transcript: &Path) -> Option<String> {
    #[derive(Deserialize)]
    struct Line {
        cwd: String,
    }
    let file = File::open(Some(transcript).filter(|path| path.is_file())?).ok()?;
    let mut lines = BufReader::new(file).lines().map_while(Result::ok).take(LINES_BEFORE_FOLDER);
    lines.find_map(|line| serde_json::from_str::<Line>(&line).ok()).map(|line| line.cwd)
}

/// The nearest settings decide.
fn switches(env: &Env, projects: &[&Path], inventory: &mut Inventory) -> BTreeMap<String, Value> {
    let of_project =
        |above: &&Path| ["settings.json", "settings.local.json"].map(|file| above.join(".claude").join(file));
    let files = [Claude.folder(env).join("settings.json")]
        .into_iter()
        .chain(projects.iter().rev().flat_map(of_project));
    files
        .filter_map(|file| inventory.read_json::<Settings>(&file))
        .flat_map(|read| read.enabled_plugins)
        .collect()
}

fn plugins_folder(env: &Env) -> PathBuf {
    let moved = env.var("CLAUDE_CODE_PLUGIN_CACHE_DIR");
    moved.map_or_else(|| Claude.folder(env).join("plugins"), |folder| env.expand(Path::new(&folder)))
}

fn known_marketplaces(env: &Env, inventory: &mut Inventory) -> BTreeMap<String, KnownMarketplace> {
    inventory.read_json(&plugins_folder(env).join("known_marketplaces.json")).unwrap_or_default()
}

fn add_installed_plugins(env: &Env, projects: &[&Path], inventory: &mut Inventory) {
    let folder = plugins_folder(env);
    let Some(index) = inventory.read_json::<Index>(&folder.join("installed_plugins.json")) else { return };
    let marketplaces = known_marketplaces(env, inventory);
    let switches = switches(env, projects, inventory);
    let is_for_here = |install: &Install| {
        install.project_path.as_ref().is_none_or(|path| projects.contains(&locate(env, path).as_path()))
    };
    let mut plugins = Vec::new();
    for (key, installs) in &index.plugins {
        let install = match installs {
            Installs::ByScope(all) => {
                all.iter().min_by_key(|one| (!is_for_here(one), one.project_path.is_none()))
            }
            Installs::One(install) => Some(install),
        };
        plugins
            .extend(PluginId::parse(key).zip(install).map(|(id, install)| (id, install, switches.get(key))));
    }
    // A manifest may give its plugin another name, so the others cannot be ruled out.
    plugins.sort_by_key(|(id, ..)| !inventory.wants_plugin(id.plugin));
    for (id, install, switch) in plugins {
        if inventory.is_complete() {
            return;
        }
        let is_enabled = switch.map_or_else(|| is_for_here(install), |switch| *switch != false);
        add_installed_plugin(env, id, install, marketplaces.get(id.marketplace), is_enabled, inventory);
    }
}

fn add_installed_plugin(
    env: &Env,
    id: PluginId,
    install: &Install,
    marketplace: Option<&KnownMarketplace>,
    is_enabled: bool,
    inventory: &mut Inventory,
) {
    let cached = locate(env, &install.install_path);
    let local = marketplace.and_then(|known| known.source.folder(env));
    // A remote marketplace's list can be long, and matters only where it stands in for a manifest.
    let remote = marketplace.filter(|_| !cached.join(OWN_MANIFEST).is_file());
    let listed = local.clone().or_else(|| Some(locate(env, &remote?.install_location))).and_then(|root| {
        inventory
            .read_json::<Marketplace>(&root.join(".claude-plugin/marketplace.json"))?
            .entry(&root, id.plugin)
    });
    let (entry, folder) = listed.unwrap_or_default();
    let in_place = folder.filter(|folder| local.is_some() && folder.is_dir());
    let root = in_place.as_ref().unwrap_or(&cached);
    if !root.is_dir() && is_enabled {
        return inventory.warn(root, format_args!("the folder of the plugin {} is missing", id.plugin));
    }
    let manifest: Manifest = inventory.read_first(root, &MANIFESTS).unwrap_or_default();
    let live_version = in_place.as_ref().and(manifest.version.clone().or(entry.version.clone()));
    let plugin = Provider {
        plugin: Some(manifest.name.clone().unwrap_or(id.plugin.into())),
        version: live_version.or(install.version.clone().filter(|version| version != "unknown")),
        source: Some(id.marketplace.into()),
        is_enabled,
    };
    add_plugin(&plugin, root, [&manifest, &entry], inventory);
}

/// A folder among skills that has a manifest is a plugin, though it came from no marketplace.
fn add_plugins_among_skills(skills: &Path, owner: &Provider, inventory: &mut Inventory) {
    for root in subfolders(skills) {
        if let Some(manifest) = inventory.read_json::<Manifest>(&root.join(OWN_MANIFEST)) {
            let plugin = Provider {
                plugin: manifest.name.clone(),
                version: manifest.version.clone(),
                ..owner.clone()
            };
            add_plugin(&plugin, &root, [&manifest, &Manifest::default()], inventory);
        }
    }
}

/// Declared skills add to `skills/`; declared commands replace `commands/`.
fn add_plugin(plugin: &Provider, root: &Path, [manifest, entry]: [&Manifest; 2], inventory: &mut Inventory) {
    let mut skills: Vec<_> = [manifest, entry].iter().filter_map(|it| it.skills(root)).flatten().collect();
    if skills.is_empty() && !root.join("skills").is_dir() {
        inventory.add_skill(plugin, root, Naming::ByFrontMatter);
    } else if !entry.is_whole_marketplace() || entry.skills(root).is_none() {
        // Plugins that share a marketplace's folder each have only the skills that they list.
        skills.insert(0, root.join("skills"));
    }
    for folder in skills {
        inventory.add_skills(plugin, &folder, 1, Naming::ByPath);
    }
    let commands = manifest.commands(root).unwrap_or_else(|| vec![root.join("commands")]);
    for path in commands.into_iter().chain(entry.commands(root).unwrap_or_default()) {
        inventory.add_commands(plugin, &path, ANY_DEPTH, Naming::ByPath);
    }
    for (name, file) in manifest.named_commands(root) {
        let file = file.unwrap_or_else(|| root.join(OWN_MANIFEST));
        if file.is_file() {
            inventory.add(plugin.provides(name, file));
        }
    }
}
