//! Reads one segment's word index. Every method gives `None` if it meets damage.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::cast_slice;
use twox_hash::XxHash3_64;

use super::format::{CODING_BITS, FLAG_BITS, PageEntry, STARTS_A_PAGE, page_checksum, read_varint};
use super::keys::Keys;
use super::postings::Coding;
use crate::os::prefetch;
use crate::sketch::fault::Fault;
use crate::sketch::format::WordsEntry;

const PAGES_A_SIGNPOST: usize = 32;

/// What is kept of an index whose directory is sound.
pub struct WordChecks {
    /// Some of the pages' first keys. They lie close together, so a search among them seldom waits for memory.
    signposts: Vec<u64>,
    /// One bit a page.
    sound_pages: Box<[AtomicU64]>,
}

impl WordChecks {
    /// `bytes` are those of the index.
    pub fn new(entry: &WordsEntry, bytes: &[u8]) -> Option<WordChecks> {
        let first_keys: &[u64] = cast_slice(&bytes[..8 * entry.key_pages]);
        (XxHash3_64::oneshot(&bytes[..entry.directory_bytes()]) == entry.directory_checksum).then(|| {
            WordChecks {
                signposts: first_keys.iter().copied().step_by(PAGES_A_SIGNPOST).collect(),
                sound_pages: (0..entry.pages().div_ceil(64)).map(|_| AtomicU64::new(0)).collect(),
            }
        })
    }
}

pub struct WordIndex<'a> {
    /// How many start in the segment.
    pub lines: usize,
    covers: Range<usize>,
    first_keys: &'a [u64],
    entries: &'a [PageEntry],
    first_lines: &'a [u32],
    pages: &'a [u8],
    checks: &'a WordChecks,
    fault: &'a Fault,
}

impl<'a> WordIndex<'a> {
    pub(in crate::sketch) fn new(
        entry: &WordsEntry,
        bytes: &'a [u8],
        covers: Range<usize>,
        checks: &'a WordChecks,
        fault: &'a Fault,
    ) -> WordIndex<'a> {
        let (directory, pages) = bytes.split_at(entry.directory_bytes());
        let (first_keys, rest) = directory.split_at(8 * entry.key_pages);
        let (entries, first_lines) = rest.split_at(entry.pages() * size_of::<PageEntry>());
        WordIndex {
            lines: entry.lines,
            first_keys: cast_slice(first_keys),
            entries: cast_slice(entries),
            first_lines: cast_slice(first_lines),
            covers,
            pages,
            checks,
            fault,
        }
    }

    pub(in crate::sketch) fn is_sound(&self) -> bool {
        (0..self.entries.len()).all(|page| self.page(page).is_some())
    }

    /// The lines that start in these lanes.
    pub(in crate::sketch) fn lines_of(&self, lanes: Range<usize>) -> Range<usize> {
        self.first_lines[lanes.start] as usize..self.first_lines[lanes.end] as usize
    }

    /// Where a line starts in the corpus. The line after the last starts at the segment's end.
    #[inline]
    pub fn start_of(&self, line: usize) -> Option<usize> {
        if line == self.lines {
            return Some(self.covers.end);
        }
        let at = self.page(self.first_keys.len() + line / STARTS_A_PAGE)?.start + line % STARTS_A_PAGE * 4;
        Some(self.covers.start + u32::from_ne_bytes(*self.pages.get(at..)?.first_chunk()?) as usize)
    }

    /// Gives `each` the keys in a range, in order, with their lines. It can leave out words with no capital.
    pub(super) fn for_each_key(
        &self,
        keys: &Keys,
        only_capitals: bool,
        mut each: impl FnMut(u64, Coding, &'a [u8]),
    ) -> Option<()> {
        let last_not_after =
            |among: &[u64]| among.partition_point(|key| key <= keys.start()).saturating_sub(1);
        let near = last_not_after(&self.checks.signposts) * PAGES_A_SIGNPOST;
        let nearby = near..self.first_keys.len().min(near + PAGES_A_SIGNPOST);
        for page in nearby.clone().step_by(8) {
            prefetch(self.first_keys[page..].as_ptr().cast());
            prefetch(self.entries[page..].as_ptr().cast());
        }
        for page in near + last_not_after(&self.first_keys[nearby])..self.first_keys.len() {
            let mut key = self.first_keys[page];
            if key > *keys.end() {
                break;
            }
            let Range { start: mut at, end } = self.page(page)?;
            (at..end.min(at + 1024)).step_by(64).for_each(|at| prefetch(self.pages[at..].as_ptr()));
            while at < end {
                let lengths = *self.pages.get(at)? as u32;
                let (shared, own) = (lengths >> 4, lengths & 15);
                let following = u64::from_be_bytes(*self.pages.get(at + 1..)?.first_chunk()?);
                key = key & !u64::MAX.unbounded_shr(8 * shared)
                    | (following & !u64::MAX.unbounded_shr(8 * own)).unbounded_shr(8 * shared);
                if key > *keys.end() {
                    return Some(());
                }
                at += 1 + own as usize;
                let stored = read_varint(self.pages, &mut at)?;
                let lines = at..at + (stored >> FLAG_BITS);
                at = lines.end;
                if key >= *keys.start() && (!only_capitals || stored >> CODING_BITS & 1 == 1) {
                    each(key, Coding::from_code(stored % (1 << CODING_BITS))?, self.pages.get(lines)?);
                }
            }
        }
        Some(())
    }

    /// Its place among the pages' bytes.
    #[inline]
    fn page(&self, page: usize) -> Option<Range<usize>> {
        let start = page.checked_sub(1).map_or(0, |before| self.entries[before].end);
        let place = start as usize..self.entries[page].end as usize;
        let (word, bit) = (&self.checks.sound_pages[page / 64], 1 << (page % 64));
        if word.load(Relaxed) & bit == 0 {
            let is_sound = page_checksum(self.pages.get(place.clone())?) == self.entries[page].checksum;
            self.fault.sound_if(is_sound)?;
            word.fetch_or(bit, Relaxed);
        }
        Some(place)
    }
}
