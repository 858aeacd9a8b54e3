//! One search's use of a sketch: the rows to read, and the blocks that survive them.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::cast_slice;

use super::Sketch;
use super::format::{LANE_BLOCKS, LANE_BYTES, MOST_LANES};
use super::grams::{Grams, add_folded, add_names, add_titles};
use super::trust::Current;
use crate::fold::fold_case;
use crate::need::{Case, Need};
use crate::places::ones;

/// Each row halves the false candidates, so more than this only re-reads the true ones.
const MOST_ROWS: usize = 48;
/// Rows are read this many at a time, so that their cache misses overlap.
const ROWS_AT_ONCE: usize = 4;
const LONGEST_RANGE: usize = 64 << 10;

type Lane = [u64; LANE_BYTES / 8];

/// A block survives if it has every row, and passes one plan of each choice.
#[derive(Default)]
struct Plan {
    rows: Vec<u16>,
    choices: Vec<Vec<Plan>>,
}

#[derive(Clone)]
struct Survivors {
    lanes: [Lane; MOST_LANES],
    /// One bit for each lane that has any block left. Other lanes hold rubbish.
    live: u64,
}

pub struct Sieve {
    sketch: Arc<Sketch>,
    plan: Plan,
}

pub struct Candidates<'a> {
    /// Runs of blocks, as offsets in the corpus.
    pub ranges: Vec<Range<usize>>,
    pub may_have_odd_letters: bool,
    line_counts: &'a [u16],
    start: usize,
    block_bytes: usize,
}

impl Candidates<'_> {
    /// The lines that start in a range of whole blocks.
    pub fn lines_in(&self, range: Range<usize>) -> u64 {
        let block = |offset: usize| (offset - self.start).div_ceil(self.block_bytes);
        self.line_counts[block(range.start)..block(range.end)].iter().map(|&count| count as u64).sum()
    }
}

impl Sieve {
    /// `None` if the sketch can rule out nothing.
    pub fn new(sketch: Arc<Sketch>, need: &Need) -> Option<Sieve> {
        Plan::new(need, &sketch).map(|plan| Sieve { sketch, plan })
    }

    /// From one lane to one segment.
    pub fn unit_sizes(&self) -> Range<usize> {
        self.sketch.header.geometry.lane_span()..self.sketch.header.geometry.segment_span()
    }

    pub fn was_cut(&self) -> bool {
        self.sketch.mapping.was_cut()
    }

    /// `unit` starts at a lane and stays in its segment. `None` if it must be scanned.
    pub fn candidates(&self, unit: Range<usize>, numbered: bool) -> Option<Candidates<'_>> {
        let geometry = self.sketch.header.geometry;
        let segment =
            self.sketch.segment(unit.start / geometry.segment_span()).filter(|s| s.entry.plain == 1)?;
        let (start, block_bytes) = (segment.place.covers.start, geometry.block_bytes);
        let lanes =
            (unit.start - start) / geometry.lane_span()..(unit.end - start).div_ceil(geometry.lane_span());
        let live = (u64::MAX >> (64 - lanes.len())) << lanes.start;
        let mut survivors = Survivors { lanes: [[u64::MAX; 8]; MOST_LANES], live };
        self.plan.apply(&segment, &mut survivors)?;
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for lane in ones(survivors.live) {
            for (index, &word) in survivors.lanes[lane].iter().enumerate() {
                for at in ones(u64::from_le(word))
                    .map(|bit| start + (lane * LANE_BLOCKS + index * 64 + bit) * block_bytes)
                {
                    let end = unit.end.min(at + block_bytes);
                    match ranges.last_mut() {
                        _ if at >= end => {}
                        Some(last) if last.end == at && last.len() < LONGEST_RANGE => last.end = end,
                        _ => ranges.push(at..end),
                    }
                }
            }
        }
        let line_counts = if numbered { cast_slice(segment.part(geometry.rows)?) } else { &[][..] };
        let may_have_odd_letters = segment.entry.odd_letters == 1;
        Some(Candidates { ranges, may_have_odd_letters, line_counts, start, block_bytes })
    }
}

