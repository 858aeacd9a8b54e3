//! Visits the bytes of a text that pass a test, without a branch for each byte that does not.

use std::mem::MaybeUninit;

use wide::u8x16;

/// One bit for each byte of `chunk` that passes. `wanted` must be simple enough to vectorise.
#[inline(always)]
pub fn bitmask(chunk: &[u8; 64], wanted: impl Fn(u8) -> bool) -> u64 {
    let mut flags = [0; 64];
    for (flag, &byte) in flags.iter_mut().zip(chunk) {
        *flag = if wanted(byte) { 0xFF } else { 0 };
    }
    let mut bitmask = 0;
    for (quarter, &flags) in flags.as_chunks::<16>().0.iter().enumerate() {
        bitmask |= (u8x16::new(flags).to_bitmask() as u64) << (16 * quarter);
    }
    bitmask
}

/// The positions of the set bits, from the lowest.
#[inline(always)]
pub fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}

/// [`bitmask`] for the first 64 bytes of a text, or all of a shorter one.
#[inline(always)]
fn leading_bitmask(text: &[u8], wanted: impl Fn(u8) -> bool) -> u64 {
    match text.first_chunk() {
        Some(chunk) => bitmask(chunk, wanted),
        None => {
            let mut padded = [0; 64];
            padded[..text.len()].copy_from_slice(text);
            bitmask(&padded, wanted) & ((1 << text.len()) - 1)
        }
    }
}

/// The first byte that passes, if it is among the first 64.
#[inline(always)]
pub fn first_byte_where(text: &[u8], wanted: impl Fn(u8) -> bool) -> Option<usize> {
    ones(leading_bitmask(text, wanted)).next()
}

/// The places are first listed four at a time, needed or not. A loop over each chunk's own would
/// end at a wrongly predicted branch in most chunks.
#[inline(always)]
pub fn for_each_byte_where(text: &[u8], wanted: impl Fn(u8) -> bool, mut each: impl FnMut(usize)) {
    const PIECE: usize = 1024;
    let mut listed = [MaybeUninit::<u16>::uninit(); PIECE + 4];
    for (index, piece) in text.chunks(PIECE).enumerate() {
        let mut count = 0;
        for start in (0..piece.len()).step_by(64) {
            let mut found = leading_bitmask(&piece[start..], &wanted);
            let end = count + found.count_ones() as usize;
            loop {
                for slot in &mut listed[count..count + 4] {
                    slot.write(start as u16 + found.trailing_zeros() as u16);
                    found &= found.wrapping_sub(1);
                }
                count += 4;
                if found == 0 {
                    break;
                }
            }
            count = end;
        }
        for place in &listed[..count] {
            // SAFETY: each chunk has written at least as many places as it added to `count`.
            each(index * PIECE + unsafe { place.assume_init() } as usize);
        }
    }
}

/// For a test of a byte and the one after it that few places pass. The last byte has a zero after it.
#[inline(always)]
pub fn for_each_pair_where(text: &[u8], wanted: impl Fn(u8, u8) -> bool, mut each: impl FnMut(usize)) {
    for start in (0..text.len()).step_by(64) {
        let mut padded = [0; 65];
        let chunk = text[start..].first_chunk::<65>().unwrap_or_else(|| {
            padded[..text.len() - start].copy_from_slice(&text[start..]);
            &padded
        });
        let mut flags = [0; 64];
        for at in 0..64 {
            flags[at] = (wanted(chunk[at], chunk[at + 1]) as u8).wrapping_neg();
        }
        for bit in ones(bitmask(&flags, |flag| flag >= 0x80)) {
            each(start + bit);
        }
    }
}
