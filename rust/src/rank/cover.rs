//! Finds the lines that cover most of a question, reading only the blocks that may hold one.
//!
//! The sketch bounds each block's best score. Blocks are read in rounds, those with the highest bounds
//! first, until no bound is as high as the last line kept. So the lines are those that a scan would find.
//! Where there is a word index, it bounds each line, and one round is enough.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use super::line_bounds::{Bounded, LineBounds};
use super::presence::{PresenceScorer, UNTITLED_WHOLE};
use super::units::Units;
use crate::HandOver;
use crate::os::{prefetch, touch};
use crate::pattern::RequiredText;
use crate::sketch::{LANE_BLOCKS, Sieve, Sketch};
use crate::text::{fold_spelling, for_each_byte_where, line_end, lines_starting_in, ones, without_newline};

/// Each round's threshold, in hundredths of the last one's.
const STEP: u32 = 88;
/// Blocks and lines are fetched this many at a time.
const BATCH: usize = 16;
const USUAL_LINE: usize = 768;
/// With more lines than this to read, it pays to ask the rows for what is required of them.
const LINES_WORTH_SIEVING: usize = 48;
const OFFSET_BITS: u32 = 48;

pub struct Covered {
    pub line: Range<usize>,
    pub score: u32,
}

/// How many of the best lines are kept.
#[derive(Clone, Copy)]
pub struct Quota {
    /// Those after so many must score half as much as the best.
    pub wanted: usize,
    pub most: usize,
    /// Even the wanted must score so many hundredths of the best, title aside. Weak lines are slow to find.
    pub least_share: u32,
}

impl Quota {
    /// The lowest score that is kept, given the scores so far, best first. More scores never lower it.
    pub fn floor(&self, scores: impl Iterator<Item = u32> + Clone) -> u32 {
        let best = scores.clone().next().unwrap_or(0);
        let last_wanted = scores.into_iter().nth(self.wanted.saturating_sub(1)).unwrap_or(0);
        (best.min(UNTITLED_WHOLE) * self.least_share / 100).max(last_wanted.min(best / 2))
    }
}

/// Orders lines by their scores, and then the earlier before the later.
fn merit(score: u32, offset: usize) -> u64 {
    (score as u64) << OFFSET_BITS | ((1 << OFFSET_BITS) - 1 - offset as u64)
}

struct Sieves {
    /// `None` where the sketch rules out nothing.
    words: Vec<(Option<Sieve>, u8)>,
    /// The heaviest come first.
    titles: Vec<(Option<Sieve>, u8)>,
}

impl Sieves {
    fn new(sketch: &Arc<Sketch>, scorer: &PresenceScorer) -> Sieves {
        let sieve = |required: RequiredText| Sieve::new(sketch.clone(), &required);
        let as_title =
            |title| RequiredText::Spelling { text: format!("\"{title},").into_bytes(), edges: [false; 2] };
        let mut titles: Vec<_> =
            scorer.titles().map(|(title, weight)| (sieve(as_title(title)), weight)).collect();
        titles.sort_by_key(|&(_, weight)| Reverse(weight));
        Sieves {
            words: scorer
                .words()
                .map(|(word, in_paths, weight)| (sieve(word.required_text(in_paths)), weight))
                .collect(),
            titles,
        }
    }
}

/// The most weight that a line may have, in each block of a unit and in each of its lanes.
struct Bounds {
    blocks: Lanes<u64>,
    lanes: Vec<u8>,
    /// A bit for each block that may have a title that the question names.
    titled: Lanes<u8>,
}

pub struct Cover {
    pub units: Units,
    required: Option<Sieve>,
    /// They are made on first use, since a word index may leave them none.
    sieves: OnceLock<Sieves>,
    line_bounds: Option<LineBounds>,
    /// Whether the word index was enough for each unit.
    was_read_by_lines: Vec<OnceLock<bool>>,
    scorer: PresenceScorer,
    quota: Quota,
    bounds: Vec<OnceLock<Bounds>>,
    /// A round reads the blocks whose bounds are below the last threshold, and not below its own.
    thresholds: Vec<u32>,
    best: Mutex<BTreeMap<Reverse<u64>, Covered>>,
    /// No line with less merit can be among the best.
    least: AtomicU64,
}

