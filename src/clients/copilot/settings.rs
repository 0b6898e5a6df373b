use serde_json::{Value, json};

use super::Copilot;
use crate::clients::Transcripts;
use crate::clients::settings::{HookFile, Settings, posix_line};
use crate::config::Env;

impl Settings for Copilot {
    /// 1.0.63 heeds only the first file by name, even one whose hook has no decision to give.
    fn hook_file(&self, env: &Env) -> HookFile {
        let path = self.folder(env).join("hooks").join("zz-cmdmeter.json");
        HookFile { path, has_groups: false, own_blank: Some("{\n  \"version\": 1\n}\n") }
    }

    fn events(&self) -> &'static [&'static str] {
        &["agentStop", "subagentStop", "errorOccurred", "sessionEnd"]
    }

    /// Not the `exec` form, whose progress lines are not shown.
    fn handler(&self, program: &str, event: &str) -> Value {
        json!({
            "type": "command",
            "bash": posix_line(program, self.name(), event),
            "powershell": format!("& '{}' {} {event}", program.replace('\'', "''"), self.name()),
            "timeoutSec": 5,
        })
    }
}
