//! Tables for people: on a terminal, or in Markdown.

use std::io::{self, Write};

use comfy_table::{Cell, CellAlignment, Color, presets};
use console::{Style, measure_text_width, style, truncate_str};

use super::human::inert;
use super::layout::{self, GAP, Need};
use super::marks::TRAILING;
use super::{Format, markdown, text};

/// Room for a date or a run's short id.
const NARROWEST_TEXT: usize = 10;
/// Longer text is wrapped rather than push out other columns, and a longer word is cut.
const LONG_TEXT: usize = 32;
const LONG_WORD: usize = 48;
/// A longer name takes a line of its own rather than push out the main figures.
const LONG_NAME: usize = 24;

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Text,
    /// Stands on a line above its row where the column is too narrow for it.
    Name,
    /// Text that is never wrapped.
    Line,
    /// Names with commas between them, which wrap before any other column goes.
    List,
    /// Ids, which lose their ends where there is no room, but only so far that they still differ.
    Id,
    Number,
    Bar,
}

pub struct Column {
    title: String,
    content: Content,
    rank: u8,
    /// On a terminal, its title has a line for each word.
    is_stacked: bool,
}

impl Column {
    pub fn text(title: impl Into<String>) -> Self {
        Self { title: title.into(), content: Content::Text, rank: 0, is_stacked: false }
    }

    /// For a first column in which a few long names must not cost every row its figures.
    pub fn name(title: impl Into<String>) -> Self {
        Self { content: Content::Name, ..Self::text(title) }
    }

    /// For text that wrapping would spoil, such as the lines of a tree.
    pub fn line(title: impl Into<String>) -> Self {
        Self { content: Content::Line, ..Self::text(title) }
    }

    pub fn list(title: impl Into<String>) -> Self {
        Self { content: Content::List, ..Self::text(title) }
    }

    pub fn id(title: impl Into<String>) -> Self {
        Self { content: Content::Id, ..Self::text(title) }
    }

    /// For numbers that are much narrower than their title.
    pub fn stacked(title: impl Into<String>) -> Self {
        Self { is_stacked: true, ..Self::number(title) }
    }

    pub fn number(title: impl Into<String>) -> Self {
        Self { content: Content::Number, ..Self::text(title) }
    }

    /// For cells made by [`super::human::bar`]. It has no title, so it is shown only with the column before it.
    pub fn bar() -> Self {
        Self { content: Content::Bar, ..Self::text("") }
    }

    /// Shown only where there is room, which goes to rank 1 first. Equal ranks come and go together.
    #[must_use]
    pub fn optional(self, rank: u8) -> Self {
        Self { rank, ..self }
    }

    fn need<'a>(&self, cells: impl Iterator<Item = &'a String> + Clone) -> Need {
        let title = self.heading().lines().map(measure_text_width).fold(1, usize::max);
        let full =
            cells.clone().flat_map(|cell| cell.lines()).map(measure_text_width).fold(title, usize::max);
        if matches!(self.content, Content::Number | Content::Bar) {
            return Need { full, claim: full, spare: 0, least: full, rank: self.rank };
        }
        let least = full.min(NARROWEST_TEXT).max(title);
        if self.content == Content::Name {
            return Need { full, claim: full, spare: full.saturating_sub(LONG_NAME), least, rank: self.rank };
        }
        if self.content == Content::Id {
            let least = layout::telling_length(cells.map(String::as_str)).clamp(title, full);
            return Need { full, claim: least, spare: 0, least, rank: self.rank };
        }
        let words =
            cells.flat_map(|cell| cell.split(|character| character == ' ' && self.content != Content::Line));
        let word = words.map(measure_text_width).fold(title, usize::max);
        if self.content == Content::List {
            let least = word.min(LONG_NAME);
            return Need { full, claim: least, spare: 0, least, rank: self.rank };
        }
        let claim = full.min(word.clamp(LONG_TEXT, LONG_WORD));
        Need { full, claim, spare: 0, least, rank: self.rank }
    }

    fn heading(&self) -> String {
        let title = inert(&self.title);
        if self.is_stacked { title.replace(' ', "\n") } else { title.into_owned() }
    }

    fn spills(&self, text: &str, width: usize) -> bool {
        self.content == Content::Name && measure_text_width(text) > width
    }

    fn cell(&self, text: &str, width: usize) -> Cell {
        match self.content {
            Content::Name => Cell::new(if self.spills(text, width) { "" } else { text }),
            Content::Id => Cell::new(truncate_str(text, width, "")),
            Content::Text | Content::List => Cell::new(layout::squeeze(text, width)),
            Content::Line => Cell::new(layout::without_middle(text, width)),
            Content::Number => Cell::new(text).set_alignment(CellAlignment::Right),
            Content::Bar => Cell::new(text).fg(Color::DarkCyan),
        }
    }
}

/// Cells are plain text; the table makes them safe to show.
#[derive(Default)]
pub struct Table {
    columns: Vec<Column>,
    rows: Vec<Vec<String>>,
    /// The places of the subtotals among the rows, in order.
    subtotals: Vec<usize>,
    total: Option<Vec<String>>,
    notes: Vec<String>,
}

