//! The file in which imported prices are kept.
//!
//! The hook opens it on every turn and it lists thousands of models, so nothing is decoded until a
//! model is asked for: a header with a checksum, then `\n`, the name, a tab and a JSON patch for each.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, ensure};
use serde_json::Value;

use super::{Patch, PriceList, canonical};
use crate::files::replace_private_file;
use crate::model::Key;

#[derive(Default)]
pub struct Imports {
    text: String,
}

impl Imports {
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let bytes = match fs::read(path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(Self::default());
            }
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let imports = Self { text: String::from_utf8(bytes).unwrap_or_default() };
        let (found, entries) = imports.text.split_at(imports.header().len());
        ensure!(
            found == header(entries),
            "{} is damaged or from another release; delete it and import the prices again",
            path.display()
        );
        Ok(imports)
    }

    /// Replaces the file in one step. Earlier imports stay for the models that the list lacks.
    pub fn save_with(&self, list: &PriceList, path: &Path) -> anyhow::Result<()> {
        let mut entries = String::new();
        for (model, patch) in
            self.entries().filter(|(model, _)| !list.changes.contains_key(&canonical(model)))
        {
            entries += &format!("\n{model}\t{patch}");
        }
        for (model, patch) in &list.changes {
            if let Some(patch) = patch {
                entries += &format!("\n{model}\t{}", without_nulls(serde_json::to_value(patch)?));
            }
        }
        replace_private_file(path, (header(&entries) + &entries).as_bytes())
    }

    /// Differs whenever the entries do.
    pub(super) fn header(&self) -> &str {
        self.text.lines().next().unwrap_or_default()
    }

    /// Each model's name and its patch, still encoded.
    pub(super) fn entries(&self) -> impl Iterator<Item = (&str, &str)> {
        self.text.lines().filter_map(|line| line.split_once('\t'))
    }

    pub(super) fn get(&self, model: &str) -> Option<Patch> {
        let start = format!("\n{model}\t");
        let at = memchr::memmem::find(self.text.as_bytes(), start.as_bytes())?;
        serde_json::from_str(self.text[at + start.len()..].lines().next()?).ok()
    }
}

fn header(entries: &str) -> String {
    format!("cmdmeter imported prices, format 1, checksum {:016x}", Key::of("imports").and(entries).0)
}

fn without_nulls(value: Value) -> Value {
    let Value::Object(fields) = value else { return value };
    let present = fields.into_iter().filter(|(_, field)| !field.is_null());
    present.map(|(name, field)| (name, without_nulls(field))).collect()
}
