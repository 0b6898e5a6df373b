//! Codex rollouts, written small, through the real binary.

mod files;
mod rollout;
mod runs;
mod skills;
mod threads;
mod usage;