/// Rows that every matching block has, each after a guess at how much it rules out.
#[derive(Default)]
struct Clues(Vec<(usize, u16)>);

impl Grams for Clues {
    fn add(&mut self, hash: u64, weight: u8, strength: usize) {
        // An n-gram's later rows rank lower, so that the first rows read come from several.
        self.0.extend(
            (0..weight as usize).map(|part| (strength.saturating_sub(part), (hash >> (16 * part)) as u16)),
        );
    }
}

impl Plan {
    fn new(need: &Need, sketch: &Sketch) -> Option<Plan> {
        let (mut plan, mut clues) = (Plan::default(), Clues::default());
        plan.gather(need, sketch, &mut clues);
        clues.0.sort_by_key(|&(strength, _)| std::cmp::Reverse(strength));
        for row in clues.0.iter().map(|&(_, row)| row & (sketch.header.geometry.rows - 1) as u16) {
            if plan.rows.len() < MOST_ROWS && !plan.rows.contains(&row) {
                plan.rows.push(row);
            }
        }
        (!plan.rows.is_empty() || !plan.choices.is_empty()).then_some(plan)
    }

    fn gather(&mut self, need: &Need, sketch: &Sketch, clues: &mut Clues) {
        let bytes = |atoms: &[(u8, Case)]| atoms.iter().map(|&(byte, _)| byte).collect::<Vec<u8>>();
        match need {
            Need::Text(run) => {
                // Part of a character folds differently alone than it does in the text.
                for chunk in bytes(run).utf8_chunks() {
                    let mut folded = Vec::new();
                    fold_case(chunk.valid().as_bytes(), &mut folded);
                    add_folded(&folded, &sketch.weights, clues);
                }
                run.split(|&(_, case)| case != Case::Exact).for_each(|exact| add_names(&bytes(exact), clues));
            }
            Need::Spelling(folded) => {
                add_folded(folded, &sketch.weights, clues);
                add_titles(folded, clues);
            }
            Need::All(parts) => parts.iter().for_each(|part| self.gather(part, sketch, clues)),
            Need::Any(branches) => match &branches[..] {
                [only] => self.gather(only, sketch, clues),
                // One branch that rules out nothing makes the whole choice useless.
                _ => {
                    self.choices.extend(branches.iter().map(|b| Plan::new(b, sketch)).collect::<Option<_>>())
                }
            },
        }
    }

    /// `None` if a row is damaged.
    fn apply(&self, segment: &Current, survivors: &mut Survivors) -> Option<()> {
        for group in self.rows.chunks(ROWS_AT_ONCE) {
            if survivors.live == 0 {
                break;
            }
            let mut rows: [&[Lane]; ROWS_AT_ONCE] = Default::default();
            for (slot, &row) in rows.iter_mut().zip(group.iter().cycle()) {
                *slot = cast_slice(segment.part(row as usize)?);
            }
            intersect(survivors, rows);
        }
        for choice in &self.choices {
            let mut union = Survivors { lanes: [[0; 8]; MOST_LANES], live: 0 };
            for plan in choice {
                let mut branch = survivors.clone();
                plan.apply(segment, &mut branch)?;
                union.live |= branch.live;
                for lane in ones(branch.live) {
                    union.lanes[lane]
                        .iter_mut()
                        .zip(branch.lanes[lane])
                        .for_each(|(word, more)| *word |= more);
                }
            }
            *survivors = union;
        }
        Some(())
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn intersect(survivors: &mut Survivors, rows: [&[Lane]; ROWS_AT_ONCE]) {
    let mut live = 0;
    for index in ones(survivors.live) {
        let mut lane = survivors.lanes[index];
        for row in rows {
            lane.iter_mut().zip(&row[index]).for_each(|(word, bits)| *word &= bits);
        }
        live |= ((lane.iter().fold(0, |any, word| any | word) != 0) as u64) << index;
        survivors.lanes[index] = lane;
    }
    survivors.live = live;
}
