//! A client's hook file, in any of its forms.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::change::{Change, EMPTY_OBJECT, SettingsFile, left_alone};
use super::hook_list::{self, Handler};
use super::program::is_hook;
use crate::clients::settings::{FileForm, Obstacle, Placement, Settings};
use crate::config::{Config, Env};
use crate::json_text::JsonText;

pub struct HookSettings {
    client: &'static dyn Settings,
    file: SettingsFile,
    content: Content,
}

enum Content {
    Json { json: JsonText, own_blank: Option<&'static str> },
    Script(fn(&str, bool) -> String),
}

/// Whether cmdmeter's settings ask for the guard's hooks.
#[derive(Clone, Copy, PartialEq)]
pub enum Guarding {
    On,
    Off,
    /// The settings have a mistake, so those hooks stay as they are.
    Unknown,
}

impl Guarding {
    pub fn of(config: &Config, mistake: Option<&anyhow::Error>) -> Self {
        match mistake {
            Some(_) => Self::Unknown,
            None if config.guard.is_on() => Self::On,
            None => Self::Off,
        }
    }
}

impl HookSettings {
    pub fn read(client: &'static dyn Settings, env: &Env) -> Result<Self> {
        Self::of(client, env, SettingsFile::read(client.hook_file(env).path)?)
    }

    /// As if the file did not exist.
    pub fn blank(client: &'static dyn Settings, env: &Env) -> Result<Self> {
        Self::of(client, env, SettingsFile { path: client.hook_file(env).path, text: String::new() })
    }

    fn of(client: &'static dyn Settings, env: &Env, file: SettingsFile) -> Result<Self> {
        let content = match client.hook_file(env).form {
            FileForm::Groups => Content::Json { json: file.json(EMPTY_OBJECT)?, own_blank: None },
            FileForm::Own { blank } => Content::Json { json: file.json(blank)?, own_blank: Some(blank) },
            FileForm::Script(script) => Content::Script(script),
        };
        Ok(Self { client, file, content })
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    /// The program of each hook of ours.
    pub fn programs(&self) -> Vec<String> {
        match self.content {
            Content::Json { .. } => self.handlers().map(|handler| handler.program).collect(),
            Content::Script(_) => program_in_script(&self.file.text).into_iter().collect(),
        }
    }

    /// The events that have a hook of ours. `None` for a script that this release did not write.
    pub fn events(&self) -> Option<Vec<String>> {
        let Content::Script(script) = self.content else {
            return Some(self.handlers().map(|handler| handler.slot.event).collect());
        };
        let program = program_in_script(&self.file.text)?;
        let has_guard = [false, true].into_iter().find(|&guard| script(&program, guard) == self.file.text)?;
        Some(self.wanted_events(has_guard).map(str::to_owned).collect())
    }

    /// What keeps the file's hooks of ours from running.
    pub fn obstacle(&self, env: &Env) -> Option<Obstacle> {
        self.client.obstacle(env, &Placement::User(self.handlers().map(|handler| handler.slot).collect()))
    }

    /// `None` if the hooks are as they should be.
    pub fn installing(&self, program: &str, guarding: Guarding) -> Result<Option<Change>> {
        let is_guards = |event: &String| self.client.guard_events().contains(&event.as_str());
        let has_guard = match guarding {
            Guarding::Unknown => self.events().iter().flatten().any(is_guards),
            known => known == Guarding::On,
        };
        let text = self.text_with(program, has_guard).with_context(|| left_alone("add to", self.path()))?;
        Ok(self.file.change_to(Some(text)))
    }

    /// `None` if it has none of ours.
    pub fn uninstalling(&self) -> Result<Option<Change>> {
        let Content::Json { json, own_blank } = &self.content else {
            return Ok(self.programs().first().and_then(|_| self.file.change_to(None)));
        };
        if hook_list::ours(json).is_empty() {
            return Ok(None);
        }
        let mut json = json.clone();
        hook_list::uninstall(&mut json).with_context(|| left_alone("change", self.path()))?;
        let blank = own_blank.and_then(|blank| serde_json::from_str::<Value>(blank).ok());
        let is_spent = blank == Some(json.value(&[])) && !self.path().is_symlink();
        Ok(self.file.change_to((!is_spent).then(|| json.text())))
    }

    fn text_with(&self, program: &str, has_guard: bool) -> Result<String> {
        match &self.content {
            Content::Json { json, own_blank } => {
                let handler = |event| (event, self.client.handler(program, event));
                let wanted: Vec<_> = self.wanted_events(has_guard).map(handler).collect();
                let mut json = json.clone();
                hook_list::install(&mut json, &wanted, own_blank.is_none())?;
                Ok(json.text())
            }
            Content::Script(script) => {
                ensure!(self.file.is_blank() || !self.programs().is_empty(), "it is not cmdmeter's script");
                Ok(script(program, has_guard))
            }
        }
    }

    fn wanted_events(&self, has_guard: bool) -> impl Iterator<Item = &'static str> {
        let for_guard = if has_guard { self.client.guard_events() } else { &[] };
        self.client.events().iter().chain(for_guard).copied()
    }

    fn handlers(&self) -> impl Iterator<Item = Handler> {
        let all =
            if let Content::Json { json, .. } = &self.content { hook_list::ours(json) } else { Vec::new() };
        all.into_iter().filter(|handler| handler.is_heeded)
    }
}

fn program_in_script(script: &str) -> Option<String> {
    let string_at = |at| serde_json::Deserializer::from_str(&script[at..]).into_iter::<String>().next()?.ok();
    script.match_indices('"').filter_map(|(at, _)| string_at(at)).find(|string| is_hook(string))
}
