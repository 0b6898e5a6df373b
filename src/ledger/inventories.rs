//! What the team's members have installed, as their exports said.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Ledger;
use crate::model::{DAY_MS, Invocation, Key, Name, Time};

/// A machine that has been silent for this much longer than its user's others is taken to be gone.
const RETIRED_AFTER_MS: i64 = 30 * DAY_MS;

/// The commands and skills on one machine, by name and version.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MemberInventory {
    pub user: Name,
    /// The id of its ledger; empty for a home that was read by `--from`.
    pub machine: Name,
    pub changed: Time,
    pub exported: Time,
    pub items: Vec<InventoryItem>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct InventoryItem {
    pub client: Name,
    pub invocation: Invocation,
    pub also_called: Option<Name>,
    pub is_enabled: bool,
}

fn key(inventory: &MemberInventory) -> Key {
    Key::of("inventory").and(inventory.user.as_str()).and(inventory.machine.as_str())
}

impl Ledger {
    /// Keeps it unless a later one of that machine is known, or this one was forgotten.
    pub fn save_inventory(&self, inventory: &MemberInventory) -> Result<()> {
        let MemberInventory { user, machine, changed, exported, items } = inventory;
        let sql = "INSERT INTO inventories VALUES (?1, ?2, ?3, ?4, ?5, ?6)
                   ON CONFLICT DO UPDATE SET user = ?2, changed = ?4, exported = ?5, items = ?6
                   WHERE changed < ?4 OR (changed = ?4 AND exported < ?5 AND user IS NOT NULL)";
        let items = serde_json::to_string(items)?;
        self.execute(sql, (key(inventory), user.as_str(), machine.as_str(), changed, exported, items))
            .map(drop)
    }

    /// Those of the machines in use, by user. One whose user was renamed has only the last name.
    pub fn inventories(&self) -> Result<Vec<MemberInventory>> {
        let mut query = self.db.prepare(
            "SELECT user, machine, changed, exported, items FROM inventories AS this
             WHERE exported >= (SELECT max(exported) - ? FROM inventories WHERE user = this.user)
               AND (machine = '' OR changed = (SELECT max(changed) FROM inventories WHERE machine = this.machine))
             ORDER BY user, machine",
        )?;
        let read = |row: &rusqlite::Row| {
            let text = |column: usize| anyhow::Ok(row.get_ref(column)?.as_str()?);
            Ok(MemberInventory {
                user: text(0)?.into(),
                machine: text(1)?.into(),
                changed: row.get(2)?,
                exported: row.get(3)?,
                items: serde_json::from_str(text(4)?).context("a damaged inventory")?,
            })
        };
        query.query_and_then([RETIRED_AFTER_MS], read)?.collect()
    }

    /// Erases the inventories of the chosen users, and says whether there were any.
    pub fn forget_inventories(&self, is_chosen: impl Fn(&str) -> bool) -> Result<bool> {
        let mut users: Vec<String> =
            self.column("SELECT user FROM inventories WHERE user IS NOT NULL", [])?;
        users.retain(|user| is_chosen(user));
        for user in &users {
            self.execute("UPDATE inventories SET user = NULL, items = NULL WHERE user = ?", [user])?;
        }
        Ok(!users.is_empty())
    }

    /// This machine's inventory, dated by its last change. Only a hash of it is kept here.
    pub fn own_inventory(
        &self,
        user: Name,
        machine: Name,
        items: Vec<InventoryItem>,
    ) -> Result<MemberInventory> {
        let fingerprint = Key::of("inventory").and(user.as_str()).and(serde_json::to_vec(&items)?);
        if self.meta("inventory")? != Some(fingerprint) {
            self.transaction(|| {
                self.set_meta("inventory changed", self.next_change()?)?;
                self.set_meta("inventory", fingerprint)
            })?;
        }
        let changed = self.meta("inventory changed")?.unwrap_or_default();
        Ok(MemberInventory { user, machine, changed, exported: Time::now(), items })
    }
}
