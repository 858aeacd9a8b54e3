//! How many rows each bucket deserves, learned from a sample of the corpus.

use super::format::Geometry;
use super::grams::{BUCKETS, HEAVIEST, Weights};
use super::hasher::{GROUP, Hasher};
use crate::text::{lines_starting_in, tiles};

/// Bits set in a block, per row, before collisions. Near ln 2 a filter tells the most.
const LOAD: f64 = 0.8;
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

/// Weighs each bucket by its rarity, as generously as [`LOAD`] allows. One that most blocks are in
/// rules out nothing, and gets no row. The curve is flat, since the slow searches are for common words.
pub fn learn(text: &[u8], geometry: Geometry) -> Box<Weights> {
    let Geometry { block_bytes, rows, .. } = geometry;
    let blocks = text.len().div_ceil(block_bytes);
    let samples = blocks.clamp(1, SAMPLES);
    let (mut counts, mut weights) = (vec![0; BUCKETS], zeros());
    let (mut hasher, mut rows_set) = (Hasher::new(geometry), 0);
    for group in tiles(0..samples, GROUP) {
        for sample in group {
            let start = sample * blocks / samples * block_bytes;
            let lines = &text[lines_starting_in(text, start..start + block_bytes)];
            hasher.add(&lines[..lines.len().min(4 * block_bytes)], sample % GROUP);
        }
        counts
            .iter_mut()
            .zip(hasher.buckets())
            .for_each(|(count, blocks)| *count += blocks.count_ones() as usize);
        rows_set += hasher.take_rows(&weights).iter().map(|blocks| blocks.count_ones()).sum::<u32>();
    }
    let slots = (rows * samples) as f64;
    let spare_load = LOAD + (1.0 - rows_set as f64 / slots).ln();
    let weight = |count: usize, generosity: f64| {
        let surprise = (samples as f64 / (count as f64 + 0.5)).log2();
        if surprise > 1.0 { ((generosity * (surprise + 3.0)).round() as u8).clamp(1, HEAVIEST) } else { 0 }
    };
    let mut buckets_by_count = vec![0; samples + 1];
    counts.iter().for_each(|&count| buckets_by_count[count] += 1);
    let fits = |&generosity: &f64| {
        let bits = |(count, buckets): (usize, &usize)| buckets * count * weight(count, generosity) as usize;
        buckets_by_count.iter().enumerate().map(bits).sum::<usize>() as f64 <= spare_load * slots
    };
    let generosity = (1..=100).rev().map(|step| step as f64 / 100.0).find(fits).unwrap_or(0.0);
    let by_count: Vec<u8> = (0..=samples).map(|count| weight(count, generosity)).collect();
    weights.iter_mut().zip(counts).for_each(|(weight, count)| *weight = by_count[count]);
    weights
}
