//! Which rows a piece of text sets. The builder and the query both use [`Grams`], so they agree.
//!
//! Letter case is ignored, and punctuation counts as a space. There are four kinds of n-gram:
//! - Four bytes within a word. Each sets as many rows as its rarity earns.
//! - The bytes around a space, without which a phrase of common words is in most blocks.
//! - Text from a capital onwards: searches are mostly for names, often short ones.
//! - The whole of what may be a title, for assisted search to find an article.

use twox_hash::XxHash3_64;

use crate::fold::spelling_byte;
use crate::places::{first_place, for_each_place};

/// 4-grams within words are hashed to this many buckets, and a bucket's grams all set the same rows.
pub const BUCKETS: usize = 1 << 15;
/// How many rows each bucket sets.
pub type Weights = [u8; BUCKETS];
pub const HEAVIEST: u8 = 4;

/// An n-gram around a space has one or two bytes before it, and this many in all.
pub const PHRASE_BYTES: usize = 6;
/// The length from the capital on, and the rows set.
const NAME_GRAMS: [(usize, u8); 4] = [(2, 1), (3, 2), (4, 3), (LONGEST_GRAM, 2)];
pub const LONGEST_GRAM: usize = 7;
const LONGEST_TITLE: usize = 48;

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

/// Where the n-gram that starts with these three pairs of bytes belongs: a row if it is around a
/// space, or else [`BUCKETS`] plus its bucket. A vector holds sixteen of these steps.
#[inline(always)]
pub fn slot([first, second, third]: [u16; 3], last_row: u16) -> u16 {
    let mix = |key: u16, odd: u16| key.wrapping_mul(odd) ^ ((key as u32 * odd as u32) >> 16) as u16;
    let word = mix(mix(first, 0xCA6B).wrapping_add(second), 0xAE35);
    let mask = |holds: bool| (holds as u16).wrapping_neg();
    let straddles = mask(first >> 8 == b' ' as u16) | mask(second & 0xFF == b' ' as u16);
    (mix(word.wrapping_add(third), 0x9E37) & last_row & straddles) | ((word | BUCKETS as u16) & !straddles)
}

/// A bucket's row is the bucket plus this, so that a build moves a run of buckets as one.
pub fn row_offset(bucket: usize, part: u8, rows: usize) -> usize {
    hash(hash((bucket / rows * HEAVIEST as usize + part as usize + 1) as u64)) as usize % rows
}

/// The [`slot`] of each n-gram that lies wholly in `plain`.
pub fn slots(plain: &[u8], rows: usize) -> impl Iterator<Item = usize> {
    (0..plain.len().saturating_sub(3)).filter_map(move |at| {
        let pair = |at: usize| plain.get(at..at + 2).map_or(0, |two| u16::from_le_bytes([two[0], two[1]]));
        let slot = slot([at, at + 2, at + 4].map(pair), (rows - 1) as u16) as usize;
        (slot >= BUCKETS || at + PHRASE_BYTES <= plain.len()).then_some(slot)
    })
}

/// The n-grams within words and around spaces.
pub fn add_words(plain: &[u8], weights: &Weights, rows: usize, grams: &mut impl Grams) {
    for slot in slots(plain, rows) {
        let Some(bucket) = slot.checked_sub(BUCKETS) else {
            grams.add(slot as u64, 1, 5);
            continue;
        };
        let row = |part| (((bucket + row_offset(bucket, part, rows)) % rows) as u64) << (16 * part);
        grams.add((0..HEAVIEST).map(row).sum(), weights[bucket], 2 * weights[bucket] as usize);
    }
}

/// `plain` is the text from a capital onwards.
#[inline(always)]
pub fn add_name(plain: &[u8], grams: &mut impl Grams) {
    for (length, weight) in NAME_GRAMS {
        if let Some(key) = leading_bytes(plain, length) {
            grams.add(hash(key), weight, 2 * length - 1);
        }
    }
}

/// `plain` is `cased` as plain bytes.
#[inline(always)]
pub fn add_names(cased: &[u8], plain: &[u8], grams: &mut impl Grams) {
    for_each_place(
        cased,
        |byte| byte.wrapping_sub(b'A') < 26,
        #[inline(always)]
        |capital| add_name(&plain[capital..], grams),
    );
}

/// A title runs from a quote to the end of its line or field, or to a qualifier: `"Heat (1995 film)`.
/// `decoded` is text whose spelling has been decoded or folded.
#[inline(always)]
pub fn add_titles(decoded: &[u8], grams: &mut impl Grams) {
    let ends_title = |byte| (byte == b'"') | (byte == b'\n') | (byte == b'(') | (byte == b',');
    for_each_place(
        decoded,
        |byte| byte == b'"',
        #[inline(always)]
        |quote| {
            // Keys, ids and most quotations are left out, to save their rows.
            let rest = &decoded[quote + 1..];
            if let [b'0'..=b'9' | b'A'..=b'z' | 0x80.., ..] = rest
                && let Some(length @ ..=LONGEST_TITLE) = first_place(rest, ends_title)
                && match rest[length..] {
                    [b'"', b',' | b'}', ..] => !rest[0].is_ascii_digit(),
                    [b'"', ..] => rest.get(length + 1) == Some(&b'\n'),
                    _ => true,
                }
            {
                add_title(&rest[..length], grams);
            }
        },
    );
}

#[inline(always)]
fn add_title(title: &[u8], grams: &mut impl Grams) {
    let mut folded = [0; LONGEST_TITLE];
    folded[..title.len()].copy_from_slice(title);
    let mut key = XxHash3_64::oneshot(folded.map(spelling_byte)[..title.len()].trim_ascii_end());
    for _ in 0..4 {
        grams.add(key, HEAVIEST, 16);
        key = hash(key);
    }
}
