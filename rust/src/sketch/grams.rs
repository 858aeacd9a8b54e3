//! Which rows a piece of text sets. The builder and the query both use [`Grams`], so they agree.
//!
//! There are four kinds of n-gram:
//! - Four bytes of case-folded text within a word. Each sets as many rows as its rarity earns.
//! - The folded bytes around a space, without which a phrase of common words is in most blocks.
//! - Text from a capital onwards, as written: searches are mostly for names, often short ones.
//! - The two ends of what may be a title, in decoded text, for assisted search to find an article.

use crate::places::for_each_place;

const BUCKET_BITS: u32 = 18;
pub const BUCKETS: usize = 1 << BUCKET_BITS;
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

/// The rows that each bucket of 4-grams sets.
pub type Weights = [u8; BUCKETS];

/// Takes n-grams. The rows of one are the first `weight` 16-bit parts of `hash`, modulo the rows.
pub trait Grams {
    /// `strength` is a guess at how much the n-gram rules out.
    fn add(&mut self, hash: u64, weight: u8, strength: usize);
}

#[inline(always)]
fn hash(key: u64) -> u64 {
    let product = key as u128 * 0x9E37_79B9_7F4A_7C15;
    product as u64 ^ (product >> 64) as u64
}

#[inline(always)]
fn four_bytes(text: &[u8]) -> u32 {
    u32::from_le_bytes(*text.first_chunk().expect("four bytes"))
}

#[inline(always)]
fn bucket(text: &[u8]) -> usize {
    (four_bytes(text).wrapping_mul(0x85EB_CA6B) >> (32 - BUCKET_BITS)) as usize
}

#[inline(always)]
fn straddles_words(second: u8, third: u8) -> bool {
    (second == b' ') | (third == b' ')
}

pub fn word_buckets(folded: &[u8]) -> impl Iterator<Item = usize> {
    folded.windows(4).filter(|window| !straddles_words(window[1], window[2])).map(bucket)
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
    const PIECE: usize = 512;
    let mut found = [0; PIECE];
    for start in (0..folded.len().saturating_sub(3)).step_by(PIECE) {
        let piece = &folded[start..folded.len().min(start + PIECE + 3)];
        let found = &mut found[..piece.len() - 3];
        // Separate simple loops, so that none branches on the text or waits for the table.
        for (weight, window) in found.iter_mut().zip(piece.windows(4)) {
            *weight = weights[bucket(window)];
        }
        for ((weight, &second), &third) in found.iter_mut().zip(&piece[1..]).zip(&piece[2..]) {
            *weight = if straddles_words(second, third) { 0 } else { *weight };
        }
        for_each_place(
            found,
            |weight| weight != 0,
            #[inline(always)]
            |at| grams.add(hash(four_bytes(&piece[at..]) as u64), found[at], 2 * found[at] as usize),
        );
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
