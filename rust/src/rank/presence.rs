//! A quick score for a line, from the words that it has. The sketch can put a bound on it.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::Arc;

use super::name_parts::name_parts_of_line;
use super::passage::{Content, content_of};
use super::word::Word;
use super::wording::Wording;
use crate::pattern::{RequiredText, Spelled, Term};
use crate::sketch::title_after_quote;
use crate::text::fold_spelling;

/// All words together weigh no more, so that twice a sum of them fits a byte.
const WHOLE_WEIGHT: f32 = 112.0;
/// Any more words count only once the candidates are ranked.
pub const MOST_WORDS: usize = 24;
/// What a word scores for each unit of its weight: anywhere, and more in a title or a path, or repeated.
const PRESENT: u32 = 16;
/// What a line scores for having every word.
pub(super) const UNTITLED_WHOLE: u32 = PRESENT * WHOLE_WEIGHT as u32;
const NAMED: u32 = 4;
const REPEATED: u32 = 1;
const MOST_REPEATS: usize = 2;
const OWN_KEYS: [&str; 4] = ["id", "contents", "title", "text"];

/// The terms that a line must pass, each in some spellings.
pub struct RequiredTerms(pub Vec<(Arc<Term>, Spelled)>);

impl RequiredTerms {
    pub(super) fn is_in(&self, line: &[u8]) -> bool {
        self.0.iter().all(|(term, spelled)| term.is_in(line, *spelled))
    }

    pub(super) fn required_text(&self) -> RequiredText {
        RequiredText::All(self.0.iter().map(|(term, spelled)| term.required_text(*spelled)).collect())
    }
}

/// Scores the lines that a cover reads, and says what to ask the sketch for them.
pub struct PresenceScorer {
    wording: Arc<Wording>,
    /// Indexes of words, each with its weight. The heaviest come first.
    weights: Vec<(usize, u8)>,
    pub(super) required: RequiredTerms,
    /// A line also scores for where and how often it has a word. In a large corpus that would leave too
    /// many blocks to read.
    closely: bool,
}

impl PresenceScorer {
    pub fn new(wording: Arc<Wording>, required: RequiredTerms, closely: bool) -> PresenceScorer {
        let rarity = |index: usize| wording.words[index].rarity.in_text;
        let mut order: Vec<usize> = (0..wording.words.len()).collect();
        order.sort_by(|&one, &other| rarity(other).total_cmp(&rarity(one)));
        order.truncate(MOST_WORDS);
        let whole: f32 = order.iter().map(|&index| rarity(index)).sum();
        let spare = WHOLE_WEIGHT - order.len() as f32;
        let weights = order.iter().map(|&index| (index, 1 + (spare * rarity(index) / whole) as u8)).collect();
        PresenceScorer { wording, weights, required, closely }
    }

    /// Each word, whether a path counts as having it, and its weight. The heaviest come first.
    pub(super) fn words(&self) -> impl Iterator<Item = (&Word, bool, u8)> {
        self.weights.iter().map(|&(index, weight)| {
            let sought = &self.wording.words[index];
            (&sought.word, sought.rarity.in_paths > 0.0, weight)
        })
    }

    /// Each title that the question may name, with the weight that it adds.
    pub(super) fn titles(&self) -> impl Iterator<Item = (&str, u8)> {
        self.wording.spans.iter().map(|span| {
            let own = self.weights.iter().filter(|&&(index, _)| span.words.contains(index));
            (&*span.text, own.map(|&(_, weight)| weight).sum())
        })
    }

    pub(super) fn whole_weight(&self) -> u8 {
        self.weights.iter().map(|&(_, weight)| weight).sum()
    }

    /// The most that a line scores for each unit of weight.
    pub(super) fn most_a_unit(&self) -> u32 {
        PRESENT + if self.closely { NAMED + REPEATED * MOST_REPEATS as u32 } else { 0 }
    }

    /// Whether any line of folded `text` may score `least`. It is far quicker than scoring them.
    pub(super) fn may_score(&self, text: &[u8], may_be_titled: bool, least: u32) -> bool {
        let needed = least.div_ceil(self.most_a_unit() << may_be_titled as u32);
        let (mut found, mut possible) = (0, self.whole_weight() as u32);
        for &(index, weight) in &self.weights {
            if possible < needed || found >= needed {
                break;
            }
            match self.wording.words[index].word.has_root_in(text) {
                true => found += weight as u32,
                false => possible -= weight as u32,
            }
        }
        possible >= needed
    }

    /// `None` if the line lacks what is required, has none of the words, or scores less than `least`.
    pub(super) fn score(&self, line: &[u8], may_be_titled: bool, least: u32) -> Option<u32> {
        let folded = fold_spelling(line);
        if !may_be_titled && !self.may_score(&folded, false, least) {
            return None;
        }
        let folded = String::from_utf8(folded).expect("the fold replaces invalid bytes");
        let Content { text, path, body } = content_of(&folded);
        // The words of a title that is a span of the question count twice.
        let title = text.strip_prefix('"').and_then(|rest| title_after_quote(rest.as_bytes()));
        let title = title.and_then(|title| str::from_utf8(title.trim_ascii_end()).ok());
        let titled = title.and_then(|title| self.wording.span(title)).map(|span| &span.words);
        if may_be_titled && !self.may_score(folded.as_bytes(), titled.is_some(), least)
            || !self.required.is_in(line)
        {
            return None;
        }
        let name_parts = LazyCell::new(|| name_parts_of_line(line));
        let (most, mut score) = (self.most_a_unit(), 0);
        let mut possible = most * self.whole_weight() as u32 * if titled.is_none() { 1 } else { 2 };
        for &(index, weight) in &self.weights {
            if score + possible < least {
                return None;
            }
            possible -= most * weight as u32 * if titled.is_none() { 1 } else { 2 };
            let sought = &self.wording.words[index];
            let is_own_key = |place: &Range<usize>| {
                path.is_empty()
                    && text[place.end..].starts_with("\":")
                    && OWN_KEYS.contains(&&text[place.clone()])
            };
            let mut places = sought.word.places(text).filter(|place| !is_own_key(place));
            let first = places.next();
            let in_path = sought.rarity.in_paths > 0.0 && sought.word.is_in_path(path);
            let is_in_a_name = || {
                sought.word.is_sought_in_names()
                    && sought.word.has_root_in(text.as_bytes())
                    && sought.word.places_in_names(&name_parts).next().is_some()
            };
            if first.is_none() && !in_path && !is_in_a_name() {
                continue;
            }
            let mut points = PRESENT * (1 + titled.is_some_and(|words| words.contains(index)) as u32);
            if self.closely {
                points += NAMED * (in_path || first.is_some_and(|place| place.start < body)) as u32;
                points += REPEATED * places.take(MOST_REPEATS).count() as u32;
            }
            score += points * weight as u32;
        }
        (score >= least.max(1)).then_some(score)
    }
}
