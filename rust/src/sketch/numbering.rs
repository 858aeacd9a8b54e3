//! The numbers of lines, from the counts that a sketch keeps for its blocks.

use std::ops::Range;

use super::format::LANE_BLOCKS;
use super::open::Sketch;
use crate::text::{count_newlines, tiles};

/// The lines that start in `blocks` of a segment, from its counts for each block and before each lane.
pub(super) fn lines_in((counts, before_lanes): (&[u16], &[u64]), blocks: Range<usize>) -> u64 {
    let sum = |range: Range<usize>| counts[range].iter().map(|&count| count as u64).sum::<u64>();
    let before = |block: usize| before_lanes[block / LANE_BLOCKS] + sum(block - block % LANE_BLOCKS..block);
    if blocks.len() < LANE_BLOCKS { sum(blocks) } else { before(blocks.end) - before(blocks.start) }
}

/// The number of the line at each of `starts`, from 1.
pub fn line_numbers(text: &[u8], sketch: Option<&Sketch>, starts: &[usize]) -> Vec<u64> {
    let mut order: Vec<usize> = (0..starts.len()).collect();
    order.sort_by_key(|&index| starts[index]);
    let (mut numbers, mut counted, mut lines) = (vec![0; starts.len()], 0, 0);
    for index in order {
        lines += starts_in(text, sketch, counted..starts[index]);
        (numbers[index], counted) = (lines + 1, starts[index]);
    }
    numbers
}

fn starts_in(text: &[u8], sketch: Option<&Sketch>, range: Range<usize>) -> u64 {
    let scan = |range: Range<usize>| match range {
        Range { start, end } if start >= end => 0,
        Range { start: 0, end } => 1 + count_newlines(&text[..end - 1]),
        Range { start, end } => count_newlines(&text[start - 1..end - 1]),
    };
    let Some(sketch) = sketch else { return scan(range) };
    let (block, span) = (sketch.geometry().block_bytes, sketch.geometry().segment_span());
    let in_segment = |segment: Range<usize>| {
        let part = segment.start.max(range.start)..segment.end;
        let blocks = (part.start - segment.start).div_ceil(block)..(part.end - segment.start) / block;
        let counts = sketch.segment(segment.start / span).and_then(|current| current.line_counts());
        let Some(counts) = counts.filter(|_| !blocks.is_empty()) else { return scan(part) };
        let [first, last] = [blocks.start, blocks.end].map(|index| segment.start + index * block);
        scan(part.start..first) + lines_in(counts, blocks) + scan(last..part.end)
    };
    tiles(range.start / span * span..range.end, span).map(in_segment).sum()
}
