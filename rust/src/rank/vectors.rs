//! A vector for each of some 50,000 English words. Words of like meaning point the same way.
//!
//! `benchmarks/ranking/word_vectors.py` writes the two files. For each line of `words.txt`,
//! `word_vectors.bin` has the word's weight and a scale, as little-endian floats, and then 4 bits for each
//! dimension: the first half of them in the bytes' low bits, and the second half in their high bits.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use twox_hash::XxHash3_64;

const DIMENSIONS: usize = 256;
const HALF: usize = DIMENSIONS / 2;
const ROW: usize = 8 + HALF;
/// The level that stands for nought, between the two middle ones.
const MIDDLE: f32 = 7.5;

static ROWS: &[u8] = include_bytes!("../../data/word_vectors.bin");
static WORDS: LazyLock<Vec<&str>> = LazyLock::new(|| include_str!("../../data/words.txt").lines().collect());
/// By their hashes, which spares each look a second miss of the cache.
static KNOWN: LazyLock<FxHashMap<u64, KnownWord>> = LazyLock::new(|| {
    WORDS.iter().map(|word| XxHash3_64::oneshot(word.as_bytes())).zip((0..).map(KnownWord)).collect()
});

pub type Vector = [f32; DIMENSIONS];
pub const ZERO: Vector = [0.0; DIMENSIONS];

/// A word that has a vector.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KnownWord(u32);

/// A word's vector, ready to be compared with many others.
pub struct Unpacked {
    /// Twice each level's distance from the middle.
    steps: [i16; DIMENSIONS],
    scale: f32,
}

// Plain loops, since a closure would be compiled without the vector instructions of the caller.
impl KnownWord {
    pub fn new(folded: &str) -> Option<KnownWord> {
        KNOWN.get(&XxHash3_64::oneshot(folded.as_bytes())).copied()
    }

    pub fn all() -> impl Iterator<Item = KnownWord> {
        (0..WORDS.len() as u32).map(KnownWord)
    }

    /// Appends those of folded `text`.
    pub fn find_in(text: &[u8], found: &mut Vec<KnownWord>) {
        let known = &*KNOWN;
        for word in text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric()) {
            if word.len() > 1 {
                found.extend(known.get(&XxHash3_64::oneshot(word)));
            }
        }
    }

    pub fn text(self) -> &'static str {
        WORDS[self.0 as usize]
    }

    /// How much it says of what a text is about.
    #[inline(always)]
    pub fn weight(self) -> f32 {
        self.number(0)
    }

    /// Adds its vector, whose length is its weight, so many `times`.
    #[inline(always)]
    pub fn add_to(self, sum: &mut Vector, times: f32) {
        let (factor, levels) = (self.weight() * self.number(4) * times, self.levels());
        for at in 0..HALF {
            sum[at] += ((levels[at] & 15) as f32 - MIDDLE) * factor;
            sum[HALF + at] += ((levels[at] >> 4) as f32 - MIDDLE) * factor;
        }
    }

    #[inline(always)]
    pub fn unpacked(self) -> Unpacked {
        let (mut steps, levels) = ([0; DIMENSIONS], self.levels());
        for at in 0..HALF {
            steps[at] = 2 * (levels[at] & 15) as i16 - 15;
            steps[HALF + at] = 2 * (levels[at] >> 4) as i16 - 15;
        }
        Unpacked { steps, scale: self.number(4) / 2.0 }
    }

    #[inline(always)]
    fn row(self) -> &'static [u8; ROW] {
        &ROWS.as_chunks().0[self.0 as usize]
    }

    /// A copy, which the compiler then knows that no sum overlaps.
    #[inline(always)]
    fn levels(self) -> [u8; HALF] {
        *self.row().last_chunk().unwrap()
    }

    #[inline(always)]
    fn number(self, at: usize) -> f32 {
        f32::from_le_bytes(*self.row()[at..].first_chunk().unwrap())
    }
}

impl Unpacked {
    #[inline(always)]
    pub fn cosine(&self, other: &Unpacked) -> f32 {
        let mut sum = 0;
        for at in 0..DIMENSIONS {
            sum += self.steps[at] as i32 * other.steps[at] as i32;
        }
        sum as f32 * self.scale * other.scale
    }
}

/// It adds in a fixed order, so every processor gives the same bits.
pub fn dot(one: &Vector, other: &Vector) -> f32 {
    let mut sums = [0.0; 16];
    for (one, other) in one.as_chunks::<16>().0.iter().zip(other.as_chunks::<16>().0) {
        (0..16).for_each(|lane| sums[lane] += one[lane] * other[lane]);
    }
    sums.iter().sum()
}

/// Of length 1, unless it is nought.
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
            ["doctor", "physician", "gravel"].map(|word| KnownWord::new(word).unwrap().unpacked());
        assert!((doctor.cosine(&doctor) - 1.0).abs() < 1e-4);
        assert!(doctor.cosine(&physician) > 0.6 && doctor.cosine(&gravel) < 0.2);
    }
}
