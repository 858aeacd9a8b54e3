//! Assisted search's terms and scores, as Python asks for them.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};

use crate::assist::score::Candidate;
use crate::assist::{self, Spelled, TermOptions};
use crate::fold;
use crate::lines::without_newline;
use crate::matcher::Patterns;

#[pyclass(frozen, from_py_object)]
#[derive(Clone)]
pub struct Term {
    pub term: Arc<assist::Term>,
    pub spelled: Spelled,
}

/// The fields of `grepseek.search.filters.LineFilter` that decide what it matches.
#[derive(FromPyObject)]
struct Written {
    patterns: Vec<String>,
    posix: bool,
    fixed: bool,
    ignore_case: bool,
    smart_case: bool,
    word: bool,
    whole_line: bool,
    invert: bool,
}

#[pymethods]
impl Term {
    #[new]
    fn new(
        written: Option<Written>,
        forms: Vec<String>,
        as_words: bool,
        names: Vec<String>,
    ) -> PyResult<Term> {
        let invert = written.as_ref().is_some_and(|written| written.invert);
        let patterns =
            written.map(
                |Written { patterns, posix, fixed, ignore_case, smart_case, word, whole_line, .. }| {
                    Patterns { patterns, fixed, ignore_case, smart_case, word, whole_line, posix }
                },
            );
        let term = assist::Term::new(TermOptions { patterns, invert, forms, as_words, names })?;
        Ok(Term { term: Arc::new(term), spelled: Spelled::Any })
    }

    fn spelled(&self, how: &str) -> Term {
        let spelled = match how {
            "as written" => Spelled::AsWritten,
            "capitalised" => Spelled::Capitalised,
            _ => Spelled::Any,
        };
        Term { term: self.term.clone(), spelled }
    }

    fn is_in(&self, line: &[u8]) -> bool {
        self.term.is_in(without_newline(line), self.spelled)
    }

    fn is_written_in(&self, line: &[u8]) -> bool {
        self.term.is_in(without_newline(line), Spelled::AsWritten)
    }
}

/// A line's title, the text that is shown of it, and its identity.
type Passage = (PyBackedStr, PyBackedStr, PyBackedBytes);

/// `read` takes the index of a line that is too long or of another format, and gives its [`Passage`].
fn rank(
    lines: &[PyBackedBytes],
    longest: usize,
    read: &Bound<PyAny>,
    score: impl Fn(&Candidate) -> f64 + Sync,
) -> PyResult<Vec<usize>> {
    let lines: Vec<&[u8]> = lines.iter().map(|line| without_newline(line)).collect();
    let plain =
        |line| Some(line).filter(|line: &&[u8]| line.len() <= longest).and_then(Candidate::of_plain_record);
    let known: Vec<_> = lines.iter().copied().map(plain).collect();
    let unknown = (0..lines.len()).filter(|&index| known[index].is_none());
    let passages =
        unknown.map(|index| read.call1((index,))?.extract()).collect::<PyResult<Vec<Passage>>>()?;
    Ok(read.py().detach(|| {
        let mut passages = passages.iter();
        let candidates = known.into_iter().zip(lines).filter_map(|(known, line)| {
            known.or_else(|| {
                passages.next().map(|(title, text, identity)| Candidate::new(line, title, text, identity))
            })
        });
        assist::best_first(&candidates.collect::<Vec<_>>(), &score)
    }))
}

#[pyfunction]
pub fn rank_by_subject(
    lines: Vec<PyBackedBytes>,
    longest: usize,
    read: Bound<PyAny>,
    subject: Term,
    filters: Vec<Term>,
) -> PyResult<Vec<usize>> {
    let filters: Vec<_> = filters.iter().map(|filter| (&*filter.term, filter.spelled)).collect();
    rank(&lines, longest, &read, |candidate| candidate.for_subject(&subject.term, &filters))
}

#[pyfunction]
pub fn rank_by_words(
    lines: Vec<PyBackedBytes>,
    longest: usize,
    read: Bound<PyAny>,
    phrase: Term,
    rarities: Vec<(Term, f64)>,
) -> PyResult<Vec<usize>> {
    let rarities: Vec<_> =
        rarities.iter().map(|(word, rarity)| ((&*word.term, word.spelled), *rarity)).collect();
    rank(&lines, longest, &read, |candidate| candidate.for_words(&phrase.term, &rarities))
}

#[pyfunction]
pub fn branches(pattern: &str, posix: bool) -> Option<Vec<(String, Option<String>, bool)>> {
    Some(
        assist::branches(pattern, posix)?
            .into_iter()
            .map(|one| (one.text(), one.pattern, one.word))
            .collect(),
    )
}

#[pyfunction]
pub fn count_words(text: &[u8], words: &[u8]) -> usize {
    assist::count_words(text, words)
}

#[pyfunction]
pub fn fold_spelling(text: &[u8]) -> String {
    String::from_utf8(fold::fold_spelling(text)).expect("the fold replaces invalid bytes")
}
