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
        keep_handles_to_ourselves();
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(
            &mut command,
            CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW,
        );
    }
    command.spawn().map(drop).context("cannot start cmdmeter to catch up")
}

/// On Windows a child gets every handle that this process inherited, whatever its own streams are. The
/// client would then wait for the end of the hook's output until the child exits.
#[cfg(windows)]
fn keep_handles_to_ourselves() {
    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
    // A shell in between passes on its own copies of the pipes too, so the three standard handles are not
    // enough. Handles are multiples of four, and those that a process starts with are low.
    for handle in (4..=0x4000).step_by(4) {
        // SAFETY: this only clears a flag, and fails on a number that is no handle. Rust's `inherit_handles`
        // is not stable yet.
        unsafe { SetHandleInformation(std::ptr::without_provenance_mut(handle), HANDLE_FLAG_INHERIT, 0) };
    }
}
