//! The commands and skills of Gemini CLI's extensions, of its user and of a project.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use smol_str::format_smolstr;

use super::{Gemini, places};
use crate::clients::Transcripts;
use crate::clients::inventory::{
    ANY_DEPTH, Installed, Inventory, Naming, Plugins, Provider, locate, project_folders, subfolders, walk,
};
use crate::config::Env;
use crate::model::{Invocation, Name};

/// `gemini-extension.json`.
#[derive(Deserialize)]
struct Manifest {
    name: Name,
    version: Option<Name>,
}

/// What `gemini extensions install` or `link` noted.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Installation {
    source: String,
    r#type: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Enablement {
    overrides: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct UserSettings {
    skills: SkillSettings,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SkillSettings {
    disabled: Vec<Name>,
}

impl Plugins for Gemini {
    fn take_stock(&self, env: &Env, project: &Path, inventory: &mut Inventory) {
        let home = places::home(env);
        let in_project = project_folders(env, project).into_iter().take(1).filter(|folder| **folder != *home);
        let owners = in_project.map(|folder| (folder, Invocation::PROJECT, "workspace"));
        let mut disabled = Vec::new();
        for (folder, source, prefix) in owners.chain([(&*home, Invocation::PERSONAL, "user")]) {
            let (provider, own) = (Provider::loose(source), folder.join(".gemini"));
            add_commands(&provider, &own, &format!("{prefix}."), inventory);
            for skills in [folder.join(".agents/skills"), own.join("skills")] {
                inventory.add_skills(&provider, &skills, 1, Naming::ByFrontMatter);
            }
            let settings: Option<UserSettings> = inventory.read_json(&own.join("settings.json"));
            disabled.extend(settings.unwrap_or_default().skills.disabled);
        }
        add_extensions(env, project, inventory);
        for skill in inventory.installed.iter_mut().filter(|found| found.definition.ends_with("SKILL.md")) {
            let bare = skill.invocation.name.rsplit(':').next().unwrap_or_default();
            skill.is_enabled &= !disabled.iter().any(|name| name.eq_ignore_ascii_case(bare));
        }
    }

    fn built_ins(&self) -> &'static [&'static str] {
        &["init", "skill-creator", "antigravity-support"]
    }

    fn working_folders(&self, env: &Env) -> Vec<PathBuf> {
        let projects = self.roots(env).into_iter().flat_map(|root| subfolders(&root));
        projects.filter_map(|project| Some(locate(env, &places::working_folder(&project)?))).collect()
    }
}

fn add_extensions(env: &Env, project: &Path, inventory: &mut Inventory) {
    let extensions = Gemini.folder(env).join("extensions");
    let switches: BTreeMap<Name, Enablement> =
        inventory.read_json(&extensions.join("extension-enablement.json")).unwrap_or_default();
    for mut folder in subfolders(&extensions) {
        let installation =
            inventory.read_json::<Installation>(&folder.join(".gemini-extension-install.json"));
        if let Some(link) = installation.filter(|installation| installation.r#type == "link") {
            folder = locate(env, &link.source);
        }
        let Some(Manifest { name, version }) = inventory.read_json(&folder.join("gemini-extension.json"))
        else {
            continue;
        };
        let is_enabled = switches.get(&name).is_none_or(|switch| switch.holds_in(env, project));
        let provider = Provider { plugin: Some(name.clone()), version, source: None, is_enabled };
        add_commands(&provider, &folder, &format!("{name}:"), inventory);
        for skill in subfolders(&folder.join("skills")) {
            add_extension_skill(&provider, &skill, inventory);
        }
    }
}

/// A linked extension's folder does not show in a transcript as one, so its skills appear under bare names.
fn add_extension_skill(provider: &Provider, folder: &Path, inventory: &mut Inventory) {
    let mut found = Inventory::default();
    found.add_skill(provider, folder, Naming::ByFrontMatter);
    for skill in found.installed {
        let bare = skill.invocation.name.split_once(':').map(|(_, name)| Name::new(name));
        inventory.add(Installed { also_called: bare, ..skill });
    }
}

/// `commands/a/b.toml` is `a:b`, whoever provides it. Only on a clash does it get its provider's prefix.
fn add_commands(provider: &Provider, folder: &Path, prefix: &str, inventory: &mut Inventory) {
    let commands = folder.join("commands");
    let files = walk(&commands, ANY_DEPTH).map(|entry| entry.into_path());
    for file in files.filter(|file| file.extension().is_some_and(|ending| ending == "toml")) {
        let path = file.strip_prefix(&commands).unwrap_or(&file).with_extension("");
        let name = Name::new(Vec::from_iter(path.iter().map(|part| part.to_string_lossy())).join(":"));
        let mut command = provider.provides(name.clone(), file);
        command.also_called = Some(format_smolstr!("{prefix}{name}"));
        command.invocation.name = name;
        inventory.add(command);
    }
}

impl Enablement {
    /// The last rule that matches decides: `/a/` is that folder, `/a/*` all below it too, and `!` disables.
    fn holds_in(&self, env: &Env, project: &Path) -> bool {
        let matches = |rule: &&String| {
            let pattern = rule.trim_start_matches('!');
            // On Windows the client writes `/C:/a/`.
            let path = pattern.strip_prefix('/').filter(|_| cfg!(windows)).unwrap_or(pattern);
            let folder = locate(env, path.trim_end_matches('*'));
            project == folder || (pattern.ends_with('*') && project.starts_with(folder))
        };
        self.overrides.iter().rfind(matches).is_none_or(|rule| !rule.starts_with('!'))
    }
}
