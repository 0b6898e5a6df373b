//! No input panics a reader or the fold, and saving a reader between lines changes nothing.
//! `FUZZ_CLIENT` names the client; the input is read as each kind of source that it has.
#![no_main]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cmdmeter::bench::{Parsing, Scratch, read, samples};

static CLIENT: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZ_CLIENT").expect("set FUZZ_CLIENT"));

/// A fixture's path for each kind of source.
static SOURCES: LazyLock<BTreeMap<String, PathBuf>> = LazyLock::new(|| {
    let all = samples(Path::new("fixtures")).expect("run this from the checkout").into_iter();
    all.filter(|sample| sample.client == *CLIENT).map(|sample| (sample.kind, sample.path)).collect()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The ledger takes far longer than a reader, so only some inputs go on to it.
    let ledger = bytes.len().is_multiple_of(8).then(|| Scratch::new().unwrap());
    assert!(!SOURCES.is_empty(), "no fixture is this client's");
    for path in SOURCES.values() {
        let read = |parsing| read(&CLIENT, path, bytes, parsing).unwrap();
        let found = read(Parsing::FastPath);
        assert_eq!(found, read(Parsing::Resuming));
        if let Some(ledger) = &ledger {
            ledger.write(found).unwrap();
            ledger.report().unwrap();
        }
    }
});
