//! How far ripgrep searches a file that has a NUL late in it.
//!
//! It reads a file one buffer at a time, and drops the buffer in which it sees a NUL. One buffer serves the
//! whole search and grows to fit a long line, so the answer depends on the files that came before. This
//! follows `LineBuffer` and `ReadByLine` in ripgrep's `grep-searcher` crate.

use memchr::{memchr, memchr_iter, memrchr};

use super::contents::PEEKED;
use crate::HandOver;
use crate::pipeline::{Filter, Output};
use crate::text::{UTF8_MARK, lines_after, lines_before};

pub const FIRST_CAPACITY: usize = 64 << 10;
const GROWTH: usize = 3;
pub const UNSURE: HandOver = HandOver("it is unclear how much of a binary file ripgrep would search");

/// A file's bytes as they reach the buffer, up to the first NUL.
pub struct Input<'a> {
    pub text: &'a [u8],
    pub ends_at_nul: bool,
    had_mark: bool,
}

/// How much of an [`Input`] was searched.
pub struct Searched {
    pub length: usize,
    /// It does not if it has found all that it was asked for before then.
    pub saw_nul: bool,
}

impl Input<'_> {
    /// The file must not be in UTF-16.
    pub fn of(bytes: &[u8]) -> Input<'_> {
        let text = bytes.strip_prefix(UTF8_MARK).unwrap_or(bytes);
        let nul = memchr(0, text);
        Input {
            text: &text[..nul.unwrap_or(text.len())],
            ends_at_nul: nul.is_some(),
            had_mark: text.len() < bytes.len(),
        }
    }

    /// Reads it with a buffer that may grow. `selected` has the end of each line that `filter` selects.
    pub fn read(
        &self,
        capacity: &mut usize,
        filter: &Filter,
        selected: &[usize],
    ) -> Result<Searched, HandOver> {
        let text = self.text;
        let last_wanted = filter.limit.and_then(|limit| selected.get(limit as usize - 1));
        // The buffer holds `text[start..filled]`, whose whole lines end at `length`.
        let (mut start, mut filled, mut length) = (0, 0, 0);
        loop {
            if filled - start == *capacity {
                *capacity *= GROWTH;
            }
            let end = if filled == 0 && !self.had_mark { PEEKED } else { start + *capacity };
            if end > text.len() && (self.ends_at_nul || filled == text.len()) {
                return Ok(Searched { length, saw_nul: self.ends_at_nul });
            }
            let before = std::mem::replace(&mut filled, end.min(text.len()));
            let Some(newline) = memrchr(b'\n', &text[before..filled]) else { continue };
            length = before + newline + 1;
            if let Some(&last) = last_wanted.filter(|&&last| last <= length) {
                let is_sure = match filter.output {
                    // With -v it reads on, unless it was also given -m.
                    Output::Name | Output::Nothing => !filter.invert,
                    // With -m it may read once more, for context or because of the kind of pattern.
                    _ => filter.context.is_none() && last < length,
                };
                return if is_sure { Ok(Searched { length, saw_nul: false }) } else { Err(UNSURE) };
            }
            start = filter.context.map_or(length, |context| {
                let last = selected[..selected.partition_point(|&end| end <= length)].last();
                let printed = last.map_or(0, |&end| lines_after(&text[..length], end, context.after));
                lines_before(text, length, context.before + 1, start).0.max(printed)
            });
        }
    }
}

/// False only where no buffer can fill up with one line and the context that is kept before it.
pub fn may_grow(text: &[u8], filter: &Filter) -> bool {
    let kept = filter.context.map_or(0, |context| context.before as usize + 1);
    text.chunks_exact(FIRST_CAPACITY / 2).any(|half| memchr_iter(b'\n', half).nth(kept).is_none())
}
