//! Filling in the status line's template, and fitting it to the terminal.

use console::{Style, measure_text_width};

use super::human::inert;
use super::layout::without_middle;
use crate::config::{Part, Section, Template};

/// What a part has to say.
#[derive(Clone)]
pub struct Shown {
    part: Part,
    text: String,
    /// It is coloured, and keeps its place for longer.
    is_urgent: bool,
}

pub struct Look {
    pub width: usize,
    pub has_colour: bool,
}

impl Shown {
    pub fn new(part: Part, text: String) -> Self {
        Self { part, text: inert(&text).into_owned(), is_urgent: false }
    }

    #[must_use]
    pub fn urgent_if(self, is_urgent: bool) -> Self {
        Self { is_urgent, ..self }
    }
}

/// Each line ends in a newline, and one with nothing to say is left out.
pub fn text(template: &Template, mut shown: Vec<Shown>, look: &Look) -> String {
    shown.sort_by_key(|it| (it.part == Part::Run, it.is_urgent, it.part));
    let lines = template.lines.iter().map(|sections| fitted(sections, &shown, look));
    lines.filter(|line| !line.is_empty()).map(|line| line + "\n").collect()
}

/// `shown` has first what gives way first.
fn fitted(sections: &[Section], shown: &[Shown], look: &Look) -> String {
    let is_named = |it: &&Shown| sections.iter().flat_map(|it| &it.parts).any(|(_, part)| *part == it.part);
    let mut shown: Vec<&Shown> = shown.iter().filter(is_named).collect();
    loop {
        let plain = line(sections, &shown, false);
        if measure_text_width(&plain) <= look.width {
            return line(sections, &shown, look.has_colour);
        }
        if shown.len() <= 1 {
            return without_middle(&plain, look.width);
        }
        shown.remove(0);
    }
}

fn line(sections: &[Section], shown: &[&Shown], has_colour: bool) -> String {
    let style = Style::new().force_styling(has_colour);
    let (mut line, mut separator) = (String::new(), None);
    for section in sections {
        let (mut text, mut has_news) = (String::new(), section.parts.is_empty());
        for (before, part) in &section.parts {
            text += &inert(before);
            if let Some(it) = shown.iter().find(|it| it.part == *part) {
                let style = if it.is_urgent { style.clone().yellow() } else { style.clone() };
                text += &style.apply_to(&it.text).to_string();
                has_news = true;
            }
        }
        text += &inert(&section.last_text);
        if has_news && !text.trim().is_empty() {
            if let Some(separator) = separator.replace(section.separator) {
                line += &format!(" {} ", style.clone().dim().apply_to(separator));
            }
            line += text.trim();
        }
    }
    line
}
