//! Fills `fuzz/corpus/CLIENT` from the fixtures, and prints each client's name.

use std::error::Error;
use std::fs;
use std::path::Path;

use cmdmeter::bench::{client_names, samples};
// The library is built with calls into it.
use libfuzzer_sys as _;

/// Short lines, a few to an input: each run is then quick, and still holds a turn.
const LINE_BYTES: usize = 2000;
const LINES_AN_INPUT: usize = 8;

fn main() -> Result<(), Box<dyn Error>> {
    for (number, sample) in samples(Path::new("fixtures"))?.iter().enumerate() {
        let folder = Path::new("fuzz/corpus").join(sample.client);
        fs::create_dir_all(&folder)?;
        let all = sample.lines.split_inclusive(|&byte| byte == b'\n');
        let short: Vec<&[u8]> = all.filter(|line| line.len() < LINE_BYTES).collect();
        for (part, lines) in short.chunks(LINES_AN_INPUT).enumerate() {
            fs::write(folder.join(format!("seed-{number}-{part}")), lines.concat())?;
        }
    }
    client_names().for_each(|name| println!("{name}"));
    Ok(())
}
