//! Finding where lines, strings and nested values end, many bytes at a time.

use std::collections::VecDeque;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x32, u8x64};

const BLOCK_BYTES: usize = 64;
const SHORT_BYTES: usize = 32;
/// All records begin with `{"`, and this is the first byte to tell them from most objects inside them.
const TELLING_BYTE: usize = 3;

/// Adds the place of each newline, and of each byte at which `opening` may start, plus `offset`.
pub fn mark_lines(bytes: &[u8], opening: &[u8], offset: u64, marks: &mut VecDeque<u64>) {
    let byte = |at| opening.get(at).copied().unwrap_or_default();
    let (first, telling) = (byte(0), byte(TELLING_BYTE));
    let marked = dispatch!(Level::new(), simd => mark_blocks(simd, bytes, [first, telling], offset, marks));
    let tail = memchr::memchr2_iter(b'\n', first, &bytes[marked..]);
    marks.extend(tail.map(|at| offset + (marked + at) as u64));
}

/// Returns how many bytes it has marked.
#[inline(always)]
fn mark_blocks<S: Simd>(
    simd: S,
    bytes: &[u8],
    [first, telling]: [u8; 2],
    offset: u64,
    marks: &mut VecDeque<u64>,
) -> usize {
    let ahead = bytes.get(TELLING_BYTE..).unwrap_or_default().as_chunks::<{ 2 * BLOCK_BYTES }>().0;
    for (number, (pair, ahead)) in bytes.as_chunks::<{ 2 * BLOCK_BYTES }>().0.iter().zip(ahead).enumerate() {
        let low = difference(simd, &pair[..BLOCK_BYTES], &ahead[..BLOCK_BYTES], first, telling);
        let high = difference(simd, &pair[BLOCK_BYTES..], &ahead[BLOCK_BYTES..], first, telling);
        if low.min(high).simd_eq(0).any_true() {
            let mut places =
                u128::from(high.simd_eq(0).to_bitmask()) << 64 | u128::from(low.simd_eq(0).to_bitmask());
            while places != 0 {
                marks.push_back(
                    offset + (number * 2 * BLOCK_BYTES) as u64 + u64::from(places.trailing_zeros()),
                );
                places &= places - 1;
            }
        }
    }
    ahead.len() * 2 * BLOCK_BYTES
}

/// Zero at each byte to be marked: one comparison with that is quicker than three.
#[inline(always)]
fn difference<S: Simd>(simd: S, block: &[u8], ahead: &[u8], first: u8, telling: u8) -> u8x64<S> {
    let (block, ahead) = (u8x64::from_slice(simd, block), u8x64::from_slice(simd, ahead));
    ((block ^ first) | (ahead ^ telling)).min(block ^ b'\n')
}

/// Splits off the string that `lead` opens, as it is written; the rest follows its closing quote.
#[inline(always)]
pub fn string_after<'a>(lead: &[u8], bytes: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let bytes = bytes.strip_prefix(lead)?;
    split_plain(bytes).or_else(|| split_any(bytes))
}

/// Splits a string that is short and has no escapes from what follows its closing quote. `None` says
/// nothing of any other string.
#[inline(always)]
pub fn split_plain(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut length = plain_length(bytes);
    // A UUID is just longer than one step.
    if length == SHORT_BYTES {
        length += plain_length(&bytes[length..]);
    }
    let (string, rest) = bytes.split_at_checked(length)?;
    Some((string, rest.strip_prefix(b"\"")?))
}

#[inline(always)]
fn plain_length(bytes: &[u8]) -> usize {
    let Some(bytes) = bytes.first_chunk::<SHORT_BYTES>() else {
        return bytes.iter().take_while(|&&byte| byte != b'"' && byte != b'\\').count();
    };
    // Choosing the processor's widest instructions would cost more than they save.
    dispatch!(Level::baseline(), simd => {
        let bytes = u8x32::from_slice(simd, bytes);
        ((bytes.simd_eq(b'"') | bytes.simd_eq(b'\\')).to_bitmask() as u32).trailing_zeros() as usize
    })
}

/// Splits a string from what follows its closing quote.
#[inline(always)]
pub fn split_any(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (string, rest) = bytes.split_at_checked(closing_quote(bytes)?)?;
    Some((string, rest.get(1..)?))
}

