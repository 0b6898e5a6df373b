//! Claude Code's transcripts, written small, through the real binary.

mod files;
mod forks;
mod gateways;
mod launches;
mod runs;
mod sessions;
mod skills;
mod subagents;
mod teams;
mod tools;
pub mod transcript;
mod usage;
