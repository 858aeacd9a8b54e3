//! One word of a question, and the forms in which a text may have it.

use std::ops::Range;

use memchr::memmem::Finder;
use rust_stemmers::{Algorithm, Stemmer};

use super::tokens::{Script, script, starts_token, token_end};
use crate::need::Need;

/// A shorter root starts too many other words.
const SHORTEST_ROOT: usize = 4;
/// In characters, where no stemmer knows the language: what a root leaves off, and what may follow it.
const ENDING_CUT: usize = 2;
const LONGEST_ENDING: usize = 4;

enum Forms {
    /// The root alone or with an "s", and the word as it was written.
    Plural,
    /// The words that start with the root and have this English stem.
    Stem(String),
    ShortEndings,
    /// The root wherever it stands, in a script without spaces.
    Anywhere,
}

pub struct Word {
    /// Folded.
    pub written: String,
    root: Finder<'static>,
    forms: Forms,
}

impl Word {
    pub fn new(written: &str, english: bool) -> Word {
        let (root, forms) = match written.chars().next().and_then(script) {
            Some(Script::Unspaced(_)) => (written, Forms::Anywhere),
            _ if written.contains(char::is_numeric) || written.chars().count() < SHORTEST_ROOT => {
                (written, Forms::Plural)
            }
            _ if english && written.is_ascii() => english_root(written),
            _ => {
                let kept = SHORTEST_ROOT.max(written.chars().count() - ENDING_CUT);
                let end = written.char_indices().nth(kept).map_or(written.len(), |(at, _)| at);
                (&written[..end], Forms::ShortEndings)
            }
        };
        Word { written: written.into(), root: Finder::new(root).into_owned(), forms }
    }

    pub fn is_form_of(&self, other: &Word) -> bool {
        other.places(&self.written).any(|place| place.len() == self.written.len())
    }

    /// Where folded `text` has it.
    pub fn places<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        self.root.find_iter(text.as_bytes()).filter_map(move |start| {
            let root_end = start + self.root.needle().len();
            if matches!(self.forms, Forms::Anywhere) {
                return Some(start..root_end);
            }
            let end = starts_token(text, start).then(|| token_end(text, start))?;
            let (token, ending) = (&text[start..end], &text[root_end..end]);
            let is_form = token == self.written
                || match &self.forms {
                    Forms::Stem(known) => ending.len() < 12 && stem(token) == *known,
                    Forms::ShortEndings => ending.chars().count() <= LONGEST_ENDING,
                    _ => ending.is_empty() || ending == "s" && self.root.needle().len() > 1,
                };
            is_form.then_some(start..end)
        })
    }

    /// Folded text that lacks the root has no form of the word.
    pub fn has_root_in(&self, text: &[u8]) -> bool {
        self.root.find(text).is_some()
    }

    /// Names of files run words together, as in "COCACOLA_2017".
    pub fn is_in_path(&self, path: &str) -> bool {
        self.places(path).next().is_some()
            || self.written.len() >= SHORTEST_ROOT && path.contains(self.written.as_str())
    }

    /// What a line holds if its text has the word, or with `in_paths` if its path does.
    pub(crate) fn need(&self, in_paths: bool) -> Need {
        let root = self.root.needle();
        let text = |text: &[u8], word| Need::Spelling { text: text.to_vec(), word };
        // The sketch sees the edge of a word only if that is ASCII.
        if !self.written.is_ascii() || in_paths && self.written.len() >= SHORTEST_ROOT {
            return text(root, false);
        }
        match self.forms {
            Forms::Plural => Need::Any(
                [root, &[root, b"s"].concat(), self.written.as_bytes()].map(|form| text(form, true)).into(),
            ),
            _ => text(&[b" ", root].concat(), false),
        }
    }
}

fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

fn english_root(written: &str) -> (&str, Forms) {
    let stem = stem(written);
    let shared = written.bytes().zip(stem.bytes()).take_while(|(one, other)| one == other).count();
    // "study" has "studies", and "lease" has "leasing".
    let varies = shared > SHORTEST_ROOT && written[..shared].ends_with(['e', 'i']);
    match &written[..shared - varies as usize] {
        root if root.len() >= SHORTEST_ROOT => (root, Forms::Stem(stem)),
        root if root == stem && root.len() == 3 => (root, Forms::Plural),
        root if root.len() == 3 || stem.len() == 3 && root.len() == 2 => (root, Forms::Stem(stem)),
        _ => (written, Forms::Plural),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(word: &str, english: bool, text: &str) -> Vec<String> {
        Word::new(word, english).places(text).map(|place| text[place].to_string()).collect()
    }

    #[test]
    fn a_word_is_found_in_its_forms_and_not_inside_others() {
        assert_eq!(found("leases", true, "leasing, release, least, lease"), ["leasing", "lease"]);
        assert_eq!(found("studied", true, "study student studies"), ["study", "studies"]);
        assert_eq!(found("war", true, "wars ward postwar war"), ["wars", "war"]);
        assert_eq!(found("2023", true, "120234 2023 20230"), ["2023"]);
        assert_eq!(found("fristen", false, "frist, fristverlangerung"), ["frist"]);
        assert_eq!(found("договора", true, "договор, договором"), ["договор", "договором"]);
        assert_eq!(found("契約", true, "賃貸契約書"), ["契約"]);
    }
}
