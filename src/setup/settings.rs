//! A client's hook file. Only its `hooks` member is ever rewritten: the rest keeps every byte.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::value::RawValue;

use super::hook_list::HookList;
use crate::clients::settings::{HookFile, Obstacle, Placement, Settings};
use crate::config::Env;
use crate::files::replace_file;
use crate::text::BYTE_ORDER_MARK;

const BLANK: &str = "{}\n";

pub struct SettingsFile {
    client: &'static dyn Settings,
    file: HookFile,
    /// A JSON object.
    text: String,
    pub(super) hooks: HookList,
}

/// A file's text before and after; `None` for no file.
pub struct Change {
    pub old: String,
    pub new: Option<String>,
}

impl SettingsFile {
    pub fn read(client: &'static dyn Settings, env: &Env) -> Result<Self> {
        let mut settings = Self::blank(client, env);
        let path = settings.file.path.clone();
        settings
            .load()
            .with_context(|| format!("cannot read {}, so it was left as it is", path.display()))?;
        Ok(settings)
    }

    /// As if the file did not exist.
    pub fn blank(client: &'static dyn Settings, env: &Env) -> Self {
        let file = client.hook_file(env);
        Self { client, text: file.own_blank.unwrap_or(BLANK).to_owned(), file, hooks: HookList::default() }
    }

    fn load(&mut self) -> Result<()> {
        let text = match fs::read_to_string(&self.file.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            read => read?,
        };
        if text.trim_start_matches(BYTE_ORDER_MARK).trim().is_empty() {
            return Ok(());
        }
        self.text = text;
        if let Some(hooks) = self.members()?.remove("hooks") {
            let hooks: Option<_> =
                serde_json::from_str(&self.text[hooks]).ok().context("\"hooks\" is not an object")?;
            self.hooks = HookList(hooks.unwrap_or_default());
        }
        Ok(())
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    /// What keeps the file's hooks of ours from running.
    pub fn obstacle(&self, env: &Env) -> Option<Obstacle> {
        let slots = self.hooks.ours().into_iter().map(|(slot, _)| slot).collect();
        self.client.obstacle(env, &Placement::User(slots))
    }

    /// `None` if the hooks are as they should be.
    pub fn installing(&self, program: &str) -> Result<Option<Change>> {
        let mut hooks = self.hooks.clone();
        let installed = hooks.install(self.client, self.file.has_groups, program);
        installed
            .with_context(|| format!("cannot add to {}, so it was left as it is", self.path().display()))?;
        self.change_to(&hooks)
    }

    /// `None` if it has none of ours.
    pub fn uninstalling(&self) -> Result<Option<Change>> {
        let mut hooks = self.hooks.clone();
        hooks.uninstall();
        self.change_to(&hooks)
    }

    fn change_to(&self, hooks: &HookList) -> Result<Option<Change>> {
        if *hooks == self.hooks {
            return Ok(None);
        }
        let is_spent = hooks.0.is_empty() && self.file.own_blank.is_some() && !self.path().is_symlink();
        let old = if self.path().exists() { self.text.clone() } else { String::new() };
        Ok(Some(Change { old, new: (!is_spent).then(|| self.text_with(hooks)).transpose()? }))
    }

    pub fn apply(&self, change: &Change) -> Result<()> {
        let shown = self.path().display();
        let Some(text) = &change.new else {
            return fs::remove_file(self.path()).with_context(|| format!("cannot remove {shown}"));
        };
        let target = self.target();
        ensure!(
            !fs::metadata(&target).is_ok_and(|file| file.permissions().readonly()),
            "{shown} is read-only, so it was left as it is; `cmdmeter install --print` gives the hooks to edit in"
        );
        let folder = target.parent().context("the settings have no folder")?;
        fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        replace_file(&target, |out| Ok(out.write_all(text.as_bytes())?))
    }

    /// Where a link leads, even if nothing is there yet.
    fn target(&self) -> PathBuf {
        let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
        // `load` has failed on links that go round.
        std::iter::successors(Some(self.file.path.clone()), follow).last().unwrap_or_default()
    }

    /// Where each top-level member's value is in the text.
    fn members(&self) -> serde_json::Result<BTreeMap<String, Range<usize>>> {
        let members: BTreeMap<String, &RawValue> =
            serde_json::from_str(self.text.trim_start_matches(BYTE_ORDER_MARK))?;
        let span = |value: &RawValue| {
            let start = value.get().as_ptr().addr() - self.text.as_ptr().addr();
            start..start + value.get().len()
        };
        Ok(members.into_iter().map(|(name, value)| (name, span(value))).collect())
    }

    /// The text with other hooks, laid out like the rest. With none, the member goes.
    fn text_with(&self, hooks: &HookList) -> Result<String> {
        let text = &self.text;
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let mut indents = text.lines().skip(1).map(|line| &line[..line.len() - line.trim_start().len()]);
        let indent = indents.find(|indent| !indent.is_empty()).unwrap_or("  ");
        let mut json =
            Serializer::with_formatter(Vec::new(), PrettyFormatter::with_indent(indent.as_bytes()));
        hooks.0.serialize(&mut json)?;
        let value = String::from_utf8(json.into_inner())?.replace('\n', &format!("{newline}{indent}"));
        let member = format!("{newline}{indent}\"hooks\": {value}");

        let mut others = self.members()?;
        let old = others.remove("hooks");
        let inside = text.find('{').map_or(0, |open| open + 1)..text.rfind('}').unwrap_or(0);
        let limit = old.as_ref().map_or(usize::MAX, |old| old.start);
        let previous_end = others.values().map(|value| value.end).filter(|&end| end < limit).max();
        let (span, replacement) = match (old, previous_end) {
            (None, Some(end)) => (end..end, format!(",{member}")),
            (None, None) => (inside, member + newline),
            (Some(old), _) if !hooks.0.is_empty() => (old, value),
            (Some(old), Some(end)) => (end..old.end, String::new()),
            (Some(old), None) => {
                let comma = text[old.end..].find(',').map(|at| old.end + at + 1);
                (inside.start..comma.unwrap_or(inside.end), String::new())
            }
        };
        let mut text = text.clone();
        text.replace_range(span, &replacement);
        Ok(text)
    }
}
