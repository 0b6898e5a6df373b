//! Tests against real programs that must be installed. Run them with `cargo test --test services`.

#[path = "../cli/support.rs"]
#[allow(dead_code, reason = "it also serves the `cli` tests")]
mod support;

#[cfg(unix)]
mod chromium;
