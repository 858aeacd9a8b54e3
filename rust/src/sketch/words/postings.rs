//! The lines of one key, stored in whichever of three codings suits their number.

use super::line_set::LineSet;

/// With fewer lines than this for each that has the key, a bit for every line is quicker to read.
const SPARSEST_BITS: usize = 16;
const SPARSEST_BYTES: usize = 400;
/// The lines of several keys are sorted together if they have no more bytes than this.
const MOST_SORTED: usize = 160;
/// In nanoseconds: looking for one line among gaps, and making an empty set.
const COST_OF_SEEKING: usize = 24;
const COST_OF_A_SET: usize = 400;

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

/// How far a gap moves on.
#[inline(always)]
fn step<const BYTES: usize>(gap: &[u8; BYTES]) -> u32 {
    let stored = gap.iter().rev().fold(0, |sum, &byte| sum << 8 | byte as u32);
    if stored == 0 { (1 << (8 * BYTES)) - 1 } else { stored }
}

/// Gives `each` every place that a gap leads to, and whether that is a line of the key.
#[inline(always)]
fn read_gaps<const BYTES: usize>(bytes: &[u8], mut each: impl FnMut(usize, bool)) {
    let mut line = usize::MAX;
    for gap in bytes.as_chunks::<BYTES>().0 {
        line = line.wrapping_add(step(gap) as usize);
        each(line, *gap != [0; BYTES]);
    }
}

/// The lines of some keys, as they are stored.
#[derive(Default)]
pub struct Postings<'a>(pub(super) Vec<(Coding, &'a [u8])>);

impl Postings<'_> {
    pub fn add(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|(_, bytes)| bytes.len()).sum()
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

    /// The same, in order.
    pub fn list(&self, all: usize) -> Vec<u32> {
        let bytes = self.bytes();
        if self.0.iter().any(|&(coding, _)| coding == Coding::Bits) || self.0.len() > 1 && bytes > MOST_SORTED
        {
            return self.lines(all).list();
        }
        let (mut listed, mut count) = (vec![0; bytes], 0);
        let mut add = |line: usize, is_listed: bool| {
            listed[count] = line as u32;
            count += is_listed as usize;
        };
        for &(coding, bytes) in &self.0 {
            if coding == Coding::ByteGaps {
                read_gaps::<1>(bytes, &mut add)
            } else {
                read_gaps::<2>(bytes, &mut add)
            }
        }
        listed.truncate(count);
        if self.0.len() > 1 {
            listed.sort_unstable();
            listed.dedup();
        }
        listed
    }

    /// Whether each of `lines`, which rise, is among them.
    pub fn has_each(&self, lines: &[u32], all: usize) -> Vec<bool> {
        if lines.len() * COST_OF_SEEKING > self.cost() + COST_OF_A_SET {
            let set = self.lines(all);
            return lines.iter().map(|&line| set.contains(line as usize)).collect();
        }
        let mut found = vec![false; lines.len()];
        self.0.iter().for_each(|&(coding, bytes)| mark_lines(coding, bytes, lines, &mut found));
        found
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn mark_lines(coding: Coding, bytes: &[u8], lines: &[u32], found: &mut [bool]) {
    match coding {
        Coding::Bits => found.iter_mut().zip(lines).for_each(|(found, &line)| {
            *found |= bytes.get(line as usize / 8).is_some_and(|byte| byte >> (line % 8) & 1 == 1)
        }),
        Coding::ByteGaps => seek_among_gaps::<1>(bytes, lines, found),
        Coding::WideGaps => seek_among_gaps::<2>(bytes, lines, found),
    }
}

/// A run of gaps that passes none of `lines` is only added up, which a vector does at once.
#[inline(always)]
fn seek_among_gaps<const BYTES: usize>(bytes: &[u8], lines: &[u32], found: &mut [bool]) {
    const RUN: usize = 16;
    let (runs, rest) = bytes.as_chunks::<BYTES>().0.as_chunks::<RUN>();
    let (mut reached, mut next) = (0, 0);
    for run in runs {
        let Some(&line) = lines.get(next) else { return };
        let end = reached + run.iter().map(step).sum::<u32>();
        if line < end {
            // A gap that is no line of the key gets a place that no line has.
            let mut places = [0; RUN];
            for (place, gap) in places.iter_mut().zip(run) {
                reached += step(gap);
                *place = if *gap == [0; BYTES] { u32::MAX } else { reached - 1 };
            }
            while let Some(&line) = lines.get(next).filter(|&&line| line < end) {
                found[next] |= places.iter().fold(false, |any, &place| any | (place == line));
                next += 1;
            }
        }
        reached = end;
    }
    for gap in rest {
        reached += step(gap);
        if let Ok(at) = lines[next..].binary_search(&(reached - 1)) {
            found[next + at] |= *gap != [0; BYTES];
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
            let postings = Postings(vec![(coding, &bytes)]);
            assert_eq!((&postings.lines(all).list(), &postings.list(all)), (&lines, &lines));
            for most in [3, 40, 9000] {
                let near = |_| random.choice(&lines).map_or(0, |line| line.saturating_sub(random.u32(..2)));
                let mut sought: Vec<u32> = (0..most).map(near).collect();
                sought.sort();
                sought.dedup();
                let expected: Vec<_> = sought.iter().map(|line| lines.binary_search(line).is_ok()).collect();
                assert_eq!(postings.has_each(&sought, all), expected);
            }
        }
    }
}
