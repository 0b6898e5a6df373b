//! Leaving slow work to a `cmdmeter` that outlives the hook.

use std::env::{self, consts::EXE_SUFFIX};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::config::Paths;
use crate::files::create_private_folder;

/// The hidden subcommand that does the work.
pub const SUBCOMMAND: &str = "catch-up";

/// Starts a full scan. `ended` is the transcript of a session that is just closing.
pub fn catch_up(paths: &Paths, ended: Option<&Path>) -> Result<()> {
    create_private_folder(&paths.data).with_context(|| format!("cannot create {}", paths.data.display()))?;
    let name = format!("cmdmeter{EXE_SUFFIX}");
    let sibling =
        env::current_exe().ok().map(|hook| hook.with_file_name(&name)).filter(|path| path.is_file());
    let mut command = Command::new(sibling.unwrap_or_else(|| name.into()));
    command.arg(SUBCOMMAND).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command.arg("--").args(ended);
    // Clients end a hook's whole process group, and a closing terminal signals its own.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(
            &mut command,
            CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW,
        );
    }
    command.spawn().map(drop).context("cannot start cmdmeter to catch up")
}
