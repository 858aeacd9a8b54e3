//! One lane of every row while it is being built: blocks go in, and rows come out.

use super::format::{LANE_BLOCKS, LANE_BYTES};
use crate::os::prefetch;

const BLOCKS_A_PLANE: usize = u32::BITS as usize;

/// A plane has a word for each row, with a bit for each of 32 blocks. All of them fit in a core's cache.
pub struct Planes {
    words: Vec<u32>,
    rows: usize,
    stride: usize,
}

impl Planes {
    pub fn new(rows: usize) -> Planes {
        // The extra cache line keeps one row of every plane from competing for the same cache set.
        let stride = rows + 16;
        Planes { words: vec![0; LANE_BLOCKS / BLOCKS_A_PLANE * stride], rows, stride }
    }

    /// `rows` has a bit for each of the eight blocks from `first` on.
    pub fn add(&mut self, first: usize, rows: &[u8]) {
        set_bits(&mut self.words[first / BLOCKS_A_PLANE * self.stride..], rows, first % BLOCKS_A_PLANE);
    }

    /// Writes each row's lane `row_bytes` after the last, and starts afresh.
    pub fn move_to(&mut self, out: &mut [u8], row_bytes: usize) {
        for row in 0..self.rows {
            prefetch(out.as_ptr().wrapping_add((row + 8) * row_bytes));
            let lane = out[row * row_bytes..][..LANE_BYTES].as_chunks_mut().0;
            for (plane, word) in lane.iter_mut().enumerate() {
                *word = self.words[plane * self.stride + row].to_le_bytes();
            }
        }
        self.words.fill(0);
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn set_bits(plane: &mut [u32], rows: &[u8], shift: usize) {
    plane.iter_mut().zip(rows).for_each(|(word, &blocks)| *word |= (blocks as u32) << shift);
}
