//! Finding sources, at the cost of one `stat` each.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::Context;
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::clients::{self, Client, Form};
use crate::config::Env;
use crate::ledger::KnownSources;
use crate::model::Key;

const HEAD_BYTES: u64 = 64 << 10;

pub struct Source {
    pub client: &'static dyn Client,
    pub path: PathBuf,
    pub form: Form,
    /// A hash of the path. It finds the cursor, and is in no fact.
    pub key: Key,
    pub size: u64,
    /// Changes whenever the content may have.
    pub stamp: Key,
}

#[derive(Default)]
pub struct Found {
    pub sources: Vec<Source>,
    /// Files and folders that could not be looked at, each named.
    pub problems: Vec<String>,
}

impl Source {
    pub(super) fn version(&self) -> (u8, Key) {
        (self.client.reader_version(), self.stamp)
    }
}

impl Found {
    /// The sources of every client in a home.
    pub fn in_home(env: &Env) -> Self {
        let of_client = |&client: &&'static dyn Client| Self::under(client, &client.roots(env));
        clients::ALL.par_iter().map(of_client).reduce(Self::default, Self::join)
    }

    /// One client's sources in these files and folders. One that does not exist is no problem.
    pub fn under(client: &'static dyn Client, roots: &[PathBuf]) -> Self {
        let mut found = Self::default();
        for root in roots {
            let mut expected = Vec::new();
            let enters = |folder: &Path| {
                let only = client.only_source_in(folder);
                expected.extend(only.map(|name| folder.join(name)));
                only.is_none() && client.enters(folder)
            };
            found.walk(root, enters, |path| Some((client, client.form(path)?)));
            for path in expected {
                if let Some(form) = client.form(&path) {
                    found.add(client, form, path);
                }
            }
        }
        found
    }

    /// The sources in what the user pointed at: a home, any folder, or one file.
    pub fn at(path: &Path) -> anyhow::Result<Self> {
        fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
        let path = std::path::absolute(path)?;
        let mut found = Self::in_home(&Env::at(&path));
        if found.sources.is_empty() {
            found = Self::default();
            found.walk(
                &path,
                |folder| !folder.ends_with(".git") && !folder.ends_with("node_modules"),
                recognise,
            );
        }
        Ok(found)
    }

    pub fn has_more_than(&self, read: &KnownSources) -> bool {
        self.beyond(read).next().is_some()
    }

    pub(super) fn beyond(&self, read: &KnownSources) -> impl Iterator<Item = &Source> {
        self.sources.iter().filter(|source| read.get(&source.key) != Some(&Some(source.version())))
    }

    #[must_use]
    pub fn join(mut self, mut other: Self) -> Self {
        self.sources.append(&mut other.sources);
        self.problems.append(&mut other.problems);
        self
    }

    fn walk(
        &mut self,
        root: &Path,
        mut enters: impl FnMut(&Path) -> bool,
        identify: impl Fn(&Path) -> Option<(&'static dyn Client, Form)>,
    ) {
        // Files before folders: a session before its subagents.
        let walk = WalkDir::new(root).follow_links(true).sort_by(|a, b| {
            (a.file_type().is_dir(), a.path().as_os_str())
                .cmp(&(b.file_type().is_dir(), b.path().as_os_str()))
        });
        let is_wanted = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_type().is_dir() || enters(entry.path())
        };
        for entry in walk.into_iter().filter_entry(is_wanted) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) => {
                    if let Some((client, form)) = identify(entry.path()) {
                        self.add(client, form, entry.into_path());
                    }
                }
                Err(error) if error.io_error().is_some_and(is_absence) || error.loop_ancestor().is_some() => {
                }
                Err(error) => self.problems.push(error.to_string()),
            }
        }
    }

    fn add(&mut self, client: &'static dyn Client, form: Form, path: PathBuf) {
        match fs::metadata(&path) {
            Ok(file) if file.is_file() => {
                let parts = client.parts(&path).into_iter().filter_map(|part| fs::metadata(part).ok());
                let stamp = parts.fold(stamp(Key::default(), &file), |all, part| stamp(all, &part));
                let key = Key::of("source").and(path.as_os_str().as_encoded_bytes());
                self.sources.push(Source { client, path, form, key, size: file.len(), stamp });
            }
            Ok(_) => self.problems.push(format!("cannot read {}: not a regular file", path.display())),
            Err(error) if is_absence(&error) => {}
            Err(error) => self.problems.push(format!("cannot read {}: {error}", path.display())),
        }
    }
}

pub(super) fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

fn stamp(start: Key, file: &Metadata) -> Key {
    let modified = file.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    let stamp =
        start.and(file.len().to_le_bytes()).and(modified.unwrap_or_default().as_nanos().to_le_bytes());
    // A copy can keep a file's size and modification time, but not this time.
    #[cfg(unix)]
    let stamp = {
        use std::os::unix::fs::MetadataExt;
        stamp.and_number(file.ctime()).and_number(file.ctime_nsec())
    };
    stamp
}

/// The first bytes of a file, by which a client recognises its own.
pub fn head(path: &Path) -> Vec<u8> {
    let mut head = Vec::new();
    if path.is_file() {
        // A file that cannot be read is still recognised by its name, and reported when it is read.
        let _ = File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
    }
    head
}

fn recognise(path: &Path) -> Option<(&'static dyn Client, Form)> {
    let head = head(path);
    clients::ALL.iter().find_map(|&client| Some((client, client.recognises(path, &head)?)))
}
