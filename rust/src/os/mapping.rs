//! A file mapped for reading.

use std::fs::File;
use std::io;
use std::ops::Range;

use memmap2::{Advice, Mmap};

use super::bus_error::BusErrorGuard;
use super::prefetch::{prefetch_ahead, touch};
use crate::text::tiles;

/// So many of a file's last bytes are remembered, to tell whether it still ends with them.
const ENDING: usize = 256;

pub struct Mapping {
    // Declared first, so dropped first: the guard must not outlive the addresses it covers.
    guard: BusErrorGuard,
    map: Mmap,
    ending: Vec<u8>,
}

impl Mapping {
    pub fn new(file: &File) -> io::Result<Mapping> {
        // SAFETY: another process may change the file, which can only change what a search finds.
        // The guard covers the one dangerous change, a cut.
        let map = unsafe { Mmap::map(file)? };
        let guard =
            BusErrorGuard::new(&map).ok_or_else(|| io::Error::other("too many files are mapped at once"))?;
        let last = map.len().saturating_sub(ENDING)..map.len();
        let mut mapping = Mapping { guard, map, ending: Vec::new() };
        // Left to a fault, the system would read much more than this from the disk.
        mapping.will_need(last.clone());
        mapping.ending = mapping.map[last].to_vec();
        Ok(mapping)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.map
    }

    /// Whether the file shrank under a reader. Nothing read from it can be trusted then.
    pub fn was_cut(&self) -> bool {
        // No read faults if the cut is in the last page, or if new contents have already filled the gap.
        !self.map.ends_with(&self.ending) || self.guard.tripped()
    }

    /// Turns off read-ahead. It is only a hint, so a refusal does not matter.
    pub fn expect_random_access(&self) {
        let _ = self.map.advise(Advice::Random);
    }

    /// Starts reading a range from disk. This too is only a hint.
    pub fn will_need(&self, range: Range<usize>) {
        // The system shortens a request to its read-ahead window.
        for piece in tiles(range.start..range.end.min(self.map.len()), 128 << 10) {
            let _ = self.map.advise_range(Advice::WillNeed, piece.start, piece.len());
        }
    }

    /// The share of the file that is in memory now.
    pub fn resident_share(&self) -> io::Result<f64> {
        if self.map.is_empty() {
            return Ok(1.0);
        }
        // SAFETY: `sysconf` has no preconditions.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let mut pages = vec![0u8; self.map.len().div_ceil(page)];
        // SAFETY: the range is mapped, and `pages` has one byte for each of its pages.
        if unsafe { libc::mincore(self.map.as_ptr() as _, self.map.len(), pages.as_mut_ptr().cast()) } != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(pages.iter().filter(|&&state| state & 1 == 1).count() as f64 / pages.len() as f64)
    }

    /// Puts every page in the process's page table, as enough searches would.
    pub fn touch_all(&self) {
        touch(&self.map, (0..self.map.len()).step_by(4096));
    }

    /// Reads every byte on `threads` threads and does nothing with them: the ceiling for a scan.
    pub fn read_all(&self, threads: usize) {
        std::thread::scope(|scope| {
            for part in self.map.chunks(self.map.len().div_ceil(threads).max(1)) {
                scope.spawn(|| std::hint::black_box(xor_all(part)));
            }
        });
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn xor_all(bytes: &[u8]) -> [u8; 64] {
    let mut total = [0; 64];
    for line in bytes.as_chunks::<64>().0 {
        prefetch_ahead(line.as_ptr());
        for (sum, byte) in total.iter_mut().zip(line) {
            *sum ^= byte;
        }
    }
    total
}
