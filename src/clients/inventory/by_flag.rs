//! Plugins that a client was given with `--plugin-dir`. No index lists them, but a transcript shows the
//! folder of each skill that ran.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use memchr::memmem::Finder;
use serde_json::Value;

use super::{ANY_DEPTH, Inventory, Manifest, locate, walk};
use crate::config::Env;
use crate::model::Name;

/// How many of the latest transcripts are searched.
const SESSIONS: usize = 100;

/// How a client's transcripts and plugins are laid out.
pub struct FolderSearch<'a> {
    /// Each holds sessions' files, one folder down.
    pub roots: Vec<PathBuf>,
    /// Text that is in every line that names a skill's folder.
    pub mark: &'a str,
    pub folder_in: fn(line: &Value) -> Option<&str>,
    pub manifests: &'a [&'a str],
    /// The client's own folder and its local marketplaces, from which plugins are installed.
    pub known: Vec<PathBuf>,
}

impl FolderSearch<'_> {
    /// The plugins that ran from any other folder, and are still there.
    pub fn plugins(&self, env: &Env) -> Vec<Name> {
        let files = self.roots.iter().flat_map(|root| walk(root, 2));
        let mut files: Vec<_> =
            files.filter(|file| file.path().extension().is_some_and(|it| it == "jsonl")).collect();
        files.sort_by_cached_key(|file| Reverse(file.metadata().ok().and_then(|file| file.modified().ok())));
        let named: BTreeSet<String> =
            files.iter().take(SESSIONS).flat_map(|file| self.folders_in(file.path())).collect();
        let folders = named.iter().map(|folder| locate(env, folder));
        let others = folders.filter(|folder| !self.known.iter().any(|known| folder.starts_with(known)));
        others.filter_map(|folder| self.plugin_above(&folder)).collect()
    }

    fn folders_in(&self, transcript: &Path) -> Vec<String> {
        let mark = Finder::new(self.mark);
        let lines = File::open(transcript).into_iter().flat_map(|file| BufReader::new(file).split(b'\n'));
        let marked = lines.map_while(Result::ok).filter(|line| mark.find(line).is_some());
        marked
            .filter_map(|line| (self.folder_in)(&serde_json::from_slice(&line).ok()?).map(str::to_owned))
            .collect()
    }

    fn plugin_above(&self, folder: &Path) -> Option<Name> {
        let mut roots = folder.ancestors().take(ANY_DEPTH);
        roots.find_map(|root| Inventory::default().read_first::<Manifest>(root, self.manifests)?.name)
    }
}
