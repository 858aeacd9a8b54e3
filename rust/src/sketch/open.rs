//! An open sketch. No part of it is believed before it has been checked, on its first use.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use bytemuck::{bytes_of, cast_slice, pod_read_unaligned};
use twox_hash::XxHash3_64;

use super::fault::Fault;
use super::format::{Geometry, Header, LANE_BLOCKS, MAGIC, Segment, SegmentEntry, VERSION, part_checksum};
use super::grams::Weights;
use super::weights;
use super::words::{WordChecks, WordIndex};
use crate::corpus::Corpus;
use crate::os::{Mapping, Stamp};

pub struct Sketch {
    pub(super) header: Header,
    pub(super) mapping: Mapping,
    pub(super) weights: Box<Weights>,
    pub(super) corpus: Arc<Corpus>,
    segments: Vec<Checks>,
    fault: Fault,
}

/// What has been checked of one segment.
#[derive(Default)]
struct Checks {
    same_content: OnceLock<bool>,
    /// One bit a part.
    sound_parts: OnceLock<Box<[AtomicU64]>>,
    /// The lines that start before each lane, and then those of the whole segment.
    lines_before_lanes: OnceLock<Option<Vec<u64>>>,
    words: OnceLock<Option<WordChecks>>,
}

/// A segment whose lines are still those of the corpus.
pub(super) struct CurrentSegment<'a> {
    pub place: Segment,
    pub entry: SegmentEntry,
    pub bytes: &'a [u8],
    sound_parts: &'a [AtomicU64],
    checks: &'a Checks,
    sketch: &'a Sketch,
}

impl Sketch {
    /// Reads only the head of the file. An error's text completes "the sketch ...".
    pub fn open(file: &File, corpus: Arc<Corpus>) -> io::Result<Sketch> {
        let mapping = Mapping::new(file)?;
        let header =
            read_header(mapping.bytes()).map_err(|why| io::Error::new(io::ErrorKind::InvalidData, why))?;
        mapping.expect_random_access();
        let segments = (0..header.segments()).map(|_| Checks::default()).collect();
        let weights = weights::unpack(&mapping.bytes()[header.weights()]);
        let sketch = Sketch { header, mapping, weights, corpus, segments, fault: Fault::default() };
        // Searches take the sketch's word for what a segment holds, and never survey it themselves.
        (0..header.segments()).for_each(|index| sketch.corpus.learn(sketch.entry(index).oddities));
        if sketch.is_fresh() {
            sketch.corpus.mark_surveyed(0..header.corpus_bytes);
        }
        Ok(sketch)
    }

    /// Whether the corpus is untouched since the build. If not, each segment's lines are hashed
    /// before it is used, so that an append, a copy or a `touch` loses nothing.
    pub fn is_fresh(&self) -> bool {
        self.header.stamp == self.corpus.stamp && self.header.corpus_bytes == self.corpus.text().len()
    }

    /// What a search found wrong with it, completing "the sketch ...". That part was scanned.
    pub fn fault(&self) -> Option<&'static str> {
        self.fault.0.get().copied()
    }

    pub fn has_words(&self) -> bool {
        self.header.has_words == 1
    }

    /// Of the segment that starts at `offset`, if it has a sound one.
    pub fn word_index(&self, offset: usize) -> Option<WordIndex<'_>> {
        self.segment(offset / self.header.geometry.segment_span())?.word_index()
    }

    /// Checks every part now.
    pub fn is_sound(&self) -> bool {
        (0..self.segments.len()).all(|index| self.segment(index).is_some_and(|segment| segment.is_sound()))
    }

    /// Has the sketch in `file` pass for fresh with a corpus that has only lost text which is never sought.
    pub fn restamp(&self, file: &File, stamp: Stamp) -> io::Result<()> {
        let mut head = self.mapping.bytes()[..self.header.checksum().start].to_vec();
        head[..size_of::<Header>()].copy_from_slice(bytes_of(&Header { stamp, ..self.header }));
        head.extend(XxHash3_64::oneshot(&head).to_ne_bytes());
        file.write_all_at(&head, 0)
    }

    fn entry(&self, index: usize) -> SegmentEntry {
        let start = self.header.entries().start + index * size_of::<SegmentEntry>();
        pod_read_unaligned(&self.mapping.bytes()[start..start + size_of::<SegmentEntry>()])
    }

    pub fn geometry(&self) -> Geometry {
        self.header.geometry
    }

    pub fn was_cut(&self) -> bool {
        self.mapping.was_cut()
    }

    pub(super) fn segment(&self, index: usize) -> Option<CurrentSegment<'_>> {
        let checks = self.segments.get(index)?;
        let (place, entry, text) = (self.header.segment(index), self.entry(index), self.corpus.text());
        let same_content = checks.same_content.get_or_init(|| {
            let last = index + 1 == self.segments.len();
            let same = self.is_fresh() || place.hash_content(text) == entry.content_hash;
            // An append may lengthen the last line, which is no fault.
            if !(same || last && text.len() > self.header.corpus_bytes) {
                let _ = self.fault.0.set("is stale");
            }
            let span = self.header.geometry.segment_span();
            same && place.covers.end == text.len().min(place.covers.start + span)
        });
        let words = self.header.geometry.parts().div_ceil(64);
        same_content.then(|| CurrentSegment {
            bytes: &self.mapping.bytes()[place.offset..place.offset + place.bytes()],
            sound_parts: checks.sound_parts.get_or_init(|| (0..words).map(|_| AtomicU64::new(0)).collect()),
            checks,
            sketch: self,
            place,
            entry,
        })
    }
}

