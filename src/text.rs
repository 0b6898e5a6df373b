//! The little that every layer needs of text.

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
