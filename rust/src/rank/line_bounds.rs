//! Asks a word index which lines may have enough of a question's words, without reading any of them.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::presence::PresenceScorer;
use super::word::Word;
use crate::sketch::{LineSet, Postings, TitleQuery, WordIndex, WordQuery};

/// About how many nanoseconds it takes to fetch and score a line, which is what ruling one out saves.
const COST_OF_A_LINE: usize = 1000;

#[derive(Clone, Copy)]
pub struct Bounded {
    /// Its number in the segment.
    pub line: u32,
    /// The most weight that it may have.
    pub bound: u8,
    pub may_be_titled: bool,
}

struct Sought {
    word: Word,
    query: WordQuery,
    weight: u8,
    /// Whether each word with the same root is a form of it. Every segment has much the same, and stemming is slow.
    judged: Mutex<BTreeMap<u64, bool>>,
}

impl Sought {
    fn postings<'a>(&self, index: &WordIndex<'a>) -> Option<Postings<'a>> {
        self.query.forms(index, &|key, text| {
            *self.judged.lock().unwrap().entry(key).or_insert_with(|| self.word.places(text).next().is_some())
        })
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
        let words = scorer.words().map(|(word, required, weight)| {
            let query = WordQuery::new(&required).filter(|_| word.written.is_ascii())?;
            Some(Sought { word: word.clone(), query, weight, judged: Mutex::default() })
        });
        Some(LineBounds {
            words: words.collect::<Option<_>>()?,
            required: WordQuery::new(&scorer.required.required_text()),
            titles: TitleQuery::new(scorer.titles()),
        })
    }

    /// The lines that may have the `needed` weight, in order. `None` if the index is damaged.
    pub fn reaching(&self, needed: u32, index: &WordIndex) -> Option<Vec<Bounded>> {
        let required = match self.required.as_ref().map(|query| query.lines(index)) {
            Some(Some(None)) => return Some(Vec::new()),
            Some(found) => found?,
            None => None,
        };
        let whole: u32 = self.words.iter().map(|sought| sought.weight as u32).sum();
        let mut titled = self.titles.lines(index, needed.saturating_sub(whole))?;
        titled.sort_unstable();

        // A line with no title needs one of the heaviest words, since the others together weigh too little.
        let (mut heaviest, mut rest, mut any) = (Vec::new(), whole, LineSet::empty(index.lines));
        while rest >= needed && heaviest.len() < self.words.len() {
            let sought = &self.words[heaviest.len()];
            let lines = sought.postings(index)?.lines(index.lines);
            any.add_all(&lines);
            heaviest.push(lines);
            rest -= sought.weight as u32;
        }
        titled.iter().for_each(|&(line, _)| any.insert(line as usize));
        required.iter().for_each(|required| any.keep_only(required));
        let listed = any.list(0..index.lines).into_iter();
        let mut lines: Vec<_> = listed.map(|line| Bounded { line, bound: whole as u8, may_be_titled: false }).collect();
        // A line has one title, and its heaviest comes last.
        for (line, weight) in titled {
            if let Ok(at) = lines.binary_search_by_key(&line, |one| one.line) {
                lines[at] = Bounded { line, bound: whole as u8 + weight, may_be_titled: true };
            }
        }

        for (sought, having) in self.words.iter().zip(&heaviest) {
            lower(&mut lines, having, sought.weight, needed);
        }
        for sought in &self.words[heaviest.len()..] {
            if lines.len() <= 1 {
                break;
            }
            let postings = sought.postings(index)?;
            if postings.cost() < lines.len() * COST_OF_A_LINE {
                lower(&mut lines, &postings.lines(index.lines), sought.weight, needed);
            }
        }
        Some(lines)
    }
}

/// Takes `weight` from the lines that lack a word, and drops those that fall short. No branch depends on a line.
fn lower(lines: &mut Vec<Bounded>, having: &LineSet, weight: u8, needed: u32) {
    let mut kept = 0;
    for at in 0..lines.len() {
        let mut one = lines[at];
        one.bound -= weight * !having.contains(one.line as usize) as u8;
        lines[kept] = one;
        kept += (one.bound as u32 >= needed) as usize;
    }
    lines.truncate(kept);
}