impl<'a> CurrentSegment<'a> {
    /// `None` if the part is damaged.
    pub fn part(&self, part: usize) -> Option<&'a [u8]> {
        let bytes = &self.bytes[self.place.part(part)];
        let (word, bit) = (&self.sound_parts[part / 64], 1 << (part % 64));
        if word.load(Relaxed) & bit == 0 {
            self.sketch
                .fault
                .sound_if(part_checksum(bytes, part, &self.entry) == self.bytes[self.place.checksum(part)])?;
            word.fetch_or(bit, Relaxed);
        }
        Some(bytes)
    }

    /// The lines that start in each block, and before each lane. `None` if that part is damaged.
    pub fn line_counts(&self) -> Option<(&'a [u16], &'a [u64])> {
        let rows = self.place.geometry.rows;
        let count = || {
            self.will_need_part(rows);
            let lanes = cast_slice::<_, u16>(self.part(rows)?).chunks(LANE_BLOCKS);
            let totals = lanes.scan(0, |total, lane| {
                *total += lane.iter().map(|&count| count as u64).sum::<u64>();
                Some(*total)
            });
            Some([0].into_iter().chain(totals).collect())
        };
        let before_lanes = self.checks.lines_before_lanes.get_or_init(count).as_ref()?;
        Some((cast_slice(self.part(rows)?), before_lanes))
    }

    /// Empty if it has no word index.
    pub fn word_bytes(&self) -> &'a [u8] {
        &self.sketch.mapping.bytes()[self.entry.words.offset..][..self.entry.words.bytes]
    }

    /// `None` if it has none, or if its directory is damaged.
    pub fn word_index(&self) -> Option<WordIndex<'a>> {
        let (entry, bytes) = (&self.entry.words, Some(self.word_bytes()).filter(|bytes| !bytes.is_empty())?);
        let checks = self.checks.words.get_or_init(|| {
            self.sketch.mapping.will_need(entry.offset..entry.offset + entry.directory_bytes());
            WordChecks::new(entry, bytes)
        });
        self.sketch.fault.sound_if(checks.is_some())?;
        Some(WordIndex::new(entry, bytes, self.place.covers.clone(), checks.as_ref()?, &self.sketch.fault))
    }

    /// Starts reading a part from disk, along with its checksum.
    pub fn will_need_part(&self, part: usize) {
        self.will_need(self.place.part(part));
        self.will_need(self.place.checksum(part));
    }

    fn will_need(&self, range: Range<usize>) {
        self.sketch.mapping.will_need(self.place.offset + range.start..self.place.offset + range.end);
    }

    pub fn is_sound(&self) -> bool {
        self.will_need(0..self.place.bytes());
        let words = self.entry.words;
        self.sketch.mapping.will_need(words.offset..words.offset + words.bytes);
        (0..self.sketch.header.geometry.parts()).all(|part| self.part(part).is_some())
            && (words.bytes == 0 || self.word_index().is_some_and(|index| index.is_sound()))
    }
}

fn read_header(bytes: &[u8]) -> Result<Header, &'static str> {
    const CUT: &str = "is cut short";
    let header: Header = pod_read_unaligned(bytes.get(..size_of::<Header>()).ok_or(CUT)?);
    if header.magic == MAGIC && header.version != VERSION {
        return Err("was built by another version of grepseek");
    }
    // Bounding the size keeps the layout's arithmetic from overflowing before the checksum is read.
    if header.magic != MAGIC || !header.geometry.is_valid() || header.corpus_bytes > 1 << 50 {
        return Err("is damaged");
    }
    let stored = bytes.get(header.checksum()).ok_or(CUT)?;
    if XxHash3_64::oneshot(&bytes[..header.checksum().start]).to_ne_bytes() != stored {
        return Err("is damaged");
    }
    let entries = bytes[header.entries()].chunks(size_of::<SegmentEntry>()).map(pod_read_unaligned);
    let end = entries
        .fold(header.rows_end(), |end, entry: SegmentEntry| end.max(entry.words.offset + entry.words.bytes));
    if bytes.len() < end { Err(CUT) } else { Ok(header) }
}
