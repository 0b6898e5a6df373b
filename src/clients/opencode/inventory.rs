//! What OpenCode can run, as 1.19.5 finds it. Its plugins are code, so every command and skill is loose.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::tables::Tables;
use super::{OpenCode, config_folder, databases};
use crate::clients::inventory::{
    ANY_DEPTH, FrontMatter, Inventory, Naming, Plugins, Provider, locate, project_folders, walk,
};
use crate::config::Env;
use crate::model::{Invocation, Name};

/// `opencode.json`
#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    command: BTreeMap<Name, IgnoredAny>,
    skills: Skills,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Skills {
    paths: Vec<String>,
}

impl Plugins for OpenCode {
    fn take_stock(&self, env: &Env, project: &Path, inventory: &mut Inventory) {
        let (local, personal) = (Provider::loose(Invocation::PROJECT), Provider::loose(Invocation::PERSONAL));
        let projects = project_folders(env, project);
        let extra = env.var("OPENCODE_CONFIG_DIR").map(PathBuf::from);
        for folder in extra.into_iter().chain([env.home.join(".opencode")]) {
            add_folder(env, &personal, &folder, project, inventory);
        }
        for above in &projects {
            add_folder(env, &local, &above.join(".opencode"), project, inventory);
            add_settings(env, &local, above, project, inventory);
        }
        add_folder(env, &personal, &config_folder(env), project, inventory);
        let owners = projects.into_iter().map(|above| (&local, above)).chain([(&personal, &*env.home)]);
        for (provider, above) in owners {
            for shared in [".agents/skills", ".claude/skills"] {
                inventory.add_skills(provider, &above.join(shared), ANY_DEPTH, Naming::ByFrontMatter);
            }
        }
    }

    fn built_ins(&self) -> &'static [&'static str] {
        &["init", "review", "compact", "customize-opencode"]
    }

    fn working_folders(&self, env: &Env) -> Vec<PathBuf> {
        let sessions = |path: PathBuf| Tables::open(&path).ok()??.all_sessions().ok();
        let all = databases(env).into_iter().filter_map(sessions).flatten();
        let folders: BTreeSet<Name> = all.filter_map(|session| session.directory).collect();
        folders.iter().map(|folder| locate(env, folder)).collect()
    }
}

fn add_folder(env: &Env, provider: &Provider, folder: &Path, project: &Path, inventory: &mut Inventory) {
    for commands in ["commands", "command"] {
        add_commands(provider, &folder.join(commands), inventory);
    }
    add_settings(env, provider, folder, project, inventory);
    for skills in ["skills", "skill"] {
        inventory.add_skills(provider, &folder.join(skills), ANY_DEPTH, Naming::ByFrontMatter);
    }
}

/// `a/b.md` is typed as `/a/b`, unless its front matter gives a name.
fn add_commands(provider: &Provider, folder: &Path, inventory: &mut Inventory) {
    let files = walk(folder, ANY_DEPTH).map(|entry| entry.into_path());
    for file in files.filter(|file| file.extension().is_some_and(|ending| ending == "md") && file.is_file()) {
        if inventory.is_complete() {
            break;
        }
        let path = file.strip_prefix(folder).unwrap_or(&file).with_extension("");
        let by_path = || Vec::from_iter(path.iter().map(|name| name.to_string_lossy())).join("/").into();
        inventory.add(provider.provides(FrontMatter::of(&file).value("name").unwrap_or_else(by_path), file));
    }
}

fn add_settings(env: &Env, provider: &Provider, folder: &Path, project: &Path, inventory: &mut Inventory) {
    let parse =
        |text: &str| jsonc_parser::parse_to_serde_value::<Option<Settings>>(text, &Default::default());
    for file in ["opencode.jsonc", "opencode.json"].map(|name| folder.join(name)) {
        let Settings { command, skills } = inventory.read(&file, parse).flatten().unwrap_or_default();
        for name in command.into_keys() {
            inventory.add(provider.provides(name, file.clone()));
        }
        for path in skills.paths {
            let folder = project.join(env.expand(Path::new(&path)));
            inventory.add_skills(provider, &folder, ANY_DEPTH, Naming::ByFrontMatter);
        }
    }
}
