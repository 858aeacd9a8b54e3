//! The words that passages are ranked by: those of a question, and those of its command.

use std::collections::HashSet;
use std::ops::Range;

use super::language::Language;
use super::name_parts::name_parts;
use super::spelling::Matching;
use super::tokens::{pieces, tokens, with_marks};
use super::vocabulary::Rarity;
use super::word::Word;
use super::word_set::WordSet;
use crate::text::folded;

/// A wording with more words is long. Of a command, the words after these are left out.
const MOST_WORDS_IF_SHORT: usize = 64;
/// Text without spaces has a piece for each character. With more than this, it takes too long to rank by
/// them all, so each piece starts where the last one ended.
const MOST_OVERLAPPING: usize = 2048;
/// In words.
const STRETCH: usize = 24;
const MOST_WORDS_OF_A_TITLE: usize = 7;
/// The sketch is asked for each span of a short wording, or of a part of a long one.
const MOST_SPANS: usize = 96;

#[derive(Clone)]
pub struct QueryWord {
    pub word: Word,
    pub rarity: Rarity,
    /// It was written with a capital or a digit, as names are.
    pub is_name: bool,
    /// How often the question has it. A command's word may not be there at all.
    pub times_asked: u32,
    /// In Vietnamese that was typed with its marks, the words of the question that fold to this one.
    pub marked: Vec<String>,
}

impl QueryWord {
    pub fn is_asked(&self) -> bool {
        self.times_asked > 0
    }

    /// A long question repeats what it is about, so that counts for up to twice as much. So does a whole
    /// date or code, which must outweigh its parts in any order.
    pub fn weight(&self) -> f32 {
        let times = self.times_asked.max(1) as f32;
        self.rarity.in_text
            * if self.word.spellings[0].is_phrase() { 2.0 } else { 2.0 * times / (times + 1.0) }
    }
}

/// Consecutive words, which a title may be.
pub struct Span {
    pub text: String,
    pub words: WordSet,
}

pub struct Wording {
    pub words: Vec<QueryWord>,
    /// Words that follow one another, but for function words.
    pub pairs: Vec<(usize, usize)>,
    pub spans: Vec<Span>,
    pub matching: Matching,
}

impl Wording {
    /// All words are as rare as one another, until their `rarity` is set.
    pub fn new(question: &str, command: &[String], matching: Matching) -> Wording {
        let mut wording = Wording { words: Vec::new(), pairs: Vec::new(), spans: Vec::new(), matching };
        for keeps_function_words in [false, true] {
            if wording.words.is_empty() {
                command.iter().for_each(|text| wording.add(text, false, keeps_function_words));
                // The fold would take a backslash for the start of an escape.
                wording.add(&question.replace('\\', " "), true, keeps_function_words);
            }
        }
        if matching.language == Language::VIETNAMESE && !question.is_ascii() {
            for word in tokens(question).map(|place| &question[place]) {
                let index = wording.position(&Word::new(&folded(word.as_bytes()), matching));
                index.into_iter().for_each(|index| wording.words[index].marked.push(with_marks(word)));
            }
        }
        // A title is more often a few words than many.
        wording.spans.sort_by_key(|span| span.words.iter().count());
        if !wording.is_long() {
            wording.spans.truncate(MOST_SPANS);
        }
        wording
    }

    /// Lets each of the folded `others` stand for `written`, which is some folded text of the question.
    ///
    /// Text of several words becomes a word itself, and stands for each of its own too. So a passage with a
    /// version or a date outranks one that has the same numbers in another order.
    pub fn add_spellings(&mut self, written: &str, others: &[String]) {
        let (whole, matching) = (Word::new(written, self.matching), self.matching);
        let parts = tokens(written).map(|part| Word::new(&written[part], matching));
        let mut indexes: Vec<usize> = parts.filter_map(|part| self.position(&part)).collect();
        indexes.sort_unstable();
        indexes.dedup();
        // One word more must not make the wording a long one.
        if whole.spellings[0].is_phrase() && self.words.len() != MOST_WORDS_IF_SHORT {
            indexes.extend(self.index_of(whole, true, true));
        }
        for index in indexes {
            for spelling in others.iter().map(String::as_str).chain([written]).filter(|one| !one.is_empty()) {
                self.words[index].word.add_spelling(spelling, matching);
            }
        }
    }

