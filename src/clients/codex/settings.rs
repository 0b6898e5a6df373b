use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Codex;
use crate::clients::Transcripts;
use crate::clients::settings::line::Shell;
use crate::clients::settings::policy::SystemFolder;
use crate::clients::settings::{FileForm, HookFile, Obstacle, Placement, Settings};
use crate::config::Env;

const POLICY_FOLDER: SystemFolder =
    SystemFolder { linux: "/etc/codex", macos: "/etc/codex", windows: ("ProgramData", r"OpenAI\Codex") };
const MANAGED_ONLY: &str = "allow_managed_hooks_only";
const ALL_OFF: &str = "`hooks = false` under [features]";
const HOW_TO_TRUST: &str = "Start `codex` and trust the hooks when it asks, or type /hooks there.";

impl Settings for Codex {
    fn hook_file(&self, env: &Env) -> HookFile {
        HookFile { path: self.folder(env).join("hooks.json"), form: FileForm::Groups }
    }

    fn events(&self) -> &'static [&'static str] {
        &["Stop", "SubagentStop", "Interrupt", "SessionEnd"]
    }

    fn guard_events(&self) -> &'static [&'static str] {
        &["UserPromptSubmit", "PreToolUse"]
    }

    /// A longer timeout draws a warning.
    fn handler(&self, program: &str, event: &str) -> Value {
        json!({
            "type": "command",
            "command": Shell::Posix.line(program, &[self.name(), event]),
            "commandWindows": Shell::Cmd.line(program, &[self.name(), event]),
            "timeout": 3,
        })
    }

    fn step_after_change(&self) -> Option<&'static str> {
        Some(HOW_TO_TRUST)
    }

    fn policy_files(&self, env: &Env) -> Vec<PathBuf> {
        POLICY_FOLDER.path(env).map(|folder| folder.join("requirements.toml")).into_iter().collect()
    }

    fn obstacle(&self, env: &Env, hooks: &Placement) -> Option<Obstacle> {
        if let Some(obstacle) = self.policy_files(env).iter().find_map(|file| policy_obstacle(file, hooks)) {
            return Some(obstacle);
        }
        let file = self.folder(env).join("config.toml");
        let config = read_toml(&file);
        if has_hooks_off(&config) {
            return Some(Obstacle::switched_off(ALL_OFF, &file));
        }
        let file = self.hook_file(env).path;
        if matches!(hooks, Placement::User(slots) if !slots.is_empty())
            && let Err(error) = serde_json::from_slice::<Value>(&fs::read(&file).ok()?)
        {
            let what = format!("Codex reads only plain JSON, and stops in {} ({error})", file.display());
            return Some(Obstacle::new(
                what,
                "Take out its comments, and save it without a byte-order mark.",
            ));
        }
        (!self.trusts(env, &config, hooks)).then(|| Obstacle::new("trust is pending", HOW_TO_TRUST))
    }

    fn unhooked_commands(&self) -> &'static [&'static str] {
        &["compact"]
    }
}

fn read_toml(file: &Path) -> toml::Table {
    fs::read_to_string(file).unwrap_or_default().parse().unwrap_or_default()
}

fn policy_obstacle(file: &Path, hooks: &Placement) -> Option<Obstacle> {
    let policy = read_toml(file);
    if has_hooks_off(&policy) {
        return Some(Obstacle::forbidden(ALL_OFF, file));
    }
    let is_shut_out = policy.get(MANAGED_ONLY)?.as_bool()? && !matches!(hooks, Placement::Policy);
    is_shut_out.then(|| Obstacle::managed_only(MANAGED_ONLY, file, Codex.name()))
}

/// `codex_hooks` is the feature's older name.
fn has_hooks_off(config: &toml::Table) -> bool {
    let feature = |name| config.get("features")?.get(name)?.as_bool();
    feature("hooks").or_else(|| feature("codex_hooks")) == Some(false)
}

impl Codex {
    /// Trust is kept under `<source>:<event in snake case>:<group>:<index>`.
    fn trusts(&self, env: &Env, config: &toml::Table, hooks: &Placement) -> bool {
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
        match hooks {
            Placement::Policy => true,
            Placement::User(slots) => {
                let file = fs::canonicalize(self.hook_file(env).path).ok();
                let is_file = |source: &str| fs::canonicalize(source).ok() == file;
                slots.iter().all(|slot| is_trusted(&is_file, &slot.event, [slot.group, slot.index]))
            }
            Placement::Plugin(name) => {
                let is_plugin = |source: &str| source.split('@').next() == Some(name);
                self.events().iter().all(|event| is_trusted(&is_plugin, event, [0, 0]))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_policy_can_forbid_the_users_hooks() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for (policy, words) in [
            ("allow_managed_hooks_only = true", Some("only managed hooks")),
            ("[features]\ncodex_hooks = false", Some("switches hooks off")),
            ("allow_managed_hooks_only = false\n[features]\nhooks = true", None),
        ] {
            fs::write(&file, policy).unwrap();
            let found =
                policy_obstacle(file.path(), &Placement::User(Vec::new())).map(|obstacle| obstacle.what);
            assert_eq!(found.is_some(), words.is_some(), "{policy}");
            assert!(found.unwrap_or_default().contains(words.unwrap_or_default()), "{policy}");
        }
    }
}
