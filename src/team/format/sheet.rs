//! Finding the table in a file that a spreadsheet may have saved.

use std::fmt;
use std::io::{Cursor, Read};

use anyhow::{Result, bail, ensure};
use csv::{ByteRecord, ReaderBuilder, Terminator};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::row::Row;
use super::{Column, FORMAT_1, FORMAT_2};

/// The header is looked for in this much of the file.
const HEAD_BYTES: u64 = 64 << 10;
const DELIMITERS: [u8; 4] = *b",;\t|";
/// Two of these make a header, so that a file that has lost one is still told what it lacks.
const TELLING: [Column; 4] = [Column::RunId, Column::StartedStamp, Column::ChangedStamp, Column::Format];

#[derive(Debug)]
pub struct NotAnExport;

impl fmt::Display for NotAnExport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("it has no header row of an export")
    }
}

impl std::error::Error for NotAnExport {}

pub struct Header {
    /// Where each column is in a record.
    places: [Option<usize>; Column::COUNT],
    /// The columns that a row of format 2 would miss.
    pub(super) lacks: Vec<&'static str>,
}

impl Header {
    fn parse(record: &ByteRecord) -> Result<Self> {
        let mut places = [None; Column::COUNT];
        for (place, column) in columns(record) {
            ensure!(
                places[column as usize].replace(place).is_none(),
                "has the column {} twice",
                column.name()
            );
        }
        let lacks = |in_format_1: bool| -> Vec<&str> {
            let needed =
                Column::ALL.iter().filter(|it| !it.is_for_people() && it.is_in_format_1() == in_format_1);
            needed.filter(|&&column| places[column as usize].is_none()).map(|column| column.name()).collect()
        };
        ensure!(lacks(true).is_empty(), "lacks the column {}", lacks(true).join(", "));
        Ok(Self { places, lacks: lacks(false) })
    }

    pub(super) fn cell<'a>(&self, record: &'a ByteRecord, column: Column) -> &'a [u8] {
        self.places[column as usize].and_then(|place| record.get(place)).unwrap_or_default().trim_ascii()
    }

    /// False for a blank row, a note or a row of totals.
    fn holds_run(&self, record: &ByteRecord) -> bool {
        let is_id = |id: &[u8]| matches!(id, [b'r', digits @ ..] if digits.iter().all(u8::is_ascii_hexdigit));
        let is_stamp = |stamp: &[u8]| matches!(stamp, [b't' | b'T', b'0'..=b'9', ..]);
        is_id(self.cell(record, Column::RunId))
            || record.iter().any(|cell| cell.len() > 12 && is_stamp(cell.trim_ascii()))
    }
}

fn columns(record: &ByteRecord) -> impl Iterator<Item = (usize, Column)> {
    record.iter().enumerate().filter_map(|(place, title)| {
        let title = String::from_utf8_lossy(title).to_lowercase();
        let words: Vec<&str> =
            title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        Some((place, Column::named(&words.join("_"))?))
    })
}

fn is_format(cell: &[u8]) -> bool {
    [FORMAT_1, FORMAT_2].iter().any(|format| format.as_bytes() == cell)
}

fn is_header(record: &ByteRecord) -> bool {
    columns(record).filter(|(_, column)| TELLING.contains(column)).count() >= 2
}

pub fn has_header(input: impl Read) -> bool {
    !each_row(input.take(HEAD_BYTES), |_| Ok(())).is_err_and(|error| error.is::<NotAnExport>())
}

/// Streams the rows that hold runs. A later header, as in files joined by `cat`, replaces the first.
pub fn each_row(input: impl Read, mut each: impl FnMut(&Row) -> Result<()>) -> Result<()> {
    let mut input = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    let mut head = Vec::new();
    input.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    // With one byte for the end of a line, the reader's count of lines is the same for LF and CRLF.
    let line_end = if head.contains(&b'\n') { b'\n' } else { b'\r' };
    let dialect = |delimiter| {
        let mut dialect = ReaderBuilder::new();
        dialect.has_headers(false).flexible(true).delimiter(delimiter).terminator(Terminator::Any(line_end));
        dialect
    };
    let shows_header = |dialect: &ReaderBuilder| {
        dialect.from_reader(&head[..]).byte_records().map_while(Result::ok).any(|record| is_header(&record))
    };
    let Some(dialect) = DELIMITERS.map(dialect).into_iter().find(shows_header) else { bail!(NotAnExport) };

    let mut csv = dialect.from_reader(Cursor::new(head).chain(input).chain(Cursor::new([line_end])));
    let (mut record, mut header, mut decimal_mark) = (ByteRecord::new(), None::<Header>, None);
    while csv.read_byte_record(&mut record)? {
        let number = csv.position().record().max(csv.position().line() - 1);
        if let Some(header) = header.as_ref().filter(|header| header.holds_run(&record)) {
            each(&Row::new(number, header, &record, &mut decimal_mark)?)?;
        } else if is_header(&record) {
            let parsed = Header::parse(&record);
            header = Some(parsed.map_err(|fault| anyhow::anyhow!("row {number}: the header {fault}"))?);
        } else if header.is_none() && record.iter().any(|cell| is_format(cell.trim_ascii())) {
            bail!("row {number}: a run stands above the header; move the header back to the top");
        }
    }
    Ok(())
}
