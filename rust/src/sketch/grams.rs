//! Which rows a piece of text sets. The builder and the query must agree on everything here.
//!
//! There are two kinds of n-gram. Every four bytes of case-folded text are one, and set as many rows
//! as their rarity in this corpus earns. Text from a capital letter onwards, as written, gives
//! several more, because searches are mostly for names, and a short name has few 4-grams.

use std::ops::Range;

use crate::corpus::lines_starting_in;
use crate::fold::{fold_case, fold_spelling};

const BUCKET_BITS: u32 = 18;
const BUCKETS: usize = 1 << BUCKET_BITS;
/// Two weights a byte.
pub const WEIGHTS_BYTES: usize = BUCKETS / 2;
/// The length of each n-gram that starts at a capital, and the rows it sets.
const NAME_GRAMS: [(usize, usize); 6] = [(2, 1), (3, 3), (4, 3), (5, 1), (6, 1), (8, 2)];
/// One odd multiplier for each of the rows that an n-gram can set.
const MULTIPLIERS: [u64; 6] = [
    0xBF58_476D_1CE4_E5B9,
    0x94D0_49BB_1331_11EB,
    0xD6E8_FEB8_6659_FD93,
    0xC2B2_AE3D_27D4_EB4F,
    0xFF51_AFD7_ED55_8CCD,
    0xA076_1D64_78BD_642F,
];
/// Bits set in a block, per row, before collisions. Near ln 2 a filter tells the most.
const LOAD: f64 = 0.62;

/// One byte a row, 1 if set. It is as long as a `u16` can count, so indexing needs no check.
pub type Flags = [u8; 1 << 16];

#[inline(always)]
fn bucket(gram: u32) -> usize {
    (gram.wrapping_mul(0x9E37_79B1) >> (32 - BUCKET_BITS)) as usize
}

#[inline(always)]
fn row(key: u64, level: usize, rows: u64) -> u16 {
    (((key.wrapping_mul(MULTIPLIERS[level]) >> 32) * rows) >> 32) as u16
}

/// A 4-gram's key carries its weight, which saves the builder a second list.
#[inline(always)]
fn key(gram: u32, weight: u8) -> u64 {
    gram as u64 | (weight as u64) << 32
}

fn four_grams(folded: &[u8]) -> impl Iterator<Item = u32> {
    folded.windows(4).map(|window| u32::from_le_bytes(window.try_into().expect("four bytes")))
}

/// The rows of the n-grams at the start of `text`, which is a capital letter.
#[inline(always)]
fn name_rows(text: &[u8], rows: u64, mut each: impl FnMut(usize, u16)) {
    let word = match text.first_chunk() {
        Some(&bytes) => u64::from_le_bytes(bytes),
        None => text.iter().rev().fold(0, |word, &byte| word << 8 | byte as u64),
    };
    for (length, weight) in NAME_GRAMS {
        if length <= text.len() {
            let key = (word & (u64::MAX >> (64 - 8 * length))).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            (0..weight).for_each(|level| each(length, row(key ^ (key >> 32), level, rows)));
        }
    }
}

/// A row that every matching block has set, and a guess at how much it rules out.
pub struct Clue {
    pub row: u16,
    pub strength: usize,
}

pub fn folded_clues(folded: &[u8], packed_weights: &[u8], rows: u64, clues: &mut Vec<Clue>) {
    for gram in four_grams(folded) {
        let weight = unpack(packed_weights, bucket(gram));
        for level in 0..weight as usize {
            clues.push(Clue {
                row: row(key(gram, weight), level, rows),
                strength: 2 * weight as usize - level,
            });
        }
    }
}

/// `exact` is text that a match holds byte for byte.
pub fn name_clues(exact: &[u8], rows: u64, clues: &mut Vec<Clue>) {
    for at in (0..exact.len()).filter(|&at| exact[at].is_ascii_uppercase()) {
        name_rows(&exact[at..], rows, |length, row| clues.push(Clue { row, strength: 2 * length - 2 }));
    }
}

fn unpack(packed_weights: &[u8], bucket: usize) -> u8 {
    (packed_weights[bucket / 2] >> (bucket % 2 * 4) & 15).min(MULTIPLIERS.len() as u8)
}

/// Turns blocks into flags, with scratch space of its own.
pub struct Hasher {
    weights: Box<[u8; BUCKETS]>,
    rows: u64,
    folded: Vec<u8>,
    changed: Vec<Range<usize>>,
    keys: Box<[u64; Self::BATCH]>,
}

impl Hasher {
    const BATCH: usize = 1024;

    pub fn new(packed_weights: &[u8], rows: u64) -> Hasher {
        let weights: Vec<u8> = (0..BUCKETS).map(|bucket| unpack(packed_weights, bucket)).collect();
        let weights = weights.try_into().expect("one weight a bucket");
        Hasher { weights, rows, folded: Vec::new(), changed: Vec::new(), keys: Box::new([0; Self::BATCH]) }
    }

