//! Bringing a ledger to today's format. A released format never changes: a new one adds a step here.

mod from_format_1;

use anyhow::Result;

use super::Ledger;

pub const FORMAT: usize = 2;
const FORMAT_2: &[&str] = &[
    include_str!("002-core.sql"),
    include_str!("002-limits.sql"),
    include_str!("002-inventories.sql"),
    include_str!("002-views.sql"),
];

/// All of it is done, or nothing. Format 0 is an empty database.
pub fn migrate(ledger: &Ledger, format: usize) -> Result<()> {
    let create = || FORMAT_2.iter().try_for_each(|sql| ledger.db.execute_batch(sql));
    ledger.transaction(|| {
        match format {
            0 => create()?,
            _ => from_format_1::migrate(ledger, create)?,
        }
        Ok(ledger.db.pragma_update(None, "user_version", FORMAT as u32)?)
    })
}
