//! Writes a sketch: one segment at a time on each core.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use bytemuck::{Zeroable, bytes_of, cast_slice};
use twox_hash::XxHash3_64;

use super::format::{
    Geometry, Header, LANE_BLOCKS, LANE_BYTES, MAGIC, PAGE, Segment, SegmentEntry, VERSION, part_checksum,
};
use super::grams::Weights;
use super::hasher::{GROUP, Hasher};
use super::open::Sketch;
use super::planes::Planes;
use super::weights;
use super::words::WordIndexer;
use crate::corpus::{Corpus, Oddities};
use crate::os::threads;
use crate::text::{count_newlines, lines_starting_in, tiles};

/// Each holds one segment, 18 MB, so this bounds the memory of a build.
const MOST_THREADS: usize = 32;
/// With a word index, each holds about 150 MB.
const MOST_THREADS_WITH_WORDS: usize = 12;
/// A longer line would set every row anyway.
const LONGEST_HASHED: usize = 1 << 20;

/// Shared with the thread that watches a build.
#[derive(Default)]
pub struct Progress {
    /// For a sketch, the bytes of the corpus.
    pub done: AtomicUsize,
    pub cancelled: AtomicBool,
}

/// Writes the sketch of `corpus` to the empty file `out`, copying from `earlier` the segments that
/// still hold. Returns how many bytes of the corpus had to be indexed.
pub fn build(
    corpus: &Corpus,
    earlier: Option<&Sketch>,
    geometry: Geometry,
    has_words: bool,
    out: &File,
    progress: &Progress,
) -> io::Result<usize> {
    let text = corpus.text();
    // Weights learned from a small part of today's corpus, or from other text, may fit it badly.
    let earlier = earlier
        .filter(|sketch| sketch.header.geometry == geometry && text.len() <= 8 * sketch.header.learned_at)
        .filter(|sketch| sketch.has_words() == has_words && sketch.segment(0).is_some());
    let (weights, learned_at) = match earlier {
        Some(sketch) => (sketch.weights.clone(), sketch.header.learned_at),
        None => (weights::learn(text, geometry), text.len()),
    };
    let header = Header {
        magic: MAGIC,
        version: VERSION,
        geometry,
        corpus_bytes: text.len(),
        stamp: corpus.stamp,
        learned_at,
        has_words: has_words as usize,
    };
    let words_end = AtomicUsize::new(header.rows_end());
    let (next, indexed) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || -> io::Result<Vec<(usize, SegmentEntry)>> {
        let (mut hasher, mut bytes, mut entries) = (Hasher::new(geometry), Vec::new(), Vec::new());
        let mut indexer = WordIndexer::default();
        while let Some(index) = Some(next.fetch_add(1, Relaxed)).filter(|&index| index < header.segments()) {
            let place = header.segment(index);
            let (mut entry, bytes, words) = match earlier
                .and_then(|sketch| sketch.segment(index))
                .filter(|old| old.is_sound())
            {
                Some(old) => {
                    progress.done.fetch_add(place.covers.len(), Relaxed);
                    (old.entry, old.bytes, old.word_bytes().to_vec())
                }
                None => {
                    indexed.fetch_add(place.covers.len(), Relaxed);
                    let mut entry =
                        index_segment(text, &place, geometry, &weights, &mut hasher, &mut bytes, progress);
                    // No search may pass over an odd line, and a very long one would take too much memory.
                    let is_plain = entry.oddities.odd_lines == 0 && entry.oddities.longest <= LONGEST_HASHED;
                    let is_wanted = has_words && is_plain && !progress.cancelled.load(Relaxed);
                    let words = is_wanted.then(|| indexer.index(text, &place)).flatten();
                    words.iter().for_each(|(own, _)| entry.words = *own);
                    (entry, &bytes[..], words.map_or_else(Vec::new, |(_, words)| words))
                }
            };
            if progress.cancelled.load(Relaxed) {
                break;
            }
            if !words.is_empty() {
                entry.words.offset = words_end.fetch_add(words.len().next_multiple_of(PAGE), Relaxed);
            }
            out.write_all_at(bytes, place.offset as u64)
                .and_then(|()| out.write_all_at(&words, entry.words.offset as u64))
                .inspect_err(|_| progress.cancelled.store(true, Relaxed))?;
            entries.push((index, entry));
        }
        Ok(entries)
    };
    let results = std::thread::scope(|scope| {
        let most = if has_words { MOST_THREADS_WITH_WORDS } else { MOST_THREADS };
        let count = threads().min(most).min(header.segments());
        let workers: Vec<_> = (0..count).map(|_| scope.spawn(work)).collect();
        let changed = |_| io::Error::other("a file changed while it was being read");
        workers.into_iter().map(|worker| worker.join().map_err(changed)?).collect::<Vec<_>>()
    });
    let mut entries = vec![SegmentEntry::zeroed(); header.segments()];
    for (index, entry) in results.into_iter().collect::<io::Result<Vec<_>>>()?.concat() {
        entries[index] = entry;
    }
    if progress.cancelled.load(Relaxed) {
        return Err(io::Error::other("the build was cancelled"));
    }
    if corpus.was_cut() || earlier.is_some_and(|sketch| sketch.mapping.was_cut()) {
        return Err(io::Error::other("a file was cut short while it was being read"));
    }
    let mut head = [bytes_of(&header), cast_slice(&entries), &weights::pack(&weights)].concat();
    head.extend(XxHash3_64::oneshot(&head).to_ne_bytes());
    out.write_all_at(&head, 0)?;
    Ok(indexed.into_inner())
}

