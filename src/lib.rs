//! The inside of the `cmdmeter` and `cmdmeter-hook` programs. It has no public interface but theirs.

mod clients;
mod config;
mod jsonl;
mod model;
mod pricing;
