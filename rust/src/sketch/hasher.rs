//! Turns blocks into the rows that they set. This is where a build spends its time.

use std::ops::Range;

use super::format::Geometry;
use super::grams::{
    BUCKETS, FIRST_BUCKET, Grams, HEAVIEST, LONGEST_GRAM, PHRASE_BYTES, SLOTS, Weights, add_names,
    add_titles, row_offset, slot,
};
use crate::text::{decode_spelling, fold_case, plain_byte};

/// How many blocks are hashed before their buckets are turned into rows, all together.
pub const GROUP: usize = u8::BITS as usize;
/// How many places' slots are worked out before any is set.
const PIECE: usize = 128;

/// A byte for each row and each bucket, with a bit for each block of a group. It is as long as a
/// `u16` can count, so that indexing needs no check.
type Slots = [u8; SLOTS];

pub struct Hasher {
    rows: usize,
    slots: Box<Slots>,
    /// Twice as long as the rows, so that a run of buckets need not wrap round.
    spread: Vec<u8>,
    /// Of the lane so far.
    pub summary: Vec<u64>,
    decoded: Vec<u8>,
    changed: Vec<Range<usize>>,
    respelled: Vec<u8>,
    plain: Vec<u8>,
}

impl Hasher {
    pub fn new(geometry: Geometry) -> Hasher {
        let (rows, summary) = (geometry.rows, vec![0; geometry.summary_words()]);
        let [decoded, respelled, plain] = Default::default();
        let (slots, spread) = (Box::new([0; SLOTS]), vec![0; 2 * rows]);
        Hasher { rows, slots, spread, summary, decoded, changed: Vec::new(), respelled, plain }
    }

    /// Adds `lines` to the group, as its block number `block`.
    pub fn add(&mut self, lines: &[u8], block: usize) {
        mark(self, lines, 1 << block);
    }

    /// Sets every row, so that no search skips the block.
    pub fn saturate(&mut self, block: usize) {
        self.slots[..self.rows].iter_mut().for_each(|row| *row |= 1 << block);
        self.summary.fill(u64::MAX);
    }

    /// A byte for each bucket, with a bit for each block of the group so far that is in it.
    pub fn buckets(&self) -> &[u8] {
        &self.slots[FIRST_BUCKET..]
    }

    /// Ends the group. Returns a byte for each row, with a bit for each block that sets it.
    pub fn take_rows(&mut self, weights: &Weights) -> &[u8] {
        spread_buckets(&mut self.slots, weights, &mut self.spread);
        &self.spread[..self.rows]
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn spread_buckets(slots: &mut Slots, weights: &Weights, spread: &mut [u8]) {
    let rows = spread.len() / 2;
    spread[..rows].copy_from_slice(&slots[..rows]);
    spread[rows..].fill(0);
    for first in (0..BUCKETS).step_by(rows) {
        let (buckets, weights) = (&slots[FIRST_BUCKET + first..][..rows], &weights[first..][..rows]);
        for part in 0..HEAVIEST {
            let targets = &mut spread[row_offset(first, part, rows)..][..rows];
            for at in 0..rows {
                targets[at] |= buckets[at] & ((weights[at] as i8 > part as i8) as u8).wrapping_neg();
            }
        }
    }
    let (low, wrapped) = spread.split_at_mut(rows);
    low.iter_mut().zip(wrapped).for_each(|(row, more)| *row |= *more);
    slots[..rows].fill(0);
    slots[FIRST_BUCKET..].fill(0);
}

#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn mark(hasher: &mut Hasher, lines: &[u8], bit: u8) {
    let Hasher { rows, slots, summary, decoded, changed, respelled, plain, .. } = hasher;
    let mut target = Target { slots, summary, bit, last_row: (*rows - 1) as u16 };
    // Assisted search looks for decoded text, which has new n-grams only around what was decoded.
    decoded.clear();
    changed.clear();
    decoded.push(b' ');
    decode_spelling(lines, decoded, |place| {
        let around = place.start.saturating_sub(LONGEST_GRAM - 1)..place.end + LONGEST_GRAM - 1;
        match changed.last_mut() {
            Some(last) if last.end >= around.start => last.end = around.end,
            _ => changed.push(around),
        }
    });
    decoded.push(b' ');
    add_titles(decoded, &mut target);
    respelled.clear();
    for place in changed.iter() {
        respelled.extend_from_slice(&decoded[place.start..place.end.min(decoded.len())]);
    }
    // To assisted search, a Latin word also ends where another script begins.
    if !respelled.is_ascii() {
        let copy = respelled.len();
        respelled.extend_from_within(..);
        respelled[copy..].iter_mut().for_each(|byte| *byte = if *byte < 0x80 { *byte } else { b' ' });
    }
    // The lines come last and between spaces, so that a word at either end of them has its edges.
    plain.clear();
    plain.extend(respelled.iter().map(|&byte| plain_byte(byte)));
    plain.push(b' ');
    let start = plain.len();
    plain.extend(lines.iter().map(|&byte| plain_byte(byte)));
    add_names(respelled, plain, &mut target);
    add_names(lines, &plain[start..], &mut target);
    if !lines.is_ascii() {
        plain.truncate(start);
        fold_case(lines, plain);
    }
    let places = plain.len();
    plain.resize(places + PIECE + PHRASE_BYTES, b' ');
    for start in (0..places).step_by(PIECE) {
        target.add_words(plain[start..].first_chunk().expect("the padding leaves room"));
    }
}

struct Target<'a> {
    slots: &'a mut Slots,
    summary: &'a mut [u64],
    bit: u8,
    last_row: u16,
}

impl Grams for Target<'_> {
    #[inline(always)]
    fn last_row(&self) -> u16 {
        self.last_row
    }

    #[inline(always)]
    fn add(&mut self, slot: u16, _: usize) {
        self.slots[slot as usize] |= self.bit;
    }

    #[inline(always)]
    fn summarise(&mut self, index: usize, bits: u64) {
        self.summary[index & (self.summary.len() - 1)] |= bits;
    }
}

impl Target<'_> {
    #[inline(always)]
    fn add_words(&mut self, plain: &[u8; PIECE + PHRASE_BYTES]) {
        // The even places and then the odd, so that their pairs of bytes lie side by side.
        let mut found = [[0; PIECE / 2]; 2];
        for (odd, found) in found.iter_mut().enumerate() {
            let pairs = |skip: usize| -> &[u8; PIECE] { plain[odd + skip..].first_chunk().expect("it fits") };
            let (first, second, third) = (pairs(0), pairs(2), pairs(4));
            for (at, found) in found.iter_mut().enumerate() {
                let pair = |bytes: &[u8; PIECE]| u16::from_le_bytes(bytes.as_chunks().0[at]);
                *found = slot([pair(first), pair(second), pair(third)], self.last_row);
            }
        }
        // Many virtual machines let no load pass a store whose address is still unknown. Loading
        // sixteen slots before setting any keeps each from waiting for the one before.
        for &batch in std::hint::black_box(&found).as_flattened().as_chunks::<16>().0 {
            for four in bytemuck::cast::<_, [u64; 4]>(batch) {
                (0..4).for_each(|part| self.slots[(four >> (16 * part)) as u16 as usize] |= self.bit);
            }
        }
    }
}