impl Cover {
    pub fn new(units: Units, scorer: PresenceScorer, quota: Quota) -> Cover {
        let whole = scorer.whole_weight() as u32;
        let lower =
            std::iter::successors(Some(whole), |&last| (last > 1).then(|| (last * STEP / 100).max(1)));
        Cover {
            thresholds: [u8::MAX as u32 + 1].into_iter().chain(lower.filter(|&one| one > 0)).collect(),
            bounds: (0..units.count()).map(|_| OnceLock::new()).collect(),
            was_read_by_lines: (0..units.count()).map(|_| OnceLock::new()).collect(),
            required: units
                .sketch
                .clone()
                .and_then(|sketch| Sieve::new(sketch, &scorer.required.required_text())),
            sieves: OnceLock::new(),
            line_bounds: units
                .sketch
                .as_ref()
                .filter(|sketch| sketch.has_words())
                .and_then(|_| LineBounds::new(&scorer)),
            best: Mutex::default(),
            least: AtomicU64::new(merit(1, (1 << OFFSET_BITS) - 1)),
            units,
            scorer,
            quota,
        }
    }

    /// Works until about `until`. Returns whether the best lines are now known.
    pub fn advance(&self, until: Instant) -> Result<bool, HandOver> {
        let read =
            |round: usize, unit| self.read_unit(unit, self.thresholds[round + 1]..self.thresholds[round]);
        if self.scorer.whole_weight() == 0 {
            return Ok(true);
        }
        // A word index settles a unit in the first round. If any is left, the later rounds follow on from it.
        if self.line_bounds.is_some() {
            let is_over = self.units.advance(1, until, read)?;
            if !is_over || self.was_read_by_lines.iter().all(|was_enough| was_enough.get() != Some(&false)) {
                return Ok(is_over);
            }
        }
        self.units.advance(self.thresholds.len() - 1, until, read)
    }

    /// Best first.
    pub fn take_lines(&self) -> Vec<Covered> {
        std::mem::take(&mut *self.best.lock().unwrap()).into_values().collect()
    }

    fn may_hold_better(&self, bound: u32, offset: usize) -> bool {
        merit(bound * self.scorer.most_a_unit(), offset) >= self.least.load(Relaxed)
    }

    fn read_unit(&self, unit: usize, round: Range<u32>) {
        let span = self.units.bytes_of(unit);
        let start = span.start;
        if !self.may_hold_better(round.end - 1, start) {
            return;
        }
        if *self.was_read_by_lines[unit].get_or_init(|| self.read_by_lines(&span).is_some()) {
            return;
        }
        let bounds = self.bounds[unit].get_or_init(|| self.bound(span.clone()));
        let (lowest, width) = (round.start as u8, (round.end - 1 - round.start) as u8);
        let mut blocks = Vec::new();
        for lane in (0..bounds.lanes.len()).filter(|&lane| bounds.lanes[lane] >= lowest) {
            let (titled, bounds): (_, &[u8]) =
                (&bounds.titled[lane], bytemuck::cast_slice(&bounds.blocks[lane]));
            for_each_byte_where(
                bounds,
                |bound| bound.wrapping_sub(lowest) <= width,
                |block| {
                    let offset = start + (lane * LANE_BLOCKS + block) * self.units.geometry.block_bytes;
                    if offset < span.end && self.may_hold_better(bounds[block] as u32, offset) {
                        blocks.push((
                            offset,
                            bounds[block] as u32,
                            titled[block / 8] >> (block % 8) & 1 == 1,
                        ));
                    }
                },
            );
        }
        let is_dense = blocks.len() * self.units.geometry.block_bytes * 4 > span.len();
        let mapping = if is_dense { &self.units.corpus.mapping } else { &self.units.corpus.scattered };
        let (text, size) = (mapping.bytes(), self.units.geometry.block_bytes);
        if !is_dense && self.units.corpus.disk.is_in_use() {
            blocks.iter().for_each(|&(offset, ..)| mapping.will_need(offset..offset + 2 * size));
        }
        for batch in blocks.chunks(BATCH) {
            touch(text, batch.iter().flat_map(|&(offset, ..)| [offset, offset + size]));
            for (index, &(offset, bound, may_be_titled)) in batch.iter().enumerate() {
                if let Some(&(next, ..)) = batch.get(index + 1) {
                    (next..next + size).step_by(64).for_each(|at| prefetch(text.as_ptr().wrapping_add(at)));
                }
                if self.may_hold_better(bound, offset) {
                    self.read_lines(text, lines_starting_in(text, offset..offset + size), may_be_titled);
                }
            }
        }
    }

