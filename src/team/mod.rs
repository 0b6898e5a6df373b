//! Runs leaving and entering a ledger: CSV exports, a shared folder of them, and ClickHouse.

mod batches;
mod clickhouse;
mod discover;
mod export;
mod folder;
mod format;
mod import;

pub use clickhouse::{Remote, Server, push};
pub use discover::{Exports, is_export};
pub use export::export;
pub use folder::refresh_export_dir;
pub use import::{Purpose, import, stale_users};
