//! Numbers as postcard writes them: seven bits to a byte, lowest first, with the high bit set on all but the last.
//! Records are mostly numbers, and these take a fraction of its time.

const MORE: u8 = 0x80;
const EACH_BYTE: u64 = u64::MAX / 0xff;

#[inline]
pub fn put(mut number: u64, out: &mut Vec<u8>) {
    while number >= MORE.into() {
        out.push(number as u8 | MORE);
        number >>= 7;
    }
    out.push(number as u8);
}

/// Lengths vary too much for the processor to predict, so up to eight bytes are read without a loop.
#[inline(always)]
pub fn take(bytes: &mut &[u8]) -> Option<u64> {
    let word = bytes.first_chunk().map_or(u64::MAX, |word| u64::from_le_bytes(*word));
    let ends = !word & (EACH_BYTE * u64::from(MORE));
    if ends == 0 {
        let number;
        (number, *bytes) = postcard::take_from_bytes(bytes).ok()?;
        return Some(number);
    }
    *bytes = bytes.get(ends.trailing_zeros() as usize / 8 + 1..)?;
    let sevens = word & (ends ^ (ends - 1));
    let fourteens = sevens & 0x007f_007f_007f_007f | (sevens & 0x7f00_7f00_7f00_7f00) >> 1;
    let halves = fourteens & 0x0000_3fff_0000_3fff | (fourteens & 0x3fff_0000_3fff_0000) >> 2;
    Some(halves & 0x0fff_ffff | (halves >> 32) << 28)
}

/// Keeps small negative numbers short.
pub fn zigzag(number: i64) -> u64 {
    (number << 1 ^ number >> 63).cast_unsigned()
}

pub fn unzigzag(number: u64) -> i64 {
    (number >> 1 ^ (number & 1).wrapping_neg()).cast_signed()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_length_are_postcards_whatever_follows_them() {
        let sizes =
            (0..64).flat_map(|bits| [i64::MAX >> bits, i64::MIN >> bits, 0x5a3c_96e1_7b2d_48f3 >> bits]);
        for number in sizes {
            let mut written = Vec::new();
            put(zigzag(number), &mut written);
            assert_eq!(written, postcard::to_stdvec(&number).unwrap());
            for rest in [&[][..], &[1], &[0xff; 9], &[0x7f; 9]] {
                let whole = [&written, rest].concat();
                let mut bytes = &whole[..];
                assert_eq!((take(&mut bytes).map(unzigzag), bytes), (Some(number), rest));
            }
            assert_eq!(take(&mut &written[..written.len() - 1]), None);
        }
        assert_eq!(take(&mut &[0xff; 12][..]), None);
    }
}
