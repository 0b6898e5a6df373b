//! What a transcript leaves to the files around it: which words are skills, and where a session works.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use serde::Deserialize;
use smol_str::StrExt;

use super::inventory::{self, own_name, slug};
use super::settings::Settings;
use crate::clients::inventory::{FrontMatter, Installed, Inventory};
use crate::config::Env;
use crate::model::{Invocation, Key, Name, Session, Time};

#[derive(Default)]
pub struct Workspace {
    /// In TARS's order of precedence.
    skills: Vec<Skill>,
    sessions: BTreeMap<Name, IndexEntry>,
}

pub struct Skill {
    invocation: Invocation,
    /// When its definition was last written.
    written: Option<Time>,
    pub slug: Name,
    /// What invokes it after a slash, in lower case; its own name comes first.
    words: Vec<Name>,
}

/// A session in `sessions.json`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct IndexEntry {
    kind: Name,
    current_dir: Option<Name>,
    work_dirs: Option<Vec<Name>>,
    upstream_session_id: Option<Name>,
}

impl Workspace {
    /// It is looked at once in a process, however many transcripts it has.
    pub fn at(folder: &Path) -> Arc<Self> {
        static SEEN: Mutex<BTreeMap<PathBuf, Arc<Workspace>>> = Mutex::new(BTreeMap::new());
        let mut seen = SEEN.lock().unwrap_or_else(PoisonError::into_inner);
        seen.entry(folder.to_owned()).or_insert_with(|| Arc::new(Self::load(folder))).clone()
    }

    fn load(folder: &Path) -> Self {
        let own = Env::current().ok().filter(|env| Settings::of(env).workspace == folder);
        let home = || folder.ancestors().find(|above| above.join(".tars").is_dir()).unwrap_or(folder);
        let env = own.unwrap_or_else(|| Env::at(home()));
        let mut found = Inventory::default();
        inventory::add_skills(
            &env,
            &Settings { workspace: folder.to_owned(), ..Settings::of(&env) },
            &mut found,
        );
        found.installed.sort_by_key(|skill| !skill.is_enabled);
        Self {
            skills: found.installed.iter().map(Skill::from).collect(),
            sessions: found.read_json(&folder.join("sessions/sessions.json")).unwrap_or_default(),
        }
    }

    /// The skill that `/word` invokes. A name beats another skill's alias.
    pub fn invoked_by(&self, word: &str) -> Option<&Skill> {
        let word = word.to_lowercase_smolstr();
        let by_name = self.skills.iter().find(|skill| skill.words.first() == Some(&word));
        by_name.or_else(|| self.skills.iter().find(|skill| skill.words.contains(&word)))
    }

    pub fn with_slug(&self, slug: &str) -> Option<&Skill> {
        self.skills.iter().find(|skill| skill.slug == slug)
    }

    pub fn is_subagent(&self, session: &str) -> bool {
        self.sessions.get(session).is_some_and(|entry| entry.kind == "subagent")
    }

    /// The session of Claude Code that does this one's work, under the provider `claude-code-cli`.
    pub fn upstream(&self, session: &str) -> Option<Key> {
        let id = self.sessions.get(session)?.upstream_session_id.as_ref().filter(|id| !id.is_empty())?;
        Some(Session::key("claude", id))
    }

    /// A folder named for the session is its scratch space, and no project.
    pub fn working_folder(&self, session: &str) -> Option<Name> {
        let entry = self.sessions.get(session)?;
        let mut folders = entry.current_dir.iter().chain(entry.work_dirs.iter().flatten());
        folders.find(|folder| !folder.is_empty() && !folder.ends_with(session)).cloned()
    }
}

impl From<&Installed> for Skill {
    fn from(installed: &Installed) -> Self {
        let front = FrontMatter::of(&installed.definition);
        let switch = front.value("user-invocable").or_else(|| front.value("user_invocable"));
        let mut words = Vec::new();
        if !switch.is_some_and(|value| value.eq_ignore_ascii_case("false")) {
            words.push(Name::new(own_name(installed)));
            words.extend(["slash", "alias", "aliases"].into_iter().flat_map(|key| front.list(key)));
        }
        let written = fs::metadata(&installed.definition).and_then(|file| file.modified()).ok();
        Self {
            invocation: installed.with_revision(),
            written: written.map(Time::from),
            slug: slug(own_name(installed)),
            words: words.iter().map(|word| word.trim_start_matches('/').to_lowercase_smolstr()).collect(),
        }
    }
}

impl Skill {
    /// What holds for a use at any time.
    pub fn identity(&self) -> Invocation {
        Invocation { version: None, revision: None, ..self.invocation.clone() }
    }

    /// With its version and revision, if it was already installed as it is now.
    pub fn note_at(&self, time: Time) -> Option<Invocation> {
        (self.written? <= time).then(|| self.invocation.clone())
    }

    pub fn is_invocable(&self) -> bool {
        !self.words.is_empty()
    }
}
