//! How a run's context grew, in words and as a picture.

use std::io::{self, Write};

use super::{Format, human, paragraph, text};
use crate::report::{Anatomy, Step};

const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const WIDEST: usize = 44;
type Applies = fn(&Step) -> bool;
const MARKS: [(char, &str, Applies); 2] =
    [('↓', "compaction", |step| step.follows_compaction), ('×', "cache miss", |step| step.miss.is_some())];

pub fn sentence(Anatomy { context, compactions, .. }: &Anatomy) -> Option<String> {
    let (first, last) = (context.first()?.tokens, context.last()?.tokens);
    let peak = context.iter().map(|step| step.tokens).max()?;
    let mut line = match context.len() {
        1 => format!("Context: {} tokens", human::count(first)),
        _ => format!("Context: from {} to {} tokens", human::count(first), human::count(last)),
    };
    if peak > last.max(first) {
        line += &format!(", {} at its peak", human::count(peak));
    }
    if *compactions > 0 {
        line += &format!(", with {}", human::counted(*compactions, "compaction"));
    }
    Some(line + ".")
}

pub fn write(out: &mut dyn Write, format: Format, anatomy: &Anatomy) -> io::Result<()> {
    let Some(sentence) = sentence(anatomy) else { return Ok(()) };
    paragraph(out, format, &sentence)?;
    let lines = picture(&anatomy.context);
    // Markdown takes what is indented by four for code.
    lines.iter().try_for_each(|line| writeln!(out, "    {line}"))?;
    if format == Format::Markdown && !lines.is_empty() { writeln!(out) } else { Ok(()) }
}

/// A bar for each call, or for the largest of a few, and below them a line for each kind of mark.
fn picture(steps: &[Step]) -> Vec<String> {
    if steps.len() < 2 {
        return Vec::new();
    }
    let width = WIDEST.min(text::width() / 2).max(1);
    let columns = || steps.chunks(steps.len().div_ceil(width));
    let size = |steps: &[Step]| steps.iter().map(|step| step.tokens).max().unwrap_or_default() as f64;
    let peak = size(steps);
    let bars = columns().map(|column| LEVELS[(size(column) / peak * 7.0).round() as usize]).collect();
    let marks =
        MARKS.iter().filter(|(.., applies)| steps.iter().any(applies)).map(|(mark, meaning, applies)| {
            let line: String =
                columns().map(|column| if column.iter().any(applies) { *mark } else { ' ' }).collect();
            format!("{line}  {meaning}")
        });
    [bars].into_iter().chain(marks).collect()
}
