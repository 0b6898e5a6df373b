//! Claude Code's transcripts, written small, through the real binary.

mod files;
mod runs;
mod sessions;
mod skills;
mod subagents;
pub mod transcript;
mod usage;
