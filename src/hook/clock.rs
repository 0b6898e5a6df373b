//! How long the hook may take over each part of its work.

use std::thread;
use std::time::{Duration, Instant};

use serde::Deserialize;

use crate::config::Env;

/// Tests pass their own times in, as a JSON object, so that a busy machine cannot change a result.
const VARIABLE: &str = "CMDMETER_HOOK_CLOCK";
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// For the few lines that come after a wait.
const LATE_READING_TIME: Duration = Duration::from_millis(50);

/// Times are in milliseconds from the start, but `lock` is for each wait.
#[derive(Clone, Copy, Deserialize)]
#[serde(default)]
pub struct Clock {
    #[serde(skip)]
    began: Instant,
    /// Leaves room under 800 ms for the process to start and to end.
    exit: u64,
    /// What was read by then must still be saved before the exit.
    reading: u64,
    /// For lines that the client has yet to write.
    waiting: u64,
    lock: u64,
    /// For a detached scan. Copilot writes its totals after its last hook has returned, and so does
    /// Claude Code on `/clear`.
    watching: u64,
}

impl Default for Clock {
    fn default() -> Self {
        Self { began: Instant::now(), exit: 720, reading: 350, waiting: 480, lock: 400, watching: 3000 }
    }
}

impl Clock {
    pub fn start(env: &Env) -> Self {
        let given = env.var(VARIABLE).and_then(|times| serde_json::from_slice(times.as_encoded_bytes()).ok());
        given.unwrap_or_default()
    }

    pub fn time_to_exit(&self) -> Duration {
        Duration::from_millis(self.exit).saturating_sub(self.began.elapsed())
    }

    pub fn reading_deadline(&self) -> Instant {
        (self.began + Duration::from_millis(self.reading)).max(Instant::now() + LATE_READING_TIME)
    }

    pub fn lock_patience(&self) -> Duration {
        Duration::from_millis(self.lock)
    }

    /// Gives the client a moment to write. False, at once, when the time for that is up.
    pub fn wait(&self) -> bool {
        let may_wait = self.began.elapsed() < Duration::from_millis(self.waiting);
        if may_wait {
            thread::sleep(POLL_INTERVAL);
        }
        may_wait
    }

    pub fn is_watching(&self) -> bool {
        self.began.elapsed() < Duration::from_millis(self.watching)
    }
}
