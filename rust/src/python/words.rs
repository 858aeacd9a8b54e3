//! What the kernel knows of single words, as Python asks for it.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::rank::{self, Passage};

#[pyfunction]
pub fn related_words(py: Python, word: &str, least: f32) -> Vec<String> {
    py.detach(|| rank::related_words(word, least))
}

#[pyfunction]
pub fn may_be_mistyped(word: &str) -> bool {
    rank::slips_allowed(word) > 0
}

#[pyfunction]
pub fn meant_in(py: Python, words: Vec<String>, lines: Vec<PyBackedBytes>) -> Vec<Vec<String>> {
    py.detach(|| {
        let passages: Vec<Passage> = lines.iter().map(|line| Passage::new(line)).collect();
        words.iter().map(|word| rank::meant_in(word, &passages)).collect()
    })
}

#[pyfunction]
pub fn meant_in_english(py: Python, word: &str) -> Vec<&'static str> {
    py.detach(|| rank::meant_in_english(word))
}
