//! Finds the needles of many searches in one pass.
//!
//! A needle of seven bytes or more always covers one of the text's aligned four-byte words, so
//! looking up every fourth position is enough, however many needles there are.

use super::needle::Needle;
use crate::os::prefetch_ahead;
use crate::text::{bitmask, ones};

const STRIDE: usize = 4;
const SLOTS: usize = 1 << 14;
const BATCH: usize = 64;

struct SlotEntry {
    word: u32,
    offset: usize,
    needle: usize,
    /// The next entry in the same slot, counted from 1.
    next: u16,
}

pub struct NeedleSet {
    needles: Vec<(usize, Needle)>,
    entries: Vec<SlotEntry>,
    /// The first entry for each hash, counted from 1.
    slots: Vec<u16>,
    /// 1 where `slots` has an entry: half its size, to stay in the nearest cache.
    occupied: Box<[u8; SLOTS]>,
}

#[inline(always)]
fn caseless(word: [u8; STRIDE]) -> u32 {
    u32::from_le_bytes(word) | 0x2020_2020
}

#[inline(always)]
fn slot(word: u32) -> usize {
    (word.wrapping_mul(0x9E37_79B1) >> (32 - SLOTS.ilog2())) as usize
}

/// A bit for each of up to 64 words whose slot is occupied. No lookup waits for a branch on another.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn suspects(words: &[[u8; STRIDE]], occupied: &[u8; SLOTS]) -> u64 {
    let Some(words) = words.first_chunk::<BATCH>() else {
        return (1 << words.len()) - 1;
    };
    (0..BATCH).step_by(16).for_each(|line| prefetch_ahead(words[line].as_ptr()));
    let (mut slots, mut flags) = ([0u32; BATCH], [0; BATCH]);
    for index in 0..BATCH {
        slots[index] = slot(caseless(words[index])) as u32;
    }
    // Kept in memory: the compiler would otherwise pull each slot out of a vector register.
    let slots = std::hint::black_box(&slots);
    for index in 0..BATCH {
        flags[index] = occupied[slots[index] as usize % SLOTS];
    }
    bitmask(&flags, |flag| flag != 0)
}

impl NeedleSet {
    /// The fewest bytes that a needle may have.
    pub const SHORTEST: usize = 2 * STRIDE - 1;
    pub const CAPACITY: usize = u16::MAX as usize / STRIDE;

    /// Each needle comes with the number of the search that owns it.
    pub fn new(needles: Vec<(usize, Needle)>) -> NeedleSet {
        assert!(needles.len() <= Self::CAPACITY);
        let (mut slots, mut occupied) = (vec![0; SLOTS], Box::new([0; SLOTS]));
        let mut entries = Vec::new();
        for (index, (_, needle)) in needles.iter().enumerate() {
            let first = needle.rarest_window(Self::SHORTEST);
            for offset in first..first + STRIDE {
                let word = caseless(*needle.bytes()[offset..].first_chunk().expect("it is in the window"));
                entries.push(SlotEntry { word, offset, needle: index, next: slots[slot(word)] });
                slots[slot(word)] = entries.len() as u16;
                occupied[slot(word)] = 1;
            }
        }
        NeedleSet { needles, entries, slots, occupied }
    }

    /// Calls `found` with the owner and the offset of every occurrence.
    pub fn find_all(&self, text: &[u8], mut found: impl FnMut(usize, usize)) {
        for (batch, words) in text.as_chunks::<STRIDE>().0.chunks(BATCH).enumerate() {
            for index in ones(suspects(words, &self.occupied)) {
                let (word, at) = (caseless(words[index]), (batch * BATCH + index) * STRIDE);
                let mut next = self.slots[slot(word)];
                while let Some(entry) = self.entries.get((next as usize).wrapping_sub(1)) {
                    let (owner, needle) = &self.needles[entry.needle];
                    if entry.word == word && at >= entry.offset && needle.is_at(text, at - entry.offset) {
                        found(*owner, at - entry.offset);
                    }
                    next = entry.next;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pattern::required_text::Case;

    #[test]
    fn finds_every_occurrence_of_every_needle() {
        let mut random = fastrand::Rng::with_seed(2);
        let text: Vec<u8> = (0..5001).map(|_| b"abB"[random.usize(..3)]).collect();
        let starts = (0..20).map(|_| random.usize(..4900)).chain([0, 5001 - NeedleSet::SHORTEST - 1]);
        let needles: Vec<_> = (starts.enumerate())
            .map(|(owner, start)| {
                let run: Vec<_> = text[start..][..NeedleSet::SHORTEST + owner % 4]
                    .iter()
                    .map(|&b| (b, Case::Exact))
                    .collect();
                (owner, Needle::new(&run).unwrap())
            })
            .collect();
        let mut expected = Vec::new();
        for (owner, needle) in &needles {
            expected.extend((0..text.len()).filter(|&at| needle.is_at(&text, at)).map(|at| (*owner, at)));
        }
        let mut found = Vec::new();
        NeedleSet::new(needles).find_all(&text, |owner, at| found.push((owner, at)));
        found.sort();
        assert_eq!(found, expected);
    }
}
