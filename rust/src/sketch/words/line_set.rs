//! Some of the lines of one segment, by their numbers within it.

use std::ops::Range;

use crate::text::ones;

#[derive(Clone)]
pub struct LineSet(pub(super) Vec<u64>);

impl LineSet {
    pub fn empty(lines: usize) -> LineSet {
        LineSet(vec![0; lines.div_ceil(64)])
    }

    #[inline(always)]
    pub fn contains(&self, line: usize) -> bool {
        self.0[line / 64] >> (line % 64) & 1 == 1
    }

    pub fn insert(&mut self, line: usize) {
        self.0[line / 64] |= 1 << (line % 64);
    }

    pub fn count(&self) -> usize {
        count_ones(&self.0)
    }

    pub fn keep_only(&mut self, other: &LineSet) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own &= other);
    }

    pub fn add_all(&mut self, other: &LineSet) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own |= other);
    }

    /// Those among `lines`, in order.
    pub fn list(&self, lines: Range<usize>) -> Vec<u32> {
        let (first, mut listed) = (lines.start / 64, Vec::new());
        // Most sets are sparse, so eight words are passed over at a time.
        for (chunk, words) in self.0[first..lines.end.div_ceil(64)].chunks(8).enumerate() {
            if words.iter().fold(0, |any, word| any | word) != 0 {
                for (index, &word) in words.iter().enumerate() {
                    let found = ones(word).map(|bit| (first + 8 * chunk + index) * 64 + bit);
                    listed.extend(found.filter(|line| lines.contains(line)).map(|line| line as u32));
                }
            }
        }
        listed
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+popcnt"))]
fn count_ones(words: &[u64]) -> usize {
    words.iter().map(|word| word.count_ones() as usize).sum()
}
