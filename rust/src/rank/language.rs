//! Which language some text is in, and what the ranker knows of each: its stems and its function words.

use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;

use super::tokens::tokens;
use crate::text::folded;

/// Few other languages have any of these, and English prose is full of them.
const TELLING: [&str; 14] = [
    "the", "and", "with", "that", "you", "this", "which", "from", "its", "were", "what", "when", "how",
    "does",
];

const ENGLISH_WORDS: &str = "a about all also am an and any are as at be been being both but by can could d \
    did do does doing for from had has have he her him his how i if in into is it its ll m many me much my of \
    on or our re s she should so t than that the their them then there these they this those to us ve was we \
    were what when where whether which while who whom whose why will with would you your";
/// They only tell the language. Without its marks, nearly any syllable is also a word that matters.
const VIETNAMESE_WORDS: &str = "cua va duoc trong khong nhung nguoi cac mot voi cho nay khi nhu ngay cung";
/// A language is told by so many of a text's first words.
const WORDS_READ: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Language(usize);

/// Each one's code, its stemmer, and whether it writes a compound as one word. Those in Latin letters are first.
const LANGUAGES: [(&str, Option<Algorithm>, bool); 20] = [
    ("en", Some(Algorithm::English), false),
    ("vi", None, false),
    ("de", Some(Algorithm::German), true),
    ("es", Some(Algorithm::Spanish), false),
    ("fr", Some(Algorithm::French), false),
    ("it", Some(Algorithm::Italian), false),
    ("pt", Some(Algorithm::Portuguese), false),
    ("nl", Some(Algorithm::Dutch), true),
    ("sv", Some(Algorithm::Swedish), true),
    ("da", Some(Algorithm::Danish), true),
    ("no", Some(Algorithm::Norwegian), true),
    ("fi", Some(Algorithm::Finnish), true),
    ("hu", Some(Algorithm::Hungarian), true),
    ("ro", Some(Algorithm::Romanian), false),
    ("tr", Some(Algorithm::Turkish), false),
    ("ru", Some(Algorithm::Russian), false),
    ("ar", Some(Algorithm::Arabic), false),
    ("el", Some(Algorithm::Greek), false),
    ("ta", Some(Algorithm::Tamil), false),
    ("", None, false),
];
const IN_LATIN_LETTERS: usize = 15;

/// Each folded function word, with a bit for each language that has it.
static FUNCTION_WORDS: LazyLock<FxHashMap<String, u32>> = LazyLock::new(|| {
    let mut words = FxHashMap::default();
    for (index, (code, ..)) in LANGUAGES.iter().enumerate() {
        let listed: Vec<&str> = match Language(index) {
            Language::ENGLISH => ENGLISH_WORDS.split(' ').collect(),
            Language::VIETNAMESE => VIETNAMESE_WORDS.split(' ').collect(),
            _ => stop_words::lookup(code).unwrap_or_default().into(),
        };
        listed.iter().for_each(|word| *words.entry(folded(word.as_bytes())).or_default() |= 1 << index);
    }
    words
});

impl Language {
    pub const ENGLISH: Language = Language(0);
    pub const VIETNAMESE: Language = Language(1);
    pub const UNKNOWN: Language = Language(LANGUAGES.len() - 1);

    pub fn with_code(code: &str) -> Language {
        LANGUAGES.iter().position(|known| known.0 == code).map_or(Language::UNKNOWN, Language)
    }

