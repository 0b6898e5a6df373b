//! Finding where a JSON string ends, many bytes at a time.

use wide::u8x32;

const BLOCK_BYTES: usize = 32;

/// Splits off the string that `lead` opens, as it is written; the rest follows its closing quote.
#[inline]
pub fn string_after<'a>(lead: &[u8], bytes: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let bytes = bytes.strip_prefix(lead)?;
    split_plain(bytes, b"\"").or_else(|| split_any(bytes))
}

/// Splits a string that is short and has no escapes from what follows `ending`, which starts with its
/// closing quote. `None` says nothing of any other string.
#[inline(always)]
pub fn split_plain<'a>(bytes: &'a [u8], ending: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let mut length = plain_length(bytes.first_chunk()?);
    // A UUID is just longer than a block.
    if length == BLOCK_BYTES {
        length += plain_length(bytes[length..].first_chunk()?);
    }
    let (string, rest) = bytes.split_at_checked(length)?;
    Some((string, rest.strip_prefix(ending)?))
}

#[inline(always)]
fn plain_length(block: &[u8; BLOCK_BYTES]) -> usize {
    (places(block, b'"') | places(block, b'\\')).to_bitmask().trailing_zeros() as usize
}

/// Splits a string from what follows its closing quote.
#[inline(always)]
pub fn split_any(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (string, rest) = bytes.split_at_checked(closing_quote(bytes)?)?;
    Some((string, rest.get(1..)?))
}

#[inline(never)]
fn closing_quote(bytes: &[u8]) -> Option<usize> {
    let (blocks, tail) = bytes.as_chunks();
    for (number, block) in blocks.iter().enumerate() {
        let quotes = places(block, b'"');
        if !quotes.any() {
            continue;
        }
        // A quote after one lone backslash is escaped. What precedes the block is not known.
        let backslashes = places(block, b'\\').to_bitmask();
        let mut doubtful = quotes.to_bitmask() & !((backslashes << 1) & !(backslashes << 2 | 0b11));
        while doubtful != 0 {
            let at = number * BLOCK_BYTES + doubtful.trailing_zeros() as usize;
            if !is_escaped(bytes, at) {
                return Some(at);
            }
            doubtful &= doubtful - 1;
        }
    }
    (bytes.len() - tail.len()..bytes.len()).find(|&at| bytes[at] == b'"' && !is_escaped(bytes, at))
}

#[inline(always)]
fn places(block: &[u8; BLOCK_BYTES], byte: u8) -> u8x32 {
    u8x32::from_array(*block).simd_eq(u8x32::splat(byte))
}

fn is_escaped(bytes: &[u8], at: usize) -> bool {
    bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_understood_at_every_place_in_a_block() {
        for before in 0..3 * BLOCK_BYTES {
            for escapes in ["", r#"\""#, r"\\", r#"\\\""#, r"\\\\", r#"\n\"\"x"#] {
                for after in ["", r#","\"a\\ string that fills the block to its end""#] {
                    let content = "x".repeat(before) + escapes;
                    let json = format!("{content}\"{after}");
                    let parts = Some((content.as_bytes(), after.as_bytes()));
                    assert_eq!(string_after(b"", json.as_bytes()), parts, "{json}");
                    assert_eq!(string_after(b"", content.as_bytes()), None, "{content}");
                }
            }
        }
    }
}
