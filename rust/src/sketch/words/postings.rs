//! The lines of one key, stored in whichever of three codings suits their number.

use super::line_set::LineSet;

/// With fewer lines than this for each that has the key, a bit for every line is quicker to read.
const SPARSEST_BITS: usize = 16;
const SPARSEST_BYTES: usize = 400;

/// A gap is from the last line. A gap of 0 is no line, and only moves on by the largest gap.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coding {
    Bits,
    ByteGaps,
    WideGaps,
}

impl Coding {
    pub fn from_code(code: usize) -> Option<Coding> {
        [Coding::Bits, Coding::ByteGaps, Coding::WideGaps].get(code).copied()
    }
}

/// Replaces `out` with `lines`, which rise, of a segment that has `all`.
pub fn encode(lines: &[u32], all: usize, out: &mut Vec<u8>) -> Coding {
    out.clear();
    if lines.len() * SPARSEST_BITS >= all {
        out.resize(all.div_ceil(64) * 8, 0);
        lines.iter().for_each(|&line| out[line as usize / 8] |= 1 << (line % 8));
        Coding::Bits
    } else if lines.len() * SPARSEST_BYTES >= all {
        write_gaps::<1>(lines, out);
        Coding::ByteGaps
    } else {
        write_gaps::<2>(lines, out);
        Coding::WideGaps
    }
}

fn write_gaps<const BYTES: usize>(lines: &[u32], out: &mut Vec<u8>) {
    let (largest, mut reached) = ((1 << (8 * BYTES)) - 1, 0);
    for &line in lines {
        while line + 1 - reached > largest {
            out.extend_from_slice(&[0; BYTES]);
            reached += largest;
        }
        out.extend_from_slice(&(line + 1 - reached).to_le_bytes()[..BYTES]);
        reached = line + 1;
    }
}

/// Gives `each` every place that a gap leads to, and whether that is a line of the key.
#[inline(always)]
fn read_gaps<const BYTES: usize>(bytes: &[u8], mut each: impl FnMut(usize, bool)) {
    let (largest, mut line) = ((1 << (8 * BYTES)) - 1, usize::MAX);
    for gap in bytes.as_chunks::<BYTES>().0 {
        let gap = gap.iter().rev().fold(0, |sum, &byte| sum << 8 | byte as usize);
        line = line.wrapping_add(if gap == 0 { largest } else { gap });
        each(line, gap != 0);
    }
}

/// The lines of some keys, as they are stored.
#[derive(Default)]
pub struct Postings<'a>(pub(super) Vec<(Coding, &'a [u8])>);

impl Postings<'_> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// About how many nanoseconds it takes to read them.
    pub fn cost(&self) -> usize {
        self.0.iter().map(|&(coding, bytes)| bytes.len() / if coding == Coding::Bits { 8 } else { 1 }).sum()
    }

    /// The segment has `all` lines.
    pub fn lines(&self, all: usize) -> LineSet {
        let mut set = LineSet::empty(all);
        self.0.iter().for_each(|&(coding, bytes)| add_lines(coding, bytes, &mut set.0));
        set
    }

    /// For few lines. Those of one key are in order.
    pub fn for_each(&self, mut each: impl FnMut(usize)) {
        let mut visit = |line, is_listed: bool| {
            if is_listed {
                each(line)
            }
        };
        for &(coding, bytes) in &self.0 {
            match coding {
                Coding::Bits => {
                    (0..8 * bytes.len()).for_each(|at| visit(at, bytes[at / 8] >> (at % 8) & 1 == 1))
                }
                Coding::ByteGaps => read_gaps::<1>(bytes, &mut visit),
                Coding::WideGaps => read_gaps::<2>(bytes, &mut visit),
            }
        }
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn add_lines(coding: Coding, bytes: &[u8], set: &mut [u64]) {
    if coding == Coding::Bits {
        return set
            .iter_mut()
            .zip(bytes.as_chunks().0)
            .for_each(|(own, &more)| *own |= u64::from_le_bytes(more));
    }
    let add = |line: usize, is_listed: bool| {
        if let Some(word) = set.get_mut(line / 64) {
            *word |= (is_listed as u64) << (line % 64);
        }
    };
    if coding == Coding::ByteGaps { read_gaps::<1>(bytes, add) } else { read_gaps::<2>(bytes, add) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_come_back_at_any_density() {
        let (mut random, all, mut bytes) = (fastrand::Rng::with_seed(9), 200_001, Vec::new());
        let scattered = [1, 9, 100, 300, 5000, 70_000]
            .map(|one_in| (0..all as u32).filter(|_| random.u32(..one_in) == 0).collect::<Vec<_>>());
        let at_the_largest_gaps =
            [vec![0, 65_535, 131_071, 200_000], (0..700).map(|at| at * 511 / 2).collect()];
        for lines in scattered.into_iter().chain(at_the_largest_gaps) {
            let coding = encode(&lines, all, &mut bytes);
            let (postings, mut visited) = (Postings(vec![(coding, &bytes)]), Vec::new());
            postings.for_each(|line| visited.push(line as u32));
            assert_eq!((&postings.lines(all).list(0..all), &visited), (&lines, &lines));
        }
    }
}