    pub fn code(self) -> &'static str {
        LANGUAGES[self.0].0
    }

    /// Of folded text in Latin letters, if enough of its words are one language's function words.
    pub fn of_text(text: &str) -> Option<Language> {
        // This settles most lines of English far sooner.
        if text.contains(" of the ") || text.contains(" and the ") {
            return Some(Language::ENGLISH);
        }
        let words = tokens(text).map(|place| &text[place]);
        let mut words: Vec<&str> =
            words.filter(|word| !word.starts_with(char::is_numeric)).take(WORDS_READ).collect();
        words.sort_unstable();
        words.dedup();
        let (mut counts, mut own) = ([0; IN_LATIN_LETTERS], [0; IN_LATIN_LETTERS]);
        // A single letter is as likely to be an initial, or the name of a variable.
        for word in words.iter().filter(|word| word.len() > 1) {
            let languages = FUNCTION_WORDS.get(*word).unwrap_or(&0);
            let is_english = languages & 1 == 1 || *word == "no";
            for index in (0..IN_LATIN_LETTERS).filter(|index| languages >> index & 1 == 1) {
                counts[index] += 1;
                own[index] += (index == 0 || !is_english) as usize;
            }
        }
        // "Los Angeles" and "Las Vegas" do not make a table Spanish.
        let (index, &most) = counts.iter().enumerate().rev().max_by_key(|(_, count)| **count)?;
        (own[index] >= 2 && most >= 3 && most * 10 >= words.len()).then_some(Language(index))
    }

    /// That of one folded word in a question of this language. Any script but Latin tells its own.
    pub fn of_word(self, word: &str) -> Language {
        match word.chars().next().unwrap_or_default() {
            ..='\u{2af}' => self,
            '\u{370}'..='\u{3ff}' => Language::with_code("el"),
            '\u{400}'..='\u{4ff}' => Language::with_code("ru"),
            '\u{600}'..='\u{6ff}' => Language::with_code("ar"),
            '\u{b80}'..='\u{bff}' => Language::with_code("ta"),
            _ => Language::UNKNOWN,
        }
    }

    /// Those of English count in the others too, since people ask in it about files in any language.
    pub fn has_function_word(self, word: &str) -> bool {
        match self.of_word(word) {
            Language::VIETNAMESE => false,
            Language::ENGLISH => word.len() < 8 && ENGLISH_WORDS.split(' ').any(|known| known == word),
            own => FUNCTION_WORDS.get(word).is_some_and(|languages| languages & (1 << own.0 | 1) != 0),
        }
    }

    /// Of a folded word. `None` where no stemmer knows the language.
    pub fn stem(self, word: &str) -> Option<String> {
        let stemmer = Stemmer::create(LANGUAGES[self.0].1?);
        if self.code() != "ru" {
            return Some(stemmer.stem(word).into_owned());
        }
        // The fold takes the mark off "й", which ends many inflections and always follows a vowel.
        let marked = word.strip_suffix('и').filter(|rest| rest.ends_with(['ы', 'и', 'о', 'е']));
        Some(stemmer.stem(&marked.map_or(word.into(), |rest| format!("{rest}й"))).replace('й', "и"))
    }

    pub fn joins_words(self) -> bool {
        LANGUAGES[self.0].2
    }

    /// Whether its articles and prepositions are written as the start of the next word.
    pub fn has_prefixes(self) -> bool {
        self.code() == "ar"
    }
}

/// For a paragraph or more of lower-case text. A few words are too few to tell by.
pub fn is_english(text: &str) -> bool {
    let words = tokens(text).map(|place| &text[place]).filter(|word| !word.starts_with(char::is_numeric));
    let (telling, all) =
        words.fold((0, 0), |(telling, all), word| (telling + TELLING.contains(&word) as usize, all + 1));
    telling * 50 >= all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_tells_its_language_and_a_row_of_figures_none() {
        for (text, code) in [
            ("the rent is due in may", Some("en")),
            ("die miete wird im marz abgebucht", Some("de")),
            ("el alquiler se paga por adelantado en marzo", Some("es")),
            ("le loyer est payable au debut du mois", Some("fr")),
            ("ban co the dung the trong ngay cua minh", Some("vi")),
            ("total | 12 | 14 | de", None),
            ("to do: no milk, no eggs, do laundry", None),
            ("ann | los angeles | bob | las vegas", None),
        ] {
            assert_eq!(Language::of_text(text).map(Language::code), code, "{text}");
        }
    }
}
