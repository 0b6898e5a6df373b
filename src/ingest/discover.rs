//! Finding sources, at the cost of one `stat` each.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Context;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use walkdir::WalkDir;

use super::companions;
use crate::clients::{self, Client, Form};
use crate::config::{Config, Env};
use crate::ledger::KnownSources;
use crate::model::{Key, KeySet, Name};

const HEAD_BYTES: u64 = 64 << 10;

pub struct Source {
    pub client: &'static dyn Client,
    pub path: PathBuf,
    pub form: Form,
    /// A hash of the path. It finds the cursor, and is in no fact.
    pub key: Key,
    pub size: u64,
    pub modified: Option<SystemTime>,
    /// Changes whenever the content may have.
    pub stamp: Key,
    pub limit: Limit,
}

/// How much of a source is wanted.
pub enum Limit {
    Whole,
    /// These turns of a source that several sessions share.
    Turns(KeySet),
    /// One session of a source whose client can find it there.
    Session(Name),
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

    /// The part gets a cursor of its own, so that the rest still counts as unread.
    pub(super) fn limited_to_turns(self, turns: KeySet) -> Self {
        let all = turns.iter().fold(0, |all, turn| all ^ turn.0);
        Self { key: self.key.and_number(all), limit: Limit::Turns(turns), ..self }
    }
}

impl Found {
    /// The sources of every client in a home.
    pub fn in_home(env: &Env) -> Self {
        let of_client = |&client: &&'static dyn Client| Self::under(client, &client.roots(env));
        clients::ALL.par_iter().map(of_client).reduce(Self::default, Self::join)
    }

    /// The sources in the user's home, and in the further folders that the settings name.
    pub fn on_machine(env: &Env, config: &Config) -> Self {
        let further = config.folders.iter().map(|(client, folder)| Self::configured(client, folder));
        further.fold(Self::in_home(env), Self::join)
    }

    /// The folder may be a home, the client's own folder, one of its roots, or any that holds its files.
    fn configured(name: &str, folder: &Path) -> Self {
        let failure = |problem| Self { problems: vec![problem], ..Self::default() };
        let Some(client) = clients::named(name) else {
            let names: Vec<_> = clients::ALL.iter().map(|client| client.name()).collect();
            return failure(format!(
                "[folders] names no client {name:?}; the clients are {}",
                names.join(", ")
            ));
        };
        if let Err(error) = fs::metadata(folder) {
            return failure(format!("cannot read {}, which [folders] names: {error}", folder.display()));
        }
        let mut roots = Vec::new();
        for root in client.roots(&Env::at(folder)) {
            let steps: Vec<_> = root.strip_prefix(folder).into_iter().flatten().collect();
            roots.extend((0..steps.len()).map(|first| folder.join(PathBuf::from_iter(&steps[first..]))));
            roots.extend((root.file_name() == folder.file_name()).then(|| folder.to_owned()));
        }
        let found = Self::under(client, &roots);
        if found.sources.is_empty() { Self::recognised(&[client], folder) } else { found }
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
        found.without_repeats()
    }

    /// The sources in what the user pointed at: a home, any folder, or one transcript with the rest of its
    /// session.
    pub fn at(path: &Path) -> anyhow::Result<Self> {
        let kind = fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
        let path = std::path::absolute(path)?;
        let mut found = Self::in_home(&Env::at(&path));
        if found.sources.is_empty() {
            found = Self::recognised(clients::ALL, &path);
        }
        let companions = found.sources.first().filter(|_| kind.is_file()).map(companions::of);
        Ok(found.join(companions.unwrap_or_default()))
    }

    /// The files of these clients anywhere below `root`, which costs a look into each.
    fn recognised(clients: &[&'static dyn Client], root: &Path) -> Self {
        let recognise = |path: &Path| {
            let head = head(path);
            clients.iter().find_map(|&client| Some((client, client.recognises(path, &head)?)))
        };
        let mut found = Self::default();
        found.walk(root, |folder| !folder.ends_with(".git") && !folder.ends_with("node_modules"), recognise);
        found
    }

    /// Of a source that can be read by session, only this one is wanted.
    #[must_use]
    pub fn for_session(mut self, session: &Name) -> Self {
        for source in self.sources.iter_mut().filter(|source| source.client.is_read_by_session(&source.path))
        {
            (source.key, source.limit) = (source.key.and(session.as_str()), Limit::Session(session.clone()));
        }
        self
    }

    /// The sources that have something new, in the order that leaves the least to be folded twice: a session
    /// with its subagents, and before its forks.
    pub(super) fn beyond(&self, read: &KnownSources) -> Vec<&Source> {
        let is_new = |source: &&Source| read.get(&source.key) != Some(&Some(source.version()));
        let mut sources: Vec<_> = self.sources.iter().filter(is_new).collect();
        let mut sessions = FxHashMap::default();
        sources.sort_by_cached_key(|Source { client, path, modified, .. }| {
            let session = client.session_at(path)?;
            // A session's own file is found before its subagents', which take its folder and time.
            let place = *sessions.entry(session).or_insert((path.parent().map(Path::as_os_str), modified));
            Some((place, session))
        });
        sources
    }

    #[must_use]
    pub fn join(mut self, mut other: Self) -> Self {
        self.sources.append(&mut other.sources);
        self.problems.append(&mut other.problems);
        self.without_repeats()
    }

    /// Roots may overlap.
    fn without_repeats(mut self) -> Self {
        let mut seen = KeySet::default();
        self.sources.retain(|source| seen.insert(source.key));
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
                self.sources.push(Source {
                    client,
                    path,
                    form,
                    key,
                    size: file.len(),
                    modified: file.modified().ok(),
                    stamp,
                    limit: Limit::Whole,
                });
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
    let modified = file.modified().ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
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
    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    if path.is_file() {
        // A file that cannot be read is still recognised by its name, and reported when it is read.
        let _ = File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
    }
    head
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_projects_sessions_are_read_oldest_first_each_with_its_subagents() {
        let home = tempfile::tempdir().unwrap();
        let projects = home.path().join(".claude/projects");
        let files = [
            ("a/z.jsonl", 2),
            ("a/z/subagents/agent-1.jsonl", 9),
            ("a/y.jsonl", 3),
            ("a/y/subagents/agent-1.jsonl", 1),
            ("b/x.jsonl", 1),
        ];
        for (name, second) in files {
            let path = projects.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            let written = SystemTime::UNIX_EPOCH + Duration::from_secs(second);
            File::create(path).unwrap().set_modified(written).unwrap();
        }
        let found = Found::in_home(&Env::at(home.path()));
        let order: Vec<_> = found.beyond(&KnownSources::default()).iter().map(|it| it.path.clone()).collect();
        assert_eq!(order, files.map(|(name, _)| projects.join(name)));
    }
}
