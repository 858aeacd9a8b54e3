//! How rare words are, going by a sample of the corpus's lines. It is the same with or without a sketch.

use std::collections::HashMap;
use std::sync::Mutex;

use memchr::memchr;

use super::language::is_english;
use super::passage::content_of;
use super::word::Word;
use crate::os::Mapping;
use crate::text::{folded, without_newline};

const LINES: usize = 8192;
/// Of a longer line, a piece of this many bytes stands for the whole.
const LONGEST_PIECE: usize = 2048;
/// A count of this many is exact enough.
const ENOUGH_LINES: usize = 96;
const MOST_REMEMBERED: usize = 1 << 16;

/// Each is the logarithm of the lines that there are for one with the word.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rarity {
    pub in_text: f32,
    /// 0 if no path of the sample has the word.
    pub in_paths: f32,
}

impl Rarity {
    pub const UNKNOWN: Rarity = Rarity { in_text: 5.0, in_paths: 0.0 };
}

pub struct Vocabulary {
    /// Folded lines, in an order in which any first part is spread over the whole file.
    text: String,
    ends: Vec<usize>,
    /// Each folded path, and its lines.
    paths: HashMap<String, usize>,
    pub is_english: bool,
    known: Mutex<HashMap<String, Rarity>>,
}

impl Vocabulary {
    pub fn new(corpus: &Mapping) -> Vocabulary {
        let whole = corpus.bytes();
        let place = |index: usize| {
            let spread = index.reverse_bits() >> (usize::BITS - LINES.ilog2());
            (whole.len() as u128 * spread as u128 / LINES as u128) as usize
        };
        let window = |at: usize| at..whole.len().min(at + 2 * LONGEST_PIECE);
        (0..LINES).for_each(|index| corpus.will_need(window(place(index))));
        let (mut text, mut ends, mut paths) = (String::new(), Vec::new(), HashMap::new());
        let mut seen = std::collections::HashSet::new();
        for at in (0..LINES).map(place) {
            let before = at.saturating_sub(LONGEST_PIECE);
            let start = memchr::memrchr(b'\n', &whole[before..at]).map_or(before, |end| before + end + 1);
            if seen.insert(start) {
                let piece = &whole[window(start)];
                let line = folded(without_newline(&piece[..memchr(b'\n', piece).unwrap_or(piece.len())]));
                let content = content_of(&line);
                text += content.text;
                text += " ";
                text += content.path;
                text += "\n";
                ends.push(text.len());
                *paths.entry(content.path.to_string()).or_default() += 1;
            }
        }
        let is_english = is_english(&text[..ends[ends.len().min(256) - 1]]);
        Vocabulary { text, ends, paths, is_english, known: Mutex::default() }
    }

    pub fn rarity(&self, word: &Word) -> Rarity {
        if let Some(&known) = self.known.lock().unwrap().get(&word.written) {
            return known;
        }
        let (mut found, mut read) = (0, 0);
        while found < ENOUGH_LINES && read < self.ends.len() {
            let start = read.checked_sub(1).map_or(0, |last| self.ends[last]);
            let next = word.places(&self.text[start..]).next();
            found += next.is_some() as usize;
            read = next
                .map_or(self.ends.len(), |at| self.ends.partition_point(|&end| end <= start + at.start) + 1);
        }
        let in_paths =
            self.paths.iter().filter(|(path, _)| word.is_in_path(path)).map(|(_, lines)| lines).sum();
        let rarity = |found: usize, among: usize| ((among as f32 + 1.0) / (found as f32 + 0.5)).ln();
        let (in_text, of_paths) = (rarity(found, read), rarity(in_paths, self.ends.len()));
        let rarity =
            Rarity { in_text: in_text.min(of_paths), in_paths: if in_paths > 0 { of_paths } else { 0.0 } };
        let mut known = self.known.lock().unwrap();
        if known.len() >= MOST_REMEMBERED {
            known.clear();
        }
        known.insert(word.written.clone(), rarity);
        rarity
    }
}
