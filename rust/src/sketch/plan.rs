//! The rows of a sketch that a search reads, and their order.

use std::cmp::Reverse;

use super::Sketch;
use super::grams::{Grams, add_name, add_names, add_titles, add_words};
use crate::fold::{fold_case, plain_byte};
use crate::need::{Case, Need};

/// Each row halves the false candidates, so more than this only re-reads the true ones.
const MOST_ROWS: usize = 48;

/// A block survives if it has every row, and passes one plan of each choice.
#[derive(Default)]
pub struct Plan {
    /// Each after a guess at how much it rules out. The strongest come first.
    pub rows: Vec<(usize, u16)>,
    pub choices: Vec<Vec<Plan>>,
}

impl Grams for Plan {
    fn add(&mut self, hash: u64, weight: u8, strength: usize) {
        // An n-gram's later rows rank lower, so that the first rows read come from several.
        self.rows.extend(
            (0..weight as usize).map(|part| (strength.saturating_sub(part), (hash >> (16 * part)) as u16)),
        );
    }
}

impl Plan {
    /// `None` if the sketch can rule out nothing.
    pub fn new(need: &Need, sketch: &Sketch) -> Option<Plan> {
        let mut plan = Plan::default();
        plan.gather(need, sketch);
        plan.rows.sort_by_key(|&(strength, _)| Reverse(strength));
        for (strength, row) in std::mem::take(&mut plan.rows) {
            let row = row & (sketch.header.geometry.rows - 1) as u16;
            if plan.rows.len() < MOST_ROWS && !plan.has(row) {
                plan.rows.push((strength, row));
            }
        }
        (!plan.is_empty()).then_some(plan)
    }

    fn has(&self, row: u16) -> bool {
        self.rows.iter().any(|known| known.1 == row)
    }

    fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.choices.is_empty()
    }

    fn gather(&mut self, need: &Need, sketch: &Sketch) {
        let (weights, rows) = (&*sketch.weights, sketch.header.geometry.rows);
        let bytes = |atoms: &[(u8, Case)]| atoms.iter().map(|&(byte, _)| byte).collect::<Vec<u8>>();
        let plain = |text: &[u8]| text.iter().map(|&byte| plain_byte(byte)).collect::<Vec<u8>>();
        match need {
            Need::Text(run) => {
                // Part of a character folds differently alone than it does in the text.
                for chunk in bytes(run).utf8_chunks() {
                    let mut folded = Vec::new();
                    fold_case(chunk.valid().as_bytes(), &mut folded);
                    add_words(&folded, weights, rows, self);
                }
                for exact in run.split(|&(_, case)| case != Case::Exact).map(bytes) {
                    add_names(&exact, &plain(&exact), self);
                }
            }
            Need::Spelling { folded, capital, word } => {
                let text = plain(folded);
                let edge = |end: Option<&u8>| {
                    vec![b' '; (*word && text.is_ascii() && end.is_some_and(u8::is_ascii_alphanumeric)) as usize]
                };
                let ended = [text.clone(), edge(text.last())].concat();
                add_words(&[edge(text.first()), ended].concat(), weights, rows, self);
                add_titles(folded, self);
                if *capital {
                    add_name(&text, self);
                }
            }
            Need::All(parts) => parts.iter().for_each(|part| self.gather(part, sketch)),
            Need::Any(branches) => {
                // One branch that rules out nothing makes the whole choice useless.
                if let Some(plans) = branches.iter().map(|branch| Plan::new(branch, sketch)).collect() {
                    self.add_choice(plans);
                }
            }
        }
    }

    /// Rows that every branch has are read once, before any branch.
    fn add_choice(&mut self, mut plans: Vec<Plan>) {
        let shared = |&&(_, row): &&(usize, u16)| plans.iter().all(|plan| plan.has(row));
        let rows = plans.first().map_or(Vec::new(), |first| first.rows.iter().filter(shared).copied().collect());
        let common = Plan { rows, choices: Vec::new() };
        plans.iter_mut().for_each(|plan| plan.rows.retain(|&(_, row)| !common.has(row)));
        self.rows.extend(common.rows);
        if !plans.iter().any(Plan::is_empty) {
            self.choices.push(plans);
        }
    }
}
