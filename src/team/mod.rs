//! Runs leaving and entering a ledger: CSV exports, a shared folder of them, and ClickHouse.

mod batches;
mod clickhouse;
mod export;
mod folder;
mod format;
mod import;

pub use clickhouse::{Server, push};
pub use export::export;
pub use folder::refresh_export_dir;
pub use import::{Tally, exports_at, import, stale_users};
