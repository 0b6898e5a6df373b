//! `hook.log`: where the hook says what it cannot say to anyone.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use crate::config::Paths;
use crate::files::{create_private_folder, private_file};
use crate::guard::Lapse;
use crate::model::Time;
use crate::render::human;

/// A log of this size replaces `hook.log.old`, and a new one begins.
const MAX_BYTES: u64 = 64 << 10;

#[derive(Clone)]
pub struct Log {
    path: PathBuf,
    writer: String,
    /// Set where a failure is a lapse of the guard.
    lapses: Option<Paths>,
}

impl Log {
    pub fn new(paths: &Paths, writer: String) -> Self {
        Self { path: paths.hook_log(), writer, lapses: None }
    }

    #[must_use]
    pub fn for_guard(self, paths: &Paths) -> Self {
        Self { lapses: Some(paths.clone()), ..self }
    }

    /// Adds why the hook gave up.
    pub fn fail(&self, cause: impl Display) {
        self.write(&cause);
        if let Some(paths) = &self.lapses {
            let _ = Lapse { time: Time::now(), cause: format!("{}: {cause}", self.writer) }.save(paths);
        }
    }

    /// Adds one line. If even that fails, there is nobody left to tell.
    pub fn write(&self, message: impl Display) {
        let line = format!("{} {}: {message}", Time::now(), self.writer);
        let _ = self.append(&format!("{}\n", human::inert(&line)));
    }

    /// Deletes all that was logged: an earlier release wrote transcripts' paths here.
    pub fn erase(paths: &Paths) -> io::Result<()> {
        let logs = [paths.hook_log(), paths.hook_log().with_extension("log.old")];
        logs.iter().filter(|log| log.exists()).try_for_each(fs::remove_file)
    }

    fn append(&self, line: &str) -> io::Result<()> {
        self.path.parent().map(create_private_folder).transpose()?;
        if fs::metadata(&self.path).is_ok_and(|log| log.len() >= MAX_BYTES) {
            fs::rename(&self.path, self.path.with_extension("log.old"))?;
        }
        private_file().append(true).open(&self.path)?.write_all(line.as_bytes())
    }
}
