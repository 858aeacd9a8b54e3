//! `.{0,100}text.{0,200}`, the usual way to ask for the words around a match. A regex engine needs
//! thousands of states for it, and builds them anew for each command.

use std::ops::Range;

use regex_syntax::hir::{Class, Hir, HirKind};

use super::needle::Needle;
use super::required_text::whole_literal;

pub struct Window {
    before: usize,
    text: Needle,
    after: usize,
}

impl Window {
    pub fn of(hir: &Hir) -> Option<Window> {
        let HirKind::Concat(items) = hir.kind() else { return None };
        let (before, after) = (any_bytes(items.first()?), any_bytes(items.last()?));
        let inner = items.get(before.is_some() as usize..items.len() - after.is_some() as usize)?;
        let text = Needle::new(&inner.iter().map(whole_literal).collect::<Option<Vec<_>>>()?.concat())?;
        Some(Window { before: before.unwrap_or(0), text, after: after.unwrap_or(0) })
    }

    /// `line` must be ASCII, so that each character is a byte.
    pub fn find_at(&self, line: &[u8], from: usize) -> Option<Range<usize>> {
        let first = from + self.text.find(&line[from..])?;
        let start = first.saturating_sub(self.before).max(from);
        // The part before is greedy, so it runs on to the last occurrence that it can reach.
        let last = (first..=start + self.before).rev().find(|&at| self.text.is_at(line, at))?;
        Some(start..line.len().min(last + self.text.bytes().len() + self.after))
    }
}

/// The `n` of a greedy `.{0,n}`.
fn any_bytes(hir: &Hir) -> Option<usize> {
    let HirKind::Repetition(times) = hir.kind() else { return None };
    let is_dot = match times.sub.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            class.iter().map(|range| (range.start(), range.end())).eq([('\0', '\t'), ('\x0B', char::MAX)])
        }
        HirKind::Class(Class::Bytes(class)) => {
            class.iter().map(|range| (range.start(), range.end())).eq([(0, b'\t'), (0x0B, u8::MAX)])
        }
        _ => false,
    };
    times.max.filter(|_| is_dot && times.min == 0 && times.greedy).map(|most| most as usize)
}

#[cfg(test)]
mod tests {
    use regex_automata::{Input, meta};

    use super::*;

    #[test]
    fn it_finds_what_the_regex_finds() {
        let mut random = fastrand::Rng::with_seed(5);
        for pattern in [".{0,3}ab.{0,2}", "(?i).{0,7}aa", "aba.{0,4}", ".?b.?"] {
            let window = Window::of(&regex_syntax::parse(pattern).unwrap()).unwrap();
            let regex = meta::Regex::new(pattern).unwrap();
            for _ in 0..2000 {
                let line: Vec<u8> = (0..random.usize(..30)).map(|_| b"abA \r"[random.usize(..5)]).collect();
                let from = random.usize(..=line.len());
                let expected = regex.find(Input::new(&line).range(from..)).map(|found| found.range());
                assert_eq!(window.find_at(&line, from), expected);
            }
        }
        assert!(Window::of(&regex_syntax::parse(".{0,3}?ab").unwrap()).is_none());
    }
}
