//! Finds the needles of many searches in one pass.
//!
//! A needle of seven bytes or more always covers one of the text's aligned four-byte words, so
//! looking up every fourth position is enough, however many needles there are.

use crate::mapping::{PREFETCH_AHEAD, prefetch};
use crate::needle::Needle;

const STRIDE: usize = 4;
pub const SHORTEST: usize = 2 * STRIDE - 1;

struct Entry {
    word: u32,
    offset: usize,
    needle: usize,
    /// The next entry in the same slot, counted from 1.
    next: u16,
}

pub struct NeedleSet {
    needles: Vec<(usize, Needle)>,
    entries: Vec<Entry>,
    /// The first entry for each hash, counted from 1.
    slots: Box<[u16; 1 << 16]>,
}

#[inline(always)]
fn caseless(word: [u8; STRIDE]) -> u32 {
    u32::from_le_bytes(word) | 0x2020_2020
}

#[inline(always)]
fn slot(word: u32) -> usize {
    (word.wrapping_mul(0x9E37_79B1) >> 16) as usize
}

impl NeedleSet {
    pub const CAPACITY: usize = u16::MAX as usize / STRIDE;

    /// Each needle comes with the number of the search that owns it.
    pub fn new(needles: Vec<(usize, Needle)>) -> NeedleSet {
        assert!(needles.len() <= Self::CAPACITY);
        let mut slots: Box<[u16; 1 << 16]> = vec![0; 1 << 16].try_into().expect("the lengths agree");
        let mut entries = Vec::new();
        for (index, (_, needle)) in needles.iter().enumerate() {
            let first = needle.rarest_window(SHORTEST);
            for offset in first..first + STRIDE {
                let word = caseless(*needle.bytes()[offset..].first_chunk().expect("it is in the window"));
                entries.push(Entry { word, offset, needle: index, next: slots[slot(word)] });
                slots[slot(word)] = entries.len() as u16;
            }
        }
        NeedleSet { needles, entries, slots }
    }

    /// Calls `found` with the owner and the offset of every occurrence.
    pub fn find_all(&self, text: &[u8], mut found: impl FnMut(usize, usize)) {
        const BATCH: usize = 256;
        for (batch, words) in text.as_chunks::<STRIDE>().0.chunks(BATCH).enumerate() {
            // Suspects are listed without a branch, which would be mispredicted at each of them.
            let (mut suspects, mut count) = ([0u8; BATCH], 0);
            for (group, line) in words.chunks(16).enumerate() {
                prefetch(line.as_ptr().cast::<u8>().wrapping_add(PREFETCH_AHEAD));
                for (index, &word) in line.iter().enumerate() {
                    suspects[count % BATCH] = (group * 16 + index) as u8;
                    count += (self.slots[slot(caseless(word))] != 0) as usize;
                }
            }
            for &index in &suspects[..count] {
                let (word, at) = (caseless(words[index as usize]), (batch * BATCH + index as usize) * STRIDE);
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
    use crate::need::Case;

    #[test]
    fn finds_every_occurrence_of_every_needle() {
        let mut random = fastrand::Rng::with_seed(2);
        let text: Vec<u8> = (0..5001).map(|_| b"abB"[random.usize(..3)]).collect();
        let starts = (0..20).map(|_| random.usize(..4900)).chain([0, 5001 - SHORTEST - 1]);
        let needles: Vec<_> = (starts.enumerate())
            .map(|(owner, start)| {
                let run: Vec<_> =
                    text[start..][..SHORTEST + owner % 4].iter().map(|&b| (b, Case::Exact)).collect();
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
