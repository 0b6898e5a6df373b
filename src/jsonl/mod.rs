//! Streaming of JSON lines, and the tolerant field types that readers parse them into.

mod fields;
mod lines;

pub use fields::{Count, Stamp, Text, Wide};
pub use lines::{Line, Lines, MAX_LINE_BYTES, trim};

/// A line that could not be understood. It carries nothing, so it can leak nothing.
#[derive(Debug, PartialEq)]
pub struct BadLine;

/// Parses one line, or a raw part of one, into a narrow borrowed struct.
pub fn parse<'a, T: serde::Deserialize<'a>>(line: &'a [u8]) -> Result<T, BadLine> {
    serde_json::from_slice(line).map_err(|_| BadLine)
}
