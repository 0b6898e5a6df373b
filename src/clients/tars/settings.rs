//! Where TARS has been told to keep its workspace and to look for skills.

use std::path::PathBuf;

use yaml_rust2::{ScanError, Yaml, YamlLoader};

use crate::clients::inventory::{Inventory, locate};
use crate::config::Env;

/// These sections only group keys. Any other is a part of its keys' names.
const GROUPS: [&str; 2] = ["runtime_", "extensions_"];

pub struct Settings {
    pub workspace: PathBuf,
    pub extra_skills: Vec<PathBuf>,
    pub extra_plugins: Vec<PathBuf>,
}

impl Settings {
    pub fn of(env: &Env) -> Self {
        Self::read(env, &mut Inventory::default())
    }

    /// A broken file is a warning in `inventory`, and leaves the defaults.
    pub fn read(env: &Env, inventory: &mut Inventory) -> Self {
        let named = ["TARS_CONFIG", "TARS_CONFIG_PATH"].into_iter().find_map(|name| env.var(name));
        let file = named.map_or_else(|| env.home.join(".tars/config/config.yaml"), PathBuf::from);
        let values = inventory.read(&file, parse).unwrap_or_default();
        let folders = |key: &str| -> Vec<PathBuf> {
            let of_key = values.iter().filter(|(name, _)| name.trim_end_matches("_json") == key);
            of_key.filter_map(|(_, value)| folder(env, value)).collect()
        };
        let configured =
            env.var("TARS_WORKSPACE_DIR").map(PathBuf::from).or_else(|| folders("workspace_dir").pop());
        Self {
            workspace: configured.unwrap_or_else(|| env.home.join(".tars/workspace")),
            extra_skills: folders("skills_extra_dirs"),
            extra_plugins: folders("plugins_extra_dirs"),
        }
    }
}

/// Each string under its flat name: `skills: {extra_dirs: [a]}` gives `skills_extra_dirs` and `a`.
fn parse(text: &str) -> Result<Vec<(String, String)>, ScanError> {
    let mut values = Vec::new();
    let mut waiting: Vec<_> =
        YamlLoader::load_from_str(text)?.into_iter().map(|root| (String::new(), root)).collect();
    while let Some((path, node)) = waiting.pop() {
        match node {
            Yaml::String(value) => values.push((path.trim_end_matches('_').to_owned(), value)),
            Yaml::Array(items) => waiting.extend(items.into_iter().rev().map(|item| (path.clone(), item))),
            Yaml::Hash(members) => waiting.extend(members.into_iter().filter_map(|(key, member)| {
                let above = if GROUPS.contains(&path.as_str()) { "" } else { &path };
                Some((format!("{above}{}_", key.as_str()?.to_lowercase()), member))
            })),
            _ => {}
        }
    }
    Ok(values)
}

/// `None` for an empty value, and for one that leads out of a home that is not the user's.
fn folder(env: &Env, value: &str) -> Option<PathBuf> {
    let variable = |name: &str| {
        let value = if name == "HOME" { Some(env.home.clone().into()) } else { env.var(name) };
        Some(value.unwrap_or_default().to_string_lossy().into_owned())
    };
    let value = shellexpand::env_with_context_no_errors(value.trim(), variable);
    let folder = locate(env, &value);
    (!value.is_empty() && (env.is_current() || folder.starts_with(&env.home))).then_some(folder)
}
