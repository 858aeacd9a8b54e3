//! Finding one's way among the lines of a text, with no table of offsets.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memrchr};

/// `range` in consecutive pieces of at most `size`.
pub fn tiles(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    range.step_by(size).map(move |start| start..end.min(start + size))
}

/// The whole lines whose first byte is in `range`. Ranges that tile a file so tile its lines.
pub fn lines_starting_in(text: &[u8], range: Range<usize>) -> Range<usize> {
    let end = range.end.min(text.len());
    let start = match range.start {
        start if start >= end => None,
        0 => Some(0),
        start => memchr(b'\n', &text[start - 1..end - 1]).map(|found| start + found),
    };
    match start {
        Some(start) => start..memchr(b'\n', &text[end - 1..]).map_or(text.len(), |found| end + found),
        None => end..end,
    }
}

pub fn count_newlines(text: &[u8]) -> u64 {
    memchr_iter(b'\n', text).count() as u64
}

/// The start of the line that holds the byte at `inside`.
pub fn line_start(text: &[u8], inside: usize) -> usize {
    memrchr(b'\n', &text[..inside]).map_or(0, |end| end + 1)
}

/// The end of the line that holds the byte at `inside`, after its newline.
pub fn line_end(text: &[u8], inside: usize) -> usize {
    memchr(b'\n', &text[inside..]).map_or(text.len(), |end| inside + end + 1)
}

/// The start of the line `count` before the one at `start`, but not before `floor`; and how many
/// lines back that is.
pub fn lines_before(text: &[u8], mut start: usize, count: u64, floor: usize) -> (usize, u64) {
    let mut passed = 0;
    while passed < count && start > floor {
        (start, passed) = (floor + line_start(&text[floor..], start - floor - 1), passed + 1);
    }
    (start, passed)
}

/// The end of the line `count` after the one that ends at `end`.
pub fn lines_after(text: &[u8], end: usize, count: u64) -> usize {
    (0..count).fold(end, |end, _| line_end(text, end))
}

pub fn without_newline(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\n").unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiles_of_any_size_yield_each_line_once() {
        let text = b"\nab\n\na long line that spans tiles\nc\nno newline";
        for size in 1..text.len() + 2 {
            let pieces: Vec<_> =
                tiles(0..text.len(), size).map(|t| &text[lines_starting_in(text, t)]).collect();
            assert_eq!(pieces.concat(), text);
            assert!(pieces.iter().all(|p| p.is_empty() || p.ends_with(b"\n") || p.ends_with(b"newline")));
        }
    }
}
