//! The table `[status_line]`: which parts the line has, and the words around them.

use super::entry::{Entry, Problem};

const USUAL: &str =
    "{run} {usual} | session {session} | today {today} | context {context} | {cache} | {limits} | {guard}";
const SEPARATORS: [char; 2] = ['|', '·'];

/// In the order in which they give way on a narrow terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Model,
    Cache,
    Session,
    Context,
    Usual,
    Today,
    Limits,
    Guard,
    Run,
}

const PART_NAMES: [(&str, Part); 9] = [
    ("run", Part::Run),
    ("usual", Part::Usual),
    ("session", Part::Session),
    ("today", Part::Today),
    ("context", Part::Context),
    ("cache", Part::Cache),
    ("limits", Part::Limits),
    ("guard", Part::Guard),
    ("model", Part::Model),
];

#[derive(Clone)]
pub struct Template {
    pub lines: Vec<Vec<Section>>,
}

/// What stands between two separators. It is left out when none of its parts has anything to say.
#[derive(Clone)]
pub struct Section {
    /// The one that follows it.
    pub separator: char,
    /// Each part with the text before it.
    pub parts: Vec<(String, Part)>,
    pub last_text: String,
}

impl Template {
    pub fn usual() -> Self {
        Self::parse(USUAL).expect("the usual template names only known parts")
    }

    pub(super) fn read(row: Entry) -> Result<Self, Problem> {
        if row.key != "template" {
            return Err(row.unknown(&["template"]));
        }
        Self::parse(row.text(r#"text such as "{run} | today {today}""#)?).map_err(|unknown| {
            let known = PART_NAMES.map(|(name, _)| format!("{{{name}}}")).join(", ");
            row.problem(format!("the status line has no part {{{unknown}}}; its parts are {known}"))
        })
    }

    /// Fails with the name that is no part's.
    fn parse(text: &str) -> Result<Self, &str> {
        let lines = text.lines().map(|line| line.split_inclusive(SEPARATORS).map(Section::parse).collect());
        Ok(Self { lines: lines.collect::<Result<_, _>>()? })
    }
}

impl Section {
    fn parse(text: &str) -> Result<Self, &str> {
        let separator = SEPARATORS.into_iter().find(|&last| text.ends_with(last)).unwrap_or(SEPARATORS[0]);
        let (mut parts, mut rest) = (Vec::new(), text.trim_end_matches(SEPARATORS));
        while let Some((before, opened)) = rest.split_once('{') {
            let (name, after) = opened.split_once('}').ok_or(opened)?;
            let known = PART_NAMES.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
            parts.push((before.to_owned(), known.ok_or(name)?.1));
            rest = after;
        }
        Ok(Self { separator, parts, last_text: rest.to_owned() })
    }
}
