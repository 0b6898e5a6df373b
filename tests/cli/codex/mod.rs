//! Codex rollouts, written small, through the real binary.

mod files;
mod launches;
pub mod rollout;
mod runs;
mod skills;
mod threads;
mod usage;
