//! Some of the lines of one segment, by their numbers within it.

use crate::text::ones;

/// A set has a multiple of this many words, which a few vectors hold.
const CHUNK: usize = 16;

#[derive(Clone)]
pub struct LineSet(pub(super) Vec<u64>);

impl LineSet {
    pub fn empty(lines: usize) -> LineSet {
        LineSet(vec![0; lines.div_ceil(64).next_multiple_of(CHUNK)])
    }

    pub fn of(lines: &[u32], all: usize) -> LineSet {
        let mut set = LineSet::empty(all);
        lines.iter().for_each(|&line| set.insert(line as usize));
        set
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

    /// In order.
    pub fn list(&self) -> Vec<u32> {
        list_ones(&self.0)
    }

    /// Keeps the lines for which the weights of the `sets` that have them add up to `needed`, from 1 to 128.
    /// All the weights together are under 128.
    pub fn keep_heavy(&mut self, sets: &[(LineSet, u8)], needed: u8) {
        keep_heavy(&mut self.0, sets, needed);
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+bmi1+popcnt"))]
fn list_ones(words: &[u64]) -> Vec<u32> {
    let (mut listed, mut count) =
        (vec![0; words.iter().map(|word| word.count_ones() as usize).sum::<usize>() + 2], 0);
    // Most words have no bit and few have over two, so only those with more cost a mispredicted branch.
    for (index, words) in words.as_chunks::<CHUNK>().0.iter().enumerate() {
        for at in ones((0..CHUNK).fold(0, |used, at| used | ((words[at] != 0) as u64) << at)) {
            let (mut word, first) = (words[at], ((CHUNK * index + at) * 64) as u32);
            let end = count + word.count_ones() as usize;
            while count < end {
                for slot in &mut listed[count..count + 2] {
                    *slot = first + word.trailing_zeros();
                    word &= word.wrapping_sub(1);
                }
                count += 2;
            }
            count = end;
        }
    }
    listed.truncate(count);
    listed
}

/// Adds up the weights of many lines at once: each place of the sums has a bit for every line.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn keep_heavy(own: &mut [u64], sets: &[(LineSet, u8)], needed: u8) {
    for (index, own) in own.as_chunks_mut::<CHUNK>().0.iter_mut().enumerate() {
        // The sums start so high that the top place is set once they have gained enough.
        let mut places: [[u64; CHUNK]; 8] =
            std::array::from_fn(|place| [(((128 - needed) >> place & 1) as u64).wrapping_neg(); CHUNK]);
        for (set, weight) in sets {
            let (having, mut carry) = (&set.0.as_chunks::<CHUNK>().0[index], [0; CHUNK]);
            for (place, sum) in places.iter_mut().enumerate().skip(weight.trailing_zeros() as usize) {
                if weight >> place & 1 == 1 {
                    for at in 0..CHUNK {
                        let half = sum[at] ^ having[at];
                        (sum[at], carry[at]) = (half ^ carry[at], sum[at] & having[at] | half & carry[at]);
                    }
                } else {
                    (0..CHUNK)
                        .for_each(|at| (sum[at], carry[at]) = (sum[at] ^ carry[at], sum[at] & carry[at]));
                }
            }
        }
        own.iter_mut().zip(places[7]).for_each(|(own, heavy)| *own &= heavy);
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+popcnt"))]
fn count_ones(words: &[u64]) -> usize {
    words.iter().map(|word| word.count_ones() as usize).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn heavy_lines_are_those_whose_weights_add_up() {
        let (mut random, all) = (fastrand::Rng::with_seed(3), 3000);
        let mut some = |one_in| {
            let mut set = LineSet::empty(all);
            (0..all).filter(|_| random.u32(..one_in) == 0).for_each(|line| set.insert(line));
            set
        };
        let (sets, every) = ([1, 2, 7, 16, 21, 33, 47].map(|weight| (some(2), weight)), some(1));
        for needed in 1..=128 {
            let weight = |line| {
                sets.iter().filter(|(set, _)| set.contains(line)).map(|(_, weight)| weight).sum::<u8>()
            };
            let expected: Vec<_> = (0..all as u32).filter(|&line| weight(line as usize) >= needed).collect();
            let mut kept = every.clone();
            kept.keep_heavy(&sets, needed);
            assert_eq!(kept.list(), expected);
        }
    }
}
