//! Whole numbers, however a spreadsheet has dressed them.

/// From twelve digits on, Excel writes `1.23457E+11`.
pub const LARGEST_STURDY: u64 = 99_999_999_999;

const MARKS: [char; 2] = ['.', ','];
const NOT_WHOLE: &str = "is not a whole number";

/// The decimal mark that an amount of dollars proves its file to use. `1,204` proves nothing.
pub fn decimal_mark(dollars: &str) -> Option<char> {
    let amount = dollars.trim_matches(|c: char| !c.is_ascii_digit());
    let (whole, rest) = amount.split_at(amount.rfind(MARKS)?);
    rest.chars().next().filter(|_| rest.len() != 4 || whole == "0")
}

/// Reads `1234`, `1,234`, `1.234,00`, `1 234` and the like. The error completes "the value ...".
pub fn whole(text: &str, decimal_mark: Option<char>) -> Result<u64, &'static str> {
    if let Ok(number) = text.parse() {
        return Ok(number);
    }
    if text.contains(['e', 'E']) && text.replace(',', ".").parse::<f64>().is_ok() {
        return Err("is in scientific notation, which has lost its last digits");
    }
    let mut integer = text;
    if let Some((before, after)) = text.rsplit_once(MARKS) {
        let is_zeros = after.bytes().all(|byte| byte == b'0');
        let mark = text[before.len()..].chars().next();
        if after.len() != 3 || mark == decimal_mark {
            integer = Some(before).filter(|_| is_zeros).ok_or(NOT_WHOLE)?;
        } else if decimal_mark.is_none() && is_zeros && before.len() <= 3 {
            return Err("is ambiguous: its last three digits may be decimals or thousands");
        }
    }
    let groups: Vec<&str> = integer.split(|c: char| ".,'’".contains(c) || c.is_whitespace()).collect();
    let is_grouped = match &groups[..] {
        [first, middle @ .., last] => {
            // India groups all but the last three digits in twos.
            let is_group = |group: &&str| matches!(group.len(), 2 | 3);
            matches!(first.len(), 1..=3)
                && !first.starts_with('0')
                && middle.iter().all(is_group)
                && last.len() == 3
        }
        _ => true,
    };
    groups.concat().parse().ok().filter(|_| is_grouped).ok_or(NOT_WHOLE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dressed_numbers_keep_their_value() {
        for text in ["1234", "1234.0", "1234,00", "1,234", "1.234", "1\u{a0}234", "1'234", "1.234,00"] {
            assert_eq!(whole(text, None), Ok(1234), "{text}");
        }
        assert_eq!(whole("12,34,567", None), Ok(1_234_567));
        assert_eq!(whole("12.000", decimal_mark("0,41 $")), Ok(12_000));
        assert_eq!(whole("12.000", decimal_mark("$0.410")), Ok(12));
    }

    #[test]
    fn damaged_and_ambiguous_numbers_are_refused() {
        for text in ["", "-3", "1.5", "0.123", "1,23E+11", "12.000", "1.2.3", "####", "99999999999999999999"]
        {
            assert!(whole(text, decimal_mark("1,204")).is_err(), "{text}");
        }
        assert_eq!(whole("1.234", Some('.')), Err(NOT_WHOLE));
    }
}
