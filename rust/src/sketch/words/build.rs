//! Makes the word index of one segment.

use std::ops::Range;

use bytemuck::cast_slice;
use twox_hash::XxHash3_64;

use super::format::{CODING_BITS, FLAG_BITS, PADDING, PageEntry, STARTS_A_PAGE, page_checksum, write_varint};
use super::keys::{CAPITAL, cased_key, length_of, title_key};
use super::pairs::pair_key;
use super::postings::encode;
use crate::os::prefetch;
use crate::sketch::format::{MOST_LANES, Segment, WordsEntry};
use crate::sketch::grams::title_after_quote;
use crate::text::{
    bitmask, decode_spelling, for_each_byte_where, for_each_pair_where, line_end, lines_starting_in, ones,
    spelling_byte, without_newline,
};

/// A segment with more of either is not prose, and its index would outgrow it.
const MOST_LINES: usize = 1 << 20;
const MOST_KEYS: usize = 1 << 21;
/// Prose has about one key for every eight bytes. Every capital is one, so capitals alone have far more.
const FEWEST_BYTES_A_KEY: usize = 4;
/// So many keys cost little, however short their text.
const KEYS_ALWAYS_ALLOWED: usize = 1 << 16;
const KEYS_A_PAGE: usize = 48;
/// A page is longer only for one word's sake.
const PAGE_BYTES: usize = 2048;

#[derive(Clone, Copy, Default)]
struct Slot {
    /// 0 if the slot is free.
    key: u64,
    /// Keys are numbered as they are met.
    number: u32,
    /// The last line that had the key, counted from 1.
    last_line: u32,
}

/// One thread's scratch space.
#[derive(Default)]
pub struct WordIndexer {
    /// An open hash table, so that a line's slots can all be fetched before any is needed.
    slots: Vec<Slot>,
    distinct: usize,
    /// The numbers of the keys of each line in turn, and where each line's end.
    met: Vec<u32>,
    line_ends: Vec<usize>,
    starts: Vec<u32>,
    by_key: Vec<u32>,
}

impl WordIndexer {
    /// The entry lacks its offset. `None` if the segment is better off without an index.
    pub fn index(&mut self, text: &[u8], place: &Segment) -> Option<(WordsEntry, Vec<u8>)> {
        self.read(text, place.covers.clone())?;
        let mut pages = Pages::default();
        self.write_keys(&mut pages);
        for starts in self.starts.chunks(STARTS_A_PAGE) {
            pages.bytes.extend_from_slice(cast_slice(starts));
            pages.close();
        }
        let lane_starts = (0..=MOST_LANES).map(|lane| lane * place.geometry.lane_span());
        let first_lines: Vec<u32> = lane_starts
            .map(|at| self.starts.partition_point(|&start| (start as usize) < at) as u32)
            .collect();
        let directory: Vec<u8> =
            [cast_slice(&pages.first_keys), cast_slice(&pages.entries), cast_slice(&first_lines)].concat();
        let bytes = [&directory[..], &pages.bytes, &[0; PADDING]].concat();
        let entry = WordsEntry {
            offset: 0,
            bytes: bytes.len(),
            lines: self.starts.len(),
            key_pages: pages.first_keys.len(),
            directory_checksum: XxHash3_64::oneshot(&directory),
        };
        Some((entry, bytes))
    }

    fn read(&mut self, text: &[u8], covers: Range<usize>) -> Option<()> {
        self.slots.fill(Slot::default());
        self.distinct = 0;
        self.met.clear();
        self.line_ends.clear();
        self.starts.clear();
        let (mut lines, mut decoded, mut keys) =
            (lines_starting_in(text, covers.clone()), Vec::new(), Vec::new());
        while !lines.is_empty() {
            let line = lines.start..line_end(text, lines.start);
            lines.start = line.end;
            self.starts.push((line.start - covers.start) as u32);
            keys.clear();
            list_keys(without_newline(&text[line]), &mut decoded, &mut keys);
            self.add_line(&keys);
            let is_small = self.met.len() <= KEYS_ALWAYS_ALLOWED + covers.len() / FEWEST_BYTES_A_KEY;
            (is_small && self.starts.len() <= MOST_LINES && self.distinct <= MOST_KEYS).then_some(())?;
        }
        Some(())
    }

    fn add_line(&mut self, keys: &[u64]) {
        while 2 * (self.distinct + keys.len()) >= self.slots.len() {
            let larger = vec![Slot::default(); (2 * self.slots.len()).max(64)];
            for slot in std::mem::replace(&mut self.slots, larger).into_iter().filter(|slot| slot.key != 0) {
                *slot_for(&mut self.slots, slot.key) = slot;
            }
        }
        keys.iter()
            .for_each(|&key| prefetch(self.slots.as_ptr().wrapping_add(home(&self.slots, key)).cast()));
        let (line, mut end) = (self.starts.len() as u32, self.met.len());
        self.met.resize(end + keys.len(), 0);
        for &key in keys {
            let slot = slot_for(&mut self.slots, key);
            if slot.key == 0 {
                (slot.key, slot.number) = (key, self.distinct as u32);
                self.distinct += 1;
            }
            // A repeated word is written over by the next, which costs less than a branch would.
            self.met[end] = slot.number;
            end += (std::mem::replace(&mut slot.last_line, line) != line) as usize;
        }
        self.met.truncate(end);
        self.line_ends.push(end);
    }

