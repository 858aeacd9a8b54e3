//! One word of a question, in all its spellings.

use std::ops::Range;

use super::spelling::{Matching, Spelling};
use crate::pattern::RequiredText;

#[derive(Clone)]
pub struct Word {
    /// Folded.
    pub written: String,
    /// The written one is first.
    pub spellings: Vec<Spelling>,
}

impl Word {
    pub fn new(written: &str, matching: Matching) -> Word {
        Word { written: written.into(), spellings: vec![Spelling::new(written, matching)] }
    }

    /// `text` is folded, and may be several words.
    pub fn add_spelling(&mut self, text: &str, matching: Matching) {
        if !self.spellings.iter().any(|known| known.has_form(text)) {
            self.spellings.push(Spelling::new(text, matching));
        }
    }

    pub fn is_form_of(&self, other: &Word) -> bool {
        other.spellings[0].has_form(&self.written)
    }

    /// Where folded `text` has it: in order, for one spelling after another.
    pub fn places<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        self.spellings.iter().flat_map(move |spelling| spelling.places(text))
    }

    /// The same in the parts of names, as `name_parts_of_line` gives them.
    pub fn places_in_names<'a>(&'a self, parts: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        self.spellings
            .iter()
            .filter(move |one| one.is_sought_in_names && !parts.is_empty())
            .flat_map(move |one| one.places(parts))
    }

    pub fn is_sought_in_names(&self) -> bool {
        self.spellings.iter().any(|spelling| spelling.is_sought_in_names)
    }

    /// Folded text that lacks every root has no form of the word.
    pub fn has_root_in(&self, text: &[u8]) -> bool {
        self.spellings.iter().any(|spelling| spelling.find_root(text).is_some())
    }

    pub fn is_in_path(&self, path: &str) -> bool {
        self.spellings.iter().any(|spelling| spelling.is_in_path(path))
    }

    /// What a line holds if its text has the word, or with `in_paths` if its path does.
    pub(crate) fn required_text(&self, in_paths: bool) -> RequiredText {
        RequiredText::Any(self.spellings.iter().map(|spelling| spelling.required_text(in_paths)).collect())
    }
}
