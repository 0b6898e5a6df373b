//! The little that every layer needs of text.

use crate::model::is_active;

/// East Asian spreadsheets also start a formula at the full-width forms.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// Windows editors and PowerShell put it before what they write.
pub const BYTE_ORDER_MARK: &str = "\u{feff}";

/// `12,345`.
pub fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

/// `1 run`, `1,200 runs`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// The text as a CSV cell that starts no formula, not even in a program that splits it at `,` or `;`.
pub fn harmless_cell(text: &str) -> String {
    let mut cell = String::new();
    for piece in text.replace(is_active, "\u{fffd}").split_inclusive([',', ';']) {
        if piece.trim_start_matches(|c: char| c == '"' || c.is_whitespace()).starts_with(FORMULA_STARTS) {
            cell.push('\'');
        }
        cell.push_str(piece);
    }
    cell
}
