use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Copilot;
use crate::clients::Transcripts;
use crate::clients::settings::line::Shell;
use crate::clients::settings::policy::{SystemFolder, switched_on};
use crate::clients::settings::{FileForm, HookFile, Obstacle, Placement, Settings, StatusLineFile};
use crate::config::Env;

const POLICY_FOLDER: SystemFolder = SystemFolder {
    linux: "/etc/github-copilot",
    macos: "/Library/Application Support/GitHubCopilot",
    windows: ("ProgramFiles", "GitHubCopilot"),
};
const ALL_OFF: &str = "disableAllHooks";
const MANAGED_ONLY: &str = "allowManagedHooksOnly";

impl Settings for Copilot {
    /// 1.0.63 heeds only the first file by name, even one whose hook has no decision to give.
    fn hook_file(&self, env: &Env) -> HookFile {
        let path = self.folder(env).join("hooks").join("zz-cmdmeter.json");
        HookFile { path, form: FileForm::Own { blank: "{\n  \"version\": 1\n}\n" } }
    }

    fn events(&self) -> &'static [&'static str] {
        &["agentStop", "subagentStop", "errorOccurred", "sessionEnd"]
    }

    fn guard_events(&self) -> &'static [&'static str] {
        &["userPromptSubmitted", "permissionRequest", "postToolUse"]
    }

    /// Not the `exec` form, whose progress lines are not shown.
    fn handler(&self, program: &str, event: &str) -> Value {
        json!({
            "type": "command",
            "bash": Shell::Posix.line(program, &[self.name(), event]),
            "powershell": Shell::PowerShell.line(program, &[self.name(), event]),
            "timeoutSec": 5,
        })
    }

    fn status_line(&self, env: &Env) -> Option<StatusLineFile> {
        Some(StatusLineFile { path: self.folder(env).join("settings.json"), shell: Shell::Cmd.on_windows() })
    }

    fn policy_files(&self, env: &Env) -> Vec<PathBuf> {
        POLICY_FOLDER.path(env).map(|folder| folder.join("managed-settings.json")).into_iter().collect()
    }

    fn obstacle(&self, env: &Env, hooks: &Placement) -> Option<Obstacle> {
        if matches!(hooks, Placement::Policy) {
            return None;
        }
        let policy = self.policy_files(env);
        if let Some(file) = switched_on(&policy, MANAGED_ONLY) {
            return Some(Obstacle::managed_only(MANAGED_ONLY, file, self.name()));
        }
        // Older versions keep the user's settings in `config.json`.
        let (user, project) = (self.folder(env), Path::new(".github").join("copilot"));
        let settings = [
            user.join("config.json"),
            user.join("settings.json"),
            project.join("settings.json"),
            project.join("settings.local.json"),
        ];
        // In a hook file, the switch is for that file's hooks.
        let own = Vec::from_iter(matches!(hooks, Placement::User(_)).then(|| self.hook_file(env).path));
        let file = switched_on(&settings, ALL_OFF).or_else(|| switched_on(&own, ALL_OFF))?;
        Some(Obstacle::switched_off(ALL_OFF, file))
    }

    fn unhooked_commands(&self) -> &'static [&'static str] {
        &["compact"]
    }
}
