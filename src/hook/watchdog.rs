//! Exit 0, in time, whatever happens.

use std::{panic, process, thread};

use super::{Clock, Log};

/// From here on a panic, or running out of time, ends the process quietly. SQLite drops a
/// transaction that was under way.
pub fn start(log: &Log, clock: Clock) -> anyhow::Result<()> {
    let (on_panic, on_timeout) = (log.clone(), log.clone());
    panic::set_hook(Box::new(move |panic| {
        // Its message may quote a transcript.
        on_panic.fail(format_args!("panicked at {}", panic.location().unwrap_or(panic::Location::caller())));
        process::exit(0);
    }));
    thread::Builder::new().spawn(move || {
        thread::sleep(clock.time_to_exit());
        on_timeout.fail("out of time; the next hook or scan goes on from here");
        process::exit(0);
    })?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Paths;

    const FOLDER: &str = "CMDMETER_TEST_PANICS_IN";

    /// The watchdog ends its process, so the test runs itself again as a child.
    #[test]
    fn a_panic_exits_0_and_logs_no_text() {
        if let Some(folder) = std::env::var_os(FOLDER) {
            let paths = Paths { data: folder.clone().into(), settings: folder.into() };
            start(
                &Log::new(&paths, "claude Stop".to_owned()),
                serde_json::from_str(r#"{"exit": 600000}"#).unwrap(),
            )
            .unwrap();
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
