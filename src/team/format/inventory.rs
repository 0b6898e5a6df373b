//! An inventory in the `inventory` cells of its user's first rows, so that each row is still a slice.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Column;
use super::lists::{add_pair, add_skill, pairs, set_detail};
use super::row::Row;
use crate::ledger::{InventoryItem, MemberInventory};
use crate::model::{Invocation, Name, Time};

/// Excel cuts a cell at 32,767 characters.
const FULL_CELL: usize = 24_000;

/// One cell for each part. It ends with its number, so a cell that was cut short is noticed.
pub fn cells(inventory: &MemberInventory) -> Vec<String> {
    let mut head = String::new();
    add_pair(&mut head, "machine", &inventory.machine);
    add_pair(&mut head, "changed", inventory.changed.0);
    let (mut cells, mut cell) = (Vec::new(), head.clone());
    for InventoryItem { client, invocation, also_called, is_enabled } in &inventory.items {
        if cell.len() > FULL_CELL {
            cells.push(std::mem::replace(&mut cell, head.clone()));
        }
        add_skill(&mut cell, invocation);
        add_pair(&mut cell, "client", client);
        also_called.as_ref().inspect(|name| add_pair(&mut cell, "also_called", name));
        if !is_enabled {
            add_pair(&mut cell, "enabled", "no");
        }
    }
    cells.push(cell);
    let parts = cells.len();
    cells.into_iter().zip(1..).map(|(cell, part)| format!("{cell}&parts={parts}&part={part}")).collect()
}

/// The inventories of a file, whose parts may stand in any order.
#[derive(Default)]
pub struct Gathering(BTreeMap<(Name, Name, Time), Parts>);

#[derive(Default)]
struct Parts {
    count: usize,
    exported: Time,
    items: BTreeMap<usize, Vec<InventoryItem>>,
}

impl Gathering {
    pub fn add(&mut self, row: &Row, user: Name, exported: Time) -> Result<()> {
        let cell = row.text(Column::Inventory);
        if cell.is_empty() {
            return Ok(());
        }
        self.add_cell(&cell, user, exported)
            .ok_or_else(|| row.fault(Column::Inventory, "was changed or cut short"))
    }

    fn add_cell(&mut self, cell: &str, user: Name, exported: Time) -> Option<()> {
        let pairs = pairs(cell)?;
        let [("machine", machine), ("changed", changed), listed @ .., ("parts", count), ("part", part)] =
            &pairs[..]
        else {
            return None;
        };
        let mut items = Vec::new();
        for (key, value) in listed {
            match *key {
                "skill" => {
                    let invocation = Invocation::named(&**value);
                    items.push(InventoryItem { invocation, is_enabled: true, ..InventoryItem::default() });
                }
                "client" => items.last_mut()?.client = Name::new(value),
                "also_called" => items.last_mut()?.also_called = Some(Name::new(value)),
                "enabled" => items.last_mut()?.is_enabled = value != "no",
                _ => set_detail(&mut items.last_mut()?.invocation, key, value)?,
            }
        }
        let parts = self.0.entry((user, Name::new(machine), Time(changed.parse().ok()?))).or_default();
        (parts.count, parts.exported) = (count.parse().ok()?, exported.max(parts.exported));
        parts.items.insert(part.parse().ok()?, items);
        Some(())
    }

    /// One that lost a part with a deleted row is unknown, since the rest would claim too little.
    pub fn finish(self) -> Vec<MemberInventory> {
        let whole = self.0.into_iter().filter(|(_, parts)| parts.items.len() == parts.count);
        whole
            .map(|((user, machine, changed), Parts { exported, items, .. })| MemberInventory {
                user,
                machine,
                changed,
                exported,
                items: items.into_values().flatten().collect(),
            })
            .collect()
    }
}
