use std::path::{Path, PathBuf};

use super::Reading;
use crate::config::Env;

/// How a source's bytes become lines for its reader.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// JSON lines, mostly appended to.
    Lines,
    /// JSON lines in a zstd stream.
    CompressedLines,
    /// One JSON document, read afresh as a single line whenever it changes.
    Document,
    /// Rows of a SQLite database, as [`Transcripts::rows`] gives them.
    Rows,
}

/// Where a client keeps its records of usage, and how they are read.
pub trait Transcripts {
    /// The name used on the command line and in the ledger.
    fn name(&self) -> &'static str;

    /// The name that people know it by.
    fn title(&self) -> &'static str;

    /// The client's own folder. The client counts as found when it exists.
    fn folder(&self, env: &Env) -> PathBuf;

    /// The folders to walk, at any depth, and the single files that hold sources.
    fn roots(&self, env: &Env) -> Vec<PathBuf>;

    /// Whether the walk should go into a folder below a root.
    fn enters(&self, _folder: &Path) -> bool {
        true
    }

    /// The name of the only source that such a folder can hold. The folder is then not listed.
    fn only_source_in(&self, _folder: &Path) -> Option<&'static str> {
        None
    }

    /// How a file below a root is read, judged by its path alone; `None` if it is no source.
    fn form(&self, path: &Path) -> Option<Form>;

    /// The form of a file that the user pointed at, if it is this client's. It may have been
    /// renamed; `head` is its first 64 kB.
    fn recognises(&self, path: &Path, head: &[u8]) -> Option<Form>;

    /// Raise this when a change makes the reader find different facts in the same lines: every
    /// source is then read again, and the new facts replace the old.
    fn reader_version(&self) -> u8 {
        1
    }

    /// False if most calls are [`Sole`](crate::model::Claim::Sole). A scan reads such sources last,
    /// while it saves the holders of all other calls.
    fn needs_holders(&self) -> bool {
        true
    }

    /// A reader for the source, going on from `state` if there is one (see [`super::resume`]).
    /// `None` if the state cannot be used.
    fn reader(&self, path: &Path, state: Option<&[u8]>) -> Option<Box<dyn Reading>>;

    /// For [`Form::Rows`]: gives `each` the rows numbered `from` and up, in order, as JSON, until it
    /// returns false.
    fn rows(
        &self,
        _path: &Path,
        _from: u64,
        _each: &mut dyn FnMut(u64, &[u8]) -> bool,
    ) -> anyhow::Result<()> {
        Ok(())
    }
}
