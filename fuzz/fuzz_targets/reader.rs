//! No input panics a reader or the fold, and saving a reader between lines changes nothing.
//! `FUZZ_CLIENT` names the client; the input is read as each kind of source that it has.
#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use cmdmeter::bench::{Parsing, Scratch, read};

static CLIENT: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZ_CLIENT").expect("set FUZZ_CLIENT"));

const SOURCES: [(&str, &str); 10] = [
    ("claude", "projects/p/s.jsonl"),
    ("claude", "projects/p/s/subagents/agent-a.meta.json"),
    ("codex", "sessions/rollout-2026-12-01T00-00-00-s.jsonl"),
    ("copilot", "session-state/s/events.jsonl"),
    ("copilot", "session-store.db"),
    ("copilot", "plugin-data/m/p/ultracode/runs/r/state.json"),
    ("tars", "workspace/sessions/00aa11bb22cc33dd.jsonl"),
    ("tars", "workspace/usage/2026-12-01.jsonl"),
    ("tars", "workspace/_shared/gateway/runs.json"),
    ("openagent", "plugin-data/cmdmeter/spool/2026-12-01.jsonl"),
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The ledger takes far longer than a reader, so only some inputs go on to it.
    let ledger = bytes.len().is_multiple_of(8).then(|| Scratch::new().unwrap());
    for (client, path) in SOURCES.into_iter().filter(|(client, _)| *client == *CLIENT) {
        let read = |parsing| read(client, Path::new(path), bytes, parsing).unwrap();
        let found = read(Parsing::FastPath);
        assert_eq!(found, read(Parsing::Resuming));
        if let Some(ledger) = &ledger {
            ledger.write(found).unwrap();
            ledger.report().unwrap();
        }
    }
});