    fn write_keys(&mut self, pages: &mut Pages) {
        // A counting sort. Each key's cursor ends where the next key's lines start.
        let mut cursors = vec![0u32; self.distinct];
        self.met.iter().for_each(|&number| cursors[number as usize] += 1);
        cursors.iter_mut().fold(0, |before, count| before + std::mem::replace(count, before));
        self.by_key.resize(self.met.len(), 0);
        let mut start = 0;
        for (line, &end) in self.line_ends.iter().enumerate() {
            for &number in &self.met[start..end] {
                let cursor = &mut cursors[number as usize];
                self.by_key[*cursor as usize] = line as u32;
                *cursor += 1;
            }
            start = end;
        }
        let mut keys: Vec<_> = self
            .slots
            .iter()
            .filter(|slot| slot.key != 0)
            .map(|slot| (slot.key, slot.number as usize))
            .collect();
        keys.sort_unstable_by_key(|&(key, _)| (key & !CAPITAL, key));
        let (mut postings, mut last, mut in_page) = (Vec::new(), 0, 0);
        for (key, number) in keys {
            let (key, is_capital) = (key & !CAPITAL, key & CAPITAL != 0);
            let lines =
                number.checked_sub(1).map_or(0, |before| cursors[before]) as usize..cursors[number] as usize;
            let coding = encode(&self.by_key[lines], self.starts.len(), &mut postings);
            let is_full = in_page >= KEYS_A_PAGE || pages.open_page().len() + postings.len() > PAGE_BYTES;
            if is_full && in_page > 0 && key != last {
                pages.close();
                in_page = 0;
            }
            if in_page == 0 {
                pages.first_keys.push(key);
                last = key;
            }
            let shared = ((key ^ last).leading_zeros() as usize / 8).min(length_of(key));
            pages.bytes.push((shared << 4 | (length_of(key) - shared)) as u8);
            pages.bytes.extend_from_slice(&key.to_be_bytes()[shared..length_of(key)]);
            let flags = (is_capital as usize) << CODING_BITS | coding as usize;
            write_varint(postings.len() << FLAG_BITS | flags, &mut pages.bytes);
            pages.bytes.extend_from_slice(&postings);
            (last, in_page) = (key, in_page + 1);
        }
        if in_page > 0 {
            pages.close();
        }
    }
}

#[derive(Default)]
struct Pages {
    bytes: Vec<u8>,
    entries: Vec<PageEntry>,
    first_keys: Vec<u64>,
}

impl Pages {
    fn open_page(&self) -> &[u8] {
        &self.bytes[self.entries.last().map_or(0, |last| last.end as usize)..]
    }

    fn close(&mut self) {
        self.entries
            .push(PageEntry { end: self.bytes.len() as u32, checksum: page_checksum(self.open_page()) });
    }
}

#[inline(always)]
fn home(slots: &[Slot], key: u64) -> usize {
    // Short keys end in zeros, which would leave the product few bits.
    (key.swap_bytes().wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - slots.len().trailing_zeros())) as usize
}

/// The key's own, or else a free one.
#[inline(always)]
fn slot_for(slots: &mut [Slot], key: u64) -> &mut Slot {
    let mut at = home(slots, key);
    while slots[at].key != key && slots[at].key != 0 {
        at = (at + 1) & (slots.len() - 1);
    }
    &mut slots[at]
}

#[inline(always)]
fn is_in_a_word(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10)
}

#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn list_keys(line: &[u8], decoded: &mut Vec<u8>, keys: &mut Vec<u64>) {
    decoded.clear();
    decode_spelling(line, decoded, |_| {});
    let length = decoded.len();
    decoded.resize(length + 2 * 64, 0);
    let in_words = |at: usize| bitmask(decoded[at..].first_chunk().expect("it is padded"), is_in_a_word);
    let (mut before, mut here) = (0, in_words(0));
    let mut last_word = 0..0;
    for at in (0..length).step_by(64) {
        let next = in_words(at + 64);
        let chunk = decoded[at..].first_chunk().expect("it is padded");
        let starts = here & !(here << 1 | before >> 63) | bitmask(chunk, |byte| byte.wrapping_sub(b'A') < 26);
        for bit in ones(starts) {
            let mut word =
                at + bit..at + bit + (((next as u128) << 64 | here as u128) >> bit).trailing_ones() as usize;
            if word.end == at + 2 * 64 && word.start >= last_word.end {
                word.end += decoded[word.end..].iter().take_while(|&&byte| is_in_a_word(byte)).count();
            }
            keys.push(cased_key(&decoded[word.start..], word.len()));
            if word.start == last_word.end + 1 && !last_word.is_empty() {
                keys.extend(pair_key(decoded, last_word.len(), last_word.end, word.len()));
            }
            // A capital inside a word does not shorten it.
            if word.start >= last_word.end {
                last_word = word;
            }
        }
        (before, here) = (here, next);
    }
    decoded.truncate(length);
    decoded.iter_mut().for_each(|byte| *byte = spelling_byte(*byte));
    for_each_byte_where(
        decoded,
        |byte| byte == b'"',
        |quote| {
            keys.extend(
                title_after_quote(&decoded[quote + 1..]).map(|title| title_key(title.trim_ascii_end())),
            )
        },
    );
    // An exact search may start at a capital among the digits of an escape, which decoding took away.
    for_each_pair_where(
        line,
        |byte, next| (byte == b'\\') & (next == b'u'),
        |escape| {
            for at in (escape + 2..line.len().min(escape + 6)).filter(|&at| line[at].is_ascii_uppercase()) {
                let run = line[at..].iter().take(8).take_while(|&&byte| is_in_a_word(byte));
                keys.push(cased_key(&line[at..], run.count()));
            }
        },
    );
}
