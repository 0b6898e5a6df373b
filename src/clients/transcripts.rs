//! What a client must say so that its records can be found and read.
//!
//! A scan walks the client's [roots](Transcripts::roots) and asks for the [form](Transcripts::form) of
//! each file. A file that has one is a *source*. When a source has changed, what is new in it goes to the
//! client's [reader](Transcripts::reader), which turns it into facts.

use std::path::{Path, PathBuf};

use super::{Intake, Reading};
use crate::config::Env;

/// What kind of file a source is, which decides how much of it is read again when it changes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// JSON lines. Only appended lines are read, unless the file was rewritten.
    Lines,
    /// JSON lines in a zstd stream, read whole.
    CompressedLines,
    /// One JSON document, read whole and given to the reader as a single line.
    Document,
    /// A database or the like, whose rows may change in place. Only the client can tell what is new in
    /// it, so [`Transcripts::read_rows`] does the reading.
    Rows,
}

pub trait Transcripts {
    /// The name on the command line and in the ledger, such as `claude`.
    fn name(&self) -> &'static str;

    /// The name that people know it by, such as `Claude Code`.
    fn title(&self) -> &'static str;

    fn controls(&self) -> super::Controls {
        super::Controls::GENERAL
    }

    /// The client's own folder. If it exists, the client is taken to be installed.
    fn folder(&self, env: &Env) -> PathBuf;

    /// The files and folders in which to look for sources. They need not exist.
    fn roots(&self, env: &Env) -> Vec<PathBuf>;

    /// Whether to look inside a folder that lies below a root.
    fn enters(&self, _folder: &Path) -> bool {
        true
    }

    /// If a folder can hold just one source, that file's name. The folder then need not be listed.
    fn only_source_in(&self, _folder: &Path) -> Option<&'static str> {
        None
    }

    /// The form of a file below a root, going by its path alone. `None` if it is not a source.
    fn form(&self, path: &Path) -> Option<Form>;

    /// The form of a file that may have been moved or renamed, going by its first 64 kB as well.
    /// `None` if this client did not write it.
    fn recognises(&self, path: &Path, head: &[u8]) -> Option<Form>;

    /// The session that a source is part of, going by its path. Say it where the paths do not sort by
    /// time: a scan then reads the sources session by session, oldest first.
    fn session_at<'a>(&self, _path: &'a Path) -> Option<&'a str> {
        None
    }

    /// For a transcript that the user pointed at, the files and folders nearby that may hold the rest of its
    /// session, such as its subagents. They may hold other sessions too: those are left out.
    fn neighbours(&self, _path: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Other files that hold a part of a source, such as a database's log. A change in any of them is a
    /// change in the source.
    fn parts(&self, _path: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Raise this when the reader starts to find different facts in the same lines. Every source is then
    /// read again, and the new facts replace the old.
    fn reader_version(&self) -> u8 {
        1
    }

    /// A reader for the source's lines or rows, restored from `state` if there is one: see
    /// [`resume`](super::resume). `None` if the state is unusable.
    fn reader(&self, path: &Path, state: Option<&[u8]>) -> Option<Box<dyn Reading>>;

    /// Whether a source holds many sessions and can be read for one alone, as [`Intake::only_session`] asks.
    fn is_read_by_session(&self, _path: &Path) -> bool {
        false
    }

    /// Reads what is new in a source of [`Form::Rows`], and returns a cursor: any bytes that will tell the
    /// next call where to go on. Without a usable `cursor` it reads everything, which is always harmless.
    fn read_rows(
        &self,
        _path: &Path,
        _cursor: Option<&[u8]>,
        _intake: &mut dyn Intake,
    ) -> anyhow::Result<Vec<u8>> {
        Ok(Vec::new())
    }
}

/// The files in the same folder as `path` whose names pass the test.
pub fn files_beside(path: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let entries = path.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name().to_str().is_some_and(&is_wanted))
        .map(|entry| entry.path())
        .collect()
}
