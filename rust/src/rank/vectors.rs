//! A vector for each of some 50,000 English words. Words of like meaning point the same way.
//!
//! `benchmarks/ranking/word_vectors.py` writes the two files. For each line of `words.txt`,
//! `word_vectors.bin` has the word's weight and a scale, as little-endian floats, and then 4 bits for each
//! dimension: the first half of them in the bytes' low bits, and the second half in their high bits.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use wide::f32x8;

const DIMENSIONS: usize = 256;
const ROW: usize = 8 + DIMENSIONS / 2;
/// The level that stands for nought, between the two middle ones.
const MIDDLE: f32 = 7.5;

static ROWS: &[u8] = include_bytes!("../../data/word_vectors.bin");
static WORDS: LazyLock<Vec<&str>> = LazyLock::new(|| include_str!("../../data/words.txt").lines().collect());
static KNOWN: LazyLock<FxHashMap<&[u8], KnownWord>> =
    LazyLock::new(|| WORDS.iter().map(|word| word.as_bytes()).zip((0..).map(KnownWord)).collect());

pub type Vector = [f32; DIMENSIONS];
pub const ZERO: Vector = [0.0; DIMENSIONS];

/// A word that has a vector.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KnownWord(u32);

impl KnownWord {
    pub fn new(folded: &str) -> Option<KnownWord> {
        KNOWN.get(folded.as_bytes()).copied()
    }

    pub fn all() -> impl Iterator<Item = KnownWord> {
        (0..WORDS.len() as u32).map(KnownWord)
    }

    /// Those of folded `text`, in order.
    pub fn each_in(text: &str) -> impl Iterator<Item = KnownWord> {
        let known = &*KNOWN;
        let words = text.as_bytes().split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric());
        words.filter(|word| word.len() > 1).filter_map(|word| known.get(word).copied())
    }

    pub fn text(self) -> &'static str {
        WORDS[self.0 as usize]
    }

    /// How much it says of what a text is about.
    #[inline(always)]
    pub fn weight(self) -> f32 {
        self.number(0)
    }

    /// Of length 1.
    #[inline(always)]
    pub fn direction(self) -> Vector {
        let (mut vector, scale) = (ZERO, self.number(4));
        let (first, second) = vector.split_at_mut(DIMENSIONS / 2);
        for ((low, high), byte) in first.iter_mut().zip(second).zip(&self.row()[8..]) {
            (*low, *high) = (((byte & 15) as f32 - MIDDLE) * scale, ((byte >> 4) as f32 - MIDDLE) * scale);
        }
        vector
    }

    #[inline(always)]
    fn row(self) -> &'static [u8; ROW] {
        &ROWS.as_chunks().0[self.0 as usize]
    }

    #[inline(always)]
    fn number(self, at: usize) -> f32 {
        f32::from_le_bytes(std::array::from_fn(|byte| self.row()[at + byte]))
    }
}

#[inline(always)]
pub fn add_scaled(sum: &mut Vector, vector: &Vector, factor: f32) {
    sum.iter_mut().zip(vector).for_each(|(total, value)| *total += value * factor);
}

/// It adds in a fixed order, so every processor gives the same bits.
#[inline(always)]
pub fn dot(one: &Vector, other: &Vector) -> f32 {
    let mut sums = [0.0; 32];
    for (one, other) in one.as_chunks::<32>().0.iter().zip(other.as_chunks::<32>().0) {
        (0..32).for_each(|lane| sums[lane] += one[lane] * other[lane]);
    }
    sums.as_chunks::<8>().0.iter().map(|&part| f32x8::from(part)).sum::<f32x8>().to_array().iter().sum()
}

/// Of length 1, unless it is nought.
#[inline(always)]
pub fn normalised(vector: Vector) -> Vector {
    let factor = 1.0 / dot(&vector, &vector).sqrt().max(f32::MIN_POSITIVE);
    vector.map(|value| value * factor)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_word_has_a_row_and_like_words_point_alike() {
        assert_eq!(ROWS.len(), WORDS.len() * ROW);
        let [doctor, physician, gravel] =
            ["doctor", "physician", "gravel"].map(|word| KnownWord::new(word).unwrap().direction());
        assert!((dot(&doctor, &doctor) - 1.0).abs() < 1e-4);
        assert!(dot(&doctor, &physician) > 0.6 && dot(&doctor, &gravel) < 0.2);
    }
}
