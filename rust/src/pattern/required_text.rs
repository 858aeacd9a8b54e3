//! The text that a line must hold for a pattern to match it.

use regex_syntax::hir::{Class, Hir, HirKind};

use crate::text::{ODD_LETTERS, fold_letter};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    Exact,
    /// An ASCII letter in either case. `k` and `s` may also be the Kelvin sign and the long s.
    Ascii,
    /// A byte of a letter whose cases have other bytes, and maybe other lengths.
    Unicode,
}

/// Consecutive bytes of every match.
pub type LiteralRun = Vec<(u8, Case)>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RequiredText {
    Literal(LiteralRun),
    /// Bytes that the line holds once its spelling is folded.
    Spelling {
        /// Any capital among them is one in the line too.
        text: Vec<u8>,
        /// Whether no ASCII letter or digit comes before them, and whether none comes after.
        edges: [bool; 2],
    },
    /// With no parts, this needs nothing.
    All(Vec<RequiredText>),
    /// With no branches, no line has this.
    Any(Vec<RequiredText>),
}

impl RequiredText {
    pub fn of(hir: &Hir) -> RequiredText {
        let (mut parts, mut run) = (Vec::new(), LiteralRun::new());
        collect(hir, &mut parts, &mut run);
        end_run(&mut parts, &mut run);
        RequiredText::All(parts)
    }

    /// What is still needed of a line if the pattern sees it after `label:` and a line number.
    /// Text with no colon lies wholly in one of the three, so it is enough that it fits neither field.
    pub fn behind(self, label: &[u8]) -> RequiredText {
        let each =
            |parts: Vec<RequiredText>| parts.into_iter().map(|required| required.behind(label)).collect();
        match self {
            RequiredText::Literal(run) => {
                let text: Vec<u8> = run.iter().map(|atom| atom.0.to_ascii_lowercase()).collect();
                let in_label = memchr::memmem::find(label, &text).is_some();
                let elsewhere = in_label || text.contains(&b':') || text.iter().all(u8::is_ascii_digit);
                if elsewhere { RequiredText::All(Vec::new()) } else { RequiredText::Literal(run) }
            }
            RequiredText::Spelling { .. } => RequiredText::All(Vec::new()),
            RequiredText::All(parts) => RequiredText::All(each(parts)),
            RequiredText::Any(branches) => RequiredText::Any(each(branches)),
        }
    }
}

/// The pattern as one run, if there is nothing else to it.
pub fn whole_literal(hir: &Hir) -> Option<LiteralRun> {
    match hir.kind() {
        HirKind::Literal(literal) => Some(literal.0.iter().map(|&byte| (byte, Case::Exact)).collect()),
        HirKind::Class(class) => one_letter(class),
        HirKind::Concat(parts) => Some(parts.iter().map(whole_literal).collect::<Option<Vec<_>>>()?.concat()),
        _ => None,
    }
}

fn collect(hir: &Hir, parts: &mut Vec<RequiredText>, run: &mut LiteralRun) {
    match hir.kind() {
        // These take no bytes, so their neighbours still touch.
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Capture(capture) => collect(&capture.sub, parts, run),
        HirKind::Concat(items) => items.iter().for_each(|item| collect(item, parts, run)),
        HirKind::Literal(_) | HirKind::Class(_) => match whole_literal(hir) {
            Some(more) => run.extend(more),
            None => end_run(parts, run),
        },
        HirKind::Repetition(repetition) => {
            end_run(parts, run);
            if repetition.min > 0 {
                parts.push(RequiredText::of(&repetition.sub));
            }
        }
        HirKind::Alternation(branches) => {
            end_run(parts, run);
            parts.push(RequiredText::Any(branches.iter().map(RequiredText::of).collect()));
        }
    }
}

fn end_run(parts: &mut Vec<RequiredText>, run: &mut LiteralRun) {
    if !run.is_empty() {
        parts.push(RequiredText::Literal(std::mem::take(run)));
    }
}

/// A class that holds the cases of one letter and nothing else, as `-i` makes them.
pub fn one_letter(class: &Class) -> Option<LiteralRun> {
    const MOST_CASES: usize = 4;
    let class = match class {
        Class::Unicode(class) => class,
        Class::Bytes(class) => &class.to_unicode_class()?,
    };
    let members: Vec<char> =
        class.iter().flat_map(|range| range.start()..=range.end()).take(MOST_CASES + 1).collect();
    let letter = fold_letter(*members.first()?);
    if members.len() > MOST_CASES || members.iter().any(|&member| fold_letter(member) != letter) {
        return None;
    }
    let is_odd = |member: char| ODD_LETTERS.iter().any(|odd| odd.starts_with(member));
    let ascii = members.iter().all(|&member| member.is_ascii() || is_odd(member));
    let both_cases = members.contains(&letter) && members.contains(&letter.to_ascii_uppercase());
    let case = if ascii && both_cases { Case::Ascii } else { Case::Unicode };
    Some(letter.encode_utf8(&mut [0; 4]).bytes().map(|byte| (byte, case)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn show(required: &RequiredText) -> String {
        let join = |parts: &[RequiredText], glue| parts.iter().map(show).collect::<Vec<_>>().join(glue);
        match required {
            RequiredText::Literal(run) => String::from_utf8(run.iter().map(|atom| atom.0).collect()).unwrap(),
            RequiredText::Spelling { .. } => unreachable!(),
            RequiredText::All(parts) => join(parts, "&"),
            RequiredText::Any(parts) => format!("({})", join(parts, "|")),
        }
    }

    #[test]
    fn only_what_every_match_holds_is_needed() {
        for (pattern, needed) in [
            (r"(Paris)?Seine", "Seine"),
            (r"ab\b cd.*ef+", "ab cd&e&f"),
            (r"x(left|right|)y", "x&(left|right|)&y"),
            (r"(?i)ÉKs[Pp]", "éksp"),
            (r"a[bc]d", "a&d"),
        ] {
            assert_eq!(show(&RequiredText::of(&regex_syntax::parse(pattern).unwrap())), needed);
        }
    }
}
