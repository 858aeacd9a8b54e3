//! What a word index is asked, given the text that a line must hold.

use std::cmp::Reverse;
use std::ops::Range;

use super::index::WordIndex;
use super::keys::{Keys, are_neighbours, is_whole, keys_starting_with, length_of, title_key};
use super::line_set::LineSet;
use super::pairs::{KEPT, pair_key};
use super::postings::Postings;
use crate::pattern::{Case, RequiredText};

/// Too many words start with less than this, or with one less and a capital.
const SHORTEST_START: usize = 3;
/// The longest few words rule out nearly all that more would.
const MOST_WORDS: usize = 6;
const MOST_BRANCHES: usize = 32;
/// Words are read if that costs less than this for each line that they may rule out.
const COST_OF_A_LINE: usize = 1000;

/// A line passes if it has every word, and passes one query of each choice.
#[derive(Default)]
pub struct WordQuery {
    /// The likeliest to be rare come first.
    words: Vec<Sought>,
    choices: Vec<Vec<WordQuery>>,
}

#[derive(PartialEq, Eq)]
struct Sought {
    keys: Keys,
    has_capital: bool,
}

impl Sought {
    fn implies(&self, other: &Sought) -> bool {
        other.keys.contains(self.keys.start())
            && other.keys.contains(self.keys.end())
            && (self.has_capital || !other.has_capital)
    }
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
        query.words.sort_by_key(|word| (Reverse(length_of(*word.keys.start())), *word.keys.start()));
        query.words.dedup();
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
                self.add_words(&run.iter().map(role).collect::<Vec<_>>(), true);
            }
            RequiredText::Spelling { text, edges } => {
                let [before, after] = edges.map(|is_edge| is_edge.then_some((b' ', Role::Between)));
                let inner = text.iter().map(|&byte| (byte, Role::of(byte)));
                self.add_words(&before.into_iter().chain(inner).chain(after).collect::<Vec<_>>(), false);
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

    /// `is_raw` text is sought in the line as it is written, and other text once that is decoded.
    fn add_words(&mut self, text: &[(u8, Role)], is_raw: bool) {
        let is_in_word = |atom: &(u8, Role)| matches!(atom.1, Role::Capital | Role::InWord);
        let is_edge = |at: usize| text.get(at).is_some_and(|atom| atom.1 == Role::Between);
        let bytes: Vec<u8> = text.iter().map(|atom| atom.0).collect();
        // Where the last word is, if enough of its end is known for a pair.
        let (mut end, mut last_word) = (0, None::<Range<usize>>);
        for run in text.chunk_by(|one, next| is_in_word(one) && is_in_word(next)) {
            let word = end..end + run.len();
            end = word.end;
            if !is_in_word(&run[0]) {
                continue;
            }
            let (is_started, is_ended) = (is_edge(word.start.wrapping_sub(1)), is_edge(word.end));
            if let Some(last) = last_word
                .filter(|last| last.end + 1 == word.start && is_started && (is_ended || word.len() >= KEPT))
            {
                let pair = pair_key(&bytes, last.len(), last.end, word.len());
                self.words.extend(pair.map(|key| Sought { keys: key..=key, has_capital: false }));
            }
            let unsure = if is_raw { end_of_an_escape(&bytes[word.clone()]) } else { 0 };
            last_word = (is_started || word.len() - unsure >= KEPT).then(|| word.clone());
            let Some(start) = word.clone().find(|&at| is_started || text[at].1 == Role::Capital) else {
                continue;
            };
            let (keys, has_capital) =
                (keys_starting_with(&bytes[start..end]), text[start].1 == Role::Capital);
            if is_ended {
                self.words.push(Sought { keys: *keys.start()..=*keys.start(), has_capital });
            } else if end - start >= SHORTEST_START - has_capital as usize {
                self.words.push(Sought { keys, has_capital });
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
        let is_met = |word: &Sought| self.words.iter().any(|own| own.implies(word));
        other.choices.is_empty() && other.words.iter().all(is_met)
    }

    /// In order, the lines that pass, and perhaps some that are quicker to try than to rule out.
    pub fn lines(&self, index: &WordIndex) -> Option<Vec<u32>> {
        let mut each_word = Vec::with_capacity(self.words.len());
        for Sought { keys, has_capital } in &self.words {
            let mut postings = Postings::default();
            index.for_each_key(keys, *has_capital, |_, coding, bytes| postings.0.push((coding, bytes)))?;
            if postings.is_empty() {
                return Some(Vec::new());
            }
            each_word.push(postings);
        }
        each_word.sort_by_key(Postings::bytes);
        let mut passing = each_word.first().map(|rarest| rarest.list(index.lines));
        if let Some(lines) = &mut passing {
            for postings in &each_word[1..] {
                if postings.cost() < lines.len() * COST_OF_A_LINE {
                    let found = postings.has_each(lines, index.lines);
                    keep_where(lines, |at, _| found[at]);
                }
            }
        }
        for choice in &self.choices {
            if passing.as_ref().is_none_or(|lines| lines.len() > 4 * choice.len()) {
                let each_branch =
                    choice.iter().map(|branch| branch.lines(index)).collect::<Option<Vec<_>>>()?;
                let any = LineSet::of(&each_branch.concat(), index.lines);
                match &mut passing {
                    Some(lines) => keep_where(lines, |_, line| any.contains(line as usize)),
                    None => passing = Some(any.list()),
                }
            }
        }
        passing
    }

    /// For a query of one word in any of its forms. `is_form` judges each word that the index has whole, after its key.
    pub fn forms<'a>(
        &self,
        index: &WordIndex<'a>,
        is_form: &impl Fn(u64, &str) -> bool,
    ) -> Option<Postings<'a>> {
        let mut postings = Postings::default();
        if let Some(word) = self.words.first() {
            index.for_each_key(&word.keys, false, |key, coding, bytes| {
                if !is_whole(key)
                    || str::from_utf8(&key.to_be_bytes()[..length_of(key)])
                        .is_ok_and(|word| is_form(key, word))
                {
                    postings.0.push((coding, bytes));
                }
            })?;
        } else {
            for branch in &self.choices[0] {
                postings.add(branch.forms(index, is_form)?);
            }
        }
        Some(postings)
    }
}

/// `retain`, with no branch that depends on a line. `is_kept` gets its index too.
fn keep_where(lines: &mut Vec<u32>, is_kept: impl Fn(usize, u32) -> bool) {
    let mut kept = 0;
    for at in 0..lines.len() {
        let line = lines[at];
        lines[kept] = line;
        kept += is_kept(at, line) as usize;
    }
    lines.truncate(kept);
}

/// How many of the first bytes of `word` could end an escape, as the `t` of "the" does in `\the`.
fn end_of_an_escape(word: &[u8]) -> usize {
    let digits = |text: &[u8]| text.iter().take(4).take_while(|byte| byte.is_ascii_hexdigit()).count();
    match word {
        [b'n' | b'r' | b't', ..] => 1,
        [b'u', rest @ ..] => 1 + digits(rest),
        _ => digits(word),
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
            index.for_each_key(&(first.0..=last.0), false, |key, coding, bytes| {
                for &(_, weight) in heavy().filter(|title| title.0 == key) {
                    found.extend(
                        Postings(vec![(coding, bytes)])
                            .list(index.lines)
                            .into_iter()
                            .map(|line| (line, weight)),
                    );
                }
            })?;
        }
        Some(found)
    }
}
