//! One of a client's settings files, and a change to it.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::files::{create_folder, replace_file};
use crate::json_text::JsonText;
use crate::text::BYTE_ORDER_MARK;

pub const EMPTY_OBJECT: &str = "{}\n";

pub struct SettingsFile {
    pub path: PathBuf,
    /// Empty if there is no file.
    pub text: String,
}

pub struct Change {
    pub path: PathBuf,
    pub old: String,
    /// `None` if the file goes.
    pub new: Option<String>,
}

impl SettingsFile {
    pub fn read(path: PathBuf) -> Result<Self> {
        match fs::read_to_string(&path) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                Err(error).context(left_alone("read", &path))
            }
            text => Ok(Self { path, text: text.unwrap_or_default() }),
        }
    }

    /// The file's JSON object, or `blank` if it is empty.
    pub fn json(&self, blank: &str) -> Result<JsonText> {
        let parse = || {
            let json = JsonText::parse(if self.is_blank() { blank } else { &self.text }.to_owned())?;
            ensure!(json.value(&[]).is_object(), "the JSON from line 1 on is not an object");
            Ok(json)
        };
        parse().with_context(|| left_alone("read", &self.path))
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim_start_matches(BYTE_ORDER_MARK).trim().is_empty()
    }

    /// `None` if the file has that text already.
    pub fn change_to(&self, new: Option<String>) -> Option<Change> {
        (new.as_ref() != Some(&self.text)).then(|| Change {
            path: self.path.clone(),
            old: self.text.clone(),
            new,
        })
    }
}

pub fn left_alone(verb: &str, path: &Path) -> String {
    format!("cannot {verb} {}, so it was left as it is", path.display())
}

impl Change {
    pub fn apply(&self) -> Result<()> {
        let shown = self.path.display();
        let Some(text) = &self.new else {
            return fs::remove_file(&self.path).with_context(|| format!("cannot remove {shown}"));
        };
        let target = self.target();
        ensure!(
            !fs::metadata(&target).is_ok_and(|file| file.permissions().readonly()),
            "{shown} is read-only, so it was left as it is; `cmdmeter install --print` gives the hooks to edit in"
        );
        let folder = target.parent().context("the settings have no folder")?;
        create_folder(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        replace_file(&target, |out| Ok(out.write_all(text.as_bytes())?))
    }

    /// Where a link leads, even if nothing is there yet.
    fn target(&self) -> PathBuf {
        let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
        // Reading has failed on links that go round.
        std::iter::successors(Some(self.path.clone()), follow).last().unwrap_or_default()
    }
}
