//! Tests against real programs that must be installed. Run them with `cargo test --test services`.

#[path = "../cli/package.rs"]
#[allow(dead_code, reason = "it also serves the `cli` tests")]
mod package;
#[path = "../cli/pages.rs"]
#[allow(dead_code, reason = "it also serves the `cli` tests")]
mod pages;
#[path = "../cli/support.rs"]
#[allow(dead_code, reason = "it also serves the `cli` tests")]
mod support;
#[path = "../cli/team.rs"]
#[allow(dead_code, reason = "it also serves the `cli` tests")]
mod team;
#[path = "../cli/claude/transcript.rs"]
#[allow(dead_code, reason = "it also serves the `cli` tests")]
mod transcript;

#[cfg(unix)]
mod browsers;
mod clickhouse;
mod libreoffice;
#[cfg(unix)]
mod powershell;
