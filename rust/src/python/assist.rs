//! Assisted search's terms, as Python asks for them.

use std::sync::Arc;

use pyo3::prelude::*;

use crate::pattern::{self, Patterns, Spelled, TermOptions};
use crate::text::{folded, without_newline};

#[pyclass(frozen, from_py_object)]
#[derive(Clone)]
pub struct Term {
    pub term: Arc<pattern::Term>,
    pub spelled: Spelled,
}

/// The fields of `grepseek.search.engine.filters.LineFilter` that decide what it matches.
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
        edges: [bool; 2],
        names: Vec<String>,
    ) -> PyResult<Term> {
        let invert = written.as_ref().is_some_and(|written| written.invert);
        let patterns =
            written.map(
                |Written { patterns, posix, fixed, ignore_case, smart_case, word, whole_line, .. }| {
                    Patterns { patterns, fixed, ignore_case, smart_case, word, whole_line, posix }
                },
            );
        let term = pattern::Term::new(TermOptions { patterns, invert, forms, edges, names })?;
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

#[pyfunction]
pub fn branches(pattern: &str, posix: bool) -> Option<Vec<(String, Option<String>, bool)>> {
    Some(
        pattern::branches(pattern, posix)?
            .into_iter()
            .map(|one| (one.text(), one.pattern, one.word))
            .collect(),
    )
}

#[pyfunction]
pub fn count_words(text: &[u8], words: &[u8]) -> usize {
    pattern::count_words(text, words)
}

#[pyfunction]
pub fn fold_spelling(text: &[u8]) -> String {
    folded(text)
}
