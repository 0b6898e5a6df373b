use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Claude;
use crate::clients::Transcripts;
use crate::clients::settings::line::Shell;
use crate::clients::settings::policy::{SystemFolder, last_setting, switched_on};
use crate::clients::settings::{FileForm, HookFile, Obstacle, Placement, Settings, StatusLineFile};
use crate::config::Env;

const POLICY_FOLDER: SystemFolder = SystemFolder {
    linux: "/etc/claude-code",
    macos: "/Library/Application Support/ClaudeCode",
    windows: ("ProgramFiles", "ClaudeCode"),
};
const ALL_OFF: &str = "disableAllHooks";
const MANAGED_ONLY: &str = "allowManagedHooksOnly";
const PLUGINS_ONLY: &str = "strictPluginOnlyCustomization";

impl Settings for Claude {
    fn hook_file(&self, env: &Env) -> HookFile {
        HookFile { path: self.folder(env).join("settings.json"), form: FileForm::Groups }
    }

    fn events(&self) -> &'static [&'static str] {
        &["Stop", "SubagentStop", "StopFailure", "SessionEnd"]
    }

    fn guard_events(&self) -> &'static [&'static str] {
        &["UserPromptSubmit", "UserPromptExpansion", "PostToolBatch"]
    }

    /// With `args` no shell is involved, on any system. Never `async`: that output goes to the model.
    fn handler(&self, program: &str, event: &str) -> Value {
        json!({ "type": "command", "command": program, "args": [self.name(), event], "timeout": 5 })
    }

    fn status_line(&self, env: &Env) -> Option<StatusLineFile> {
        Some(StatusLineFile { path: self.hook_file(env).path, shell: Shell::BashOrPowerShell.on_windows() })
    }

    /// The last is the copy of what an organisation sets on the server.
    fn policy_files(&self, env: &Env) -> Vec<PathBuf> {
        let moved = env.var("CLAUDE_CODE_MANAGED_SETTINGS_PATH").map(PathBuf::from);
        let mut files = Vec::new();
        if let Some(folder) = moved.or_else(|| POLICY_FOLDER.path(env)) {
            let additions = fs::read_dir(folder.join("managed-settings.d")).into_iter().flatten().flatten();
            files.extend(additions.map(|file| file.path()));
            files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
            files.sort();
            files.insert(0, folder.join("managed-settings.json"));
        }
        files.push(self.folder(env).join("remote-settings.json"));
        files
    }

    fn obstacle(&self, env: &Env, hooks: &Placement) -> Option<Obstacle> {
        let policy = self.policy_files(env);
        if let Some(file) = switched_on(&policy, ALL_OFF) {
            return Some(Obstacle::forbidden(ALL_OFF, file));
        }
        let is_managed = matches!(hooks, Placement::Policy)
            || matches!(hooks, Placement::Plugin(name) if enables_plugin(&policy, name));
        if is_managed {
            return None;
        }
        if let Some(file) = switched_on(&policy, MANAGED_ONLY) {
            return Some(Obstacle::managed_only(MANAGED_ONLY, file, self.name()));
        }
        if let (Placement::User(_), Some((file, kinds))) = (hooks, last_setting(&policy, PLUGINS_ONLY))
            && (kinds == true || kinds.as_array().is_some_and(|kinds| kinds.contains(&json!("hooks"))))
        {
            return Some(Obstacle::managed_only(PLUGINS_ONLY, file, self.name()));
        }
        let project = Path::new(".claude");
        let own =
            [self.hook_file(env).path, project.join("settings.json"), project.join("settings.local.json")];
        switched_on(&own, ALL_OFF).map(|file| Obstacle::switched_off(ALL_OFF, file))
    }

    fn unhooked_commands(&self) -> &'static [&'static str] {
        &["compact"]
    }
}

fn enables_plugin(policy: &[PathBuf], name: &str) -> bool {
    let plugins = last_setting(policy, "enabledPlugins").map(|(_, plugins)| plugins).unwrap_or_default();
    plugins
        .as_object()
        .into_iter()
        .flatten()
        .any(|(id, on)| id.split('@').next() == Some(name) && *on == true)
}
