//! The ranker, as Python asks for it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use super::assist::Term;
use super::corpus::Mapping;
use super::sketch::Sketch;
use crate::rank::{
    self, Command, Language, Matching, Meaning, Passage, PresenceScorer, Rarity, RequiredTerms, Units,
};
use crate::sketch;
use crate::text::{folded, without_newline};

/// A line's text, its offset in the corpus, and its number.
type Line<'py> = (Bound<'py, PyBytes>, usize, u64);

#[pyclass(frozen)]
pub struct Wording(Arc<rank::Wording>);

#[pymethods]
impl Wording {
    #[new]
    fn new(
        question: &str,
        command: Vec<String>,
        language: &str,
        inside_words: bool,
        spellings: Vec<(String, Vec<String>)>,
        rarities: Vec<(f32, f32)>,
    ) -> Wording {
        let matching = Matching { language: Language::with_code(language), inside_words };
        let mut wording = rank::Wording::new(question, &command, matching);
        spellings.iter().for_each(|(written, others)| wording.add_spellings(written, others));
        for (sought, (in_text, in_paths)) in wording.words.iter_mut().zip(rarities) {
            sought.rarity = Rarity { in_text, in_paths };
        }
        Wording(Arc::new(wording))
    }

    fn words(&self) -> Vec<(&str, f32)> {
        self.0.words.iter().map(|sought| (&*sought.word.written, sought.rarity.in_text)).collect()
    }

    fn rarities_in(&self, py: Python, mapping: &Mapping) -> Vec<(f32, f32)> {
        py.detach(|| {
            let rarities =
                self.0.words.iter().map(|sought| mapping.vocabulary().rarity(&sought.word, self.0.matching));
            rarities.map(|rarity| (rarity.in_text, rarity.in_paths)).collect()
        })
    }

    fn is_long(&self) -> bool {
        self.0.is_long()
    }

    fn part(&self, words: Vec<usize>) -> Wording {
        Wording(Arc::new(self.0.part(&words)))
    }

    fn lacking(&self, py: Python, lines: Vec<PyBackedBytes>) -> Vec<usize> {
        py.detach(|| rank::lacking(&self.0, lines.iter().map(|line| &line[..])))
    }

    fn nearness(&self, py: Python, lines: Vec<PyBackedBytes>) -> Vec<(f32, f32)> {
        let Some(mut meaning) = Meaning::of(&self.0) else { return vec![(0.0, 0.0); lines.len()] };
        py.detach(|| {
            let each = lines.iter().map(|line| meaning.nearness(&Passage::new(line)));
            each.map(|nearness| (nearness.similar, nearness.related)).collect()
        })
    }

    fn as_written<'a>(&self, question: &'a str, words: Vec<usize>) -> Vec<&'a str> {
        self.0.as_written(question, &words)
    }

    fn places_in(&self, text: &str) -> Vec<(usize, usize, usize)> {
        self.0.places_in(text)
    }

    fn features(
        &self,
        py: Python,
        lines: Vec<PyBackedBytes>,
        subject: Option<Term>,
        filters: Vec<Term>,
    ) -> Vec<(usize, Vec<f32>)> {
        let Described { indexes, features, .. } = py.detach(|| self.describe(&lines, subject, &filters));
        indexes.into_iter().zip(features).map(|(index, one)| (index, one.values().into())).collect()
    }

    fn rank(
        &self,
        py: Python,
        lines: Vec<PyBackedBytes>,
        subject: Option<Term>,
        filters: Vec<Term>,
        weights: Vec<f32>,
        feedback: (f32, f32),
    ) -> Vec<(f32, usize, u64, bool)> {
        py.detach(|| {
            let score =
                |features: &rank::Features| features.values().iter().zip(&weights).map(|(a, b)| a * b).sum();
            let Described { indexes, passages, features, directions } =
                self.describe(&lines, subject, &filters);
            let describe = |at: usize| {
                (score(&features[at]), indexes[at], passages[at].page, features[at].is_on_a_bridge())
            };
            let mut scored: Vec<(f32, usize, u64, bool)> = (0..indexes.len()).map(describe).collect();
            // Any long passage has many of a long question's words, so its best stretch counts as well.
            let fits = self.0.stretches().map(|stretch| {
                rank::features_of_words(&passages, &stretch).iter().map(score).collect::<Vec<f32>>()
            });
            let best =
                fits.reduce(|best, fit| best.iter().zip(fit).map(|(best, fit)| best.max(fit)).collect());
            scored.iter_mut().zip(best.unwrap_or_default()).for_each(|(one, best)| one.0 += best);
            let scores: Vec<f32> = scored.iter().map(|one| one.0).collect();
            let likeness = rank::likeness_to_the_best(&directions, &scores, feedback.1);
            scored
                .iter_mut()
                .zip(likeness)
                .for_each(|(one, likeness)| one.0 += feedback.0 * rank::TENTHS * likeness);
            scored.sort_by(|one, other| other.0.total_cmp(&one.0));
            scored
        })
    }
}

/// Each has an entry for each distinct line.
struct Described {
    indexes: Vec<usize>,
    passages: Vec<Passage>,
    features: Vec<rank::Features>,
    /// Empty if no vector knows the question's words.
    directions: Vec<rank::Vector>,
}

