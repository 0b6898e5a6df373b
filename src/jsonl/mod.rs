//! Streaming of JSON lines, and the tolerant field types that readers parse them into.

mod counts;
mod fields;
mod lines;
mod prose;
mod record;
mod scanner;
mod search;
mod values;

use std::fmt;

pub use counts::LineCounts;
pub use fields::{Count, Stamp, Text, Wide};
pub use lines::{Line, Lines, MAX_LINE_BYTES, trim};
pub use prose::Prose;
pub(crate) use record::record;
pub use scanner::Scanner;
pub use search::string_after;
pub use values::{Ignored, Parse, Raw, parse};

/// A line that could not be understood. It carries nothing, so it can leak nothing.
#[derive(Debug, PartialEq)]
pub struct BadLine;

impl fmt::Display for BadLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a bad line")
    }
}

impl std::error::Error for BadLine {}
