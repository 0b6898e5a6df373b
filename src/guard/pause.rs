//! `cmdmeter guard pause`. It is a file, so that it can be set while the ledger is locked.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::config::Paths;
use crate::files::{create_private_folder, replace_private_file};
use crate::model::Time;

fn file(paths: &Paths) -> PathBuf {
    paths.data.join("guard.pause")
}

/// When the current pause ends, if there is one.
pub fn end(paths: &Paths) -> Result<Option<Time>> {
    let end = match fs::read_to_string(file(paths)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.ok().and_then(|text| Time::parse(text.trim())),
    };
    let end = end.context("cannot read the guard's pause; `cmdmeter guard resume` resets it")?;
    Ok(Some(end).filter(|&end| end > Time::now()))
}

pub fn set_end(paths: &Paths, end: Time) -> Result<()> {
    create_private_folder(&paths.data).with_context(|| format!("cannot create {}", paths.data.display()))?;
    replace_private_file(&file(paths), format!("{end}\n").as_bytes())
}
