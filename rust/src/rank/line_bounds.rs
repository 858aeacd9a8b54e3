//! Asks a word index which lines may have enough of a question's words, without reading any of them.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::presence::PresenceScorer;
use super::spelling::Spelling;
use crate::sketch::{LineSet, Postings, TitleQuery, WordIndex, WordQuery};

/// So few lines are scored sooner than the words are looked up.
const FEW_LINES: usize = 6;
/// With more lines than this, it is quicker to weigh all of a segment's at once than each in turn.
const MANY_LINES: usize = 1500;

#[derive(Clone, Copy)]
pub struct Bounded {
    /// Its number in the segment.
    pub line: u32,
    /// The most weight that it may have.
    pub bound: u8,
    pub may_be_titled: bool,
}

struct Sought {
    spellings: Vec<SoughtSpelling>,
    weight: u8,
}

struct SoughtSpelling {
    spelling: Spelling,
    query: WordQuery,
    /// Whether each word with the same root is a form of it. Every segment has much the same, and stemming is slow.
    judged: Mutex<BTreeMap<u64, bool>>,
}

impl Sought {
    fn postings<'a>(&self, index: &WordIndex<'a>) -> Option<Postings<'a>> {
        let mut postings = Postings::default();
        for SoughtSpelling { spelling, query, judged } in &self.spellings {
            // A phrase is looked up by one of its words, which is no form of it.
            let is_form = |text: &str| spelling.is_phrase() || spelling.places(text).next().is_some();
            let found = query.forms(index, &|key, text| {
                *judged.lock().unwrap().entry(key).or_insert_with(|| is_form(text))
            });
            postings.add(found?);
        }
        Some(postings)
    }
}

pub struct LineBounds {
    required: Option<WordQuery>,
    /// The heaviest come first.
    words: Vec<Sought>,
    titles: TitleQuery,
}

impl LineBounds {
    /// `None` if some word is of a kind that the index does not have.
    pub fn new(scorer: &PresenceScorer) -> Option<LineBounds> {
        let words = scorer.words().map(|(word, in_paths, weight)| {
            let spellings = word.spellings.iter().map(|spelling| {
                let query =
                    WordQuery::new(&spelling.required_text(in_paths)).filter(|_| spelling.is_indexed())?;
                Some(SoughtSpelling { spelling: spelling.clone(), query, judged: Mutex::default() })
            });
            Some(Sought { spellings: spellings.collect::<Option<_>>()?, weight })
        });
        Some(LineBounds {
            words: words.collect::<Option<_>>()?,
            required: WordQuery::new(&scorer.required.required_text()),
            titles: TitleQuery::new(scorer.titles()),
        })
    }

    /// The lines that may have the `needed` weight, which is at least 1. `None` if the index is damaged.
    pub fn reaching(&self, needed: u32, index: &WordIndex) -> Option<Vec<Bounded>> {
        let required = match &self.required {
            Some(query) => Some(query.lines(index)?),
            None => None,
        };
        let whole = self.words.iter().map(|sought| sought.weight).sum::<u8>();
        if let Some(few) = required.as_ref().filter(|lines| lines.len() <= FEW_LINES) {
            return Some(
                few.iter().map(|&line| Bounded { line, bound: 2 * whole, may_be_titled: true }).collect(),
            );
        }
        let mut titled = self.titles.lines(index, needed.saturating_sub(whole as u32))?;
        titled.retain(|(line, _)| required.as_ref().is_none_or(|lines| lines.binary_search(line).is_ok()));

        let mut read = Vec::new();
        let mut lines = match required {
            _ if needed > whole as u32 => Vec::new(),
            Some(required) if required.len() <= MANY_LINES => required,
            required => {
                let required = required.map(|lines| LineSet::of(&lines, index.lines));
                self.untitled_reaching(needed, index, required, &mut read)?.list()
            }
        };
        if !titled.is_empty() {
            lines.extend(titled.iter().map(|&(line, _)| line));
            lines.sort();
            lines.dedup();
        }
        let mut left = Remaining { bounds: vec![(whole, false); lines.len()], lines, needed };
        // A line has one title, so only the heaviest that it may have counts.
        for (line, weight) in titled {
            let own = &mut left.bounds[left.lines.partition_point(|&one| one < line)];
            *own = (own.0.max(whole + weight), true);
        }

        for (having, weight) in &read {
            left.lower(*weight, |_, line| having.contains(line as usize));
        }
        for sought in &self.words[read.len()..] {
            if left.lines.len() <= 1 {
                break;
            }
            let found = sought.postings(index)?.has_each(&left.lines, index.lines);
            left.lower(sought.weight, |at, _| found[at]);
        }
        let bounded = |(line, (bound, may_be_titled))| Bounded { line, bound, may_be_titled };
        Some(left.lines.into_iter().zip(left.bounds).map(bounded).collect())
    }

    /// Those of the `required` lines that may have the `needed` weight with no title's help. `read` gets
    /// the lines and the weight of each word that it takes to tell, from the heaviest on.
    fn untitled_reaching(
        &self,
        needed: u32,
        index: &WordIndex,
        required: Option<LineSet>,
        read: &mut Vec<(LineSet, u8)>,
    ) -> Option<LineSet> {
        let lines_of = |sought: &Sought| Some((sought.postings(index)?.lines(index.lines), sought.weight));
        let unread =
            |count: usize| self.words[count..].iter().map(|sought| sought.weight as u32).sum::<u32>();
        // Such a line has one of the heaviest words, since the others together weigh too little.
        let mut chosen = LineSet::empty(index.lines);
        while unread(read.len()) >= needed {
            read.push(lines_of(&self.words[read.len()])?);
            chosen.add_all(&read[read.len() - 1].0);
        }
        required.iter().for_each(|required| chosen.keep_only(required));
        if chosen.count() > MANY_LINES {
            for sought in &self.words[read.len()..] {
                read.push(lines_of(sought)?);
            }
            chosen.keep_heavy(read, needed as u8);
        }
        Some(chosen)
    }
}

/// The lines that may yet have the `needed` weight, in order.
struct Remaining {
    lines: Vec<u32>,
    /// Of each line, with whether it may be titled.
    bounds: Vec<(u8, bool)>,
    needed: u32,
}

impl Remaining {
    /// Takes `weight` from the lines that lack a word, and drops those that fall short. No branch depends on a line.
    fn lower(&mut self, weight: u8, has_word: impl Fn(usize, u32) -> bool) {
        let mut kept = 0;
        for at in 0..self.lines.len() {
            let (line, (bound, may_be_titled)) = (self.lines[at], self.bounds[at]);
            let bound = bound - weight * !has_word(at, line) as u8;
            (self.lines[kept], self.bounds[kept]) = (line, (bound, may_be_titled));
            kept += (bound as u32 >= self.needed) as usize;
        }
        self.lines.truncate(kept);
        self.bounds.truncate(kept);
    }
}
