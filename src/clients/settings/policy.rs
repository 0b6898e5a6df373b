//! The settings by which a user or an administrator switches hooks off.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Obstacle;
use crate::config::Env;
use crate::json_text::JsonText;

/// A folder that only administrators can write to, on each system.
pub struct SystemFolder {
    pub linux: &'static str,
    pub macos: &'static str,
    /// The variable that names a folder, and the path below that.
    pub windows: (&'static str, &'static str),
}

impl SystemFolder {
    pub fn path(&self, env: &Env) -> Option<PathBuf> {
        if cfg!(windows) {
            env.var(self.windows.0).map(|base| Path::new(&base).join(self.windows.1))
        } else {
            Some(if cfg!(target_os = "macos") { self.macos } else { self.linux }.into())
        }
    }
}

/// A JSON file, which may have comments. Null if it is missing or does not parse.
pub fn read_json(file: &Path) -> Value {
    let json = fs::read_to_string(file).ok().and_then(|text| JsonText::parse(text).ok());
    json.map_or(Value::Null, |json| json.value(&[]))
}

/// The last of the JSON files that sets `key`, which overrides those before it, and its value there.
pub fn last_setting<'a>(files: &'a [PathBuf], key: &str) -> Option<(&'a Path, Value)> {
    files.iter().rev().find_map(|file| Some((file.as_path(), read_json(file).get(key)?.clone())))
}

/// The file in which a switch is on, unless a later one turns it off.
pub fn switched_on<'a>(files: &'a [PathBuf], key: &str) -> Option<&'a Path> {
    last_setting(files, key).filter(|(_, value)| *value == true).map(|(file, _)| file)
}

impl Obstacle {
    pub fn switched_off(setting: &str, file: &Path) -> Self {
        Self::new("hooks are switched off", format!("Remove {setting} from {}.", file.display()))
    }

    pub fn forbidden(setting: &str, file: &Path) -> Self {
        Self::new(
            format!("a policy switches hooks off: {setting} in {}", file.display()),
            "Only an administrator can change that. Reports still work, from the transcripts.",
        )
    }

    pub fn managed_only(setting: &str, file: &Path, client: &str) -> Self {
        Self::new(
            format!("a policy allows only managed hooks: {setting} in {}", file.display()),
            format!("Ask an administrator to add those that `cmdmeter install {client} --print` gives."),
        )
    }
}
