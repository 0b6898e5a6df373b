//! OpenCode has no command hooks, so a plugin of ours calls `cmdmeter-hook`.

use serde_json::json;

use super::{OpenCode, config_folder};
use crate::clients::settings::{FileForm, HookFile, Obstacle, Placement, Settings};
use crate::config::Env;

impl Settings for OpenCode {
    fn hook_file(&self, env: &Env) -> HookFile {
        HookFile {
            path: config_folder(env).join("plugins").join("cmdmeter.js"),
            form: FileForm::Script(plugin),
        }
    }

    fn events(&self) -> &'static [&'static str] {
        &["session.idle", "dispose"]
    }

    fn guard_events(&self) -> &'static [&'static str] {
        &["chat.params"]
    }

    fn obstacle(&self, env: &Env, _hooks: &Placement) -> Option<Obstacle> {
        env.var("OPENCODE_PURE").filter(|value| value == "1" || value.eq_ignore_ascii_case("true"))?;
        Some(Obstacle::new("OPENCODE_PURE switches all plugins off", "unset it"))
    }
}

fn plugin(program: &str, has_guard: bool) -> String {
    include_str!("plugin.js").replacen("HAS_GUARD = false", &format!("HAS_GUARD = {has_guard}"), 1).replacen(
        "\"cmdmeter-hook\"",
        &json!(program).to_string(),
        1,
    )
}
