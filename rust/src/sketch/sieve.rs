//! One search's use of a sketch: the blocks that survive its rows.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::cast_slice;

use super::format::{LANE_BLOCKS, LANE_BYTES, MOST_LANES, SUMMARY_WORDS_A_PART};
use super::numbering::lines_in;
use super::open::{CurrentSegment, Sketch};
use super::plan::Plan;
use crate::os::touch;
use crate::pattern::RequiredText;
use crate::text::{ones, tiles};

/// Few searches rule out a lane with fewer rows than this, so they are read together.
const FIRST_ROWS: usize = 12;
const LATER_ROWS: usize = 6;
const LONGEST_RANGE: usize = 64 << 10;

type Lane = [u64; LANE_BYTES / 8];

#[derive(Clone)]
struct Survivors {
    lanes: [Lane; MOST_LANES],
    /// One bit for each lane that has any block left. Other lanes hold rubbish.
    live: u64,
}

impl Survivors {
    const ALL: Survivors = Survivors { lanes: [[u64::MAX; 8]; MOST_LANES], live: u64::MAX };
}

pub struct Sieve {
    sketch: Arc<Sketch>,
    plan: Plan,
}

pub struct Candidates<'a> {
    /// Runs of blocks, as offsets in the corpus.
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
        Plan::new(required, &sketch).map(|plan| Sieve { sketch, plan })
    }

    /// From one lane to one segment.
    pub fn unit_sizes(&self) -> Range<usize> {
        self.sketch.header.geometry.lane_span()..self.sketch.header.geometry.segment_span()
    }

    pub fn was_cut(&self) -> bool {
        self.sketch.was_cut()
    }

    /// `unit` starts at a lane and stays in its segment. `survivors` start with a live bit for each of its
    /// lanes to try. Returns the unit's first lane too. `None` if it must be scanned.
    fn sift(&self, unit: &Range<usize>, survivors: &mut Survivors) -> Option<(CurrentSegment<'_>, usize)> {
        let geometry = self.sketch.header.geometry;
        let segment = self.sketch.segment(unit.start / geometry.segment_span())?;
        let first = (unit.start - segment.place.covers.start) / geometry.lane_span();
        survivors.live =
            (survivors.live & u64::MAX >> (64 - unit.len().div_ceil(geometry.lane_span()))) << first;
        apply(&self.plan, &segment, survivors, self.sketch.corpus.disk.is_in_use())?;
        Some((segment, first))
    }

    /// Gives `each` every lane `among` those of `unit` in which a block survives, and a bit for each block.
    pub fn for_each_lane(
        &self,
        unit: &Range<usize>,
        among: u64,
        mut each: impl FnMut(usize, &[u8; LANE_BYTES]),
    ) -> Option<()> {
        let mut survivors = Survivors::ALL;
        survivors.live = among;
        let (_, first) = self.sift(unit, &mut survivors)?;
        ones(survivors.live).for_each(|lane| each(lane - first, bytemuck::cast_ref(&survivors.lanes[lane])));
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

    /// The blocks of `unit` that survive, as ranges of the corpus.
    pub fn candidates(&self, unit: Range<usize>, numbered: bool) -> Option<Candidates<'_>> {
        let mut survivors = Survivors::ALL;
        let (segment, _) = self.sift(&unit, &mut survivors)?;
        let (start, block_bytes) = (segment.place.covers.start, self.sketch.header.geometry.block_bytes);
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
        let line_counts = if numbered { segment.line_counts()? } else { Default::default() };
        Some(Candidates {
            ranges,
            may_be_odd: segment.entry.oddities.is_odd(),
            line_counts,
            start,
            block_bytes,
        })
    }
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
