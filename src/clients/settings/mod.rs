//! How a client's hooks and status line are configured, and what can keep them from running.

pub mod kept;
pub mod line;
pub mod policy;

use std::path::PathBuf;

use serde_json::Value;

use self::line::Shell;
use crate::config::Env;

/// A client's user-level settings, as far as `install` and `doctor` need them.
pub trait Settings {
    fn hook_file(&self, env: &Env) -> HookFile;

    /// The events needed to miss nothing, as the client spells them.
    fn events(&self) -> &'static [&'static str];

    /// The further events of the guard. They fire often, so they are installed only with a guard.
    fn guard_events(&self) -> &'static [&'static str] {
        &[]
    }

    /// The handler that runs `program` for an event. A script has none.
    fn handler(&self, _program: &str, _event: &str) -> Value {
        Value::Null
    }

    /// `None` if the client runs no command for a status line.
    fn status_line(&self, _env: &Env) -> Option<StatusLineFile> {
        None
    }

    /// What the user must do whenever a handler has changed.
    fn step_after_change(&self) -> Option<&'static str> {
        None
    }

    /// The files in which an administrator can install hooks, or forbid the user's.
    fn policy_files(&self, _env: &Env) -> Vec<PathBuf> {
        Vec::new()
    }

    /// What keeps installed hooks from running, if anything.
    fn obstacle(&self, _env: &Env, _hooks: &Placement) -> Option<Obstacle> {
        None
    }

    /// The built-in commands that call the model and end without a hook.
    fn unhooked_commands(&self) -> &'static [&'static str] {
        &[]
    }
}

pub struct HookFile {
    pub path: PathBuf,
    pub form: FileForm,
}

#[derive(Clone, Copy)]
pub enum FileForm {
    /// JSON that is shared with the user: `{"hooks": {EVENT: [{"hooks": [HANDLER]}]}}`.
    Groups,
    /// JSON that is cmdmeter's alone: `{"hooks": {EVENT: [HANDLER]}}`. `blank` is its text without hooks.
    Own { blank: &'static str },
    /// A script that is cmdmeter's alone. Its text holds the program's path as one JSON string.
    Script(fn(program: &str, has_guard: bool) -> String),
}

/// JSON with a member `"statusLine": {"type": "command", "command": LINE}`.
pub struct StatusLineFile {
    pub path: PathBuf,
    /// What runs the line on this system.
    pub shell: Shell,
}

/// Where cmdmeter's hooks are installed.
pub enum Placement {
    /// In one of the administrator's files.
    Policy,
    /// In the hook file.
    User(Vec<Slot>),
    /// By the plugin of this name.
    Plugin(&'static str),
}

/// The place of one handler in a hook file.
pub struct Slot {
    pub event: String,
    pub group: usize,
    pub index: usize,
}

pub struct Obstacle {
    pub what: String,
    pub remedy: String,
}

impl Obstacle {
    pub fn new(what: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { what: what.into(), remedy: remedy.into() }
    }
}
