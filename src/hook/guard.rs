//! Exit 0, in time, whatever happens.

use std::time::Duration;
use std::{panic, process, thread};

use super::Log;

/// Leaves room under 800 ms for the process to start and to end.
const TIME_LIMIT: Duration = Duration::from_millis(720);

/// From here on a panic, or running out of time, ends the process quietly. SQLite drops a
/// transaction that was under way.
pub fn protect(log: &Log) -> anyhow::Result<()> {
    let (on_panic, on_timeout) = (log.clone(), log.clone());
    panic::set_hook(Box::new(move |panic| {
        // Its message may quote a transcript.
        on_panic.write(format_args!("panicked at {}", panic.location().unwrap_or(panic::Location::caller())));
        process::exit(0);
    }));
    thread::Builder::new().spawn(move || {
        thread::sleep(TIME_LIMIT);
        on_timeout.write("out of time; the next hook or scan goes on from here");
        process::exit(0);
    })?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Paths;

    const FOLDER: &str = "CMDMETER_TEST_PANICS_IN";

    /// The guard ends its process, so the test runs itself again as a child.
    #[test]
    fn a_panic_exits_0_and_logs_no_text() {
        if let Some(folder) = std::env::var_os(FOLDER) {
            let paths = Paths { data: folder.clone().into(), settings: folder.into() };
            protect(&Log::new(&paths, "claude Stop".to_owned())).unwrap();
            panic!("a secret");
        }
        let folder = tempfile::tempdir().unwrap();
        let mut child = process::Command::new(std::env::current_exe().unwrap());
        child.arg("a_panic_exits_0_and_logs_no_text").env(FOLDER, folder.path());
        assert_eq!(child.output().unwrap().status.code(), Some(0));
        let log = std::fs::read_to_string(folder.path().join("hook.log")).unwrap();
        assert!(log.contains("claude Stop: panicked at src") && !log.contains("secret"), "{log}");
    }
}
