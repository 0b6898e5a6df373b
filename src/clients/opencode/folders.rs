//! The JSON files of 1.1 and earlier: `session/PROJECT/SESSION.json`, `message/SESSION/MESSAGE.json` and
//! `part/MESSAGE/PART.json`, all in `storage`. A session's file is a source, which stands for its messages.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use super::feed::{self, Stored};
use super::thread::Thread;
use super::wire::{Created, Session};
use crate::clients::Intake;
use crate::clients::inventory::subfolders;
use crate::config::Env;
use crate::jsonl::{self, BadLine};

pub fn root(env: &Env) -> PathBuf {
    super::data_folder(env).join("storage").join("session")
}

pub fn is_among_sessions(path: &Path) -> bool {
    path.ancestors().any(|above| above.ends_with("storage/session"))
}

pub fn is_session(path: &Path) -> bool {
    is_json(path) && path.ancestors().nth(2).is_some_and(|above| above.ends_with("session"))
}

/// The file of the session with this id, in whichever project.
pub fn find(env: &Env, id: &str) -> Option<PathBuf> {
    let mut files = subfolders(&root(env)).into_iter().map(|project| project.join(format!("{id}.json")));
    files.find(|file| file.is_file())
}

pub fn session(file: &Path) -> Option<Session> {
    serde_json::from_slice(&json_in(file).ok()?).ok()
}

/// The files of a session's subagents, at any depth.
pub fn family(file: &Path) -> Vec<PathBuf> {
    let beside = file.parent().and_then(|project| files_in(project).ok()).unwrap_or_default();
    let mut others: Vec<_> = beside.into_iter().filter_map(|file| Some((session(&file)?, file))).collect();
    let (mut family, mut parents) = (Vec::new(), Vec::from_iter(session(file).map(|session| session.id)));
    while let Some(parent) = parents.pop() {
        for (child, file) in others.extract_if(.., |(other, _)| other.parent.as_ref() == Some(&parent)) {
            parents.push(child.id);
            family.push(file);
        }
    }
    family
}

/// The files and folders whose times show every change in a session. A folder's changes when it gets a file,
/// and only the last message is rewritten without another following.
pub fn witnesses(file: &Path) -> Vec<PathBuf> {
    let folder = children_of(file, file, "message");
    let messages = files_in(&folder).unwrap_or_default();
    let parts = messages.iter().map(|message| children_of(file, message, "part"));
    parts.chain(messages.last().cloned()).chain([folder]).collect()
}

pub fn read(file: &Path, intake: &mut dyn Intake) -> Result<()> {
    #[derive(Deserialize)]
    struct Dated {
        time: Created,
    }
    let json = json_in(file)?;
    let Ok(session) = serde_json::from_slice::<Session>(&json) else {
        intake.count(&json, Err(BadLine));
        return Ok(());
    };
    let mut messages = Vec::new();
    for path in files_in(&children_of(file, file, "message"))? {
        let message = json_in(&path)?;
        messages.push((
            serde_json::from_slice(&message).ok().map(|it: Dated| it.time.created),
            path,
            message,
        ));
    }
    messages.sort_unstable();
    let mut thread = Thread::default();
    feed::session(&mut thread, &session, None, intake);
    for (_, path, message) in messages {
        let parts = files_in(&children_of(file, &path, "part"))?;
        let parts = parts.iter().map(|part| json_in(part)).collect::<io::Result<Vec<_>>>()?;
        let id = path.file_stem().unwrap_or_default().to_string_lossy();
        feed::message(
            &mut thread,
            &Stored { id: &id, message: &message, parts: &parts, logged: None },
            intake,
        );
        if !intake.checkpoint(&Vec::new) {
            break;
        }
    }
    Ok(())
}

/// The folder of the messages or the parts of `owner`, in the storage that holds the file `session`.
fn children_of(session: &Path, owner: &Path, kind: &str) -> PathBuf {
    let storage = session.ancestors().nth(3).unwrap_or(Path::new(""));
    storage.join(kind).join(owner.file_stem().unwrap_or_default())
}

/// Sorted by name, which is the order in which they were made.
fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut files = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| is_json(file));
    files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(files)
}

fn is_json(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    name.ends_with(b".json") && !name.starts_with(b".")
}

fn json_in(file: &Path) -> io::Result<Vec<u8>> {
    fs::read(file).map(|bytes| jsonl::trim(&bytes).to_vec())
}
