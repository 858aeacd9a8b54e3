//! The corpus as lines, and what in it would make the real programs act otherwise than on text.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use memchr::{memchr, memchr_iter};

use crate::HandOver;
use crate::mapping::{Mapping, prefetch_ahead};
use crate::needle::has_odd_letters;

/// Longer lines are left to the real programs. This bounds what the kernel copies, and how far
/// ahead a program's growing buffer can have read.
pub const LONGEST_LINE: usize = 8 << 20;
const HAS_NUL: HandOver = HandOver("the corpus holds NUL bytes");

/// Size, inode and both timestamps: if none has changed, neither has the file.
pub type Stamp = [u64; 4];

pub struct Corpus {
    pub mapping: Mapping,
    pub stamp: Stamp,
    /// Every line that starts before this offset has passed [`check_plain`].
    plain_until: AtomicUsize,
    /// Some line before `plain_until` may have them.
    odd_letters: AtomicBool,
    has_holes: bool,
}

impl Corpus {
    pub fn new(file: &File) -> io::Result<Corpus> {
        let meta = file.metadata()?;
        let nanos = |seconds: i64, rest: i64| seconds.wrapping_mul(1_000_000_000).wrapping_add(rest) as u64;
        let (modified, changed) =
            (nanos(meta.mtime(), meta.mtime_nsec()), nanos(meta.ctime(), meta.ctime_nsec()));
        // SAFETY: seeking an open descriptor has no preconditions.
        let first_hole = || unsafe { libc::lseek(file.as_raw_fd(), 0, libc::SEEK_HOLE) } as u64;
        Ok(Corpus {
            mapping: Mapping::new(file)?,
            stamp: [meta.len(), meta.ino(), modified, changed],
            plain_until: AtomicUsize::new(0),
            odd_letters: AtomicBool::new(false),
            has_holes: meta.blocks() * 512 < meta.len() && first_hole() < meta.len(),
        })
    }

    pub fn text(&self) -> &[u8] {
        self.mapping.bytes()
    }

    /// [`check_plain`], unless an earlier search has already been here.
    pub fn check(&self, lines: Range<usize>) -> Result<(), HandOver> {
        if lines.end > self.plain_until.load(SeqCst) && check_plain(&self.text()[lines])?.odd_letters {
            self.expect_odd_letters();
        }
        Ok(())
    }

    pub fn expect_odd_letters(&self) {
        self.odd_letters.store(true, SeqCst);
    }

    /// [`has_odd_letters`], without reading the lines if none has been seen up to here.
    pub fn has_odd_letters(&self, lines: Range<usize>) -> bool {
        (lines.end > self.plain_until.load(SeqCst) || self.odd_letters.load(SeqCst))
            && has_odd_letters(&self.text()[lines])
    }

    pub fn mark_plain_until(&self, offset: usize) {
        self.plain_until.fetch_max(offset, SeqCst);
    }

    /// Checks on to `offset`, for a search that stopped before the real program's reading would.
    pub fn check_until(&self, offset: usize) -> Result<(), HandOver> {
        // GNU grep asks the file system for holes, and calls such a file binary from the start.
        if self.has_holes {
            return Err(HAS_NUL);
        }
        let end = offset.min(self.text().len());
        for tile in tiles(self.plain_until.load(SeqCst)..end, 1 << 16) {
            self.check(lines_starting_in(self.text(), tile.clone()))?;
            self.mark_plain_until(tile.end);
        }
        Ok(())
    }
}

/// `range` in consecutive pieces of at most `size`.
pub fn tiles(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    range.step_by(size).map(move |start| start..end.min(start + size))
}

/// The whole lines whose first byte is in `range`. Ranges that tile a file so tile its lines, with
/// no table of offsets.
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

/// ripgrep strips a byte-order mark from the start of its input, or decodes UTF-16 after one. In a
/// pipeline any line can come to be first.
pub fn check_no_byte_order_mark(line: &[u8]) -> Result<(), HandOver> {
    match line {
        [0xEF, 0xBB, 0xBF, ..] | [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => {
            Err(HandOver("a line starts with a byte-order mark"))
        }
        _ => Ok(()),
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Plain {
    /// See [`has_odd_letters`].
    pub odd_letters: bool,
}

/// Passes a small run of whole lines if the real programs would treat them as ordinary text.
pub fn check_plain(lines: &[u8]) -> Result<Plain, HandOver> {
    if lines.len() > LONGEST_LINE {
        return Err(HandOver("the corpus has a line of over 8 MiB"));
    }
    let (least, most) = byte_range(lines);
    if least == 0 {
        return Err(HAS_NUL);
    }
    if most >= 0xEF {
        check_no_byte_order_mark(lines)?;
        memchr_iter(b'\n', lines).try_for_each(|end| check_no_byte_order_mark(&lines[end + 1..]))?;
    }
    Ok(Plain { odd_letters: most >= 0x80 && has_odd_letters(lines) })
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn byte_range(bytes: &[u8]) -> (u8, u8) {
    let (chunks, rest) = bytes.as_chunks::<64>();
    let (mut least, mut most) = ([u8::MAX; 64], [0; 64]);
    for chunk in chunks {
        prefetch_ahead(chunk.as_ptr());
        for i in 0..64 {
            least[i] = least[i].min(chunk[i]);
            most[i] = most[i].max(chunk[i]);
        }
    }
    let least = least.iter().chain(rest).fold(u8::MAX, |a, &b| a.min(b));
    (least, most.iter().chain(rest).fold(0, |a, &b| a.max(b)))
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

    #[test]
    fn only_a_mark_at_a_line_start_is_odd() {
        assert!(check_plain("a\u{feff}b\n\u{fffd}\n".as_bytes()).is_ok());
        assert!(check_plain("a\n\u{feff}b\n".as_bytes()).is_err());
        assert_eq!(check_plain(&[&[b'a'; 100][..], b"\0", &[b'a'; 100]].concat()), Err(HAS_NUL));
    }
}