impl Wording {
    /// Lines that differ only in their ids count once. The order goes by the text, and so do ties.
    fn describe(&self, lines: &[PyBackedBytes], subject: Option<Term>, filters: &[Term]) -> Described {
        let mut passages: Vec<_> = lines.iter().map(|line| Passage::new(line)).enumerate().collect();
        passages.sort_by(|(one, first), (other, second)| {
            let text = |passage: &Passage| passage.identity;
            (&first.title, &first.path, &first.body, text(first), &lines[*other][..]).cmp(&(
                &second.title,
                &second.path,
                &second.body,
                text(second),
                &lines[*one][..],
            ))
        });
        let mut seen = HashSet::new();
        let (indexes, mut passages): (Vec<_>, Vec<_>) =
            passages.into_iter().filter(|(_, passage)| seen.insert(passage.identity)).unzip();
        let lines: Vec<&[u8]> = indexes.iter().map(|&index| without_newline(&lines[index])).collect();
        let command = Command {
            subject: subject.as_ref().map(|subject| &*subject.term),
            filters: filters.iter().map(|filter| (&*filter.term, filter.spelled)).collect(),
        };
        if self.0.words.iter().any(|sought| !sought.marked.is_empty()) {
            passages.iter_mut().zip(&lines).for_each(|(passage, line)| passage.keep_marks(line));
        }
        let (mut features, mut directions) =
            (rank::features(&lines, &passages, &self.0, &command), Vec::new());
        // With a subject it finds no more, and pulls a later hop back to the passage of the first.
        if command.subject.is_none()
            && let Some(mut meaning) = Meaning::of(&self.0)
        {
            for (features, passage) in features.iter_mut().zip(&passages) {
                let nearness = meaning.nearness(passage);
                features.set_nearness(&nearness);
                directions.push(nearness.direction);
            }
        }
        Described { indexes, passages, features, directions }
    }
}

#[pyfunction]
pub fn language_in(py: Python, mapping: &Mapping, question: &str) -> &'static str {
    py.detach(|| mapping.vocabulary().language_of(&folded(question.as_bytes())).code())
}

#[pyfunction]
pub fn feature_names() -> Vec<&'static str> {
    rank::FEATURES.into()
}

#[pyfunction]
pub fn is_english(text: &[u8]) -> bool {
    // With its accents, without which Vietnamese is full of "the".
    rank::is_english(&String::from_utf8_lossy(text).to_lowercase())
}

fn quota_of((wanted, most, _, least_share): (usize, usize, bool, u32)) -> rank::Quota {
    rank::Quota { wanted, most, least_share }
}

fn units_of(mapping: &Mapping, sketch: Option<&Sketch>) -> Units {
    Units::new(mapping.0.clone(), sketch.map(|sketch| sketch.0.clone()))
}

fn required_of(terms: Vec<Term>) -> RequiredTerms {
    RequiredTerms(terms.into_iter().map(|one| (one.term, one.spelled)).collect())
}

fn after(seconds: f64) -> Instant {
    Instant::now() + Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

#[pyclass(frozen)]
pub struct Cover(rank::Cover);

#[pymethods]
impl Cover {
    #[classattr]
    const MOST_WORDS: usize = rank::MOST_WORDS;

    #[new]
    fn new(
        mapping: &Mapping,
        sketch: Option<&Sketch>,
        wording: &Wording,
        required: Vec<Term>,
        quota: (usize, usize, bool, u32),
    ) -> Cover {
        let scorer = PresenceScorer::new(wording.0.clone(), required_of(required), quota.2);
        Cover(rank::Cover::new(units_of(mapping, sketch), scorer, quota_of(quota)))
    }

    #[staticmethod]
    fn floor(scores: Vec<u32>, quota: (usize, usize, bool, u32)) -> u32 {
        quota_of(quota).floor(scores.into_iter())
    }

    fn advance(&self, py: Python, seconds: f64) -> PyResult<bool> {
        Ok(py.detach(|| self.0.advance(after(seconds)))?)
    }

    fn take_lines<'py>(&self, py: Python<'py>, numbered: bool) -> Vec<(u32, Line<'py>)> {
        let Units { corpus, sketch, .. } = &self.0.units;
        let (found, text) = (self.0.take_lines(), corpus.scattered.bytes());
        let starts: Vec<usize> = found.iter().map(|one| one.line.start).collect();
        let numbers = match numbered {
            true => py.detach(|| sketch::line_numbers(corpus.text(), sketch.as_deref(), &starts)),
            false => vec![0; starts.len()],
        };
        let line = |(one, number): (rank::Covered, u64)| {
            (one.score, (PyBytes::new(py, &text[one.line.clone()]), one.line.start, number))
        };
        found.into_iter().zip(numbers).map(line).collect()
    }
}

#[pyclass(frozen)]
pub struct Lookup(rank::Lookup);

#[pymethods]
impl Lookup {
    #[new]
    fn new(mapping: &Mapping, sketch: Option<&Sketch>, wording: &Wording, required: Vec<Term>) -> Lookup {
        Lookup(rank::Lookup::new(units_of(mapping, sketch), wording.0.clone(), required_of(required)))
    }

    fn advance(&self, py: Python, seconds: f64) -> PyResult<bool> {
        Ok(py.detach(|| self.0.advance(after(seconds)))?)
    }

    fn unfound(&self) -> Vec<usize> {
        self.0.unfound()
    }
}
