//! The rows of a sketch that a search reads, and their order.

use std::cmp::Reverse;

use super::grams::{FIRST_BUCKET, Grams, add_names, add_titles, add_words, row_offset};
use super::open::Sketch;
use crate::pattern::{Case, RequiredText};
use crate::text::{fold_case, plain_byte};

/// Each row halves the false candidates, so more than this only re-reads the true ones.
const MOST_ROWS: usize = 48;
const MOST_SUMMARISED: usize = 6;

/// A block survives if it has every row, and passes one plan of each choice.
#[derive(Default)]
pub struct Plan {
    /// Each after a guess at how much it rules out. The strongest come first.
    pub rows: Vec<(usize, u16)>,
    /// Words of the summary, and the bits that a lane must have in each.
    pub summarised: Vec<(usize, u64)>,
    pub choices: Vec<Vec<Plan>>,
}

/// Turns slots into rows.
struct RowCollector<'a> {
    plan: &'a mut Plan,
    sketch: &'a Sketch,
}

impl Grams for RowCollector<'_> {
    fn last_row(&self) -> u16 {
        (self.sketch.header.geometry.rows - 1) as u16
    }

    fn add(&mut self, slot: u16, strength: usize) {
        let Some(bucket) = (slot as usize).checked_sub(FIRST_BUCKET) else {
            return self.plan.rows.extend((slot <= self.last_row()).then_some((strength, slot)));
        };
        let (weight, rows) = (self.sketch.weights[bucket], self.sketch.header.geometry.rows);
        // A bucket's later rows rank lower, so that the first rows read come from several.
        for part in 0..weight {
            let row = (bucket + row_offset(bucket, part, rows)) % rows;
            self.plan.rows.push(((2 * weight - part) as usize, row as u16));
        }
    }

    fn summarise(&mut self, index: usize, bits: u64) {
        self.plan.summarised.push((index % self.sketch.header.geometry.summary_words(), bits));
    }
}

impl Plan {
    /// `None` if the sketch can rule out nothing.
    pub fn new(required: &RequiredText, sketch: &Sketch) -> Option<Plan> {
        let mut plan = Plan::default();
        plan.gather(required, sketch);
        plan.rows.sort_by_key(|&(strength, _)| Reverse(strength));
        for (strength, row) in std::mem::take(&mut plan.rows) {
            if plan.rows.len() < MOST_ROWS && !plan.has(row) {
                plan.rows.push((strength, row));
            }
        }
        plan.summarised.sort_by_key(|&(word, bits)| (Reverse(bits.count_ones()), word, bits));
        plan.summarised.dedup();
        plan.summarised.truncate(MOST_SUMMARISED);
        (!plan.is_empty()).then_some(plan)
    }

    fn has(&self, row: u16) -> bool {
        self.rows.iter().any(|known| known.1 == row)
    }

    fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.summarised.is_empty() && self.choices.is_empty()
    }

    fn gather(&mut self, required: &RequiredText, sketch: &Sketch) {
        let clues = &mut RowCollector { plan: self, sketch };
        let bytes = |atoms: &[(u8, Case)]| atoms.iter().map(|&(byte, _)| byte).collect::<Vec<u8>>();
        let plain = |text: &[u8]| text.iter().map(|&byte| plain_byte(byte)).collect::<Vec<u8>>();
        match required {
            RequiredText::Literal(run) => {
                // Part of a character folds differently alone than it does in the text.
                for chunk in bytes(run).utf8_chunks() {
                    let mut folded = Vec::new();
                    fold_case(chunk.valid().as_bytes(), &mut folded);
                    add_words(&folded, clues);
                }
                for exact in run.split(|&(_, case)| case != Case::Exact).map(bytes) {
                    add_names(&exact, &plain(&exact), clues);
                }
            }
            RequiredText::Spelling { text, edges } => {
                add_titles(text, clues);
                let edge = |is_edge: bool, end: Option<&u8>| {
                    let is_edge = is_edge && text.is_ascii() && end.is_some_and(u8::is_ascii_alphanumeric);
                    vec![b' '; is_edge as usize]
                };
                let padded =
                    [edge(edges[0], text.first()), text.clone(), edge(edges[1], text.last())].concat();
                // A quote may be escaped or doubled in the text, so no n-gram can be taken across one.
                for piece in padded.split(|&byte| byte == b'"') {
                    add_words(&plain(piece), clues);
                    add_names(piece, &plain(piece), clues);
                }
            }
            RequiredText::All(parts) => parts.iter().for_each(|part| self.gather(part, sketch)),
            RequiredText::Any(branches) if branches.len() == 1 => self.gather(&branches[0], sketch),
            RequiredText::Any(branches) => {
                // One branch that rules out nothing makes the whole choice useless.
                if let Some(plans) = branches.iter().map(|branch| Plan::new(branch, sketch)).collect() {
                    self.add_choice(plans);
                }
            }
        }
    }

    /// Rows that every branch has are read once, before any branch.
    fn add_choice(&mut self, mut plans: Vec<Plan>) {
        let mut common = Plan::default();
        if let [first, others @ ..] = &plans[..] {
            common.rows.extend(first.rows.iter().filter(|one| others.iter().all(|plan| plan.has(one.1))));
            let is_shared = |one: &&(usize, u64)| others.iter().all(|plan| plan.summarised.contains(one));
            common.summarised.extend(first.summarised.iter().filter(is_shared));
        }
        for plan in &mut plans {
            plan.rows.retain(|&(_, row)| !common.has(row));
            plan.summarised.retain(|one| !common.summarised.contains(one));
        }
        self.rows.extend(common.rows);
        self.summarised.extend(common.summarised);
        if !plans.iter().any(Plan::is_empty) {
            self.choices.push(plans);
        }
    }
}
