//! Turns a block into the rows that it sets. This is where a build spends its time.

use std::ops::Range;

use super::grams::{Grams, PHRASE_BYTES, Weights, add_folded, add_names, add_titles};
use crate::fold::{fold_case, fold_spelling};

/// One word for each row, with a bit for each of 32 blocks. It is as long as a `u16` can count, so
/// that indexing needs no check; only the first `rows` are touched.
pub type Plane = [u32; 1 << 16];

pub fn new_plane() -> Box<Plane> {
    vec![0; 1 << 16].try_into().expect("the lengths agree")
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
    set_rows(&list.bytes[..list.used], list.target);
}

struct Target<'a> {
    plane: &'a mut Plane,
    bit: u32,
    mask: u16,
}

const LIST_BYTES: usize = 2048;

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
            set_rows(&self.bytes[..self.used], self.target);
            self.used = 0;
        }
        self.bytes[self.used..self.used + 8].copy_from_slice(&hash.to_le_bytes());
        self.used += 2 * weight as usize;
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
