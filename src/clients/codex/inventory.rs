//! What Codex can run, as 0.177 finds it. It copies every plugin, local ones too, into its cache.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::Codex;
use crate::clients::Transcripts;
use crate::clients::inventory::{
    ANY_DEPTH, Inventory, Manifest, Naming, PluginId, Plugins, Provider, locate, project_folders, subfolders,
};
use crate::config::Env;
use crate::model::{Invocation, Name};

const LEGACY_MANIFESTS: [&str; 2] = [".codex-plugin/plugin.json", ".claude-plugin/plugin.json"];
const MIGRATED_COMMANDS: &str = ".codex-plugin/migrated-command-skills";
/// Its plugins are installed for the account, so the cache may be the only local record of them.
const ACCOUNT_MARKETPLACE: &str = "openai-curated-remote";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    plugins: BTreeMap<String, Switch>,
    skills: SkillSettings,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SkillSettings {
    config: Vec<Switch>,
}

/// A skill's switch names it or its file.
#[derive(Default, Deserialize)]
struct Switch {
    enabled: Option<bool>,
    name: Option<Name>,
    path: Option<String>,
}

impl Plugins for Codex {
    fn take_stock(&self, env: &Env, project: &Path, inventory: &mut Inventory) {
        let home = self.folder(env);
        let parse = |text: &str| toml::from_str(text).map_err(|error| toml_problem(text, &error));
        let mut settings: Settings = inventory.read(&home.join("config.toml"), parse).unwrap_or_default();
        let cache = home.join("plugins/cache");
        for plugin in names_in(&cache.join(ACCOUNT_MARKETPLACE)) {
            settings.plugins.entry(format!("{plugin}@{ACCOUNT_MARKETPLACE}")).or_default();
        }
        for (id, switch) in &settings.plugins {
            if let Some(id) = PluginId::parse(id).filter(|id| inventory.wants_plugin(id.plugin)) {
                add_plugin(&cache, id, switch.enabled != Some(false), inventory);
            }
        }
        let in_projects = project_folders(env, project).into_iter().flat_map(|above| {
            [".codex/skills", ".agents/skills"].map(|skills| (above.join(skills), Invocation::PROJECT))
        });
        let in_home = [
            (home.join("skills"), Invocation::PERSONAL),
            (env.home.join(".agents/skills"), Invocation::PERSONAL),
            (home.join("skills/.system"), Invocation::BUILT_IN),
        ];
        for (folder, source) in in_projects.chain(in_home) {
            inventory.add_skills(&Provider::loose(source), &folder, ANY_DEPTH, Naming::ByFrontMatter);
        }
        for switch in settings.skills.config.iter().filter(|switch| switch.enabled == Some(false)) {
            let path = switch.path.as_ref().map(|path| locate(env, path));
            for skill in &mut inventory.installed {
                skill.is_enabled &= switch.name.as_ref() != Some(&skill.invocation.name)
                    && path.as_ref().is_none_or(|path| !skill.definition.starts_with(path));
            }
        }
    }
}

/// The parser's own text quotes the line, which may hold a key.
fn toml_problem(text: &str, error: &toml::de::Error) -> String {
    let before = text.bytes().take(error.span().map_or(0, |span| span.start));
    format!("{} at line {}", error.message(), 1 + before.filter(|&byte| byte == b'\n').count())
}

fn names_in(folder: &Path) -> impl Iterator<Item = Name> + use<> {
    subfolders(folder).into_iter().filter_map(|folder| Some(Name::new(folder.file_name()?.to_str()?)))
}

fn add_plugin(cache: &Path, id: PluginId, is_enabled: bool, inventory: &mut Inventory) {
    let folder = cache.join(id.marketplace).join(id.plugin);
    let Some(version) = names_in(&folder).max_by_key(precedence) else { return };
    let root = folder.join(&version);
    let plugin = Provider {
        plugin: Some(id.plugin.into()),
        version: Some(version),
        source: Some(id.marketplace.into()),
        is_enabled,
    };
    if inventory.read_json(&root.join("plugin.json")).as_ref().is_some_and(Manifest::is_portable) {
        return inventory.add_skills(&plugin, &root.join("skills"), 1, Naming::ByFrontMatter);
    }
    let manifest: Manifest = inventory.read_first(&root, &LEGACY_MANIFESTS).unwrap_or_default();
    let declared = manifest.skills(&root).unwrap_or_else(|| vec![root.join("skills")]);
    for folder in declared.into_iter().chain([root.join(MIGRATED_COMMANDS)]) {
        inventory.add_skills(&plugin, &folder, ANY_DEPTH, Naming::ByFrontMatter);
    }
}

/// Of several cached versions Codex loads `local`, else the highest.
fn precedence(version: &Name) -> (bool, Vec<Option<u64>>, bool, Name) {
    let release = version.split(['-', '+']).next().unwrap_or_default();
    let numbers = release.split('.').map(|number| number.parse().ok()).collect();
    (version == "local", numbers, !version.contains('-'), version.clone())
}
