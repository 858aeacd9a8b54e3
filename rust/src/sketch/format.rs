//! The layout of a sketch file. Numbers are in the machine's byte order, which `version` checks.
//!
//! ```text
//! Header | SegmentEntry for each segment | weights | checksum of all that | padding to a page
//! each segment: its rows | lines in each block | summaries of its lanes | checksum of each part | padding
//! the word index of each segment that has one, in any order
//! ```

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use twox_hash::XxHash3_64;

use super::grams::{BUCKETS, MOST_ROWS};
use crate::corpus::Oddities;
use crate::os::Stamp;
use crate::text::lines_starting_in;

pub const MAGIC: [u8; 8] = *b"GSSKETCH";
/// Letter case and accents come from Unicode tables, so other tables make another version.
pub const VERSION: [u32; 2] = [6, {
    let (case, accents) = (char::UNICODE_VERSION, unicode_normalization::UNICODE_VERSION);
    u32::from_be_bytes([case.0, case.1, accents.0, accents.1])
}];
/// A lane is one cache line of a row.
pub const LANE_BLOCKS: usize = 512;
pub const LANE_BYTES: usize = LANE_BLOCKS / 8;
pub const MOST_LANES: usize = 64;
/// A part holds this many words of the summaries, each for every lane in turn.
pub const SUMMARY_WORDS_A_PART: usize = 8;
/// Two weights a byte.
const WEIGHTS_BYTES: usize = BUCKETS / 2;
pub const PAGE: usize = 4096;

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct Geometry {
    /// A block is the lines that start within this many bytes.
    pub block_bytes: usize,
    pub rows: usize,
    pub segment_lanes: usize,
}

impl Default for Geometry {
    fn default() -> Geometry {
        Geometry { block_bytes: 2800, rows: 4096, segment_lanes: MOST_LANES }
    }
}

impl Geometry {
    pub fn is_valid(&self) -> bool {
        (1..1 << 16).contains(&self.block_bytes)
            && self.rows.is_power_of_two()
            && self.rows <= MOST_ROWS
            && self.segment_lanes.is_power_of_two()
            && self.segment_lanes <= MOST_LANES
    }

    /// The bytes of corpus that one lane stands for.
    pub fn lane_span(&self) -> usize {
        self.block_bytes * LANE_BLOCKS
    }

    /// The 64-bit words in the summary of one lane.
    pub fn summary_words(&self) -> usize {
        (self.lane_span() / 1024).next_power_of_two().max(SUMMARY_WORDS_A_PART)
    }

    pub fn parts(&self) -> usize {
        self.rows + 1 + self.summary_words() / SUMMARY_WORDS_A_PART
    }

    /// The part that has a word of the summaries.
    pub fn part_of_summary(&self, word: usize) -> usize {
        self.rows + 1 + word / SUMMARY_WORDS_A_PART
    }

    pub fn segment_span(&self) -> usize {
        self.lane_span() * self.segment_lanes
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Header {
    pub magic: [u8; 8],
    pub version: [u32; 2],
    pub geometry: Geometry,
    pub corpus_bytes: usize,
    pub stamp: Stamp,
    /// The size of the corpus when the weights were learned.
    pub learned_at: usize,
    /// 1 if segments were given a word index where they could have one.
    pub has_words: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct SegmentEntry {
    pub content_hash: u64,
    pub oddities: Oddities,
    pub words: WordsEntry,
}

/// Where a segment's word index is in the file, and its shape. All zeros if it has none.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct WordsEntry {
    pub offset: usize,
    pub bytes: usize,
    pub lines: usize,
    pub key_pages: usize,
    pub directory_checksum: u64,
}

/// Where one segment is, in the corpus and in the file.
pub struct Segment {
    pub covers: Range<usize>,
    pub lanes: usize,
    pub offset: usize,
    pub geometry: Geometry,
}

impl Segment {
    /// Parts are checked separately: each row, the line counts as part number `rows`, and the summaries.
    pub fn part(&self, part: usize) -> Range<usize> {
        const { assert!(SUMMARY_WORDS_A_PART * size_of::<u64>() == LANE_BYTES) };
        let extra = |part: usize| if part > self.geometry.rows { 2 * LANE_BLOCKS - LANE_BYTES } else { 0 };
        let start = |part: usize| self.lanes * (part * LANE_BYTES + extra(part));
        start(part)..start(part + 1)
    }

    pub fn checksum(&self, part: usize) -> Range<usize> {
        let start = self.part(self.geometry.parts()).start + 4 * part;
        start..start + 4
    }

    pub fn bytes(&self) -> usize {
        self.checksum(self.geometry.parts()).start.next_multiple_of(PAGE)
    }

    /// Seeded with the lines' offset, since the same lines elsewhere would fall in other blocks.
    pub fn hash_content(&self, text: &[u8]) -> u64 {
        let lines = lines_starting_in(text, self.covers.clone());
        XxHash3_64::oneshot_with_seed(lines.start as u64, &text[lines])
    }
}

/// It depends on the corpus and on the part's place, so sound bytes in the wrong place fail too.
pub fn part_checksum(bytes: &[u8], part: usize, entry: &SegmentEntry) -> [u8; 4] {
    ((XxHash3_64::oneshot(bytes) ^ entry.content_hash).wrapping_add(part as u64) as u32).to_ne_bytes()
}

impl Header {
    pub fn segments(&self) -> usize {
        self.corpus_bytes.div_ceil(self.geometry.segment_span())
    }

    pub fn entries(&self) -> Range<usize> {
        size_of::<Header>()..size_of::<Header>() + self.segments() * size_of::<SegmentEntry>()
    }

    pub fn weights(&self) -> Range<usize> {
        self.entries().end..self.entries().end + WEIGHTS_BYTES
    }

    pub fn checksum(&self) -> Range<usize> {
        self.weights().end..self.weights().end + 8
    }

    pub fn segment(&self, index: usize) -> Segment {
        let geometry = self.geometry;
        let span = self.geometry.segment_span();
        let covers = index * span..self.corpus_bytes.min((index + 1) * span);
        let full = Segment { covers: 0..span, lanes: geometry.segment_lanes, offset: 0, geometry }.bytes();
        let offset = self.checksum().end.next_multiple_of(PAGE) + index * full;
        Segment { lanes: covers.len().div_ceil(self.geometry.lane_span()), covers, offset, geometry }
    }

    /// The bytes before the first word index.
    pub fn rows_end(&self) -> usize {
        match self.segments().checked_sub(1).map(|last| self.segment(last)) {
            Some(last) => last.offset + last.bytes(),
            None => self.checksum().end,
        }
    }
}