impl Table {
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        Self { columns: columns.into_iter().collect(), ..Self::default() }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(self.filled(cells));
    }

    /// A row in bold.
    pub fn subtotal(&mut self, cells: impl IntoIterator<Item = String>) {
        self.subtotals.push(self.rows.len());
        self.row(cells);
    }

    /// The last row, set apart.
    pub fn total(&mut self, cells: impl IntoIterator<Item = String>) {
        self.total = Some(self.filled(cells));
    }

    /// Small print below the table.
    pub fn notes(&mut self, notes: impl IntoIterator<Item = String>) {
        self.notes.extend(notes);
    }

    pub fn write(&self, out: &mut dyn Write, format: Format) -> io::Result<()> {
        if format == Format::Markdown {
            self.write_markdown(out)?
        } else {
            self.write_aligned(out)?
        }
        if !self.notes.is_empty() {
            writeln!(out)?;
        }
        self.notes.iter().try_for_each(|note| text::note(out, format, note))
    }

    /// Whether there is a column with this title, and room for it.
    pub fn shows(&self, title: &str, format: Format) -> bool {
        let at = self.columns.iter().position(|column| column.title == title);
        at.is_some_and(|at| format == Format::Markdown || self.laid_out().1[at] > 0)
    }

    fn is_subtotal(&self, row: usize) -> bool {
        self.subtotals.binary_search(&row).is_ok()
    }

    fn filled(&self, cells: impl IntoIterator<Item = String>) -> Vec<String> {
        let mut cells: Vec<String> = cells.into_iter().map(|cell| inert(&cell).into_owned()).collect();
        cells.resize(self.columns.len(), String::new());
        cells
    }

    /// All rows from the titles to the total, and the width of each column.
    fn laid_out(&self) -> (Vec<Vec<String>>, Vec<usize>) {
        let height = self.columns.iter().map(|column| column.heading().lines().count()).fold(1, usize::max);
        let lowered = |title: String| "\n".repeat(height - title.lines().count().max(1)) + &title;
        let titles: Vec<String> = self.columns.iter().map(Column::heading).map(lowered).collect();
        let mut rows: Vec<Vec<String>> =
            [&titles].into_iter().chain(&self.rows).chain(&self.total).cloned().collect();
        for at in (0..self.columns.len()).filter(|&at| self.columns[at].content == Content::Number) {
            hang_marks(&mut rows, at);
        }
        let columns = self.columns.iter().enumerate();
        let needs: Vec<Need> =
            columns.map(|(at, column)| column.need(rows.iter().map(|row| &row[at]))).collect();
        let mut widths = layout::fit(&needs, text::width());
        for at in 1..widths.len() {
            if self.columns[at].content == Content::Bar && widths[at - 1] == 0 {
                widths[at] = 0;
            }
        }
        (rows, widths)
    }

    fn write_aligned(&self, out: &mut dyn Write) -> io::Result<()> {
        let (rows, widths) = self.laid_out();
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING).force_no_tty();
        if console::colors_enabled() {
            table.enforce_styling().style_text_only();
        }
        let mut heights = Vec::new();
        for row in &rows {
            let shown = self.columns.iter().zip(row).zip(&widths).filter(|(_, width)| **width > 0);
            let cells: Vec<Cell> = shown.map(|((column, text), &width)| column.cell(text, width)).collect();
            heights.push(cells.iter().map(|cell| cell.content().lines().count()).fold(1, usize::max));
            table.add_row(cells);
        }
        for column in table.column_iter_mut() {
            column.set_padding((0, GAP as u16));
        }
        let span: usize =
            table.column_max_content_widths().iter().map(|&width| usize::from(width) + GAP).sum();
        let rule = style("─".repeat(span.saturating_sub(GAP))).dim();
        let mut lines = table.lines();
        for (at, (row, height)) in rows.iter().zip(heights).enumerate() {
            let is_total = at + 1 == rows.len() && self.total.is_some();
            if is_total {
                writeln!(out, "{rule}")?;
            }
            if self.columns[0].spills(&row[0], widths[0]) {
                writeln!(out, "{}", layout::without_middle(&row[0], text::width()))?;
            }
            let is_bold = at == 0 || is_total || self.is_subtotal(at - 1);
            let weight = if is_bold { Style::new().bold() } else { Style::new() };
            for line in lines.by_ref().take(height) {
                writeln!(out, "{}", weight.apply_to(line.trim_end()))?;
            }
            if at == 0 {
                writeln!(out, "{rule}")?;
            }
        }
        Ok(())
    }

    fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut line = |cell: &dyn Fn(usize, &Column) -> String| {
            let cells: Vec<String> =
                self.columns.iter().enumerate().map(|(at, column)| cell(at, column)).collect();
            writeln!(out, "| {} |", cells.join(" | "))
        };
        line(&|_, column| markdown::escape(&column.title))?;
        line(&|_, column| if column.content == Content::Number { "---:" } else { "---" }.to_owned())?;
        let bold = |cell: &str| {
            if cell.is_empty() { String::new() } else { format!("**{}**", markdown::escape(cell)) }
        };
        // Markdown would drop the indent of a tree.
        let plain = |cell: &str| markdown::escape(cell).replace("  ", "\u{a0}\u{a0}");
        for (number, row) in self.rows.iter().enumerate() {
            line(&|at, _| if self.is_subtotal(number) { bold(&row[at]) } else { plain(&row[at]) })?;
        }
        self.total.iter().try_for_each(|total| line(&|at, _| bold(&total[at])))
    }
}

/// Keeps a column's digits in line where only some figures end in a footnote's mark.
fn hang_marks(rows: &mut [Vec<String>], column: usize) {
    if rows.iter().any(|row| row[column].ends_with(TRAILING)) {
        for cell in rows.iter_mut().map(|row| &mut row[column]).filter(|cell| !cell.ends_with(TRAILING)) {
            cell.push(' ');
        }
    }
}
