use std::fs;

use serde_json::{Value, json};

use super::Codex;
use crate::clients::Transcripts;
use crate::clients::settings::{HookFile, Obstacle, Placement, Settings, posix_line};
use crate::config::Env;

const HOW_TO_TRUST: &str = "Start `codex` and trust the hooks when it asks, or type /hooks there.";

impl Settings for Codex {
    fn hook_file(&self, env: &Env) -> HookFile {
        HookFile { path: self.folder(env).join("hooks.json"), has_groups: true, own_blank: None }
    }

    fn events(&self) -> &'static [&'static str] {
        &["Stop", "SubagentStop", "Interrupt", "SessionEnd"]
    }

    /// The Windows line means the same to PowerShell and to `cmd`. A longer timeout draws a warning.
    fn handler(&self, program: &str, event: &str) -> Value {
        json!({
            "type": "command",
            "command": posix_line(program, self.name(), event),
            "commandWindows": format!("cmd /d /c call \"{program}\" {} {event}", self.name()),
            "timeout": 3,
        })
    }

    fn step_after_change(&self) -> Option<&'static str> {
        Some(HOW_TO_TRUST)
    }

    /// Trust is kept under `<source>:<event in snake case>:<group>:<index>`.
    fn obstacle(&self, env: &Env, hooks: &Placement) -> Option<Obstacle> {
        let text = fs::read_to_string(self.folder(env).join("config.toml")).unwrap_or_default();
        let config: toml::Table = text.parse().unwrap_or_default();
        let states = config.get("hooks").and_then(|hooks| hooks.get("state")?.as_table());
        let is_trusted = |is_source: &dyn Fn(&str) -> bool, event: &str, place: [usize; 2]| {
            states.into_iter().flatten().any(|(key, state)| {
                let rest = key.strip_suffix(&format!(":{}:{}", place[0], place[1]));
                rest.and_then(|rest| rest.rsplit_once(':')).is_some_and(|(source, named)| {
                    is_source(source) && named.replace('_', "").eq_ignore_ascii_case(event)
                }) && state.get("trusted_hash").is_some()
                    && state.get("enabled").and_then(toml::Value::as_bool) != Some(false)
            })
        };
        let all_trusted = match hooks {
            Placement::User(slots) => {
                let file = fs::canonicalize(self.hook_file(env).path).ok();
                let is_file = |source: &str| fs::canonicalize(source).ok() == file;
                slots.iter().all(|slot| is_trusted(&is_file, &slot.event, [slot.group, slot.index]))
            }
            Placement::Plugin(name) => {
                let is_plugin = |source: &str| source.split('@').next() == Some(name);
                self.events().iter().all(|event| is_trusted(&is_plugin, event, [0, 0]))
            }
        };
        (!all_trusted).then_some(Obstacle { what: "trust is pending", remedy: HOW_TO_TRUST })
    }
}