fn index_segment(
    text: &[u8],
    place: &Segment,
    geometry: Geometry,
    weights: &Weights,
    hasher: &mut Hasher,
    bytes: &mut Vec<u8>,
    progress: &Progress,
) -> SegmentEntry {
    let Geometry { rows, block_bytes, .. } = geometry;
    let mut entry = SegmentEntry {
        content_hash: place.hash_content(text),
        oddities: Oddities::NONE,
        words: Zeroable::zeroed(),
    };
    // Every lane of every row is written, so only what follows them needs clearing.
    bytes.truncate(place.part(rows).start);
    bytes.resize(place.bytes(), 0);
    let mut planes = Planes::new(rows);
    for (lane, range) in tiles(place.covers.clone(), geometry.lane_span()).enumerate() {
        for (block, span) in tiles(range.clone(), block_bytes).enumerate() {
            let lines = lines_starting_in(text, span.clone());
            let (oddities, lines) = (Oddities::of(text, lines.clone()), &text[lines]);
            entry.oddities.merge(oddities);
            if oddities.odd_lines == 1 || lines.len() > LONGEST_HASHED {
                hasher.saturate(block % GROUP);
            } else {
                hasher.add(lines, block % GROUP);
            }
            let at = place.part(rows).start + 2 * (lane * LANE_BLOCKS + block);
            bytes[at..at + 2].copy_from_slice(&(count_newlines(lines) as u16).to_ne_bytes());
            if block % GROUP == GROUP - 1 || span.end == range.end {
                planes.add(block / GROUP * GROUP, hasher.take_rows(weights));
            }
        }
        planes.move_to(&mut bytes[lane * LANE_BYTES..], place.part(0).len());
        let summaries = bytes[place.part(geometry.part_of_summary(0)).start..].as_chunks_mut().0;
        for (slot, word) in summaries[lane..].iter_mut().step_by(place.lanes).zip(&mut hasher.summary) {
            *slot = std::mem::take(word).to_ne_bytes();
        }
        progress.done.fetch_add(range.len(), Relaxed);
        if progress.cancelled.load(Relaxed) {
            return entry;
        }
    }
    for part in 0..geometry.parts() {
        let checksum = part_checksum(&bytes[place.part(part)], part, &entry);
        bytes[place.checksum(part)].copy_from_slice(&checksum);
    }
    entry
}