    pub fn is_long(&self) -> bool {
        self.words.len() > MOST_WORDS_IF_SHORT
    }

    /// Only the words at `indexes`, which rise.
    pub fn part(&self, indexes: &[usize]) -> Wording {
        let place = |word: usize| indexes.binary_search(&word).ok();
        let renumbered = |span: &Span| {
            Some(Span {
                words: span.words.iter().map(place).collect::<Option<_>>()?,
                text: span.text.clone(),
            })
        };
        Wording {
            words: indexes.iter().map(|&index| self.words[index].clone()).collect(),
            pairs: self.pairs.iter().filter_map(|&(first, second)| place(first).zip(place(second))).collect(),
            spans: self.spans.iter().filter_map(renumbered).take(MOST_SPANS).collect(),
            matching: self.matching,
        }
    }

    /// Overlapping parts that each have the words of a sentence or two. A short wording has none.
    pub fn stretches(&self) -> impl Iterator<Item = Wording> {
        let starts =
            (0..if self.is_long() { self.words.len() - STRETCH / 2 } else { 0 }).step_by(STRETCH / 2);
        starts.map(|start| self.part(&Vec::from_iter(start..self.words.len().min(start + STRETCH))))
    }

    fn add(&mut self, written: &str, is_asked: bool, keeps_function_words: bool) {
        let text = folded(written.as_bytes());
        let with_case = |is_marked: fn(&str) -> bool| -> Vec<String> {
            let marked = tokens(written).map(|token| &written[token]).filter(|token| is_marked(token));
            marked.map(|token| folded(token.as_bytes())).collect()
        };
        let names = with_case(|token| token.contains(|one: char| one.is_uppercase() || one.is_numeric()));
        let acronyms = with_case(|token| token.len() > 1 && token.chars().all(char::is_uppercase));
        let is_shouted = !written.contains(char::is_lowercase) && acronyms.len() > 1;
        let mut read: Vec<(Range<usize>, Option<usize>)> = Vec::new();
        let most = if is_asked { usize::MAX } else { 4 * MOST_WORDS_IF_SHORT };
        let places: Vec<_> = tokens(&text).flat_map(|token| pieces(&text, token)).take(most).collect();
        let may_overlap = places.len() <= MOST_OVERLAPPING;
        for place in places {
            if !may_overlap && read.last().is_some_and(|(last, _)| place.start < last.end) {
                continue;
            }
            let token = &text[place.clone()];
            let is_among = |known: &[String]| known.iter().any(|one| one == token);
            let counts = keeps_function_words
                || !self.matching.language.has_function_word(token)
                || is_among(&acronyms) && !is_shouted;
            let word = counts.then(|| Word::new(token, self.matching));
            read.push((place, word.and_then(|word| self.index_of(word, is_among(&names), is_asked))));
        }
        let order: Vec<usize> = read.iter().filter_map(|(_, index)| *index).collect();
        for pair in order.windows(2).map(|pair| (pair[0], pair[1])) {
            if pair.0 != pair.1 && !self.pairs.contains(&pair) {
                self.pairs.push(pair);
            }
        }
        let mut known: HashSet<&str> = self.spans.iter().map(|span| &*span.text).collect();
        let mut spans = Vec::new();
        for (first, (start, _)) in read.iter().enumerate() {
            let mut words = WordSet::default();
            for (end, index) in read[first..].iter().take(MOST_WORDS_OF_A_TITLE) {
                words.extend(*index);
                let span = &text[start.start..end.end];
                if !words.is_empty() && !span.contains(['"', '(', ',', '\n']) && known.insert(span) {
                    spans.push(Span { text: span.into(), words: words.clone() });
                }
            }
        }
        self.spans.extend(spans);
    }

