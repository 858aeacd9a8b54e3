//! What in a run of lines would make the real programs act otherwise than on plain text.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use memchr::{memchr, memchr_iter};

use crate::os::prefetch_ahead;
use crate::text::{has_odd_letters, starts_as_utf16};

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct Oddities {
    /// `usize::MAX` if there is none.
    pub first_nul: usize,
    /// No line is longer than this.
    pub longest: usize,
    /// 1 if a line holds a NUL or starts as UTF-16 does. Such a line can change the output of a
    /// pipeline even though a later filter drops it, so no shortcut may pass over it.
    pub odd_lines: u32,
    /// 1 if [`has_odd_letters`].
    pub odd_letters: u32,
}

impl Oddities {
    pub const NONE: Oddities = Oddities { first_nul: usize::MAX, longest: 0, odd_lines: 0, odd_letters: 0 };

    /// `span` is a small run of whole lines.
    pub fn of(text: &[u8], span: Range<usize>) -> Oddities {
        let lines = &text[span.clone()];
        let (least, most) = byte_range(lines);
        let nul = if least == 0 { memchr(0, lines) } else { None };
        let mut starts = [0].into_iter().chain(memchr_iter(b'\n', lines).map(|end| end + 1));
        Oddities {
            first_nul: nul.map_or(usize::MAX, |at| span.start + at),
            longest: lines.len(),
            odd_lines: (nul.is_some() || most == 0xFF && starts.any(|at| starts_as_utf16(&lines[at..])))
                as u32,
            odd_letters: (most >= 0x80 && has_odd_letters(lines)) as u32,
        }
    }

    pub fn is_odd(&self) -> bool {
        self.odd_lines | self.odd_letters != 0
    }

    pub fn merge(&mut self, other: Oddities) {
        self.first_nul = self.first_nul.min(other.first_nul);
        self.longest = self.longest.max(other.longest);
        self.odd_lines |= other.odd_lines;
        self.odd_letters |= other.odd_letters;
    }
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
    fn only_a_nul_or_a_line_that_starts_as_utf16_is_odd() {
        let oddities = |text: &[u8]| Oddities::of(text, 0..text.len());
        assert!(!oddities(b"a\xFF\xFEb\n\xEF\xBB\xBFc\n").is_odd());
        assert!(oddities(b"a\n\xFE\xFFb\n").is_odd());
        assert_eq!(oddities(&[&[b'a'; 100][..], b"\0", &[b'a'; 100]].concat()).first_nul, 100);
    }
}
