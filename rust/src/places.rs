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

#[inline(always)]
pub fn for_each_place(text: &[u8], wanted: impl Fn(u8) -> bool, mut each: impl FnMut(usize)) {
    for start in (0..text.len()).step_by(64) {
        let found = match text[start..].first_chunk() {
            Some(chunk) => places(chunk, &wanted),
            None => {
                let (mut padded, length) = ([0; 64], text.len() - start);
                padded[..length].copy_from_slice(&text[start..]);
                places(&padded, &wanted) & ((1 << length) - 1)
            }
        };
        for bit in ones(found) {
            each(start + bit);
        }
    }
}
