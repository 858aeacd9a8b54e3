//! Scores candidates by their text alone: neither ids nor places in the file count.

use memchr::{memchr, memchr_iter};

use super::term::{Spelled, Term, count_words};
use crate::fold::fold_spelling;

/// An article's first passage names its subject within this many characters.
const OPENING: usize = 80;

/// A term, and the spellings in which it counts.
pub type Sought<'a> = (&'a Term, Spelled);

pub struct Candidate<'a> {
    pub(super) line: &'a [u8],
    /// Both folded.
    pub(super) title: String,
    text: String,
    /// What tells it from another passage with the same title.
    pub(super) identity: &'a [u8],
}

impl<'a> Candidate<'a> {
    pub fn new(line: &'a [u8], title: &str, text: &str, identity: &'a [u8]) -> Candidate<'a> {
        Candidate { line, title: folded(title.as_bytes()), text: folded(text.as_bytes()), identity }
    }

    /// A shortcut for `{"id": "1", "contents": "Title\ntext"}`, which is every line of wiki-18. Folding
    /// decodes JSON's escapes, so it needs no parser. Any other line is for `Passage.parse` to read.
    pub fn of_plain_record(line: &'a [u8]) -> Option<Candidate<'a>> {
        let id = line.strip_prefix(br#"{"id": ""#)?;
        let contents =
            id[memchr(b'"', id)?..].strip_prefix(br#"", "contents": ""#)?.strip_suffix(br#""}"#)?;
        let is_escaped =
            |at: usize| contents[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
        if !memchr_iter(b'"', contents).all(is_escaped) {
            return None;
        }
        let whole = folded(contents);
        let (title, text) = whole.split_once('\n').unwrap_or(("", &whole));
        let title = title.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(title);
        Some(Candidate { line, title: title.into(), text: text.into(), identity: contents })
    }

    pub fn for_subject(&self, subject: &Term, filters: &[Sought]) -> f64 {
        let is_name = |title: &str| subject.names.iter().any(|name| name == title);
        // Its title is the subject, as in "Heat", "Heat (1995 film)" or "Paris, Texas".
        let own = [&self.title, self.name(), before_comma(&self.title)].into_iter().any(is_name);
        let written = subject.is_in(self.line, Spelled::AsWritten);
        let of_filter = |&(term, spelled): &Sought| {
            when(term.is_in(self.line, spelled), 3.0) + 0.5 * self.relevance(term)
        };
        when(own, 100.0)
            + when(is_name(&self.title), 1.0)
            + when(written, if own { 1.0 } else { 10.0 })
            + (self.relevance(subject) + when(self.is_opening(), if own { 4.0 } else { 1.5 }))
            + filters.iter().map(of_filter).sum::<f64>()
    }

    /// For an absent phrase: rare terms count most, and so does a title made of its words.
    pub fn for_words(&self, phrase: &Term, rarities: &[(Sought, f64)]) -> f64 {
        let held = rarities.iter().filter(|((term, spelled), _)| term.is_in(self.line, *spelled));
        let name = self.name().as_bytes();
        held.map(|((term, _), rarity)| rarity * (1.0 + 0.15 * self.relevance(term))).sum::<f64>()
            + when(!name.is_empty() && phrase.forms().any(|form| count_words(form, name) > 0), 4.0)
            + when(self.is_opening(), 1.5)
    }

    /// From 0 to about 8: in the title, as a whole word, often, and early.
    fn relevance(&self, term: &Term) -> f64 {
        let of_form = |form: &[u8]| {
            let count = count_words(self.text.as_bytes(), form) as f64;
            let first = memchr::memmem::find(self.text.as_bytes(), form);
            let early = first.is_some_and(|at| at < leading(&self.text, OPENING).len());
            let share =
                || String::from_utf8_lossy(form).chars().count() as f64 / self.title.chars().count() as f64;
            let in_title =
                if count_words(self.title.as_bytes(), form) > 0 { 2.0 + 2.0 * share() } else { 0.0 };
            3.0 * count / (count + 1.0) + when(early, 1.0) + in_title
        };
        term.forms().map(of_form).fold(0.0, f64::max)
    }

    /// Whether it starts by naming its article's subject, perhaps with more names in between.
    fn is_opening(&self) -> bool {
        let (words, start) = (before_comma(self.name()).split_whitespace(), leading(&self.text, OPENING));
        words.clone().next().zip(words.last()).is_some_and(|(first, last)| {
            start.contains(last) && leading(start, first.chars().count() + 8).contains(first)
        })
    }

    /// The title without a qualifier in parentheses.
    fn name(&self) -> &str {
        self.title
            .split_once(" (")
            .filter(|_| self.title.ends_with(')'))
            .map_or(&self.title, |(name, _)| name)
    }
}

fn folded(text: &[u8]) -> String {
    String::from_utf8(fold_spelling(text)).expect("the fold replaces invalid bytes")
}

fn when(holds: bool, points: f64) -> f64 {
    if holds { points } else { 0.0 }
}

fn before_comma(title: &str) -> &str {
    title.split_once(", ").map_or(title, |(name, _)| name)
}

fn leading(text: &str, characters: usize) -> &str {
    text.char_indices().nth(characters).map_or(text, |(end, _)| &text[..end])
}
