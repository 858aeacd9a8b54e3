//! Which rows a piece of text sets. The builder and the query both use [`Grams`], so they agree.
//!
//! Letter case is ignored, and punctuation counts as a space. There are four kinds of n-gram:
//! - Four bytes within a word.
//! - Text from a capital onwards: searches are mostly for names, often short ones.
//! - The bytes around a space, without which a phrase of common words is in most blocks.
//! - The whole of what may be a title, for assisted search to find an article.
//!
//! Each is hashed to a *slot*. For the last two kinds, slots are rows. For the first two they are
//! *buckets*, each of which sets as many rows as its rarity earns.
//!
//! Names and titles also go in a *summary* of their whole lane, which rules out most lanes for a
//! rare one before any row is read.

use twox_hash::XxHash3_64;

use crate::text::{first_byte_where, for_each_byte_where, spelling_byte};

/// The slots, in order: the rows, some that mean nothing, the buckets of names and those of words.
pub const MOST_ROWS: usize = 1 << 13;
pub const FIRST_BUCKET: usize = 1 << 14;
const FIRST_WORD_BUCKET: u16 = 1 << 15;
pub const SLOTS: usize = 1 << 16;
pub const BUCKETS: usize = SLOTS - FIRST_BUCKET;
/// How many rows each bucket sets.
pub type Weights = [u8; BUCKETS];
pub const HEAVIEST: u8 = 3;

/// An n-gram around a space has one or two bytes before it, and this many in all.
pub const PHRASE_BYTES: usize = 6;
pub const LONGEST_GRAM: usize = 8;
/// Lengths from the capital on.
const NAME_GRAMS: [usize; 4] = [2, 3, 4, LONGEST_GRAM];
/// The same for a summary, with the bits that each sets.
const SUMMARISED_NAMES: [(usize, u32); 2] = [(5, 3), (LONGEST_GRAM, 1)];
const SUMMARY_BITS_OF_A_TITLE: u32 = 6;
const LONGEST_TITLE: usize = 48;
const ROWS_OF_A_TITLE: usize = 16;

/// Takes the slots of n-grams.
pub trait Grams {
    /// The rows are a power of two, and this is one less.
    fn last_row(&self) -> u16;

    /// `strength` is a guess at how much the n-gram rules out, if its slot is a row.
    fn add(&mut self, slot: u16, strength: usize);

    /// The summary's word at `index`, modulo their number, has these bits.
    fn summarise(&mut self, index: usize, bits: u64);
}

#[inline(always)]
fn hash(key: u64) -> u64 {
    let product = key as u128 * 0x9E37_79B9_7F4A_7C15;
    product as u64 ^ (product >> 64) as u64
}

#[inline(always)]
fn summarise(key: u64, count: u32, grams: &mut impl Grams) {
    let mixed = key.wrapping_mul(0xD6E8_FEB8_6659_FD93);
    let bits = (1..=count).fold(0, |bits, part| bits | 1u64.rotate_left((mixed >> (50 - 6 * part)) as u32));
    grams.summarise((mixed >> 50) as usize, bits);
}

#[cold]
fn short_word(text: &[u8]) -> u64 {
    text.iter().rev().fold(0, |word, &byte| word << 8 | byte as u64)
}

/// The slot of the n-gram that starts with these three pairs of bytes. A vector holds sixteen of these steps.
#[inline(always)]
pub fn slot([first, second, third]: [u16; 3], last_row: u16) -> u16 {
    let mix = |key: u16, odd: u16| key.wrapping_mul(odd) ^ ((key as u32 * odd as u32) >> 16) as u16;
    let is_space = |byte: u16| ((byte == b' ' as u16) as u16).wrapping_neg();
    let [a, b, c, d] =
        [is_space(first & 0xFF), is_space(first >> 8), is_space(second & 0xFF), is_space(second >> 8)];
    let word = mix(mix(first, 0xCA6B).wrapping_add(second), 0xAE35);
    // Runs of punctuation would fill rows, and tell little.
    let idle = (a & b) | (b & c) | (c & d);
    let phrase = (mix(word.wrapping_add(third), 0x9E37) & last_row) | (idle & MOST_ROWS as u16);
    (phrase & (b | c)) | ((word | FIRST_WORD_BUCKET) & !(b | c))
}

