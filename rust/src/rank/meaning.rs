//! How near passages are to a question in meaning. It is worked out from their words when they are read.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::language::Language;
use super::passage::Passage;
use super::vectors::{KnownWord, Unpacked, Vector, ZERO, dot, normalised};
use super::wording::Wording;

/// Only the heaviest so many of a question's words are each given their nearest in a passage.
const MOST_COMPARED: usize = 12;
/// A longer passage is judged by its start.
const MOST_BYTES_READ: usize = 4096;
/// Words such as "the" and "with" weigh less, and are half of any text.
const LEAST_WEIGHT: f32 = 0.2;

type Cosines = [f32; MOST_COMPARED];

pub struct Nearness {
    /// The passage's words together.
    pub direction: Vector,
    /// The cosine between that and the question's.
    pub similar: f32,
    /// For each of the question's words, the cosine to the passage's nearest: their mean, by weight.
    pub related: f32,
}

pub struct Meaning {
    direction: Vector,
    /// Each with its share of the weight.
    words: Vec<(Unpacked, f32)>,
    /// The share of the question that has vectors. The rest may be what it is about.
    known_share: f32,
    compared: FxHashMap<KnownWord, Cosines>,
}

impl Meaning {
    /// `None` if there is no question, or no vector knows its words.
    pub fn of(wording: &Wording) -> Option<Meaning> {
        let asked = || wording.words.iter().filter(|sought| sought.is_asked());
        let (mut known, mut direction, mut known_rarity) = (Vec::new(), ZERO, 0.0);
        for sought in asked().filter(|_| wording.matching.language == Language::ENGLISH) {
            if let Some(word) = sought.word.spellings.iter().find_map(|one| KnownWord::new(&one.written)) {
                word.add_to(&mut direction, sought.times_asked as f32);
                known_rarity += sought.rarity.in_text;
                known.push(word);
            }
        }
        known.sort_by(|one, other| other.weight().total_cmp(&one.weight()));
        known.truncate(MOST_COMPARED);
        let whole: f32 = known.iter().map(|word| word.weight()).sum();
        let in_words = asked().filter(|sought| !sought.word.written.contains(char::is_numeric));
        (!known.is_empty()).then(|| Meaning {
            direction: normalised(direction),
            words: known.iter().map(|word| (word.unpacked(), word.weight() / whole)).collect(),
            known_share: (known_rarity / in_words.map(|sought| sought.rarity.in_text).sum::<f32>()).min(1.0),
            compared: FxHashMap::default(),
        })
    }

    pub fn nearness(&mut self, passage: &Passage) -> Nearness {
        let texts = [&passage.path, &passage.title, &passage.headings, &passage.body];
        let mut words = Vec::new();
        for text in texts {
            KnownWord::find_in(&text.as_bytes()[..text.len().min(MOST_BYTES_READ)], &mut words);
        }
        let (direction, nearest) = read(&words, &self.words, &mut self.compared);
        let related: f32 = self.words.iter().zip(nearest).map(|((_, share), cosine)| share * cosine).sum();
        let similar = dot(&direction, &self.direction);
        Nearness { direction, similar: similar * self.known_share, related: related * self.known_share }
    }
}

/// The direction of some `words`, and the cosine of the nearest to each that is `asked`.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+popcnt"))]
fn read(
    words: &[KnownWord],
    asked: &[(Unpacked, f32)],
    compared: &mut FxHashMap<KnownWord, Cosines>,
) -> (Vector, Cosines) {
    let (mut sum, mut nearest) = (ZERO, Cosines::default());
    for &word in words {
        if word.weight() < LEAST_WEIGHT {
            continue;
        }
        word.add_to(&mut sum, 1.0);
        // A closure would be compiled without this function's vector instructions.
        let cosines = match compared.entry(word) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(unknown) => {
                let (own, mut cosines) = (word.unpacked(), Cosines::default());
                for (cosine, (other, _)) in cosines.iter_mut().zip(asked) {
                    *cosine = own.cosine(other);
                }
                *unknown.insert(cosines)
            }
        };
        for at in 0..MOST_COMPARED {
            nearest[at] = if cosines[at] > nearest[at] { cosines[at] } else { nearest[at] };
        }
    }
    (normalised(sum), nearest)
}

/// For each passage, the cosine to the best few together. What those have in common is likely what was meant.
///
/// One counts for less by a factor of e with each so many `points` that it is behind.
pub fn likeness_to_the_best(directions: &[Vector], scores: &[f32], points: f32) -> Vec<f32> {
    const BEST: usize = 10;
    let mut order: Vec<usize> = (0..directions.len()).collect();
    order.sort_by(|&one, &other| scores[other].total_cmp(&scores[one]));
    let (mut sum, mut whole) = (ZERO, 0.0);
    for &index in order.iter().take(BEST) {
        let share = ((scores[index] - scores[order[0]]) / points).exp();
        sum.iter_mut().zip(&directions[index]).for_each(|(total, value)| *total += share * value);
        whole += share;
    }
    directions.iter().map(|direction| dot(direction, &sum) / whole).collect()
}

/// The words whose cosine to folded `word` is at least `least`, nearest first.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+popcnt"))]
pub fn related_words(word: &str, least: f32) -> Vec<String> {
    let Some(own) = KnownWord::new(word).map(KnownWord::unpacked) else { return Vec::new() };
    let mut near = Vec::new();
    for other in KnownWord::all() {
        let cosine = own.cosine(&other.unpacked());
        if cosine >= least {
            near.push((cosine, other.text()));
        }
    }
    near.sort_by(|one, other| other.0.total_cmp(&one.0));
    near.into_iter().map(|(_, text)| text.into()).collect()
}
