//! Pieces of SQL. A name enters a query only through [`text`].

use std::fmt::{Display, Write};

use crate::model::Name;

/// A string literal, in which nothing but letters, digits and a few marks stands for itself.
pub fn text(name: &str) -> String {
    let mut literal = String::from("'");
    for byte in name.bytes() {
        if byte.is_ascii_alphanumeric() || b"-_.:@/".contains(&byte) {
            literal.push(byte.into());
        } else {
            let _ = write!(literal, "\\x{byte:02x}");
        }
    }
    literal + "'"
}

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    joined(items, ", ")
}

pub fn all_of(conditions: impl IntoIterator<Item = String>) -> String {
    joined(conditions.into_iter().chain(["1".to_owned()]), " AND ")
}

pub fn joined(items: impl IntoIterator<Item = impl Display>, joint: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(joint)
}

pub fn is_among(expression: &str, names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    match list(names.into_iter().map(|name| text(name.as_ref()))).as_str() {
        "" => "0".to_owned(),
        names => format!("{expression} IN ({names})"),
    }
}

/// The expression's value, looked up among the pairs.
pub fn mapped(expression: &str, pairs: &[(Name, Name)], otherwise: &str) -> String {
    if pairs.is_empty() {
        return otherwise.to_owned();
    }
    let from = list(pairs.iter().map(|(from, _)| text(from)));
    let to = list(pairs.iter().map(|(_, to)| text(to)));
    format!("transform({expression}, [{from}], [{to}], {otherwise})")
}
