use std::ops::AddAssign;

use super::BadLine;

/// How much has been read. A document, or a row of a database, counts as a line.
#[derive(Clone, Copy, Debug, Default)]
pub struct LineCounts {
    pub bytes: u64,
    pub lines: u64,
    pub skipped: u64,
    /// Of the skipped lines, those over the size limit.
    pub too_long: u64,
}

impl LineCounts {
    pub fn add(&mut self, line: &[u8], outcome: Result<(), BadLine>) {
        *self += Self { bytes: line.len() as u64, lines: 1, skipped: outcome.is_err().into(), too_long: 0 };
    }
}

impl AddAssign for LineCounts {
    fn add_assign(&mut self, Self { bytes, lines, skipped, too_long }: Self) {
        self.bytes += bytes;
        self.lines += lines;
        self.skipped += skipped;
        self.too_long += too_long;
    }
}
