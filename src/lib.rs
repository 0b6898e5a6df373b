//! The inside of the `cmdmeter` and `cmdmeter-hook` programs. It has no public interface but theirs.

mod attribute;
mod audit;
#[doc(hidden)]
pub mod bench;
mod cli;
mod clients;
mod config;
mod files;
mod guard;
mod hook;
mod ingest;
mod json_text;
mod jsonl;
mod ledger;
mod model;
mod pricing;
mod render;
mod report;
mod setup;
mod team;
mod text;

pub use cli::main as run_cli;
pub use hook::main as run_hook;
