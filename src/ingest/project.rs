//! Each working directory's project, looked up once.

use rustc_hash::FxHashMap;

use crate::config::project_of;
use crate::model::{Name, Project};

#[derive(Default)]
pub struct Projects {
    known: FxHashMap<Name, Option<Project>>,
}

impl Projects {
    pub fn of(&mut self, folder: Name) -> Option<Project> {
        self.known.entry(folder).or_insert_with_key(|folder| project_of(folder)).clone()
    }
}
