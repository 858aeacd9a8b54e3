//! Reads a simple regex as a few branches, each of which is text with perhaps some gaps in it.

use regex_syntax::hir::{Class, Hir, HirKind, Look, LookSet};

use super::required_text::one_letter;
use crate::text::fold_spelling;

const MOST_BRANCHES: usize = 12;
/// With gaps, a branch must have this many bytes of text in a row, or it is about nothing.
const SHORTEST_ANCHOR: usize = 3;

enum Part {
    Text(Vec<u8>),
    Gap(Hir),
}

pub struct Branch {
    /// The branch alone as a regex. `None` if that is just its text.
    pub pattern: Option<String>,
    /// It starts and ends with `\b`.
    pub word: bool,
    parts: Vec<Part>,
}

impl Branch {
    pub fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        self.parts.iter().filter_map(|part| if let Part::Text(text) = part { Some(&text[..]) } else { None })
    }

    pub fn has_gaps(&self) -> bool {
        self.parts.len() > 1
    }

    /// What it is about: its pieces of text, with a space for each gap.
    pub fn text(&self) -> String {
        let trimmed = |piece| if self.has_gaps() { <[u8]>::trim_ascii(piece) } else { piece };
        let pieces: Vec<_> = self.pieces().map(trimmed).filter(|piece| !piece.is_empty()).collect();
        String::from_utf8_lossy(&pieces.join(&b' ')).into_owned()
    }

    /// The regex for a line whose spelling has been folded.
    pub fn folded_pattern(&self) -> String {
        let folded = |part: &Part| match part {
            Part::Text(text) => Hir::literal(fold_spelling(text)).to_string(),
            Part::Gap(gap) => format!("(?i:{gap})"),
        };
        self.parts.iter().map(folded).collect()
    }

    fn of(mut items: &[Hir]) -> Option<Branch> {
        let pattern = Hir::concat(items.to_vec()).to_string();
        let is_edge = |item: &Hir| matches!(item.kind(), HirKind::Look(look) if is_word_edge(*look));
        let word = items.len() > 2 && is_edge(&items[0]) && is_edge(&items[items.len() - 1]);
        if word {
            items = &items[1..items.len() - 1];
        }
        let mut parts = Vec::new();
        for (index, item) in items.iter().enumerate() {
            let text = match (item.kind(), parts.last()) {
                (HirKind::Literal(literal), _) => Some(literal.0.to_vec()),
                (HirKind::Class(class), Some(Part::Text(before)))
                    if is_full_stop(class, before, items.get(index + 1)) =>
                {
                    Some(b".".to_vec())
                }
                (HirKind::Class(class), _) if !is_space(item) => {
                    one_letter(class).map(|run| run.iter().map(|atom| atom.0).collect())
                }
                _ => is_space(item).then(|| b" ".to_vec()),
            };
            match (text, parts.last_mut()) {
                (Some(text), Some(Part::Text(before))) => before.extend(text),
                (Some(text), _) => parts.push(Part::Text(text)),
                (None, _) => parts.push(Part::Gap(item.clone())),
            }
        }
        let literal = items.iter().all(|item| matches!(item.kind(), HirKind::Literal(_)));
        let branch = Branch { pattern: (!literal).then_some(pattern), word, parts };
        let longest = branch.pieces().map(|piece| piece.trim_ascii().len()).max()?;
        (longest >= SHORTEST_ANCHOR || !branch.has_gaps()).then_some(branch)
    }
}

/// `None` if the pattern is not simple. With `posix`, it matches bytes.
pub fn branches(pattern: &str, posix: bool) -> Option<Vec<Branch>> {
    let mut parser = regex_syntax::ParserBuilder::new();
    let hir = parser.utf8(false).multi_line(true).unicode(!posix).build().parse(pattern).ok()?;
    // A pattern that is tied to an end of the line is about its format, and not about a subject.
    if hir.properties().look_set().contains_anchor() {
        return None;
    }
    expand(&hir)?.iter().map(|items| Branch::of(items)).collect()
}

/// Multiplies out the alternations: `a(b|c)` gives `ab` and `ac`.
fn expand(hir: &Hir) -> Option<Vec<Vec<Hir>>> {
    let sequences = match hir.kind() {
        HirKind::Empty => vec![Vec::new()],
        HirKind::Capture(capture) => expand(&capture.sub)?,
        HirKind::Alternation(choices) => choices.iter().map(expand).collect::<Option<Vec<_>>>()?.concat(),
        HirKind::Concat(items) => {
            items.iter().try_fold(vec![Vec::new()], |starts: Vec<Vec<Hir>>, item| {
                let ends = expand(item).filter(|ends| starts.len() * ends.len() <= MOST_BRANCHES)?;
                Some(
                    starts
                        .iter()
                        .flat_map(|start| ends.iter().map(|end| [&start[..], end].concat()))
                        .collect(),
                )
            })?
        }
        _ => vec![vec![hir.clone()]],
    };
    (sequences.len() <= MOST_BRANCHES).then_some(sequences)
}

fn is_word_edge(look: Look) -> bool {
    LookSet::singleton(look).contains_word()
        && !matches!(look, Look::WordAsciiNegate | Look::WordUnicodeNegate)
}

fn holds(class: &Class, byte: u8) -> bool {
    match class {
        Class::Unicode(class) => {
            class.iter().any(|range| (range.start()..=range.end()).contains(&(byte as char)))
        }
        Class::Bytes(class) => class.iter().any(|range| (range.start()..=range.end()).contains(&byte)),
    }
}

/// `\s`, `\s+` or `[ -]`, which stand for the space between two words.
fn is_space(hir: &Hir) -> bool {
    match hir.kind() {
        HirKind::Class(class) => holds(class, b' ') && !b"a1.".iter().any(|&byte| holds(class, byte)),
        HirKind::Repetition(times) => times.min == 1 && is_space(&times.sub),
        _ => false,
    }
}

/// A `.` that ends a word, as in `St. Louis` and `J.R.R. Tolkien`.
fn is_full_stop(class: &Class, before: &[u8], after: Option<&Hir>) -> bool {
    let ends_word = match after.map(Hir::kind) {
        Some(HirKind::Literal(next)) => {
            !next.0[0].is_ascii_alphanumeric()
                || matches!(before, [b'A'..=b'Z'] | [.., b' ' | b'.', b'A'..=b'Z'])
        }
        _ => true,
    };
    b".a ".iter().all(|&byte| holds(class, byte))
        && before.last().is_some_and(u8::is_ascii_alphabetic)
        && ends_word
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_simple_pattern_is_read_as_its_subjects() {
        for (pattern, texts) in [
            ("Eric Rohmer|Maurice Scherer", &["Eric Rohmer", "Maurice Scherer"][..]),
            (r"\bEric (Rohmer|Satie)\b", &["Eric Rohmer", "Eric Satie"]),
            (r"[Ee]ric\s+Rohmer", &["eric Rohmer"]),
            (r"Eric.{0,20} Rohmer", &["Eric Rohmer"]),
            ("J.R.R. Tolkien Jr.", &["J.R.R. Tolkien Jr."]),
            ("he.t", &[]),
            (r"^Eric", &[]),
            (r"Eric|\d+", &[]),
        ] {
            let found: Vec<_> =
                branches(pattern, false).unwrap_or_default().iter().map(Branch::text).collect();
            assert_eq!(found, texts, "{pattern}");
        }
    }
}
