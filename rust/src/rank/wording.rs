//! The words that passages are ranked by: those of a question, and those of its command.

use std::ops::Range;

use super::folded;
use super::language::is_function_word;
use super::tokens::{pieces, tokens};
use super::vocabulary::Rarity;
use super::word::Word;

/// Of a long question, the words after these are left out.
const MOST_WORDS: usize = 64;
const MOST_WORDS_OF_A_TITLE: usize = 7;
const MOST_SPANS: usize = 96;

pub struct Sought {
    pub word: Word,
    pub rarity: Rarity,
    /// It was written with a capital or a digit, as names are.
    pub is_name: bool,
    pub is_asked: bool,
}

/// Consecutive words, which a title may be.
pub struct Span {
    pub text: String,
    /// A bit for each of its words.
    pub words: u64,
}

pub struct Wording {
    pub words: Vec<Sought>,
    /// Words that follow one another, but for function words.
    pub pairs: Vec<(usize, usize)>,
    pub spans: Vec<Span>,
}

impl Wording {
    /// All words are as rare as one another, until their `rarity` is set.
    pub fn new(question: &str, command: &[String], english: bool) -> Wording {
        let mut wording = Wording { words: Vec::new(), pairs: Vec::new(), spans: Vec::new() };
        for keeps_function_words in [false, true] {
            if wording.words.is_empty() {
                command.iter().for_each(|text| wording.add(text, false, english, keeps_function_words));
                // The fold would take a backslash for the start of an escape.
                wording.add(&question.replace('\\', " "), true, english, keeps_function_words);
            }
        }
        // A title is more often a few words than many.
        wording.spans.sort_by_key(|span| span.words.count_ones());
        wording.spans.truncate(MOST_SPANS);
        wording
    }

    fn add(&mut self, written: &str, is_asked: bool, english: bool, keeps_function_words: bool) {
        let text = folded(written.as_bytes());
        let with_case = |is_marked: fn(&str) -> bool| -> Vec<String> {
            let marked = tokens(written).map(|token| &written[token]).filter(|token| is_marked(token));
            marked.map(|token| folded(token.as_bytes())).collect()
        };
        let names = with_case(|token| token.contains(|one: char| one.is_uppercase() || one.is_numeric()));
        let acronyms = with_case(|token| token.len() > 1 && token.chars().all(char::is_uppercase));
        let is_shouted = !written.contains(char::is_lowercase) && acronyms.len() > 1;
        let mut read: Vec<(Range<usize>, Option<usize>)> = Vec::new();
        for place in tokens(&text).flat_map(|token| pieces(&text, token)).take(4 * MOST_WORDS) {
            let token = &text[place.clone()];
            let is_among = |known: &[String]| known.iter().any(|one| one == token);
            let counts =
                keeps_function_words || !is_function_word(token) || is_among(&acronyms) && !is_shouted;
            let word = counts.then(|| Word::new(token, english));
            read.push((place, word.and_then(|word| self.index_of(word, is_among(&names), is_asked))));
        }
        let order: Vec<usize> = read.iter().filter_map(|(_, index)| *index).collect();
        for pair in order.windows(2).map(|pair| (pair[0], pair[1])) {
            if pair.0 != pair.1 && !self.pairs.contains(&pair) {
                self.pairs.push(pair);
            }
        }
        for (first, (start, _)) in read.iter().enumerate() {
            let mut words = 0;
            for (end, index) in read[first..].iter().take(MOST_WORDS_OF_A_TITLE) {
                words |= index.map_or(0, |index| 1 << index);
                let span = &text[start.start..end.end];
                if words != 0 && !span.contains(['"', '(', ',', '\n']) && self.span(span).is_none() {
                    self.spans.push(Span { text: span.into(), words });
                }
            }
        }
    }

    fn index_of(&mut self, word: Word, is_name: bool, is_asked: bool) -> Option<usize> {
        let index = self.words.iter().position(|known| word.is_form_of(&known.word)).or_else(|| {
            (self.words.len() < MOST_WORDS).then(|| {
                let rarity = Rarity::UNKNOWN;
                self.words.push(Sought { word, rarity, is_name, is_asked: false });
                self.words.len() - 1
            })
        })?;
        self.words[index].is_asked |= is_asked;
        Some(index)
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
        let mut places = Vec::new();
        for (index, sought) in self.words.iter().enumerate() {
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

    fn words(question: &str) -> Vec<String> {
        Wording::new(question, &[], true).words.into_iter().map(|sought| sought.word.written).collect()
    }

    #[test]
    fn function_words_count_only_as_acronyms_or_alone() {
        assert_eq!(words("Who leases the US lease in FY22?"), ["leases", "us", "fy22"]);
        assert_eq!(words("The Who"), ["the", "who"]);
    }

    #[test]
    fn places_are_in_characters_of_the_text_as_written() {
        let places = Wording::new("cafe lease", &[], true).places_in("ﬁne Cafe\u{301} Leasing");
        assert_eq!(places, [(4, 9, 0), (10, 17, 1)]);
    }
}
