//! One search's use of a sketch: the blocks that survive its rows.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::cast_slice;

use super::format::{LANE_BLOCKS, LANE_BYTES, MOST_LANES, SUMMARY_WORDS_A_PART};
use super::numbering::lines_in;
use super::open::{CurrentSegment, Sketch};
use super::plan::Plan;
use super::words::{WordIndex, WordQuery};
use crate::os::touch;
use crate::pattern::RequiredText;
use crate::text::{ones, tiles};

/// Few searches rule out a lane with fewer rows than this, so they are read together.
const FIRST_ROWS: usize = 12;
const LATER_ROWS: usize = 6;
const LONGEST_RANGE: usize = 64 << 10;
/// With this many lanes left, the word index is asked before any row is read.
const MANY_LANES: u32 = 12;
/// So few lines, or blocks, are quicker to try than to narrow further.
const FEW_LINES: usize = 24;
const FEW_BLOCKS: usize = 12;
/// With more lines than this for each block that survives, the blocks are no slower to read.
const LINES_A_BLOCK: usize = 4;

type Lane = [u64; LANE_BYTES / 8];

#[derive(Clone)]
struct Survivors {
    lanes: [Lane; MOST_LANES],
    /// One bit for each lane that has any block left. Other lanes hold rubbish.
    live: u64,
}

impl Survivors {
    const ALL: Survivors = Survivors { lanes: [[u64::MAX; 8]; MOST_LANES], live: u64::MAX };

    fn blocks(&self) -> usize {
        ones(self.live).flat_map(|lane| self.lanes[lane]).map(|word| word.count_ones() as usize).sum()
    }

    fn has(&self, block: usize) -> bool {
        let (lane, bit) = (block / LANE_BLOCKS, block % LANE_BLOCKS);
        self.live >> lane & u64::from_le(self.lanes[lane][bit / 64]) >> (bit % 64) & 1 == 1
    }
}

pub struct Sieve {
    sketch: Arc<Sketch>,
    plan: Box<Plan>,
    words: Option<Box<WordQuery>>,
}

pub struct Candidates<'a> {
    /// Runs of blocks, as offsets in the corpus. Unless lines are numbered, they may be runs of lines.
    pub ranges: Vec<Range<usize>>,
    pub may_be_odd: bool,
    line_counts: (&'a [u16], &'a [u64]),
    start: usize,
    block_bytes: usize,
}

impl Candidates<'_> {
    /// The lines that start in a range of whole blocks.
    pub fn lines_in(&self, range: Range<usize>) -> u64 {
        let [first, last] =
            [range.start, range.end].map(|offset| (offset - self.start).div_ceil(self.block_bytes));
        lines_in(self.line_counts, first..last)
    }
}

impl Sieve {
    /// `None` if the sketch can rule out nothing.
    pub fn new(sketch: Arc<Sketch>, required: &RequiredText) -> Option<Sieve> {
        let words = sketch.has_words().then(|| WordQuery::new(required).map(Box::new)).flatten();
        Plan::new(required, &sketch).map(|plan| Sieve { sketch, plan: Box::new(plan), words })
    }

    /// From one lane to one segment.
    pub fn unit_sizes(&self) -> Range<usize> {
        self.sketch.header.geometry.lane_span()..self.sketch.header.geometry.segment_span()
    }

    pub fn was_cut(&self) -> bool {
        self.sketch.was_cut()
    }

    /// `unit` starts at a lane and stays in its segment. Returns that, and the unit's lanes in it. `None` if
    /// it must be scanned.
    fn place(&self, unit: &Range<usize>) -> Option<(CurrentSegment<'_>, Range<usize>)> {
        let geometry = self.sketch.header.geometry;
        let segment = self.sketch.segment(unit.start / geometry.segment_span())?;
        let first = (unit.start - segment.place.covers.start) / geometry.lane_span();
        Some((segment, first..first + unit.len().div_ceil(geometry.lane_span())))
    }

    /// The blocks that survive in the `live` lanes.
    fn sift(&self, segment: &CurrentSegment, live: u64) -> Option<Survivors> {
        let mut survivors = Survivors::ALL;
        survivors.live = live;
        apply(&self.plan, segment, &mut survivors, self.sketch.corpus.disk.is_in_use())?;
        Some(survivors)
    }

