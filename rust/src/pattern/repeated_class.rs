//! `[0-9]{12}` and the like have no text to look for, but a match has so many bytes of one set in a row.
//! Only every twelfth byte need be read to rule that out.

use regex_syntax::hir::{Class, Hir, HirKind};

/// A shorter one is in too many lines.
const SHORTEST: usize = 3;

#[derive(Clone)]
pub struct RepeatedClass {
    members: [bool; 256],
    length: usize,
}

impl RepeatedClass {
    /// The longest that every match has.
    pub fn of(hir: &Hir) -> Option<RepeatedClass> {
        match hir.kind() {
            HirKind::Repetition(times) if times.min > 0 => match times.sub.kind() {
                HirKind::Class(class) => Some(times.min as usize)
                    .filter(|&length| length >= SHORTEST)
                    .map(|length| RepeatedClass { members: bytes_of(class), length }),
                _ => RepeatedClass::of(&times.sub),
            },
            HirKind::Capture(_) | HirKind::Concat(_) => hir
                .kind()
                .subs()
                .iter()
                .filter_map(RepeatedClass::of)
                .max_by_key(|repeated_class| repeated_class.length),
            _ => None,
        }
    }

    /// Where the first one starts.
    pub fn find(&self, text: &[u8]) -> Option<usize> {
        let mut start = 0;
        loop {
            let window = text.get(start..start + self.length)?;
            start += match window.iter().rposition(|&byte| !self.members[byte as usize]) {
                None => return Some(start),
                // A constant step lets the processor run ahead of the loads.
                Some(last) if last + 1 == self.length => {
                    let ends = text[start + last..].iter().step_by(self.length);
                    self.length * ends.take_while(|&&byte| !self.members[byte as usize]).count()
                }
                Some(last) => last + 1,
            };
        }
    }
}

/// Every byte that is part of some member, and perhaps more.
fn bytes_of(class: &Class) -> [bool; 256] {
    let mut members = [false; 256];
    match class {
        Class::Bytes(class) => {
            class.iter().for_each(|range| members[range.start() as usize..=range.end() as usize].fill(true))
        }
        Class::Unicode(class) => {
            for range in class.iter() {
                let last = if range.end().is_ascii() { range.end() as usize } else { 0xFF };
                members[(range.start() as usize).min(0x80)..=last].fill(true);
            }
        }
    }
    members
}

#[cfg(test)]
mod tests {
    use regex_automata::meta;

    use super::*;

    #[test]
    fn it_is_found_no_later_than_any_match_ends() {
        let mut random = fastrand::Rng::with_seed(7);
        for (pattern, is_whole) in
            [("[ab]{4}", true), ("(?-u:[a1]{3,})", true), (r"\d{3}", false), (r"(a?\w{3}){2} [é1]{4}", false)]
        {
            let repeated_class = RepeatedClass::of(&regex_syntax::parse(pattern).unwrap()).unwrap();
            let regex = meta::Regex::new(pattern).unwrap();
            for _ in 0..5000 {
                let letters = ['a', 'b', '1', ' ', 'é', '٣'];
                let text: String = (0..random.usize(..40)).map(|_| letters[random.usize(..6)]).collect();
                let (found, expected) = (repeated_class.find(text.as_bytes()), regex.find(&text));
                assert!(expected.is_none_or(|expected| found.is_some_and(|at| at < expected.end())));
                assert!(!is_whole || found == expected.map(|expected| expected.start()));
            }
        }
        for pattern in ["[ab]{2}", "([ab]{4})?", "[ab]{4}|c", "[ab]{0,9}"] {
            assert!(RepeatedClass::of(&regex_syntax::parse(pattern).unwrap()).is_none());
        }
    }
}
