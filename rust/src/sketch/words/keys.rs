//! The keys of a word index. A key's bytes are its text, highest first, so that keys sort as text does.
//!
//! A word is a run of ASCII letters and digits in decoded text. Each capital starts a word too, even
//! inside another, so text that starts with a capital always starts a word.

use std::ops::RangeInclusive;

use twox_hash::XxHash3_64;

pub type Keys = RangeInclusive<u64>;

/// While an index is built, this bit of a key tells a word that starts with a capital. No key has it.
pub const CAPITAL: u64 = 0x80;
const KEY_BYTES: usize = size_of::<u64>();
/// A longer number is mostly an id. Neighbouring ids share their first digits, and so one key.
const DIGITS_KEPT: usize = 5;
/// No word starts with this byte.
const TITLE: u64 = 0xFF << 56;
/// The bits of a title's key that tell it from others with the same longest word.
const OWN_BITS: u64 = u32::MAX as u64;

/// Of the word of `length` bytes that `text` starts with.
#[inline(always)]
pub fn word_key(text: &[u8], length: usize) -> u64 {
    let bytes = text.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; KEY_BYTES];
        padded[..text.len()].copy_from_slice(text);
        padded
    });
    // Only letters have the bit 0x40, and digits already have the bit that makes a letter small.
    let key = u64::from_be_bytes(bytes) | 0x2020_2020_2020_2020;
    let is_number = key & 0x4040_4040_4040_4040 & first_bytes(DIGITS_KEPT) == 0;
    key & first_bytes(length.min(if is_number { DIGITS_KEPT } else { KEY_BYTES }))
}

/// A mask for one to eight of them.
#[inline(always)]
pub fn first_bytes(count: usize) -> u64 {
    u64::MAX << (64 - 8 * count)
}

/// The same, with the bit for a [`CAPITAL`].
#[inline(always)]
pub fn cased_key(text: &[u8], length: usize) -> u64 {
    word_key(text, length) | (CAPITAL * text[0].is_ascii_uppercase() as u64)
}

pub fn length_of(key: u64) -> usize {
    KEY_BYTES - key.trailing_zeros() as usize / 8
}

pub fn keys_starting_with(start: &[u8]) -> Keys {
    let key = word_key(start, start.len());
    key..=key | !first_bytes(length_of(key))
}

/// Whether the key stands for one word alone, because none is too long for it.
pub fn is_whole(key: u64) -> bool {
    let length = length_of(key);
    length < KEY_BYTES && word_key(&key.to_be_bytes()[..length], length + 1) != key
}

/// Of folded text. Titles with the same longest word are neighbours, so one look finds all that a
/// question's words could make.
pub fn title_key(title: &[u8]) -> u64 {
    let longest = title.split(|&byte| byte == b' ').max_by_key(|word| word.len()).unwrap_or_default();
    TITLE | XxHash3_64::oneshot(longest) & !OWN_BITS | XxHash3_64::oneshot(title) & OWN_BITS & !CAPITAL | 1
}

pub fn are_neighbours(title: u64, other: u64) -> bool {
    title & !OWN_BITS == other & !OWN_BITS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_whole_unless_a_longer_word_has_it_too() {
        let key = |word: &str| word_key(word.as_bytes(), word.len());
        for word in ["a", "1999", "1999s", "b12345", "Seventh", "12345", "123456x", "Eighteen", "eighteenth"]
        {
            let longer = format!("{word}7");
            assert_eq!(is_whole(key(word)), key(word) != key(&longer), "{word}");
            assert!(keys_starting_with(word.as_bytes()).contains(&key(&longer.to_uppercase())), "{word}");
        }
    }
}
