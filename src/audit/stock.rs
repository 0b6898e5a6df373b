//! The inventory, and what it adds to a transcript's account of a command.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::Scope;
use crate::clients::inventory::Installed;
use crate::clients::{self, Client, SkillPath};
use crate::config::Env;
use crate::ingest::Projects;
use crate::ledger::{InventoryItem, MemberInventory};
use crate::model::{Invocation, Name, Run};

/// The source of a plugin that was loaded for a session, and never installed.
const BY_FLAG: Name = Name::new_static("plugin-dir");

/// Whether something that ran is on this machine now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Presence {
    Installed,
    Missing,
    /// It ran on another machine, or may belong to a project that is out of sight.
    Unknown,
}

pub struct Stock<'a> {
    shelves: Vec<Shelf<'a>>,
    /// For runs made elsewhere: what anyone has.
    team_shelves: Vec<Shelf<'a>>,
    /// The project in which the audit runs.
    project: Option<Name>,
    pub warnings: Vec<String>,
}

/// One client's part.
struct Shelf<'a> {
    client: &'static dyn Client,
    homes: &'a [Env],
    installed: Vec<Installed>,
    by_name: FxHashMap<Name, Vec<usize>>,
    /// The folders in which the client has worked, each with its project and home.
    folders: OnceCell<Vec<(Name, &'a Env, PathBuf)>>,
    /// What was found in those folders, by project and name.
    in_projects: FxHashMap<(Name, Name), Option<Invocation>>,
    by_flag: OnceCell<Vec<Name>>,
}

/// `personal` or `project`, for what came from such a folder.
pub fn loose_source(invocation: &Invocation) -> Option<&'static str> {
    [Invocation::PERSONAL, Invocation::PROJECT].into_iter().find(|source| is_from(invocation, source))
}

pub fn is_from(invocation: &Invocation, source: &str) -> bool {
    invocation.source.as_deref() == Some(source)
}

/// A member's command or skill, whose file is out of reach.
pub fn installed_elsewhere(item: &InventoryItem) -> Installed {
    let InventoryItem { client: _, invocation, also_called, is_enabled } = item.clone();
    Installed { invocation, also_called, definition: PathBuf::new(), is_enabled }
}

fn project_of(folder: &Path) -> Option<Name> {
    Projects::default().of(folder.to_string_lossy().into()).map(|project| project.name().clone())
}

impl<'a> Stock<'a> {
    /// Of these clients, or of all for none.
    pub fn take(
        scope: &'a Scope,
        only: &[Name],
        members: &[MemberInventory],
        has_this_machine: bool,
    ) -> Self {
        let items: BTreeSet<&InventoryItem> = members.iter().flat_map(|member| &member.items).collect();
        let mut stock = Self {
            shelves: Vec::new(),
            team_shelves: Vec::new(),
            project: project_of(&scope.folder),
            warnings: Vec::new(),
        };
        for &client in clients::ALL {
            if only.is_empty() || only.iter().any(|name| name == client.name()) {
                let mut installed = Vec::new();
                // A project's `.agents/skills` are of no use to a client that is not there.
                for home in scope.homes.iter().filter(|home| client.folder(home).is_dir()) {
                    let mut inventory = client.inventory(home, &scope.folder);
                    installed.append(&mut inventory.installed);
                    stock.warnings.append(&mut inventory.warnings);
                }
                let here = installed.iter().filter(|_| has_this_machine).cloned();
                let elsewhere = items.iter().filter(|item| item.client == client.name());
                let anywhere = here.chain(elsewhere.map(|item| installed_elsewhere(item))).collect();
                stock.team_shelves.push(Shelf::new(client, &scope.homes, anywhere));
                stock.shelves.push(Shelf::new(client, &scope.homes, installed));
            }
        }
        stock.warnings.sort();
        stock.warnings.dedup();
        stock
    }

    pub fn installed(&self) -> impl Iterator<Item = (&'static str, &Installed)> {
        self.shelves.iter().flat_map(|shelf| shelf.installed.iter().map(|one| (shelf.client.name(), one)))
    }