    /// `None` if the unit's blocks must be read instead.
    fn read_by_lines(&self, unit: &Range<usize>) -> Option<()> {
        let (bounds, index) =
            (self.line_bounds.as_ref()?, self.units.sketch.as_ref()?.word_index(unit.start)?);
        let needed = self.least_score().div_ceil(self.scorer.most_a_unit());
        let mut lines = bounds.reaching(needed + !self.may_hold_better(needed, unit.start) as u32, &index)?;
        let has_required = self.required.as_ref().filter(|_| lines.len() > LINES_WORTH_SIEVING);
        let has_required = has_required.and_then(|sieve| sieve.test_of_lines(unit));
        // The best come first, since they may raise the bar above all the rest.
        lines.sort_by_key(|line| Reverse(line.bound));
        let (mapping, mut places) = (&self.units.corpus.scattered, Vec::with_capacity(BATCH));
        let (text, mut rest) = (
            mapping.bytes(),
            lines.into_iter().take_while(|line| self.may_hold_better(line.bound as u32, unit.start)),
        );
        loop {
            for Bounded { line, bound, may_be_titled } in rest.by_ref() {
                let start = index.start_of(line as usize)?;
                if has_required.as_ref().is_none_or(|test| test(start)) {
                    places.push((start, bound as u32, may_be_titled));
                    if places.len() == BATCH {
                        break;
                    }
                }
            }
            if places.is_empty() {
                return Some(());
            }
            if self.units.corpus.disk.is_in_use() {
                places.iter().for_each(|&(start, ..)| mapping.will_need(start..start + USUAL_LINE));
            }
            touch(text, places.iter().flat_map(|&(start, ..)| (start..start + USUAL_LINE).step_by(128)));
            for (start, bound, may_be_titled) in places.drain(..) {
                if self.may_hold_better(bound, start) {
                    self.try_line(text, start..line_end(text, start), may_be_titled);
                }
            }
        }
    }

    fn try_line(&self, text: &[u8], line: Range<usize>, may_be_titled: bool) {
        if let Some(score) =
            self.scorer.score(without_newline(&text[line.clone()]), may_be_titled, self.least_score())
        {
            self.keep(Covered { line, score });
        }
    }

    fn least_score(&self) -> u32 {
        (self.least.load(Relaxed) >> OFFSET_BITS) as u32
    }

    fn read_lines(&self, text: &[u8], lines: Range<usize>, may_be_titled: bool) {
        if !self.scorer.may_score(&fold_spelling(&text[lines.clone()]), may_be_titled, self.least_score()) {
            return;
        }
        let mut start = lines.start;
        while start < lines.end {
            let line = start..line_end(text, start);
            start = line.end;
            // Most of a block's lines lack what is required, and that is the quickest thing to tell.
            if self.scorer.required.is_in(without_newline(&text[line.clone()])) {
                self.try_line(text, line, may_be_titled);
            }
        }
    }

