//! Stands in for the ids that a line lacks.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::keys::SHORTEST_UNIQUE_ID;
use crate::jsonl::Text;
use crate::model::{Name, Time};

#[derive(Default, Serialize, Deserialize)]
pub struct Ids {
    /// The session last seen, or else the one that the file's path names.
    session: Name,
}

impl Ids {
    pub fn of_file(path: &Path) -> Self {
        Self { session: session_at(path).unwrap_or_default().into() }
    }

    pub fn complete_session(&mut self, session: &mut Text) {
        if session.is_empty() {
            *session = Text::copied(self.session.as_bytes());
        } else if self.session != **session {
            self.session = session.name();
        }
    }

    /// A short `uuid` is made unique by its line's time, which copies keep.
    pub fn complete(&mut self, session: &mut Text, uuid: &mut Text, time: Time) {
        self.complete_session(session);
        if uuid.len() < SHORTEST_UNIQUE_ID {
            let stem: &str = if uuid.is_empty() { session } else { uuid };
            *uuid = Text(format!("{stem}@{}", time.0).into());
        }
    }
}

pub fn session_at(path: &Path) -> Option<&str> {
    session_above(path).or_else(|| path.file_stem()?.to_str())
}

/// The session in whose `subagents` folder a file lies.
pub fn session_above(path: &Path) -> Option<&str> {
    path.ancestors().find(|folder| folder.ends_with("subagents"))?.parent()?.file_name()?.to_str()
}
