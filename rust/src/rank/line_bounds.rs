//! Asks a word index which lines may have enough of a question's words, without reading any of them.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::presence::PresenceScorer;
use super::word::Word;
use crate::sketch::{LineSet, Postings, TitleQuery, WordIndex, WordQuery};

/// About how many nanoseconds it takes to fetch and score a line, which is what ruling one out saves.
const COST_OF_A_LINE: usize = 1000;
/// So few lines are scored sooner than the words are looked up.
const FEW_LINES: usize = 12;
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

    /// The lines that may have the `needed` weight, which is at least 1. `None` if the index is damaged.
    pub fn reaching(&self, needed: u32, index: &WordIndex) -> Option<Vec<Bounded>> {
        let required = match self.required.as_ref().map(|query| query.lines(index)) {
            Some(Some(None)) => return Some(Vec::new()),
            Some(found) => found?,
            None => None,
        };
        let whole = self.words.iter().map(|sought| sought.weight).sum::<u8>();
        let count = required.as_ref().map_or(usize::MAX, LineSet::count);
        let bounded = |lines: &LineSet, bound, may_be_titled| -> Vec<Bounded> {
            lines
                .list(0..index.lines)
                .into_iter()
                .map(|line| Bounded { line, bound, may_be_titled })
                .collect()
        };
        if let Some(required) = required.as_ref().filter(|_| count <= FEW_LINES) {
            return Some(bounded(required, 2 * whole, true));
        }
        let mut titled = self.titles.lines(index, needed.saturating_sub(whole as u32))?;
        titled.retain(|&(line, _)| required.as_ref().is_none_or(|required| required.contains(line as usize)));
        titled.sort_unstable();

        let mut read = Vec::new();
        let mut chosen = match required {
            Some(required) if count <= MANY_LINES && needed <= whole as u32 => required,
            required => self.untitled_reaching(needed, index, required, &mut read)?,
        };
        titled.iter().for_each(|&(line, _)| chosen.insert(line as usize));
        let mut lines = bounded(&chosen, whole, false);
        // A line has one title, and its heaviest comes last.
        for (line, weight) in titled {
            let at = lines.partition_point(|one| one.line < line);
            lines[at] = Bounded { line, bound: whole + weight, may_be_titled: true };
        }

        read.iter().for_each(|(having, weight)| lower(&mut lines, having, *weight, needed));
        for sought in &self.words[read.len()..] {
            if lines.len() <= 2 {
                break;
            }
            let postings = sought.postings(index)?;
            if postings.cost() < lines.len() * COST_OF_A_LINE {
                lower(&mut lines, &postings.lines(index.lines), sought.weight, needed);
            }
        }
        Some(lines)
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