    /// A test of whether the line that starts at an offset in `unit` is in a block that survives.
    pub fn test_of_lines(&self, unit: &Range<usize>) -> Option<impl Fn(usize) -> bool> {
        let (segment, lanes) = self.place(unit)?;
        let (start, survivors) = (segment.place.covers.start, self.sift(&segment, bits_of(&lanes))?);
        Some(move |offset: usize| survivors.has((offset - start) / self.sketch.header.geometry.block_bytes))
    }

    /// Gives `each` every lane `among` those of `unit` in which a block survives, and a bit for each block.
    pub fn for_each_lane(
        &self,
        unit: &Range<usize>,
        among: u64,
        mut each: impl FnMut(usize, &[u8; LANE_BYTES]),
    ) -> Option<()> {
        let (segment, lanes) = self.place(unit)?;
        let survivors = self.sift(&segment, among << lanes.start & bits_of(&lanes))?;
        ones(survivors.live)
            .for_each(|lane| each(lane - lanes.start, bytemuck::cast_ref(&survivors.lanes[lane])));
        Some(())
    }

    /// The runs of blocks that survive among the lanes that `span` touches, and the range of those lanes.
    pub fn candidates_around(&self, span: Range<usize>) -> (Range<usize>, Vec<Range<usize>>) {
        let Range { start: lane, end: segment } = self.unit_sizes();
        let lanes =
            span.start / lane * lane..span.end.next_multiple_of(lane).min(self.sketch.corpus.text().len());
        let in_segment = |part: Range<usize>| {
            let unit = part.start.max(lanes.start)..part.end;
            self.candidates(unit.clone(), false).map_or(vec![unit], |candidates| candidates.ranges)
        };
        let ranges =
            tiles(lanes.start / segment * segment..lanes.end, segment).flat_map(in_segment).collect();
        (lanes, ranges)
    }

    /// What may match in `unit`.
    pub fn candidates(&self, unit: Range<usize>, numbered: bool) -> Option<Candidates<'_>> {
        let (segment, lanes) = self.place(&unit)?;
        let (start, block_bytes) = (segment.place.covers.start, self.sketch.header.geometry.block_bytes);
        let ranges = self.narrow(&segment, lanes, unit.end, self.words.as_deref().filter(|_| !numbered))?;
        let line_counts = if numbered { segment.line_counts()? } else { Default::default() };
        Some(Candidates {
            ranges,
            may_be_odd: segment.entry.oddities.is_odd(),
            line_counts,
            start,
            block_bytes,
        })
    }

    /// Rows and words each rule out what the other cannot. The cheaper goes first, and may be enough.
    fn narrow(
        &self,
        segment: &CurrentSegment,
        lanes: Range<usize>,
        end: usize,
        words: Option<&WordQuery>,
    ) -> Option<Vec<Range<usize>>> {
        let from_disk = self.sketch.corpus.disk.is_in_use();
        let live = bits_of(&lanes) & lanes_summarised(&self.plan, segment, from_disk)?;
        if live == 0 {
            return Some(Vec::new());
        }
        let (start, block_bytes) = (segment.place.covers.start, self.sketch.header.geometry.block_bytes);
        let by_words = || {
            let (words, index) = (words?, segment.word_index()?);
            let (mut lines, own) = (words.lines(&index)?, index.lines_of(lanes.clone()));
            lines.truncate(lines.partition_point(|&line| (line as usize) < own.end));
            lines.drain(..lines.partition_point(|&line| (line as usize) < own.start));
            Some((index, lines))
        };
        let asked = (live.count_ones() >= MANY_LANES).then(by_words).flatten();
        if let Some((index, lines)) = asked.as_ref().filter(|(_, lines)| lines.len() <= FEW_LINES) {
            return runs_of_lines(index, lines, end, |_| true);
        }
        let survivors = self.sift(segment, live)?;
        let blocks = if words.is_some() { survivors.blocks() } else { 0 };
        let asked = asked.or_else(|| (blocks > FEW_BLOCKS).then(by_words).flatten());
        if let Some((index, lines)) = asked.filter(|(_, lines)| lines.len() <= LINES_A_BLOCK * blocks) {
            return runs_of_lines(&index, &lines, end, |offset| {
                survivors.has((offset - start) / block_bytes)
            });
        }
        let mut runs = Vec::new();
        for lane in ones(survivors.live) {
            for (index, &word) in survivors.lanes[lane].iter().enumerate() {
                for bit in ones(u64::from_le(word)) {
                    let at = start + (lane * LANE_BLOCKS + index * 64 + bit) * block_bytes;
                    add_run(&mut runs, at..end.min(at + block_bytes));
                }
            }
        }
        Some(runs)
    }
}

