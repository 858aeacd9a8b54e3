//! Describes how well each candidate fits a question and a command. Ids and offsets play no part.

use std::collections::HashMap;
use std::ops::Range;

use super::language::Language;
use super::meaning::Nearness;
use super::passage::Passage;
use super::tokens::{pieces, tokens};
use super::word_set::WordSet;
use super::wording::Wording;
use crate::pattern::{Spelled, Term, count_words};

/// An article's first passage names its subject within this many bytes.
const OPENING: usize = 100;
/// Words this many bytes apart are in one sentence, or near enough.
const WINDOW: usize = 140;
/// Room for a function word or two between the words of a pair.
const PAIR_GAP: usize = 8;
const MOST_PLACES: usize = 48;
/// Cosines are counted in these, so that their weights are of a size with the others.
pub const TENTHS: f32 = 10.0;
/// BM25's usual constants.
const SATURATION: f32 = 1.2;
const LENGTH_EFFECT: f32 = 0.75;

macro_rules! features {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        #[derive(Default)]
        pub struct Features { $($(#[$doc])* $name: f32,)* }

        pub const FEATURES: &[&str] = &[$(stringify!($name)),*];

        impl Features {
            pub fn values(&self) -> [f32; FEATURES.len()] {
                [$(self.$name),*]
            }
        }
    };
}

// Down to `in_document`, each is a sum of words' rarities.
features! {
    anywhere,
    /// Less so for a word that most candidates have.
    distinctive,
    names,
    /// BM25's sum, for the words that the path lacks.
    frequent,
    as_written,
    in_title,
    in_headings,
    in_file_name,
    /// By their rarity among paths.
    in_path,
    names_in_path,
    early,
    adjacent,
    adjacent_in_headings,
    in_one_window,
    title_is_asked,
    /// In any candidate of the same document.
    in_document,
    /// The share of their words that are sought.
    title_covered,
    heading_covered,
    opening,
    length,
    /// As in [`Nearness`], in tenths.
    similar,
    related,
    /// The title is the subject, with or without a qualifier, and with none.
    own_article,
    own_title,
    own_opening,
    /// The same, for a subject that the question does not name: an earlier search led to it.
    own_article_of_bridge,
    /// The same, for a subject of several words, or one that was written with a capital.
    own_article_of_phrase,
    own_article_of_name,
    subject_as_written,
    subject_in_title,
    subject_frequent,
    filters_passed,
}

impl Features {
    pub fn set_nearness(&mut self, nearness: &Nearness) {
        (self.similar, self.related) = (TENTHS * nearness.similar, TENTHS * nearness.related);
    }

    pub fn is_on_a_bridge(&self) -> bool {
        self.own_article_of_bridge > 0.0
    }
}

pub struct Command<'a> {
    pub subject: Option<&'a Term>,
    pub filters: Vec<(&'a Term, Spelled)>,
}

/// One for each of `passages`, with nothing of what a command adds.
pub fn features_of_words(passages: &[Passage], wording: &Wording) -> Vec<Features> {
    let usual_length =
        passages.iter().map(|one| one.body.len()).sum::<usize>() as f32 / passages.len() as f32;
    let scale = Scale::new(wording, usual_length.max(1.0));
    let (mut all, held): (Vec<Features>, Vec<WordSet>) =
        passages.iter().map(|one| scale.describe(one)).unzip();
    let share =
        |word: usize| held.iter().filter(|words| words.contains(word)).count() as f32 / held.len() as f32;
    let lacking: Vec<f32> = (0..wording.words.len()).map(|word| 1.0 - share(word)).collect();
    let mut documents = HashMap::<u64, WordSet>::new();
    for (passage, words) in passages.iter().zip(&held) {
        documents.entry(passage.document).or_default().extend(words.iter());
    }
    for ((features, passage), words) in all.iter_mut().zip(passages).zip(held) {
        features.distinctive = words.iter().map(|word| scale.weights[word] * lacking[word]).sum();
        features.in_document = scale.sum(&documents[&passage.document]);
    }
    all
}

/// One for each of `lines`, which `passages` were read from.
pub fn features(
    lines: &[&[u8]],
    passages: &[Passage],
    wording: &Wording,
    command: &Command,
) -> Vec<Features> {
    let mut all = features_of_words(passages, wording);
    let is_unasked = |of: &Term| {
        let named =
            |form| wording.words.iter().filter(move |one| count_words(form, one.word.written.as_bytes()) > 0);
        wording.words.iter().any(|one| one.is_asked())
            && of.forms().flat_map(named).any(|one| !one.is_asked())
    };
    let is_phrase = command.subject.is_some_and(|subject| subject.forms().any(|form| form.contains(&b' ')));
    let is_name = wording.words.first().is_some_and(|first| first.is_name);
    let is_bridge = command.subject.is_some_and(is_unasked);
    for ((features, passage), line) in all.iter_mut().zip(passages).zip(lines) {
        features.filters_passed =
            command.filters.iter().filter(|(term, spelled)| term.is_in(line, *spelled)).count() as f32;
        if let Some(subject) = command.subject {
            describe_subject(features, passage, subject);
            features.subject_as_written = number(subject.is_in(line, Spelled::AsWritten));
            features.own_article_of_bridge = features.own_article * number(is_bridge);
            features.own_article_of_phrase = features.own_article * number(is_phrase);
            features.own_article_of_name = features.own_article * number(is_name);
        }
    }
    all
}

fn describe_subject(features: &mut Features, passage: &Passage, subject: &Term) {
    let is_name = |title: &str| subject.names.iter().any(|name| name == title);
    features.own_article =
        number([&passage.title, passage.name(), passage.short_name()].into_iter().any(is_name));
    features.own_title = number(is_name(&passage.title));
    features.own_opening = features.own_article * features.opening;
    let count =
        |text: &str| subject.forms().map(|form| count_words(text.as_bytes(), form)).max().unwrap_or(0);
    features.subject_in_title = number(count(&passage.title) + count(&passage.headings) > 0);
    features.subject_frequent = 1.0 - 1.0 / (1 + count(&passage.body)) as f32;
}

struct Scale<'a> {
    wording: &'a Wording,
    /// What turns a rarity into a weight, so that long questions and short ones score alike.
    factor: f32,
    weights: Vec<f32>,
    usual_length: f32,
}

impl Scale<'_> {
    fn new(wording: &Wording, usual_length: f32) -> Scale<'_> {
        let rarities = wording.words.iter().map(|sought| sought.weight());
        let factor = 1.0 / rarities.clone().sum::<f32>().max(1.0).sqrt();
        Scale { wording, factor, weights: rarities.map(|rarity| rarity * factor).collect(), usual_length }
    }

    fn sum(&self, words: &WordSet) -> f32 {
        words.iter().map(|word| self.weights[word]).sum()
    }

    fn places(&self, text: &str) -> Vec<Vec<Range<usize>>> {
        self.wording.words.iter().map(|sought| sought.word.places(text).take(MOST_PLACES).collect()).collect()
    }

    /// The features that need no other candidate, and the words that it has.
    fn describe(&self, passage: &Passage) -> (Features, WordSet) {
        let [title, headings, body] =
            [&passage.title, &passage.headings, &passage.body].map(|text| self.places(text));
        let file_name = passage.path.rsplit('/').next().unwrap_or_default();
        let damping = 1.0 - LENGTH_EFFECT + LENGTH_EFFECT * passage.body.len() as f32 / self.usual_length;
        let (mut found, mut held) = (Features::default(), WordSet::default());
        for (index, (sought, &weight)) in self.wording.words.iter().zip(&self.weights).enumerate() {
            let (word, when) = (&sought.word, |holds: bool| weight * number(holds));
            let in_path = word.is_in_path(&passage.path);
            let fields = [
                (&title[index], &passage.title),
                (&headings[index], &passage.headings),
                (&body[index], &passage.body),
            ];
            let in_a_name = word.places_in_names(&passage.name_parts).next().is_some();
            if !in_path && !in_a_name && fields.iter().all(|(places, _)| places.is_empty()) {
                continue;
            }
            if !in_path && !passage.has_marks_of(sought.marked.as_slice()) {
                continue;
            }
            held.insert(index);
            let count = body[index].len().max(in_a_name as usize) as f32;
            found.frequent += when(!in_path) * count / (count + SATURATION * damping);
            found.anywhere += weight;
            found.names += when(sought.is_name);
            found.as_written += when(
                fields.iter().any(|(places, text)| places.iter().any(|at| text[at.clone()] == word.written)),
            );
            found.in_title += when(!title[index].is_empty());
            found.in_headings += when(!headings[index].is_empty());
            found.in_file_name += when(in_path && word.is_in_path(file_name));
            let of_path = number(in_path) * sought.rarity.in_paths * self.factor;
            found.in_path += of_path;
            found.names_in_path += of_path * number(sought.is_name);
            found.early += when(body[index].first().is_some_and(|at| at.start < OPENING));
        }
        for &(first, second) in &self.wording.pairs {
            let follows = |places: &[Vec<Range<usize>>]| {
                let is_next = |one: &Range<usize>, next: &Range<usize>| {
                    (one.start + 1..=one.end + PAIR_GAP).contains(&next.start)
                };
                places[first].iter().any(|one| places[second].iter().any(|next| is_next(one, next)))
            };
            let weight = (self.weights[first] + self.weights[second]) / 2.0;
            let in_body = weight * number(follows(&body));
            found.adjacent += in_body;
            // Most of its words are two syllables, with a space between them.
            if self.wording.matching.language == Language::VIETNAMESE {
                found.frequent += in_body;
            }
            found.adjacent_in_headings += weight * number(follows(&title) || follows(&headings));
        }
        found.in_one_window = self.best_window(&body);
        let span =
            [passage.name(), passage.short_name()].into_iter().find_map(|name| self.wording.span(name));
        found.title_is_asked = span.map_or(0.0, |span| self.sum(&span.words));
        found.title_covered = covered(&passage.title, 0..passage.name().len(), &title);
        let headings_end = passage.headings.find("]\n").unwrap_or(0);
        let last_heading = passage.headings[..headings_end].rfind(" > ").unwrap_or(0)..headings_end;
        found.heading_covered = covered(&passage.headings, last_heading, &headings);
        found.opening = number(if passage.path.is_empty() { is_opening(passage) } else { passage.is_first });
        found.length = (passage.body.len().clamp(200, 2000) as f32 / 500.0).ln();
        (found, held)
    }

    fn best_window(&self, places: &[Vec<Range<usize>>]) -> f32 {
        let mut starts = Vec::with_capacity(places.iter().map(Vec::len).sum());
        for (word, places) in places.iter().enumerate() {
            starts.extend(places.iter().map(|at| (at.start, word)));
        }
        starts.sort_unstable();
        let (mut best, mut end) = (0.0f32, 0);
        for (first, &(start, _)) in starts.iter().enumerate() {
            let more = starts[end..].iter().take_while(|(next, _)| *next < start + WINDOW).count();
            // A window that gains no word is part of the one before.
            if more > 0 {
                end += more;
                best = best.max(self.sum(&starts[first..end].iter().map(|&(_, word)| word).collect()));
            }
        }
        best
    }
}

/// The share of the words in a part of `text` that `places` are at.
fn covered(text: &str, part: Range<usize>, places: &[Vec<Range<usize>>]) -> f32 {
    let words = &text[part.clone()];
    let all = tokens(words).flat_map(|token| pieces(words, token)).filter(|piece| piece.len() > 2).count();
    let sought = places.iter().flatten().filter(|at| part.contains(&at.start)).count();
    (sought as f32 / all.max(1) as f32).min(1.0)
}

/// Whether it starts by naming its article's subject, perhaps with more names in between.
fn is_opening(passage: &Passage) -> bool {
    let (words, start) = (passage.short_name().split_whitespace(), opening(&passage.body));
    words
        .clone()
        .next()
        .zip(words.last())
        .is_some_and(|(first, last)| start.contains(last) && start.find(first).is_some_and(|at| at <= 8))
}

fn opening(text: &str) -> &str {
    (OPENING..text.len()).find(|&at| text.is_char_boundary(at)).map_or(text, |end| &text[..end])
}

fn number(holds: bool) -> f32 {
    holds as u8 as f32
}
