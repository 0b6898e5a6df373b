//! Finding the exports in a folder that a sync tool keeps, and naming those that are not really there.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::{DirEntry, WalkDir};

use super::format;

#[derive(Default)]
pub struct Exports {
    /// By name. They have the extension, and may yet turn out to be other tables.
    pub files: Vec<PathBuf>,
    /// A sentence for each thing that may be a member's export, and cannot be read.
    pub out_of_reach: Vec<String>,
}

impl Exports {
    /// The file itself, or the CSV files at most `depth` folders below a folder.
    pub fn at(path: &Path, depth: usize) -> Result<Self> {
        let mut found = Self::default();
        if !fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?.is_dir() {
            found.files.push(path.to_owned());
            return Ok(found);
        }
        let walk = WalkDir::new(path).follow_links(true).max_depth(depth).sort_by_file_name().into_iter();
        let enters =
            |entry: &DirEntry| entry.depth() == 0 || !entry.file_type().is_dir() || !is_hidden(entry.path());
        for entry in walk.filter_entry(enters) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) => found.add(entry),
                Err(error) => found.out_of_reach.extend(unreadable(&error)),
            }
        }
        Ok(found)
    }

    fn add(&mut self, entry: DirEntry) {
        let path = entry.path();
        if let Some(real) = stands_in_for(path).filter(|real| !real.exists()) {
            self.out_of_reach.push(format!(
                "{} was left out: there is only {}, so download or unpack it first",
                real.display(),
                entry.file_name().display()
            ));
        } else if is_csv(path) && !is_hidden(path) {
            if entry.file_type().is_file() {
                self.files.push(entry.into_path());
            } else {
                self.out_of_reach.push(format!("{} was left out: it is no regular file", path.display()));
            }
        }
    }
}

/// Whether a file has an export's header.
pub fn is_export(path: &Path) -> bool {
    File::open(path).is_ok_and(format::has_header)
}

fn is_csv(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"))
}

/// Editors and sync tools keep their locks and half-written copies under such names.
fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(['.', '~']))
}

/// The export for which a file such as `.ann.csv.icloud`, `ann.csv.nextcloud` or `ann.csv.gz` stands.
fn stands_in_for(path: &Path) -> Option<PathBuf> {
    let real = path.with_file_name(path.file_stem()?.to_str()?.trim_start_matches('.'));
    (is_csv(&real) && !is_csv(path) && !is_hidden(&real)).then_some(real)
}

/// A link to a folder above hides nothing, and an editor's lock can be a link to nothing.
fn unreadable(error: &walkdir::Error) -> Option<String> {
    let (path, cause) = (error.path()?, error.io_error()?);
    let cause = if path.is_symlink() && !path.exists() {
        "it is a link to nothing".to_owned()
    } else {
        cause.to_string()
    };
    (error.depth() == 0 || !is_hidden(path)).then(|| format!("{} was left out: {cause}", path.display()))
}
