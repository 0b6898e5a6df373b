//! Which names a spreadsheet leaves alone.

/// A spreadsheet that speaks the language puts these in capitals, or translates them.
const TRUTH_VALUES: [&str; 12] = [
    "true",
    "false",
    "wahr",
    "falsch",
    "vrai",
    "faux",
    "vero",
    "falso",
    "verdadero",
    "verdadeiro",
    "waar",
    "onwaar",
];

/// Whether a name comes back unchanged from any spreadsheet, in any locale and code page.
pub fn is_sturdy(name: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._:/@".contains(&byte);
    if !name.starts_with(|first: char| first.is_ascii_alphanumeric()) || !name.bytes().all(is_plain) {
        return false;
    }
    if !name.bytes().any(|byte| byte.is_ascii_digit()) {
        return !TRUTH_VALUES.iter().any(|truth| truth.eq_ignore_ascii_case(name));
    }
    // Numbers and dates hold few words: `dec-1` and `usd5`; after a digit, `1e5` and `1-dec-3pm`.
    let too_few = if name.starts_with(|first: char| first.is_ascii_digit()) { 2 } else { 1 };
    name.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).nth(too_few).is_some()
}