    /// What a run's command or skill was: its full name, plugin and source. Its version and revision
    /// stay as recorded, since today's say nothing of an old run.
    pub fn identify(
        &mut self,
        recorded: &Invocation,
        run: &Run,
        is_imported: bool,
    ) -> (Invocation, Presence) {
        let mut used = recorded.clone();
        let is_here = !is_imported && run.project == self.project;
        let shelves = if is_imported { &mut self.team_shelves } else { &mut self.shelves };
        let Some(shelf) = shelves.iter_mut().find(|shelf| run.client == shelf.client.name()) else {
            return (used, Presence::Unknown);
        };
        // Someone's own command can take such a name, and no transcript would show it.
        let has_built_in_name = shelf.client.built_ins().contains(&used.name.as_str());
        if is_from(&used, Invocation::BUILT_IN) && !has_built_in_name {
            return (used, Presence::Installed);
        }
        used.source.take_if(|source| source == Invocation::BUILT_IN);

        let local_project = run.project.as_ref().filter(|_| !is_imported);
        let in_project = local_project.and_then(|project| shelf.in_project(project, &used));
        let found = in_project.or_else(|| shelf.find(&used, is_here, is_imported));
        if let Some(mut found) = found {
            // A transcript's marketplace is certain; whose folder a path is in is only a guess.
            if used.source.is_some() && (is_imported || loose_source(&used).is_none()) {
                found.source = used.source;
            }
            return (
                Invocation { version: used.version, revision: used.revision, ..found },
                Presence::Installed,
            );
        }
        if has_built_in_name && used.source.is_none() {
            return (Invocation::built_in(used.name), Presence::Installed);
        }
        if !is_imported && shelf.was_loaded_by_flag(&used) {
            return (Invocation { source: Some(BY_FLAG), ..used }, Presence::Installed);
        }
        if loose_source(&used).is_some() {
            used.plugin = None;
        }
        let is_missing = is_here || (!is_imported && shelf.would_hold(&used, local_project));
        (used, if is_missing { Presence::Missing } else { Presence::Unknown })
    }
}

impl<'a> Shelf<'a> {
    fn new(client: &'static dyn Client, homes: &'a [Env], installed: Vec<Installed>) -> Self {
        let mut by_name: FxHashMap<Name, Vec<usize>> = FxHashMap::default();
        for (at, one) in installed.iter().enumerate() {
            for name in one.also_called.iter().chain([&one.invocation.name]) {
                by_name.entry(name.clone()).or_default().push(at);
            }
        }
        Self {
            client,
            homes,
            installed,
            by_name,
            folders: OnceCell::new(),
            in_projects: FxHashMap::default(),
            by_flag: OnceCell::new(),
        }
    }

    /// The installed command or skill that a use most likely was.
    fn find(&self, used: &Invocation, is_here: bool, is_imported: bool) -> Option<Invocation> {
        let could_be = |one: &&Installed| match (&used.source, loose_source(&one.invocation)) {
            // One machine's own folders say nothing of another's.
            (None, Some(_)) => !is_imported,
            (None, None) => true,
            (Some(_), Some(_)) => loose_source(used).is_some(),
            (Some(_), None) => loose_source(used).is_none() || is_laid_out_like_a_project(one),
        };
        let named = self.by_name.get(&used.name)?.iter().map(|&at| &self.installed[at]);
        let best = named.filter(could_be).min_by_key(|one| {
            let is_out_of_reach = !is_here && is_from(&one.invocation, Invocation::PROJECT);
            let has_other_source = used.source.is_some() && used.source != one.invocation.source;
            (one.invocation.name != used.name, has_other_source, is_out_of_reach, !one.is_enabled)
        });
        best.map(|one| one.invocation.clone())
    }

    fn was_loaded_by_flag(&self, used: &Invocation) -> bool {
        let all = || self.homes.iter().flat_map(|home| self.client.loaded_by_flag(home)).collect();
        let plugin = used.plugin.as_ref().filter(|_| used.source.is_none());
        plugin.is_some_and(|plugin| self.by_flag.get_or_init(all).contains(plugin))
    }

    fn folders(&self) -> &[(Name, &'a Env, PathBuf)] {
        self.folders.get_or_init(|| {
            let of_home = |home: &'a Env| {
                let folders = self.client.working_folders(home).into_iter();
                folders.filter_map(move |folder| Some((project_of(&folder)?, home, folder)))
            };
            self.homes.iter().flat_map(of_home).collect()
        })
    }

    /// Whether something that ran in another project would have been found, were it still installed.
    fn would_hold(&self, used: &Invocation, project: Option<&Name>) -> bool {
        let was_searched = |project| self.folders().iter().any(|(name, ..)| name == project);
        match &used.source {
            Some(source) => source != Invocation::PROJECT,
            None => used.plugin.is_some() || project.is_none_or(was_searched),
        }
    }

    /// The project's own command or skill of this name, wherever the audit runs.
    fn in_project(&mut self, project: &Name, used: &Invocation) -> Option<Invocation> {
        if used.source.is_some() && !is_from(used, Invocation::PROJECT) {
            return None;
        }
        let key = (project.clone(), used.name.clone());
        if let Some(known) = self.in_projects.get(&key) {
            return known.clone();
        }
        let folders = self.folders().iter().filter(|(name, ..)| name == project);
        let found = folders
            .filter_map(|(_, home, folder)| self.client.find_installed(home, folder, &used.name))
            .find(|found| is_from(found, Invocation::PROJECT));
        self.in_projects.insert(key, found.clone());
        found
    }
}

/// A plugin that is loaded in place may keep its skills in `.claude/skills`, and a transcript shows only that path.
fn is_laid_out_like_a_project(installed: &Installed) -> bool {
    loose_source(&SkillPath::parse(&installed.definition.to_string_lossy()).invocation("")).is_some()
}
