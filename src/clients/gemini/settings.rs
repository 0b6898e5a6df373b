use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Gemini;
use crate::clients::Transcripts;
use crate::clients::settings::line::Shell;
use crate::clients::settings::policy::{SystemFolder, read_json};
use crate::clients::settings::{FileForm, HookFile, Obstacle, Placement, Settings};
use crate::config::Env;

const POLICY_FOLDER: SystemFolder = SystemFolder {
    linux: "/etc/gemini-cli",
    macos: "/Library/Application Support/GeminiCli",
    windows: ("ProgramData", "gemini-cli"),
};
/// The client shows it beside each message, and `/hooks disable` takes it.
const HOOK_NAME: &str = "cmdmeter";
const ALL_OFF: &str = "`\"enabled\": false` under `hooksConfig`";
const OURS_OFF: &str = "cmdmeter from `hooksConfig.disabled`";

impl Settings for Gemini {
    fn hook_file(&self, env: &Env) -> HookFile {
        HookFile { path: self.folder(env).join("settings.json"), form: FileForm::Groups }
    }

    fn events(&self) -> &'static [&'static str] {
        &["AfterAgent", "SessionEnd"]
    }

    fn guard_events(&self) -> &'static [&'static str] {
        &["BeforeAgent", "BeforeModel"]
    }

    /// The timeout is in milliseconds. A line that failed would be sent to the model, turn after turn.
    fn handler(&self, program: &str, event: &str) -> Value {
        let line = Shell::PowerShell.on_windows().line(program, &[self.name(), event]);
        json!({ "name": HOOK_NAME, "type": "command", "command": line, "timeout": 5000 })
    }

    fn policy_files(&self, env: &Env) -> Vec<PathBuf> {
        let moved = env.var("GEMINI_CLI_SYSTEM_SETTINGS_PATH").map(PathBuf::from);
        moved.or_else(|| Some(POLICY_FOLDER.path(env)?.join("settings.json"))).into_iter().collect()
    }

    fn obstacle(&self, env: &Env, _hooks: &Placement) -> Option<Obstacle> {
        let policy = self.policy_files(env);
        let own = [Path::new(".gemini").join("settings.json"), self.hook_file(env).path];
        // In the order in which they override each other. The lists of names are joined.
        let configs: Vec<_> =
            policy.iter().chain(&own).map(|file| (file, read_json(file)["hooksConfig"].clone())).collect();
        let switch = configs.iter().find(|(_, config)| config["enabled"].is_boolean());
        let names_ours = |config: &Value| {
            config["disabled"].as_array().is_some_and(|names| names.contains(&json!(HOOK_NAME)))
        };
        let (file, setting) = match switch.filter(|(_, config)| config["enabled"] == false) {
            Some((file, _)) => (*file, ALL_OFF),
            None => (configs.iter().find(|(_, config)| names_ours(config))?.0, OURS_OFF),
        };
        Some(if policy.contains(file) { Obstacle::forbidden } else { Obstacle::switched_off }(setting, file))
    }
}
