//! The layout `.gemini/tmp/PROJECT/chats/[PARENT SESSION/]FILE`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::config::Env;
use crate::model::{Name, Project};
use crate::text::BYTE_ORDER_MARK;

pub const CHATS: &str = "chats";
/// Older versions name a project's folder by the SHA-256 of its path.
const HASH_LENGTH: usize = 64;

/// What a session's file does not say itself.
#[derive(Clone, Default)]
pub struct Workplace {
    pub folder: Option<Name>,
    /// Where the folder's path is not known.
    pub project: Option<Project>,
}

/// The variable replaces the home, not `.gemini`.
pub fn home(env: &Env) -> PathBuf {
    env.var("GEMINI_CLI_HOME").map_or_else(|| env.home.clone(), PathBuf::from)
}

pub fn chats_above(file: &Path) -> Option<&Path> {
    file.ancestors().skip(1).take(2).find(|folder| folder.ends_with(CHATS))
}

/// A project's other folders hold checkpoints, plans and what tools wrote.
pub fn is_beside_chats(folder: &Path) -> bool {
    !folder.ends_with(CHATS) && folder.ancestors().nth(2).is_some_and(|root| root.ends_with(".gemini/tmp"))
}

/// The session in whose folder a subagent's file lies.
pub fn parent_session(file: &Path) -> Option<&str> {
    let folder = file.parent().filter(|folder| !folder.ends_with(CHATS))?;
    folder.file_name()?.to_str()
}

pub fn project_of(file: &Path) -> Workplace {
    let Some(project) = chats_above(file).and_then(Path::parent) else { return Workplace::default() };
    let folder = working_folder(project);
    let name = project.file_name().and_then(|name| name.to_str());
    let name = name.filter(|name| folder.is_none() && name.len() != HASH_LENGTH);
    Workplace { folder, project: name.map(|name| Project::Folder(name.into())) }
}

/// The path that a folder below `tmp` stands for.
pub fn working_folder(project: &Path) -> Option<Name> {
    let text = fs::read_to_string(project.join(".project_root")).ok()?;
    Some(Name::new(text.trim_start_matches(BYTE_ORDER_MARK).trim())).filter(|path| !path.is_empty())
}