    fn keep(&self, found: Covered) {
        let own = merit(found.score, found.line.start);
        if own < self.least.load(Relaxed) {
            return;
        }
        let mut best = self.best.lock().unwrap();
        best.insert(Reverse(own), found);
        let floor = self.quota.floor(best.values().map(|one| one.score));
        let mut least = self.least.load(Relaxed).max((floor as u64) << OFFSET_BITS);
        while best.len() > self.quota.most || best.last_key_value().is_some_and(|(last, _)| last.0 < least) {
            best.pop_last();
        }
        if best.len() == self.quota.most {
            least = best.last_key_value().map_or(least, |(last, _)| last.0);
        }
        self.least.store(least, Relaxed);
    }

    fn bound(&self, unit: Range<usize>) -> Bounds {
        let lanes = unit.len().div_ceil(self.units.geometry.lane_span());
        let sieves = self
            .units
            .sketch
            .as_ref()
            .map(|sketch| self.sieves.get_or_init(|| Sieves::new(sketch, &self.scorer)));
        let by_sketch = sieves.and_then(|sieves| bound_by_sketch(&self.required, sieves, unit, lanes));
        let (blocks, titled) =
            by_sketch.unwrap_or_else(|| (vec![[u64::MAX; 64]; lanes], vec![[u8::MAX; 64]; lanes]));
        let highest =
            |lane: &[u64; 64]| bytemuck::cast_slice::<_, u8>(lane).iter().fold(0, |most, &one| most.max(one));
        Bounds { lanes: blocks.iter().map(highest).collect(), blocks, titled }
    }
}

/// Each bit of a byte, as a byte of its own.
const SPREAD: [u64; 256] = {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < 256 * 8 {
        table[byte / 8] |= (((byte / 8) >> (byte % 8) & 1) as u64) << (byte % 8 * 8);
        byte += 1;
    }
    table
};

type Lanes<T> = Vec<[T; LANE_BLOCKS / 8]>;

/// A byte for each block, and a bit for each that may have a title. `None` if the unit must be scanned.
fn bound_by_sketch(
    needed: &Option<Sieve>,
    sieves: &Sieves,
    unit: Range<usize>,
    lanes: usize,
) -> Option<(Lanes<u64>, Lanes<u8>)> {
    let sift = |sieve: &Option<Sieve>, among: u64, each: &mut dyn FnMut(usize, &[u8; LANE_BLOCKS / 8])| {
        match sieve {
            _ if among == 0 => {}
            Some(sieve) => sieve.for_each_lane(&unit, among, each)?,
            None => ones(among).for_each(|lane| each(lane, &[u8::MAX; LANE_BLOCKS / 8])),
        }
        Some(())
    };
    let (mut required, mut live) = (vec![[0u8; LANE_BLOCKS / 8]; lanes], 0);
    sift(needed, u64::MAX >> (64 - lanes), &mut |lane, bits| {
        required[lane] = *bits;
        live |= 1 << lane;
    })?;
    let mut bounds = vec![[0u64; LANE_BLOCKS / 8]; lanes];
    for &(ref sieve, weight) in &sieves.words {
        sift(sieve, live, &mut |lane, bits| {
            for ((sums, bits), required) in bounds[lane].iter_mut().zip(bits).zip(&required[lane]) {
                *sums += SPREAD[(bits & required) as usize].to_le() * weight as u64;
            }
        })?;
    }
    // A line has one title, so only the heaviest that a block may have counts.
    let mut titled = vec![[0u8; LANE_BLOCKS / 8]; lanes];
    for &(ref sieve, weight) in &sieves.titles {
        sift(sieve, live, &mut |lane, bits| {
            let sums: &mut [u8] = bytemuck::cast_slice_mut(&mut bounds[lane]);
            for_each_byte_where(
                bits,
                |byte| byte != 0,
                |byte| {
                    for bit in ones((bits[byte] & !titled[lane][byte]) as u64) {
                        // A block that lacks the title's words cannot have the title.
                        if sums[8 * byte + bit] >= weight {
                            sums[8 * byte + bit] += weight;
                            titled[lane][byte] |= 1 << bit;
                        }
                    }
                },
            );
        })?;
    }
    Some((bounds, titled))
}
