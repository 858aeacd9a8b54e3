//! What a word index is asked, given the text that a line must hold.

use std::cmp::Reverse;

use super::index::WordIndex;
use super::keys::{Keys, are_neighbours, is_whole, keys_starting_with, length_of, title_key};
use super::line_set::LineSet;
use super::postings::Postings;
use crate::pattern::{Case, RequiredText};

/// Too many words start with less than this.
const SHORTEST_START: usize = 3;
/// The longest few words rule out nearly all that more would.
const MOST_WORDS: usize = 6;
const MOST_BRANCHES: usize = 32;
/// About how many nanoseconds it takes to fetch and try a line, which is what ruling one out saves.
const COST_OF_A_LINE: usize = 200;

/// A line passes if it has a key in each range, and passes one query of each choice.
#[derive(Default)]
pub struct WordQuery {
    /// The likeliest to be rare come first.
    words: Vec<Keys>,
    choices: Vec<Vec<WordQuery>>,
}

/// What one byte of required text is in the decoded line.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Capital,
    /// A digit, or a letter that may be small.
    InWord,
    Between,
    Unknown,
}

impl Role {
    fn of(byte: u8) -> Role {
        match byte {
            b'A'..=b'Z' => Role::Capital,
            b'a'..=b'z' | b'0'..=b'9' => Role::InWord,
            _ => Role::Between,
        }
    }
}

impl WordQuery {
    /// `None` if the index can rule out nothing.
    pub fn new(required: &RequiredText) -> Option<WordQuery> {
        let mut query = WordQuery::default();
        query.gather(required);
        query.words.sort_by_key(|keys| (Reverse(length_of(*keys.start())), *keys.start(), *keys.end()));
        query.words.dedup_by_key(|keys| *keys.start());
        query.words.truncate(MOST_WORDS);
        (!query.words.is_empty() || !query.choices.is_empty()).then_some(query)
    }

    fn gather(&mut self, required: &RequiredText) {
        match required {
            RequiredText::Literal(run) => {
                // An escape, or a character outside ASCII, may decode to a letter or to nothing.
                let role = |&(byte, case): &(u8, Case)| match case {
                    _ if byte == b'\\' || !byte.is_ascii() => (byte, Role::Unknown),
                    Case::Unicode => (byte, Role::Unknown),
                    Case::Ascii => (byte, Role::InWord),
                    Case::Exact => (byte, Role::of(byte)),
                };
                self.add_words(&run.iter().map(role).collect::<Vec<_>>());
            }
            RequiredText::Spelling { text, edges } => {
                let [before, after] = edges.map(|is_edge| is_edge.then_some((b' ', Role::Between)));
                let inner = text.iter().map(|&byte| (byte, Role::of(byte)));
                self.add_words(&before.into_iter().chain(inner).chain(after).collect::<Vec<_>>());
            }
            RequiredText::All(parts) => parts.iter().for_each(|part| self.gather(part)),
            RequiredText::Any(branches) if branches.len() <= MOST_BRANCHES => {
                if let Some(branches) = branches.iter().map(WordQuery::new).collect() {
                    self.add_choice(branches);
                }
            }
            RequiredText::Any(_) => {}
        }
    }

    fn add_words(&mut self, text: &[(u8, Role)]) {
        let is_in_word = |atom: &(u8, Role)| matches!(atom.1, Role::Capital | Role::InWord);
        let mut end = 0;
        for run in text.chunk_by(|one, next| is_in_word(one) && is_in_word(next)) {
            let is_at_start = end > 0 && text[end - 1].1 == Role::Between;
            end += run.len();
            let start = if is_at_start { Some(0) } else { run.iter().position(|atom| atom.1 == Role::Capital) };
            let Some(start) = start.filter(|_| is_in_word(&run[0])) else { continue };
            let word: Vec<u8> = run[start..].iter().map(|atom| atom.0).collect();
            let keys = keys_starting_with(&word);
            if text.get(end).is_some_and(|after| after.1 == Role::Between) {
                self.words.push(*keys.start()..=*keys.start());
            } else if word.len() >= SHORTEST_START {
                self.words.push(keys);
            }
        }
    }

