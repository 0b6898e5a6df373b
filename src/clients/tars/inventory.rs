//! The skills that TARS can run. Its plugins have no commands apart from them.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use smol_str::StrExt;

use super::Tars;
use super::settings::Settings;
use crate::clients::inventory::{
    ANY_DEPTH, FrontMatter, Installed, Inventory, Manifest, Naming, Plugins, Provider, subfolders, walk,
};
use crate::config::Env;
use crate::model::{Invocation, Name};

/// TARS was once called tarsncase, and still reads both.
const HOMES: [&str; 2] = [".tars", ".tarsncase"];
const MANIFESTS: [&str; 2] = ["tars.plugin.json", "tarsncase.plugin.json"];

/// Where TARS copies each active skill, for the model to read.
pub const MIRROR: &str = "skills_runtime";

#[derive(Deserialize)]
struct TarsManifest {
    id: Name,
    #[serde(flatten)]
    shared: Manifest,
}

/// `extensions_disabled.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Disabled {
    skills: Vec<Name>,
    plugins: Vec<Name>,
}

/// `skillhub.json`, which lists what was installed from a hub.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Hub {
    skills: Option<Vec<Download>>,
    plugins: Option<Vec<Download>>,
}

#[derive(Deserialize)]
struct Download {
    name: Name,
    version: Option<Name>,
    source: Option<Name>,
}

impl Plugins for Tars {
    fn take_stock(&self, env: &Env, _project: &Path, inventory: &mut Inventory) {
        let settings = Settings::read(env, inventory);
        add_skills(env, &settings, inventory);
    }
}

pub fn add_skills(env: &Env, settings: &Settings, inventory: &mut Inventory) {
    let workspace = &settings.workspace;
    let hub: Hub = inventory.read_json(&workspace.join("skillhub.json")).unwrap_or_default();
    let disabled: Disabled =
        inventory.read_json(&workspace.join("extensions_disabled.json")).unwrap_or_default();
    let by_precedence = |kind: &str, extra: &[PathBuf]| -> Vec<PathBuf> {
        let in_homes = HOMES.map(|home| env.home.join(home).join(kind));
        [workspace.join(kind)].into_iter().chain(extra.iter().rev().cloned()).chain(in_homes).collect()
    };
    for folder in by_precedence("skills", &settings.extra_skills) {
        inventory.add_skills(
            &Provider::loose(Invocation::PERSONAL),
            &folder,
            ANY_DEPTH,
            Naming::ByFrontMatter,
        );
    }
    for skill in inventory.installed.iter_mut().filter(|skill| skill.definition.starts_with(workspace)) {
        if let Some(download) = download(&hub.skills, &skill.invocation.name) {
            skill.invocation.version.clone_from(&download.version);
            skill.invocation.source = download.source.clone().or(skill.invocation.source.take());
        }
    }
    for folder in by_precedence("plugins", &settings.extra_plugins) {
        for root in walk(&folder, ANY_DEPTH).filter(|entry| entry.file_type().is_dir()) {
            let Some(TarsManifest { id, shared }) = inventory.read_first(root.path(), &MANIFESTS) else {
                continue;
            };
            let plugin = Provider {
                version: shared.version.clone(),
                source: download(&hub.plugins, &id).and_then(|download| download.source.clone()),
                is_enabled: !lists(&disabled.plugins, &id),
                plugin: Some(id),
            };
            for skills in shared.skills(root.path()).unwrap_or_default() {
                inventory.add_skills(&plugin, &skills, ANY_DEPTH, Naming::ByFrontMatter);
            }
        }
    }
    add_bundled(&workspace.join("_shared").join(MIRROR), inventory);
    for skill in &mut inventory.installed {
        skill.is_enabled &= !lists(&disabled.skills, own_name(skill));
    }
}

/// The skills that ship with TARS lie beside its binary, so only their copies can be found.
fn add_bundled(mirror: &Path, inventory: &mut Inventory) {
    let unknown = Provider { plugin: None, version: None, source: None, is_enabled: true };
    for copy in subfolders(mirror) {
        let (folder, file) = (copy.file_name().unwrap_or_default().to_string_lossy(), copy.join("SKILL.md"));
        if file.is_file() && inventory.installed.iter().all(|known| slug(own_name(known)) != slug(&folder)) {
            let name = FrontMatter::of(&file).value("name").unwrap_or_else(|| slug(&folder));
            inventory.add(unknown.provides(name, file));
        }
    }
}

fn download<'a>(downloads: &'a Option<Vec<Download>>, name: &str) -> Option<&'a Download> {
    downloads.iter().flatten().find(|download| download.name.eq_ignore_ascii_case(name))
}

fn lists(names: &[Name], name: &str) -> bool {
    names.iter().any(|listed| listed.eq_ignore_ascii_case(name))
}

/// A skill's name in TARS, which puts no plugin's name before it.
pub fn own_name(skill: &Installed) -> &str {
    let Invocation { name, plugin, .. } = &skill.invocation;
    plugin.as_ref().and_then(|plugin| name.strip_prefix(plugin.as_str())?.strip_prefix(':')).unwrap_or(name)
}

/// What is left of a name in the folder of a skill's copy. TARS writes `_` for all but letters and
/// digits; `-` is the likelier original.
pub fn slug(name: &str) -> Name {
    let plain = name.to_lowercase_smolstr().replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    Name::new(Some(plain.trim_matches('-')).filter(|slug| !slug.is_empty()).unwrap_or("unknown-skill"))
}
