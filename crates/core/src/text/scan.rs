//! Looks through text many bytes at a time.

use wide::u8x16;

const LANES: usize = 16;
const BLOCK: usize = 64;

/// Marks the bytes from `low` to `high`.
fn between(bytes: u8x16, low: u8, high: u8) -> u8x16 {
    let above = bytes - u8x16::splat(low);
    above.min(u8x16::splat(high - low)).simd_eq(above)
}

/// Each block's place in `bytes`, and a bit for each of its bytes that `marks` marks.
fn blocks(bytes: &[u8], marks: impl Fn(u8x16) -> u8x16) -> impl Iterator<Item = (usize, u64)> {
    let bits_of = move |block: &[u8; BLOCK]| {
        let parts = block.as_chunks::<LANES>().0.iter().rev();
        parts.fold(0, |bits, part| bits << LANES | u64::from(marks(u8x16::from_array(*part)).to_bitmask()))
    };
    let bits = move |block: &[u8]| block.first_chunk().map_or_else(|| bits_of(&padded(block)), &bits_of);
    bytes.chunks(BLOCK).map(bits).enumerate().map(|(nth, bits)| (nth * BLOCK, bits))
}

pub(super) fn padded<const LENGTH: usize>(rest: &[u8]) -> [u8; LENGTH] {
    let mut block = [0; LENGTH];
    block.split_at_mut(rest.len()).0.copy_from_slice(rest);
    block
}

/// The place of each bit of some blocks.
pub(super) fn places(mut blocks: impl Iterator<Item = (usize, u64)>) -> impl Iterator<Item = usize> {
    let (mut at, mut bits) = (0, 0);
    std::iter::from_fn(move || {
        while bits == 0 {
            (at, bits) = blocks.next()?;
        }
        let place = at + bits.trailing_zeros() as usize;
        bits &= bits - 1;
        Some(place)
    })
}

/// Where each run of digits starts, and some places within such runs.
pub(crate) fn numbers(bytes: &[u8]) -> impl Iterator<Item = usize> {
    places(blocks(bytes, |bytes| between(bytes, b'0', b'9')).map(|(at, digits)| (at, digits & !(digits << 1))))
}

/// Where each of these `letters` is, in either case, unless it follows a letter other than the `n` of `\n`.
pub(super) fn initials<const COUNT: usize>(bytes: &[u8], letters: [u8; COUNT]) -> impl Iterator<Item = usize> {
    let lower = |bytes: u8x16| bytes | u8x16::splat(0x20);
    let is_sought =
        move |bytes| letters.iter().fold(u8x16::splat(0), |is, it| is | lower(bytes).simd_eq(u8x16::splat(*it)));
    let is_inside = move |bytes| between(lower(bytes), b'a', b'm') | between(lower(bytes), b'o', b'z');
    let both = blocks(bytes, is_sought).zip(blocks(bytes, is_inside));
    places(both.map(|((at, sought), (_, inside))| (at, sought & !(inside << 1))))
}

/// A place within each run of 20 or more letters, digits, `_` and `-`. A run may have several.
pub(super) fn long_words(bytes: &[u8]) -> impl Iterator<Item = usize> {
    let is_word = |bytes: u8x16| {
        let is_sign = bytes.simd_eq(u8x16::splat(b'_')) | bytes.simd_eq(u8x16::splat(b'-'));
        between(bytes | u8x16::splat(0x20), b'a', b'z') | between(bytes, b'0', b'9') | is_sign
    };
    // How long the run was that ended the last block.
    let mut before = 0;
    places(blocks(bytes, is_word).map(move |(at, bits)| {
        let lacking = 19_u32.saturating_sub(std::mem::replace(&mut before, bits.leading_ones()));
        let carried_over = u64::from(bits.trailing_ones() > lacking) << lacking;
        // Each step keeps the bits that end a longer run: of 2, 4, 8, 16 and then 20.
        let ends = [1, 2, 4, 8, 4].into_iter().fold(bits, |ends, by| ends & ends << by) | carried_over;
        (at, ends & !(ends << 1))
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_sought_is_found_on_either_side_of_a_block_and_across_two() {
        for at in 0..3 * BLOCK {
            let text = |middle: &str| format!("{}{middle}é@[`{{/", " ".repeat(at)).into_bytes();
            assert_eq!(numbers(&text("0:9")).collect::<Vec<_>>(), [at, at + 2]);
            assert_eq!(long_words(&text("azAZ09_-azAZ09_-azAZ")).collect::<Vec<_>>(), [at + 19]);
            assert_eq!(long_words(&text("azAZ09_-azAZ09_-azA")).next(), None);
        }
    }
}