    /// The spellings of one text mostly have the same words, so a branch that implies another is dropped.
    fn add_choice(&mut self, branches: Vec<WordQuery>) {
        let mut kept: Vec<WordQuery> = Vec::new();
        for branch in branches {
            if !kept.iter().any(|known| branch.implies(known)) {
                kept.retain(|known| !known.implies(&branch));
                kept.push(branch);
            }
        }
        if let [only] = &mut kept[..] {
            self.words.append(&mut only.words);
            self.choices.append(&mut only.choices);
        } else {
            self.choices.push(kept);
        }
    }

    fn implies(&self, other: &WordQuery) -> bool {
        let is_met = |keys: &Keys| self.words.iter().any(|own| keys.contains(own.start()) && keys.contains(own.end()));
        other.choices.is_empty() && other.words.iter().all(is_met)
    }

    /// The lines that pass, and perhaps some that are quicker to try than to rule out. The inner `None`
    /// is no line at all, and the outer is damage.
    pub fn lines(&self, index: &WordIndex) -> Option<Option<LineSet>> {
        let mut each_word = Vec::with_capacity(self.words.len());
        for keys in &self.words {
            let mut postings = Postings::default();
            index.for_each_key(keys, |_, coding, bytes| postings.0.push((coding, bytes)))?;
            if postings.is_empty() {
                return Some(None);
            }
            each_word.push(postings);
        }
        each_word.sort_by_key(Postings::cost);
        let (mut passing, mut count) = (None::<LineSet>, usize::MAX);
        let mut narrow = |mut lines: LineSet| {
            passing.iter().for_each(|earlier| lines.keep_only(earlier));
            passing.insert(lines).count()
        };
        for postings in &each_word {
            if postings.cost() / COST_OF_A_LINE < count {
                count = narrow(postings.lines(index.lines));
            }
        }
        for choice in &self.choices {
            if count > choice.len() {
                let mut any = LineSet::empty(index.lines);
                for branch in choice {
                    branch.lines(index)?.iter().for_each(|lines| any.add_all(lines));
                }
                count = narrow(any);
            }
        }
        Some(passing.filter(|_| count > 0))
    }

    /// For a query of one word in any of its forms. `is_form` judges each word that the index has whole, after its key.
    pub fn forms<'a>(&self, index: &WordIndex<'a>, is_form: &impl Fn(u64, &str) -> bool) -> Option<Postings<'a>> {
        let mut postings = Postings::default();
        if let Some(keys) = self.words.first() {
            index.for_each_key(keys, |key, coding, bytes| {
                if !is_whole(key) || str::from_utf8(&key.to_be_bytes()[..length_of(key)]).is_ok_and(|word| is_form(key, word)) {
                    postings.0.push((coding, bytes));
                }
            })?;
        } else {
            for branch in &self.choices[0] {
                postings.0.extend(branch.forms(index, is_form)?.0);
            }
        }
        Some(postings)
    }
}

/// Some titles, each with a weight.
pub struct TitleQuery(Vec<(u64, u8)>);

impl TitleQuery {
    /// The titles are folded.
    pub fn new<'a>(titles: impl Iterator<Item = (&'a str, u8)>) -> TitleQuery {
        let mut keys: Vec<_> = titles.map(|(title, weight)| (title_key(title.as_bytes()), weight)).collect();
        keys.sort_unstable();
        TitleQuery(keys)
    }

    /// The lines that may have a title of at least the `least` weight, each with that weight.
    pub fn lines(&self, index: &WordIndex, least: u32) -> Option<Vec<(u32, u8)>> {
        let mut found = Vec::new();
        for group in self.0.chunk_by(|one, next| are_neighbours(one.0, next.0)) {
            let heavy = || group.iter().filter(|&&(_, weight)| weight as u32 >= least);
            let Some((first, last)) = heavy().next().zip(heavy().next_back()) else { continue };
            index.for_each_key(&(first.0..=last.0), |key, coding, bytes| {
                for &(_, weight) in heavy().filter(|title| title.0 == key) {
                    Postings(vec![(coding, bytes)]).for_each(|line| found.push((line as u32, weight)));
                }
            })?;
        }
        Some(found)
    }
}