#[inline(never)]
fn closing_quote(bytes: &[u8]) -> Option<usize> {
    dispatch!(Level::new(), simd => {
        for start in (0..bytes.len()).step_by(BLOCK_BYTES) {
            if let Some(at) = Places(quotes(block_at(simd, bytes, start), &bytes[..start])).next() {
                return Some(start + at);
            }
        }
        None
    })
}

/// The length of the object or array that `bytes` begin with. Only its quotes and brackets are looked at.
#[inline(never)]
pub fn nested_length(bytes: &[u8]) -> Option<usize> {
    dispatch!(Level::new(), simd => {
        let (mut depth, mut in_strings) = (0, 0_u64);
        for start in (0..bytes.len()).step_by(BLOCK_BYTES) {
            let block = block_at(simd, bytes, start);
            let was_in_string = (in_strings >> 63).wrapping_neg();
            in_strings = after_odd_count(quotes(block, &bytes[..start])) ^ was_in_string;
            // Square brackets differ from curly ones in this bit alone.
            let curly = block | 0x20;
            let (opening, closing) = (curly.simd_eq(b'{').to_bitmask(), curly.simd_eq(b'}').to_bitmask());
            for at in Places((opening | closing) & !in_strings) {
                depth = (depth + 2 * (opening >> at & 1) as u32).wrapping_sub(1);
                if depth == 0 {
                    return Some(start + at + 1);
                }
            }
        }
        None
    })
}

/// Padded with zeros at the end of `bytes`.
#[inline(always)]
fn block_at<S: Simd>(simd: S, bytes: &[u8], start: usize) -> u8x64<S> {
    let rest = &bytes[start..];
    if let Some(block) = rest.first_chunk::<BLOCK_BYTES>() {
        return u8x64::from_slice(simd, block);
    }
    let mut padded = [0; BLOCK_BYTES];
    padded[..rest.len()].copy_from_slice(rest);
    u8x64::from_slice(simd, &padded)
}

/// A bit for each quote that is not escaped.
#[inline(always)]
fn quotes<S: Simd>(block: u8x64<S>, before: &[u8]) -> u64 {
    let mut quotes = block.simd_eq(b'"').to_bitmask();
    if quotes == 0 {
        return 0;
    }
    let backslashes = block.simd_eq(b'\\').to_bitmask();
    let after_one = backslashes << 1 | u64::from(before.ends_with(b"\\"));
    let after_more = after_one & (after_one << 1 | 1);
    quotes &= !after_one | after_more;
    for at in Places(quotes & after_more) {
        let in_block = (backslashes << 1 << (63 - at)).leading_ones() as usize;
        let earlier =
            if in_block == at { before.iter().rev().take_while(|&&byte| byte == b'\\').count() } else { 0 };
        quotes ^= ((in_block + earlier) as u64 & 1) << at;
    }
    quotes
}

/// Sets each bit that has an odd count of set bits at or below it.
#[inline(always)]
fn after_odd_count(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].into_iter().fold(bits, |bits, shift| bits ^ bits << shift)
}

/// The places of the set bits, lowest first.
struct Places(u64);

impl Iterator for Places {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let at = (self.0 != 0).then_some(self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(at)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_understood_at_every_place_in_a_block() {
        let many = r"\\".repeat(BLOCK_BYTES);
        for before in 0..2 * BLOCK_BYTES + 2 {
            for escapes in
                ["", r#"\""#, r"\\", r#"\\\"]"#, r"\\\\", r#"\n\"\"x"#, &many, &format!(r#"{many}\"}}"#)]
            {
                for after in
                    ["", r#",{"\"a\\ string [that] fills the block}, whichever it is, to its end":[]}"#]
                {
                    let content = "x".repeat(before) + escapes;
                    let json = format!("{content}\"{after}");
                    let parts = Some((content.as_bytes(), after.as_bytes()));
                    assert_eq!(string_after(b"", json.as_bytes()), parts, "{json}");
                    assert_eq!(string_after(b"", content.as_bytes()), None, "{content}");
                    let list = format!("[\"{json}]");
                    assert_eq!(nested_length(format!("{list},[]]").as_bytes()), Some(list.len()), "{list}");
                    assert_eq!(nested_length(&list.as_bytes()[..list.len() - 1]), None, "{list}");
                }
            }
        }
    }
}
