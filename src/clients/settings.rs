//! How a client's hooks are configured.

use std::path::PathBuf;

use serde_json::Value;

use crate::config::Env;

/// A client's user-level hook file: a JSON object whose `hooks` has a list for each event.
pub trait Settings {
    fn hook_file(&self, env: &Env) -> HookFile;

    /// The events needed to miss nothing, as the client spells them.
    fn events(&self) -> &'static [&'static str];

    /// The handler that runs `program` for an event.
    fn handler(&self, program: &str, event: &str) -> Value;

    /// What the user must do whenever a handler has changed.
    fn step_after_change(&self) -> Option<&'static str> {
        None
    }

    /// What keeps installed hooks from running, if anything.
    fn obstacle(&self, _env: &Env, _hooks: &Placement) -> Option<Obstacle> {
        None
    }
}

pub struct HookFile {
    pub path: PathBuf,
    /// Whether handlers sit in groups, `{"hooks": [...]}`, and not directly in an event's list.
    pub has_groups: bool,
    /// For a file that is cmdmeter's alone: its text without any hooks.
    pub own_blank: Option<&'static str>,
}

/// Where cmdmeter's hooks are installed.
pub enum Placement {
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
    pub what: &'static str,
    pub remedy: &'static str,
}

/// `program CLIENT EVENT` for a POSIX shell.
pub(super) fn posix_line(program: &str, client: &str, event: &str) -> String {
    // Only a NUL cannot be quoted, and no path has one.
    format!("{} {client} {event}", shlex::try_quote(program).unwrap_or_default())
}
