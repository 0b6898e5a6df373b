//! The file in which imported prices are kept.
//!
//! The hook opens it on every turn and it lists thousands of models, so nothing is decoded until a
//! model is asked for: a header with a checksum, then `\n`, the name, a tab and a JSON patch for each.

use std::collections::BTreeMap;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, ensure};
use serde_json::Value;

use super::Patch;
use crate::model::{Key, Name};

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

    /// Replaces the file in one step with these imports and the changes; `None` removes a model.
    pub fn save_with(&self, changes: BTreeMap<Name, Option<Patch>>, path: &Path) -> anyhow::Result<()> {
        let mut patches: BTreeMap<_, _> =
            self.models().map(|model| (model.into(), self.get(model))).collect();
        patches.extend(changes);
        let mut entries = String::new();
        for (model, patch) in patches {
            if let Some(patch) = patch {
                entries += &format!("\n{model}\t{}", without_nulls(serde_json::to_value(patch)?));
            }
        }
        let mut file = tempfile::NamedTempFile::new_in(path.parent().context("the path has no folder")?)?;
        file.write_all((header(&entries) + &entries).as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    }

    /// Differs whenever the entries do.
    pub(super) fn header(&self) -> &str {
        self.text.lines().next().unwrap_or_default()
    }

    pub(super) fn models(&self) -> impl Iterator<Item = &str> {
        self.text.lines().filter_map(|line| Some(line.split_once('\t')?.0))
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