    pub fn mark(&mut self, lines: &[u8], flags: &mut Flags) {
        let mut folded = std::mem::take(&mut self.folded);
        let mut count = 0;
        folded.clear();
        fold_case(lines, &mut folded);
        self.queue(&folded, &mut count, flags);
        // Assisted search looks for decoded text. That has new 4-grams only around what was decoded.
        folded.clear();
        self.changed.clear();
        fold_spelling(lines, &mut folded, &mut self.changed);
        for index in 0..self.changed.len() {
            let Range { start, end } = self.changed[index];
            self.queue(&folded[start.saturating_sub(3)..folded.len().min(end + 3)], &mut count, flags);
        }
        self.flush(count, flags);
        self.folded = folded;
        mark_names(lines, self.rows, flags);
    }

    /// Lists the keys that set any row. Neither this loop nor the next branches on the text.
    #[inline(always)]
    fn queue(&mut self, mut folded: &[u8], count: &mut usize, flags: &mut Flags) {
        const PIECE: usize = Hasher::BATCH / 2;
        while folded.len() > 3 {
            if *count > PIECE {
                self.flush(std::mem::take(count), flags);
            }
            let (mut listed, keys, weights) = (*count, &mut *self.keys, &*self.weights);
            for gram in four_grams(&folded[..folded.len().min(PIECE + 3)]) {
                let weight = weights[bucket(gram)];
                keys[listed % Self::BATCH] = key(gram, weight);
                listed += (weight > 0) as usize;
            }
            *count = listed;
            folded = &folded[folded.len().min(PIECE)..];
        }
    }

    fn flush(&mut self, mut count: usize, flags: &mut Flags) {
        let (keys, rows) = (&mut *self.keys, self.rows);
        for level in 0..MULTIPLIERS.len() {
            let (mut kept, heavier) = (0, key(0, level as u8 + 2));
            for index in 0..count.min(Self::BATCH) {
                let key = keys[index];
                flags[row(key, level, rows) as usize] = 1;
                keys[kept % Self::BATCH] = key;
                kept += (key >= heavier) as usize;
            }
            count = kept;
        }
    }
}

fn mark_names(lines: &[u8], rows: u64, flags: &mut Flags) {
    const ONES: u64 = u64::MAX / 255;
    for (index, chunk) in lines.chunks(64).enumerate() {
        let mut padded = [0; 64];
        let chunk = chunk.try_into().unwrap_or_else(|_| {
            padded[..chunk.len()].copy_from_slice(chunk);
            &padded
        });
        let is_capital: [u8; 64] = chunk.map(|byte| byte.is_ascii_uppercase() as u8);
        let mut capitals = 0u64;
        for (eighth, &word) in is_capital.as_chunks::<8>().0.iter().enumerate() {
            // The multiplication gathers the low bit of each byte into the top byte.
            capitals |=
                ((u64::from_le_bytes(word) & ONES).wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * eighth);
        }
        while capitals != 0 {
            let at = index * 64 + capitals.trailing_zeros() as usize;
            name_rows(&lines[at..], rows, |_, row| flags[row as usize] = 1);
            capitals &= capitals - 1;
        }
    }
}

/// Weighs every 4-gram by its rarity in a sample of blocks, so as to fill the filters to [`LOAD`].
/// An n-gram that most blocks hold rules out nothing, and gets no row.
pub fn learn_weights(text: &[u8], block_bytes: usize, rows: u64) -> Vec<u8> {
    const SAMPLES: usize = 4096;
    let blocks = text.len().div_ceil(block_bytes);
    let samples = blocks.clamp(1, SAMPLES);
    let (mut counts, mut last_seen) = (vec![0u16; BUCKETS], vec![u16::MAX; BUCKETS]);
    let (mut folded, mut flags, mut name_bits) = (Vec::new(), Box::new([0; 1 << 16]), 0);
    for sample in 0..samples {
        let start = sample * blocks / samples * block_bytes;
        let lines = &text[lines_starting_in(text, start..start + block_bytes)];
        let lines = &lines[..lines.len().min(4 * block_bytes)];
        folded.clear();
        fold_case(lines, &mut folded);
        for bucket in four_grams(&folded).map(bucket) {
            counts[bucket] +=
                (std::mem::replace(&mut last_seen[bucket], sample as u16) != sample as u16) as u16;
        }
        mark_names(lines, rows, &mut flags);
        name_bits +=
            flags[..rows as usize].iter_mut().map(|flag| std::mem::take(flag) as usize).sum::<usize>();
    }
    let weight = |count: usize, generosity: f64| {
        let surprise = (samples as f64 / (count as f64 + 0.5)).log2();
        let least = (surprise > 3.0) as u8;
        ((generosity * (surprise - 1.0)).round() as u8).clamp(least, MULTIPLIERS.len() as u8)
    };
    let mut buckets_by_count = vec![0; samples + 1];
    counts.iter().for_each(|&count| buckets_by_count[count as usize] += 1);
    let fits = |&generosity: &f64| {
        let bits = buckets_by_count
            .iter()
            .enumerate()
            .map(|(count, n)| n * count * weight(count, generosity) as usize);
        (bits.sum::<usize>() + name_bits) as f64 <= LOAD * rows as f64 * samples as f64
    };
    let generosity = (1..=100).rev().map(|step| step as f64 / 100.0).find(fits).unwrap_or(0.0);
    let weights: Vec<u8> = (0..=samples).map(|count| weight(count, generosity)).collect();
    counts.chunks(2).map(|pair| weights[pair[0] as usize] | weights[pair[1] as usize] << 4).collect()
}
