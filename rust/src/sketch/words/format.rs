//! The layout of one segment's word index. Pages are checked separately, on their first use.
//!
//! ```text
//! directory: first key of each page of keys | PageEntry for each page | first line of each lane
//! pages: keys, each followed by its lines | where each line starts in the segment | padding
//! ```
//!
//! A key is stored as the number of bytes that it shares with the last (four bits), the number of its
//! other bytes (four bits), and those. Then a varint has the length of its lines' bytes, whether
//! they have the word with a capital, and their coding. So a word may come twice, but only within one page.

use bytemuck::{Pod, Zeroable};
use twox_hash::XxHash3_64;

use crate::sketch::format::{MOST_LANES, WordsEntry};

pub const STARTS_A_PAGE: usize = 1024;
pub const CODING_BITS: u32 = 2;
pub const FLAG_BITS: u32 = CODING_BITS + 1;
/// So that the last key too can be loaded as a whole word.
pub const PADDING: usize = size_of::<u64>();

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct PageEntry {
    /// Counted from the end of the directory.
    pub end: u32,
    pub checksum: u32,
}

impl WordsEntry {
    pub fn pages(&self) -> usize {
        self.key_pages + self.lines.div_ceil(STARTS_A_PAGE)
    }

    pub fn directory_bytes(&self) -> usize {
        self.key_pages * size_of::<u64>() + self.pages() * size_of::<PageEntry>() + 4 * (MOST_LANES + 1)
    }
}

pub fn page_checksum(page: &[u8]) -> u32 {
    XxHash3_64::oneshot(page) as u32
}

pub fn write_varint(mut number: usize, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

#[inline(always)]
pub fn read_varint(bytes: &[u8], at: &mut usize) -> Option<usize> {
    let mut number = 0;
    for shift in (0..35).step_by(7) {
        let byte = *bytes.get(*at)?;
        *at += 1;
        number |= (byte as usize & 0x7F) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}
