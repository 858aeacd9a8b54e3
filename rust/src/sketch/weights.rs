//! How many rows each 4-gram deserves, learned from a sample of the corpus.

use super::format::Geometry;
use super::grams::{BUCKETS, HEAVIEST, Weights, slots};
use super::hasher::Hasher;
use crate::fold::fold_case;
use crate::lines::lines_starting_in;

/// Two weights a byte.
pub const PACKED_BYTES: usize = BUCKETS / 2;
/// Bits set in a block, per row, before collisions. Near ln 2 a filter tells the most.
const LOAD: f64 = 0.75;
const SAMPLES: usize = 4096;

pub fn pack(weights: &Weights) -> Vec<u8> {
    weights.as_chunks::<2>().0.iter().map(|[low, high]| low | high << 4).collect()
}

pub fn unpack(packed: &[u8]) -> Box<Weights> {
    let mut weights = zeros();
    for (pair, byte) in weights.as_chunks_mut::<2>().0.iter_mut().zip(packed) {
        *pair = [(byte & 15).min(HEAVIEST), (byte >> 4).min(HEAVIEST)];
    }
    weights
}

fn zeros() -> Box<Weights> {
    vec![0; size_of::<Weights>()].try_into().expect("the lengths agree")
}

/// Weighs each 4-gram by its rarity, as generously as [`LOAD`] allows. One that most blocks hold
/// rules out nothing, and gets no row.
pub fn learn(text: &[u8], Geometry { block_bytes, rows, .. }: Geometry) -> Box<Weights> {
    let blocks = text.len().div_ceil(block_bytes);
    let samples = blocks.clamp(1, SAMPLES);
    let (mut counts, mut last_seen) = (vec![0; BUCKETS], vec![usize::MAX; BUCKETS]);
    let mut weights = zeros();
    let (mut without_words, mut rows_set, mut folded) = (Hasher::new(rows), 0, Vec::new());
    for sample in 0..samples {
        let start = sample * blocks / samples * block_bytes;
        let lines = &text[lines_starting_in(text, start..start + block_bytes)];
        let lines = &lines[..lines.len().min(4 * block_bytes)];
        folded.clear();
        fold_case(lines, &mut folded);
        for bucket in slots(&folded, rows).filter_map(|slot| slot.checked_sub(BUCKETS)) {
            counts[bucket] += (std::mem::replace(&mut last_seen[bucket], sample) != sample) as usize;
        }
        without_words.add(lines, 0);
        rows_set += without_words.take_rows(&weights).iter().map(|&flag| flag as u32).sum::<u32>();
    }
    let slots = (rows * samples) as f64;
    let spare_load = LOAD + (1.0 - rows_set as f64 / slots).ln();
    let weight = |count: usize, generosity: f64| {
        let surprise = (samples as f64 / (count as f64 + 0.5)).log2();
        ((generosity * (surprise - 1.0)).round() as u8).clamp((surprise > 3.0) as u8, HEAVIEST)
    };
    let mut buckets_by_count = vec![0; samples + 1];
    counts.iter().for_each(|&count| buckets_by_count[count] += 1);
    let fits = |&generosity: &f64| {
        let bits = |(count, buckets): (usize, &usize)| buckets * count * weight(count, generosity) as usize;
        buckets_by_count.iter().enumerate().map(bits).sum::<usize>() as f64 <= spare_load * slots
    };
    let generosity = (1..=50).rev().map(|step| step as f64 / 50.0).find(fits).unwrap_or(0.0);
    let by_count: Vec<u8> = (0..=samples).map(|count| weight(count, generosity)).collect();
    weights.iter_mut().zip(counts).for_each(|(weight, count)| *weight = by_count[count]);
    weights
}
