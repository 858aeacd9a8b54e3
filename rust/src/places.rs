//! Visits the bytes of a text that pass a test, without a branch for each byte that does not.

use wide::u8x16;

/// One bit for each byte of `chunk` that passes. `wanted` must be simple enough to vectorise.
#[inline(always)]
pub fn places(chunk: &[u8; 64], wanted: impl Fn(u8) -> bool) -> u64 {
    let mut flags = [0; 64];
    for (flag, &byte) in flags.iter_mut().zip(chunk) {
        *flag = if wanted(byte) { 0xFF } else { 0 };
    }
    let mut places = 0;
    for (quarter, &flags) in flags.as_chunks::<16>().0.iter().enumerate() {
        places |= (u8x16::new(flags).to_bitmask() as u64) << (16 * quarter);
    }
    places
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

/// [`places`] for the first 64 bytes of a text, or all of a shorter one.
#[inline(always)]
fn leading_places(text: &[u8], wanted: impl Fn(u8) -> bool) -> u64 {
    match text.first_chunk() {
        Some(chunk) => places(chunk, wanted),
        None => {
            let mut padded = [0; 64];
            padded[..text.len()].copy_from_slice(text);
            places(&padded, wanted) & ((1 << text.len()) - 1)
        }
    }
}

/// The first byte that passes, if it is among the first 64.
#[inline(always)]
pub fn first_place(text: &[u8], wanted: impl Fn(u8) -> bool) -> Option<usize> {
    ones(leading_places(text, wanted)).next()
}

#[inline(always)]
pub fn for_each_place(text: &[u8], wanted: impl Fn(u8) -> bool, mut each: impl FnMut(usize)) {
    for start in (0..text.len()).step_by(64) {
        for bit in ones(leading_places(&text[start..], &wanted)) {
            each(start + bit);
        }
    }
}