/// A bucket's row is the bucket plus this, so that a build moves a run of buckets as one.
pub fn row_offset(bucket: usize, part: u8, rows: usize) -> usize {
    hash(hash((bucket / rows * HEAVIEST as usize + part as usize + 1) as u64)) as usize % rows
}

/// The n-grams within words and around spaces that lie wholly in `plain`.
pub fn add_words(plain: &[u8], grams: &mut impl Grams) {
    let pair = |at: usize| plain.get(at..at + 2).map_or(0, |two| u16::from_le_bytes([two[0], two[1]]));
    for at in 0..plain.len().saturating_sub(3) {
        let slot = slot([at, at + 2, at + 4].map(pair), grams.last_row());
        if slot >= FIRST_WORD_BUCKET || at + PHRASE_BYTES <= plain.len() {
            grams.add(slot, 5);
        }
    }
}

/// `plain` is the text from a capital onwards.
#[inline(always)]
fn add_name(plain: &[u8], grams: &mut impl Grams) {
    let bucket = |key: u64| (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - FIRST_BUCKET.ilog2())) as u16;
    let word = plain.first_chunk().map_or_else(|| short_word(plain), |&bytes| u64::from_le_bytes(bytes));
    for length in NAME_GRAMS {
        if length <= plain.len() {
            grams.add(FIRST_BUCKET as u16 | bucket(word & (u64::MAX >> (64 - 8 * length))), 0);
        }
    }
    for (length, bits) in SUMMARISED_NAMES {
        if length <= plain.len() {
            summarise(word & (u64::MAX >> (64 - 8 * length)), bits, grams);
        }
    }
}

/// `plain` is `cased` as plain bytes.
#[inline(always)]
pub fn add_names(cased: &[u8], plain: &[u8], grams: &mut impl Grams) {
    for_each_byte_where(
        cased,
        |byte| byte.wrapping_sub(b'A') < 26,
        #[inline(always)]
        |capital| add_name(&plain[capital..], grams),
    );
}

/// A title runs from a quote to the end of its line or field, or to a qualifier: `"Heat (1995 film)`.
/// `rest` is text whose spelling has been decoded or folded.
#[inline(always)]
pub fn title_after_quote(rest: &[u8]) -> Option<&[u8]> {
    let ends_title = |byte| (byte == b'"') | (byte == b'\n') | (byte == b'(') | (byte == b',');
    // Keys, ids and most quotations are left out, to save their rows.
    if let [b'0'..=b'9' | b'A'..=b'z' | 0x80.., ..] = rest
        && let Some(length @ ..=LONGEST_TITLE) = first_byte_where(rest, ends_title)
        && match rest[length..] {
            [b'"', b',' | b'}', ..] => !rest[0].is_ascii_digit(),
            [b'"', ..] => rest.get(length + 1) == Some(&b'\n'),
            _ => true,
        }
    {
        return Some(&rest[..length]);
    }
    None
}

#[inline(always)]
pub fn add_titles(decoded: &[u8], grams: &mut impl Grams) {
    for_each_byte_where(
        decoded,
        |byte| byte == b'"',
        #[inline(always)]
        |quote| {
            if let Some(title) = title_after_quote(&decoded[quote + 1..]) {
                add_title(title, grams);
            }
        },
    );
}

#[inline(always)]
fn add_title(title: &[u8], grams: &mut impl Grams) {
    let mut folded = [0; LONGEST_TITLE];
    folded[..title.len()].copy_from_slice(title);
    folded.iter_mut().for_each(|byte| *byte = spelling_byte(*byte));
    let mut key = XxHash3_64::oneshot(folded[..title.len()].trim_ascii_end());
    summarise(key, SUMMARY_BITS_OF_A_TITLE, grams);
    for _ in 0..ROWS_OF_A_TITLE / 4 {
        (0..4).for_each(|part| grams.add((key >> (16 * part)) as u16 & grams.last_row(), 16));
        key = hash(key);
    }
}