    fn index_of(&mut self, word: Word, is_name: bool, is_asked: bool) -> Option<usize> {
        let index = self.position(&word).or_else(|| {
            (is_asked || self.words.len() < MOST_WORDS_IF_SHORT).then(|| {
                let rarity = Rarity::UNKNOWN;
                self.words.push(QueryWord { word, rarity, is_name, times_asked: 0, marked: Vec::new() });
                self.words.len() - 1
            })
        })?;
        self.words[index].times_asked += is_asked as u32;
        Some(index)
    }

    fn position(&self, word: &Word) -> Option<usize> {
        self.words.iter().position(|known| word.is_form_of(&known.word))
    }

    /// The tokens of its `question` that are wholly made of the words at `indexes`, once each. So a run of a
    /// script without spaces needs all its pieces there, since one piece may straddle two words.
    pub fn as_written<'a>(&self, question: &'a str, indexes: &[usize]) -> Vec<&'a str> {
        let (chosen, mut named): (WordSet, _) = (indexes.iter().copied().collect(), HashSet::new());
        let is_named = |token: &Range<usize>| {
            let text = folded(question[token.clone()].as_bytes());
            let index_of = |piece: Range<usize>| {
                let piece =
                    Some(&text[piece]).filter(|piece| !self.matching.language.has_function_word(piece))?;
                self.position(&Word::new(piece, self.matching)).filter(|&index| chosen.contains(index))
            };
            let words: Option<Vec<usize>> =
                tokens(&text).flat_map(|token| pieces(&text, token)).map(index_of).collect();
            // The start of "isn't" is a function word too.
            let is_negation = ["'t", "’t"].iter().any(|end| question[token.end..].starts_with(end));
            words.is_some_and(|words| !words.is_empty() && !is_negation && named.insert(words))
        };
        tokens(question).filter(is_named).map(|token| &question[token]).collect()
    }

    pub fn span(&self, title: &str) -> Option<&Span> {
        self.spans.iter().find(|span| span.text == title)
    }

    /// Where `text`, which is not folded, has each word: its first character, the next after it, and the word.
    pub fn places_in(&self, text: &str) -> Vec<(usize, usize, usize)> {
        let (mut whole, mut origins) = (String::new(), Vec::new());
        for (index, character) in text.chars().enumerate() {
            match character {
                'a'..='z' | ' ' => whole.push(character),
                _ => whole += &folded(character.encode_utf8(&mut [0; 4]).as_bytes()),
            }
            origins.resize(whole.len(), index);
        }
        origins.push(text.chars().count());
        let one_byte_each: Vec<u8> =
            text.chars().map(|one| if one.is_ascii() { one as u8 } else { b' ' }).collect();
        let parts = if self.matching.inside_words { name_parts(&one_byte_each) } else { Vec::new() };
        let parts: Vec<_> =
            parts.into_iter().map(|part| (folded(&one_byte_each[part.clone()]), part)).collect();
        let mut places = Vec::new();
        for (index, sought) in self.words.iter().enumerate() {
            let own = parts.iter().filter(|(part, _)| sought.word.places_in_names(part).next().is_some());
            places.extend(own.map(|(_, part)| (part.start, part.end, index)));
            places.extend(sought.word.places(&whole).map(|place| {
                (origins[place.start], origins[place.end].max(origins[place.end - 1] + 1), index)
            }));
        }
        places.sort_unstable();
        places
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ENGLISH: Matching = Matching { language: Language::ENGLISH, inside_words: true };

    fn words(question: &str) -> Vec<String> {
        Wording::new(question, &[], ENGLISH).words.into_iter().map(|sought| sought.word.written).collect()
    }

    #[test]
    fn function_words_count_only_as_acronyms_or_alone() {
        assert_eq!(words("Who leases the US lease in FY22?"), ["leases", "us", "fy22"]);
        assert_eq!(words("The Who"), ["the", "who"]);
    }

    #[test]
    fn places_are_in_characters_of_the_text_as_written() {
        let places = Wording::new("cafe lease", &[], ENGLISH).places_in("ﬁne Cafe\u{301} Leasing é endLease");
        assert_eq!(places, [(4, 9, 0), (10, 17, 1), (23, 28, 1)]);
    }
}
