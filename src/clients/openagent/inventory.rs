//! What OpenAgent's plugins offer. It keeps one version of each, in a folder of the plugin's name.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::OpenAgent;
use crate::clients::Transcripts;
use crate::clients::inventory::{Inventory, Manifest, Naming, Plugins, Provider, subfolders};
use crate::config::Env;
use crate::model::Name;

const MANIFESTS: [&str; 2] = ["plugin.json", ".codex-plugin/plugin.json"];

#[derive(Deserialize)]
struct Package {
    #[serde(default)]
    extensions: Value,
    #[serde(flatten)]
    manifest: Manifest,
}

impl Plugins for OpenAgent {
    fn take_stock(&self, env: &Env, _project: &Path, inventory: &mut Inventory) {
        for root in subfolders(&self.folder(env).join("plugins")) {
            let name = Name::new(root.file_name().unwrap_or_default().to_string_lossy());
            if !name.starts_with('.') && inventory.wants_plugin(&name) {
                add_plugin(&root, name, inventory);
            }
        }
    }
}

fn add_plugin(root: &Path, name: Name, inventory: &mut Inventory) {
    let Some(Package { extensions, manifest }) = inventory.read_first(root, &MANIFESTS) else { return };
    let plugin = Provider { plugin: Some(name), version: manifest.version, source: None, is_enabled: true };
    for command in extensions["openagent"]["commands"].as_array().into_iter().flatten() {
        if let Some((id, program)) = command["id"].as_str().zip(command["command"].as_str()) {
            inventory.add(plugin.provides(id.into(), root.join(program)));
        }
    }
    inventory.add_skills(&plugin, &root.join("skills"), 1, Naming::ByPath);
}
