//! Which rows a piece of text sets. The builder and the query both use [`Grams`], so they agree.
//!
//! There are four kinds of n-gram:
//! - Four bytes of case-folded text within a word. Each sets as many rows as its rarity earns.
//! - The folded bytes around a space, without which a phrase of common words is in most blocks.
//! - Text from a capital onwards, as written: searches are mostly for names, often short ones.
//! - The two ends of what may be a title, in decoded text, for assisted search to find an article.

use super::words::{PIECE, Weights, Words};
use crate::places::for_each_place;

/// The most rows that one n-gram sets: one for each quarter of its hash.
pub const HEAVIEST: u8 = 4;
/// An n-gram around a space has this many bytes, of which this many come before the space.
pub const PHRASE_BYTES: usize = 6;
const BEFORE_SPACE: usize = 2;
/// The length from the capital on, and the rows set.
const NAME_GRAMS: [(usize, u8); 4] = [(2, 2), (3, 2), (4, 3), (7, 2)];
/// The same from an opening quote on, and for the bytes that end at a newline or a parenthesis.
const TITLE_STARTS: [(usize, u8); 3] = [(4, 3), (5, 2), (7, 3)];
const TITLE_ENDS: [(usize, u8); 2] = [(4, 2), (7, 3)];

/// Takes n-grams. The rows of one are the first `weight` 16-bit parts of `hash`, modulo the rows.
pub trait Grams {
    /// `strength` is a guess at how much the n-gram rules out.
    fn add(&mut self, hash: u64, weight: u8, strength: usize);

    /// At most [`PIECE`] 4-grams, and their weights.
    fn add_words(&mut self, keys: &[u32], weights: &[u32]) {
        for (&key, &weight) in keys.iter().zip(weights) {
            self.add(hash(key as u64), weight as u8, 2 * weight as usize);
        }
    }
}

#[inline(always)]
pub fn hash(key: u64) -> u64 {
    let product = key as u128 * 0x9E37_79B9_7F4A_7C15;
    product as u64 ^ (product >> 64) as u64
}

/// The first `length` bytes of `text`, at most eight, as a number.
#[inline(always)]
fn leading_bytes(text: &[u8], length: usize) -> Option<u64> {
    let word = match text.first_chunk() {
        Some(&bytes) => u64::from_le_bytes(bytes),
        None => short_word(text.get(..length)?),
    };
    Some(word & (u64::MAX >> (64 - 8 * length)))
}

#[cold]
fn short_word(text: &[u8]) -> u64 {
    text.iter().rev().fold(0, |word, &byte| word << 8 | byte as u64)
}

#[inline(always)]
pub fn add_folded(folded: &[u8], weights: &Weights, grams: &mut impl Grams) {
    let mut words = Words::new();
    for start in (0..folded.len()).step_by(PIECE) {
        let (keys, weights) = words.list(&folded[start..], weights);
        grams.add_words(keys, weights);
    }
    for_each_place(
        folded.get(BEFORE_SPACE..).unwrap_or_default(),
        |byte| byte == b' ',
        #[inline(always)]
        |at| {
            if let Some(key) = leading_bytes(&folded[at..], PHRASE_BYTES) {
                grams.add(hash(key), 1, 5);
            }
        },
    );
}

/// `exact` is text as it is written.
#[inline(always)]
pub fn add_names(exact: &[u8], grams: &mut impl Grams) {
    for_each_place(
        exact,
        |byte| byte.wrapping_sub(b'A') < 26,
        #[inline(always)]
        |capital| {
            for (length, weight) in NAME_GRAMS {
                if let Some(key) = leading_bytes(&exact[capital..], length) {
                    grams.add(hash(key), weight, 2 * length - 1);
                }
            }
        },
    );
}

/// `decoded` is text whose spelling has been folded.
#[inline(always)]
pub fn add_titles(decoded: &[u8], grams: &mut impl Grams) {
    let mut add = |from: Option<usize>, (length, weight)| {
        if let Some(key) = from.and_then(|from| leading_bytes(&decoded[from..], length)) {
            grams.add(hash(!key), weight, 2 * length);
        }
    };
    for_each_place(
        decoded,
        |byte| (byte == b'"') | (byte == b'\n') | (byte == b'('),
        #[inline(always)]
        |at| match decoded[at..] {
            [b'"', b'a'..=0xFF, ..] => TITLE_STARTS.into_iter().for_each(|gram| add(Some(at), gram)),
            [b'"', ..] => {}
            _ => TITLE_ENDS.into_iter().for_each(|gram| add((at + 1).checked_sub(gram.0), gram)),
        },
    );
}
