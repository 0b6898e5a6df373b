use std::fs;

use serde_json::{Value, json};

use super::Claude;
use crate::clients::Transcripts;
use crate::clients::settings::{HookFile, Obstacle, Placement, Settings};
use crate::config::Env;

impl Settings for Claude {
    fn hook_file(&self, env: &Env) -> HookFile {
        HookFile { path: self.folder(env).join("settings.json"), has_groups: true, own_blank: None }
    }

    fn events(&self) -> &'static [&'static str] {
        &["Stop", "SubagentStop", "StopFailure", "SessionEnd"]
    }

    /// With `args` no shell is involved, on any system. Never `async`: that output goes to the model.
    fn handler(&self, program: &str, event: &str) -> Value {
        json!({ "type": "command", "command": program, "args": [self.name(), event], "timeout": 5 })
    }

    fn obstacle(&self, env: &Env, _hooks: &Placement) -> Option<Obstacle> {
        let settings: Value = serde_json::from_slice(&fs::read(self.hook_file(env).path).ok()?).ok()?;
        (settings["disableAllHooks"] == true).then_some(Obstacle {
            what: "hooks are switched off",
            remedy: "Remove \"disableAllHooks\" from Claude Code's settings.json.",
        })
    }
}
