//! The lines of prose around tables. Their text is plain, and is made safe here.

use std::io::{self, Write};

use console::{Style, Term};
use textwrap::{Options, WordSplitter};

use super::human::inert;
use super::{Format, markdown};

const USUAL_WIDTH: usize = 80;
const INDENT: &str = "   ";

/// The terminal's width, else `COLUMNS`, else 80.
pub(super) fn width() -> usize {
    let terminal = Term::stdout().size_checked().map(|(_, columns)| usize::from(columns));
    let variable = || std::env::var("COLUMNS").ok()?.trim().parse().ok();
    terminal.or_else(variable).filter(|&columns| columns > 0).unwrap_or(USUAL_WIDTH)
}

/// Breaks lines at spaces only, so that names and flags stay whole.
pub(super) fn wrap(text: &str, width: usize) -> String {
    textwrap::fill(text, Options::new(width).break_words(false).word_splitter(WordSplitter::NoHyphenation))
}

pub fn heading(out: &mut dyn Write, format: Format, text: &str) -> io::Result<()> {
    if format == Format::Markdown {
        out.write_all(b"### ")?;
    }
    write(out, format, text, &Style::new().bold())
}

pub fn paragraph(out: &mut dyn Write, format: Format, text: &str) -> io::Result<()> {
    write(out, format, text, &Style::new())
}

/// A paragraph that belongs to the numbered heading above it.
pub fn indented(out: &mut dyn Write, format: Format, text: &str) -> io::Result<()> {
    if format == Format::Markdown {
        return paragraph(out, format, text);
    }
    let lines = wrap(&inert(text), width().saturating_sub(INDENT.len()).max(1));
    writeln!(out, "{}", textwrap::indent(&lines, INDENT))
}

/// Small print.
pub fn note(out: &mut dyn Write, format: Format, text: &str) -> io::Result<()> {
    write(out, format, text, &Style::new().dim())
}

/// A blank line after prose, which in Markdown already ends in one.
pub fn gap(out: &mut dyn Write, format: Format) -> io::Result<()> {
    if format == Format::Markdown { Ok(()) } else { writeln!(out) }
}

fn write(out: &mut dyn Write, format: Format, text: &str, style: &Style) -> io::Result<()> {
    if format == Format::Markdown {
        writeln!(out, "{}\n", markdown::escape(text))
    } else {
        writeln!(out, "{}", style.apply_to(wrap(&inert(text), width())))
    }
}
