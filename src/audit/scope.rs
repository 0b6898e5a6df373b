//! Whose inventory the runs are held against.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::AllowList;
use super::stock::is_from;
use crate::clients;
use crate::config::Env;
use crate::ledger::InventoryItem;
use crate::model::Invocation;

pub struct Scope {
    pub(super) homes: Vec<Env>,
    /// The folder whose project's commands count as installed.
    pub(super) folder: PathBuf,
    /// `--from` names no home, so this machine only stands in for want of any other inventory.
    pub(super) is_elsewhere: bool,
    pub allowed: Option<AllowList>,
}

impl Scope {
    /// The current folder, and the homes among the paths of `--from`; failing those, the user's own.
    pub fn new(env: &Env, from: &[impl AsRef<Path>]) -> Result<Self> {
        let mut homes = homes(env, from)?;
        let is_elsewhere = homes.is_empty() && !from.is_empty();
        if homes.is_empty() {
            homes.push(env.clone());
        }
        Ok(Self { homes, folder: std::env::current_dir()?, is_elsewhere, allowed: None })
    }
}

/// The paths of `--from`, or without any the user's home, as far as a client lives there.
fn homes(env: &Env, from: &[impl AsRef<Path>]) -> Result<Vec<Env>> {
    let mut homes =
        from.iter().map(|path| Ok(Env::at(&std::path::absolute(path)?))).collect::<Result<Vec<_>>>()?;
    homes.extend(from.is_empty().then(|| env.clone()));
    homes.retain(|home| clients::ALL.iter().any(|client| client.folder(home).is_dir()));
    Ok(homes)
}

/// What an export tells the team is installed; `None` where no home is read. A project's commands
/// are its repository's and no member's, and would depend on the folder in which the export runs.
pub fn inventory_to_share(env: &Env, from: &[PathBuf]) -> Result<Option<Vec<InventoryItem>>> {
    let (homes, mut items) = (homes(env, from)?, Vec::new());
    for home in &homes {
        for client in clients::ALL.iter().filter(|client| client.folder(home).is_dir()) {
            let installed = client.inventory(home, &home.home).installed.into_iter();
            items.extend(installed.filter(|one| !is_from(&one.invocation, Invocation::PROJECT)).map(|one| {
                InventoryItem {
                    client: client.name().into(),
                    invocation: one.invocation,
                    also_called: one.also_called,
                    is_enabled: one.is_enabled,
                }
            }));
        }
    }
    items.sort();
    items.dedup();
    Ok((!homes.is_empty()).then_some(items))
}
