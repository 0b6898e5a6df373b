//! A file is imported or refused, and what is imported can be reported.
#![no_main]

use cmdmeter::bench::Scratch;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (ledger, file) = (Scratch::new().unwrap(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, bytes).unwrap();
    let is_refused = ledger.import(file.path()).is_err();
    let rows = ledger.report().unwrap();
    assert!(!is_refused || rows == 0, "a file is refused whole");
});
