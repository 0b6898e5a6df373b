//! Tables for people: on a terminal, or in Markdown.

use std::io::{self, Write};

use comfy_table::{CellAlignment, ContentArrangement, presets};

use super::Format;
use super::human::inert;

pub struct Column {
    title: String,
    is_number: bool,
}

impl Column {
    pub fn text(title: impl Into<String>) -> Self {
        Self { title: title.into(), is_number: false }
    }

    pub fn number(title: impl Into<String>) -> Self {
        Self { title: title.into(), is_number: true }
    }
}

/// Cells are plain text; the table makes them safe to show.
pub struct Table {
    columns: Vec<Column>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        Self { columns: columns.into_iter().collect(), rows: Vec::new() }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }

    pub fn write(&self, out: &mut dyn Write, format: Format) -> io::Result<()> {
        let mut table = comfy_table::Table::new();
        if format == Format::Markdown {
            table.load_style(presets::ASCII_MARKDOWN);
        } else {
            table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
        }
        table.set_header(self.columns.iter().map(|column| &column.title));
        table.add_rows(self.rows.iter().map(|row| row.iter().map(|cell| inert(cell)).collect::<Vec<_>>()));
        for (shown, _) in table.column_iter_mut().zip(&self.columns).filter(|(_, column)| column.is_number) {
            shown.set_cell_alignment(CellAlignment::Right);
        }
        writeln!(out, "{}", table.trim_fmt())
    }
}
