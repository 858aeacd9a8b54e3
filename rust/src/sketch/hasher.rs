//! Turns a block into the rows that it sets. This is where a build spends its time.

use std::ops::Range;

use super::grams::{Grams, HEAVIEST, PHRASE_BYTES, add_folded, add_names, add_titles, hash};
use super::words::{PIECE, Weights};
use crate::fold::{fold_case, fold_spelling};

/// One word for each row, with a bit for each of 32 blocks. It is as long as a `u16` can count, so
/// that indexing needs no check; only the first `rows` are touched.
pub type Plane = [u32; 1 << 16];

/// Planes that overlap in memory, each starting after the last one's rows.
pub struct Planes {
    words: Vec<u32>,
    stride: usize,
}

impl Planes {
    pub fn new(count: usize, rows: usize) -> Planes {
        // The extra cache line keeps one row of every plane from competing for the same cache set.
        let stride = rows + 16;
        Planes { words: vec![0; count * stride + (1 << 16)], stride }
    }

    pub fn plane(&mut self, index: usize) -> &mut Plane {
        self.words[index * self.stride..].first_chunk_mut().expect("`new` leaves room")
    }

    /// Clears a word, and returns what it was.
    #[inline(always)]
    pub fn take(&mut self, index: usize, row: usize) -> u32 {
        std::mem::take(&mut self.words[index * self.stride + row])
    }
}

pub struct Hasher<'a> {
    weights: &'a Weights,
    rows: usize,
    folded: Vec<u8>,
    changed: Vec<Range<usize>>,
}

impl Hasher<'_> {
    pub fn new(weights: &Weights, rows: usize) -> Hasher<'_> {
        Hasher { weights, rows, folded: Vec::new(), changed: Vec::new() }
    }

    /// Sets bit `block` in the rows of `lines`.
    pub fn mark(&mut self, lines: &[u8], plane: &mut Plane, block: usize) {
        mark(self, lines, Target { plane, bit: 1 << block, mask: (self.rows - 1) as u16 });
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn mark(hasher: &mut Hasher, lines: &[u8], mut target: Target) {
    let Hasher { weights, folded, changed, .. } = hasher;
    // Assisted search looks for decoded text, which has new n-grams only around what was decoded.
    // Those places are put after the text itself, to be hashed in the same pass.
    folded.clear();
    changed.clear();
    fold_spelling(lines, folded, changed);
    let decoded = folded.len();
    fold_case(lines, folded);
    for change in changed {
        let reach = PHRASE_BYTES - 1;
        folded.extend_from_within(change.start.saturating_sub(reach)..decoded.min(change.end + reach));
    }
    let mut list = RowList { bytes: &mut [0; LIST_BYTES + 8], used: 0, target: &mut target };
    add_names(lines, &mut list);
    add_titles(&folded[..decoded], &mut list);
    add_folded(&folded[decoded..], weights, &mut list);
    list.flush();
}

struct Target<'a> {
    plane: &'a mut Plane,
    bit: u32,
    mask: u16,
}

/// Room for the rows of one piece of 4-grams.
const LIST_BYTES: usize = PIECE * 2 * HEAVIEST as usize;

/// Every n-gram writes its whole hash and then moves on by its weight, which needs no branch.
struct RowList<'a, 'b> {
    bytes: &'a mut [u8; LIST_BYTES + 8],
    used: usize,
    target: &'a mut Target<'b>,
}

impl Grams for RowList<'_, '_> {
    #[inline(always)]
    fn add(&mut self, hash: u64, weight: u8, _: usize) {
        if self.used > LIST_BYTES {
            self.flush();
        }
        self.bytes[self.used..self.used + 8].copy_from_slice(&hash.to_le_bytes());
        self.used += 2 * weight as usize;
    }

    #[inline(always)]
    fn add_words(&mut self, keys: &[u32], weights: &[u32]) {
        self.flush();
        let mut used = 0;
        let mut append = |hash: u64, weight: u32| {
            self.bytes[used % LIST_BYTES..][..8].copy_from_slice(&hash.to_le_bytes());
            used += 2 * weight as usize;
        };
        // In fours, loads first, for the same reason as in `set_rows`.
        let ((keys, last_keys), (weights, last_weights)) = (keys.as_chunks::<4>(), weights.as_chunks::<4>());
        for (&[a, b, c, d], &weights) in keys.iter().zip(weights) {
            let hashes = [hash(a as u64), hash(b as u64), hash(c as u64), hash(d as u64)];
            (0..4).for_each(|index| append(hashes[index], weights[index]));
        }
        last_keys.iter().zip(last_weights).for_each(|(&key, &weight)| append(hash(key as u64), weight));
        self.used = used;
    }
}

impl RowList<'_, '_> {
    #[inline(always)]
    fn flush(&mut self) {
        set_rows(&self.bytes[..std::mem::take(&mut self.used)], self.target);
    }
}

#[inline(never)]
fn set_rows(list: &[u8], target: &mut Target) {
    let Target { plane, bit, mask } = target;
    let (plane, bit, mask) = (&mut **plane, *bit, *mask);
    // Many virtual machines let no load pass a store whose address is still unknown. Loading
    // sixteen rows before setting any keeps each from waiting for the one before.
    let (batches, rest) = list.as_chunks::<32>();
    for batch in batches {
        let words: [u64; 4] = bytemuck::pod_read_unaligned(batch);
        for word in words.map(|word| u64::from_le(word) & (mask as u64 * 0x0001_0001_0001_0001)) {
            (0..4).for_each(|part| plane[(word >> (16 * part)) as u16 as usize] |= bit);
        }
    }
    rest.as_chunks().0.iter().for_each(|&row| plane[(u16::from_le_bytes(row) & mask) as usize] |= bit);
}