fn bits_of(lanes: &Range<usize>) -> u64 {
    u64::MAX >> (64 - lanes.len()) << lanes.start
}

fn add_run(runs: &mut Vec<Range<usize>>, next: Range<usize>) {
    match runs.last_mut() {
        _ if next.is_empty() => {}
        Some(last) if last.end == next.start && last.len() < LONGEST_RANGE => last.end = next.end,
        _ => runs.push(next),
    }
}

/// Those of `lines` that start before `end`, at an offset that `is_kept`.
fn runs_of_lines(
    index: &WordIndex,
    lines: &[u32],
    end: usize,
    is_kept: impl Fn(usize) -> bool,
) -> Option<Vec<Range<usize>>> {
    let mut runs = Vec::new();
    for &line in lines {
        let start = index.start_of(line as usize)?;
        if is_kept(start) {
            add_run(&mut runs, start..end.min(index.start_of(line as usize + 1)?));
        }
    }
    Some(runs)
}

/// `None` if a row is damaged.
fn apply(plan: &Plan, segment: &CurrentSegment, survivors: &mut Survivors, from_disk: bool) -> Option<()> {
    survivors.live &= lanes_summarised(plan, segment, from_disk)?;
    let (first, later) = plan.rows.split_at(plan.rows.len().min(FIRST_ROWS));
    for group in [first].into_iter().chain(later.chunks(LATER_ROWS)) {
        if survivors.live == 0 {
            break;
        }
        let numbers = group.iter().map(|&(_, row)| row as usize);
        if from_disk {
            numbers.clone().for_each(|row| segment.will_need_part(row));
        }
        let lane = survivors.live.trailing_zeros() as usize * LANE_BYTES;
        touch(segment.bytes, numbers.clone().map(|row| segment.place.part(row).start + lane));
        let mut rows: [&[Lane]; FIRST_ROWS] = Default::default();
        for (slot, row) in rows.iter_mut().zip(numbers) {
            *slot = cast_slice(segment.part(row)?);
        }
        intersect(survivors, &rows[..group.len()]);
    }
    for choice in &plan.choices {
        if survivors.live == 0 {
            break;
        }
        let mut union = Survivors { lanes: [[0; 8]; MOST_LANES], live: 0 };
        for plan in choice {
            // Most branches of a long choice end here, before anything is copied.
            if survivors.live & lanes_summarised(plan, segment, from_disk)? == 0 {
                continue;
            }
            let mut branch = survivors.clone();
            apply(plan, segment, &mut branch, from_disk)?;
            union.live |= branch.live;
            for lane in ones(branch.live) {
                union.lanes[lane].iter_mut().zip(branch.lanes[lane]).for_each(|(word, more)| *word |= more);
            }
        }
        *survivors = union;
    }
    Some(())
}

/// A bit for each lane whose summary has all that the plan needs.
fn lanes_summarised(plan: &Plan, segment: &CurrentSegment, from_disk: bool) -> Option<u64> {
    let (geometry, lanes) = (segment.place.geometry, segment.place.lanes);
    let places = plan
        .summarised
        .iter()
        .map(|&(word, bits)| (geometry.part_of_summary(word), word % SUMMARY_WORDS_A_PART * lanes, bits));
    if from_disk {
        places.clone().for_each(|(part, ..)| segment.will_need_part(part));
    }
    touch(segment.bytes, places.clone().map(|(part, first, _)| segment.place.part(part).start + 8 * first));
    places.into_iter().try_fold(u64::MAX, |live, (part, first, bits)| {
        let words: &[u64] = &cast_slice(segment.part(part)?)[first..][..lanes];
        Some(live & words.iter().rev().fold(0, |found, word| found << 1 | (word & bits == bits) as u64))
    })
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn intersect(survivors: &mut Survivors, rows: &[&[Lane]]) {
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
