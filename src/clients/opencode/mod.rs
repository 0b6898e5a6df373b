//! OpenCode: one database for all sessions since 1.2, and folders of JSON before that.
//!
//! Both hold the same messages under the same ids. [`store`] and [`folders`] hand them to [`feed`], which
//! has [`thread`] turn them into facts.

mod feed;
mod folders;
mod hooks;
mod inventory;
mod log;
mod settings;
mod spread;
mod store;
mod tables;
mod thread;
mod wire;

use std::path::{Path, PathBuf};

use memchr::memmem;

use super::{Controls, Form, Intake, Reading, Transcripts, database, files_beside, resume};
use crate::config::Env;

const DATABASE: &str = "opencode.db";

pub struct OpenCode;

impl Transcripts for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn title(&self) -> &'static str {
        "OpenCode"
    }

    fn controls(&self) -> Controls {
        Controls {
            new_session: "/new",
            compact: "/compact",
            trim_startup: "turn off the MCP servers and skills that you do not use in opencode.json",
            subagent_model: "set model: in the agent's file",
            ..Controls::GENERAL
        }
    }

    fn folder(&self, env: &Env) -> PathBuf {
        Some(data_folder(env)).filter(|data| data.exists()).unwrap_or_else(|| config_folder(env))
    }

    fn roots(&self, env: &Env) -> Vec<PathBuf> {
        [databases(env), vec![folders::root(env)]].concat()
    }

    /// A database is a root of its own, and may have any name.
    fn form(&self, path: &Path) -> Option<Form> {
        (folders::is_session(path) || !folders::is_among_sessions(path)).then_some(Form::Rows)
    }

    fn recognises(&self, path: &Path, head: &[u8]) -> Option<Form> {
        let has = |text: &str| memmem::find(head, text.as_bytes()).is_some();
        // After an interactive session even the tables may be in the write-ahead log alone.
        let is_named = path.file_name().and_then(|name| name.to_str()).is_some_and(is_database_name);
        let is_database = head.starts_with(b"SQLite format 3") && (is_named || has("part_session_idx"));
        (is_database || (folders::is_session(path) && has("\"projectID\""))).then_some(Form::Rows)
    }

    fn neighbours(&self, path: &Path) -> Vec<PathBuf> {
        if folders::is_session(path) { folders::family(path) } else { Vec::new() }
    }

    fn parts(&self, path: &Path) -> Vec<PathBuf> {
        if folders::is_session(path) {
            folders::witnesses(path)
        } else {
            vec![database::log_of(path), log_file(path)]
        }
    }

    fn reader(&self, _path: &Path, state: Option<&[u8]>) -> Option<Box<dyn Reading>> {
        resume(state, thread::Thread::default)
    }

    fn is_read_by_session(&self, path: &Path) -> bool {
        !folders::is_session(path)
    }

    fn read_rows(
        &self,
        path: &Path,
        cursor: Option<&[u8]>,
        intake: &mut dyn Intake,
    ) -> anyhow::Result<Vec<u8>> {
        if folders::is_session(path) {
            folders::read(path, intake).map(|()| Vec::new())
        } else {
            store::read(path, &log_file(path), cursor, intake)
        }
    }
}

/// OpenCode follows the XDG layout on every system.
fn data_folder(env: &Env) -> PathBuf {
    env.folder("XDG_DATA_HOME", ".local/share").join("opencode")
}

fn config_folder(env: &Env) -> PathBuf {
    env.folder("XDG_CONFIG_HOME", ".config").join("opencode")
}

/// The likeliest first. They need not exist.
fn databases(env: &Env) -> Vec<PathBuf> {
    let usual = data_folder(env).join(DATABASE);
    let channels = files_beside(&usual, |name| name != DATABASE && is_database_name(name));
    moved_database(env).into_iter().chain([usual]).chain(channels).collect()
}

fn moved_database(env: &Env) -> Option<PathBuf> {
    env.var("OPENCODE_DB").map(|file| data_folder(env).join(file))
}

/// A development build uses `opencode-<channel>.db`.
fn is_database_name(name: &str) -> bool {
    name == DATABASE || (name.starts_with("opencode-") && name.ends_with(".db"))
}

/// The log stays in the data folder when the database is moved out of it.
fn log_file(database: &Path) -> PathBuf {
    let mover = Env::current().ok().filter(|env| moved_database(env).is_some_and(|moved| moved == database));
    let folder = mover.map_or_else(|| database.with_file_name("log"), |env| data_folder(&env).join("log"));
    folder.join("opencode.log")
}
