//! A mapped corpus, as Python holds it.

use std::os::fd::RawFd;
use std::sync::{Arc, OnceLock};

use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::os::duplicate;
use crate::corpus::Corpus;
use crate::os::threads;
use crate::rank::Vocabulary;
use crate::text::{lines_after, lines_before, starts_with_mark};

#[pyclass(frozen)]
pub struct Mapping(pub Arc<Corpus>, OnceLock<Vocabulary>);

impl Mapping {
    pub fn of(corpus: Corpus) -> Mapping {
        Mapping(Arc::new(corpus), OnceLock::new())
    }

    /// It is sampled on first use, since only ranking needs it.
    pub fn vocabulary(&self) -> &Vocabulary {
        self.1.get_or_init(|| Vocabulary::new(&self.0.scattered))
    }
}

#[pymethods]
impl Mapping {
    #[new]
    fn new(descriptor: RawFd) -> PyResult<Self> {
        Ok(Mapping::of(Corpus::new(&duplicate(descriptor)?)?))
    }

    fn resident_share(&self, py: Python) -> PyResult<f64> {
        Ok(py.detach(|| self.0.mapping.resident_share())?)
    }

    fn read_all(&self, py: Python) {
        py.detach(|| self.0.mapping.read_all(threads()));
    }

    fn digest(&self, py: Python) -> PyResult<String> {
        let digest = py.detach(|| self.0.digest());
        Ok(format!("{:016x}", digest.ok_or(crate::WAS_CUT)?))
    }

    fn is_plain(&self, py: Python, continues: bool) -> bool {
        py.detach(|| self.0.survey_until(usize::MAX));
        self.0.known().odd_lines == 0 && !(continues && starts_with_mark(self.0.scattered.bytes()))
    }

    fn was_cut(&self) -> bool {
        self.0.was_cut()
    }

    fn map_all(&self, py: Python) {
        py.detach(|| self.0.scattered.touch_all());
    }

    fn around<'py>(
        &self,
        py: Python<'py>,
        line: (usize, usize),
        before: u64,
        after: u64,
    ) -> [Bound<'py, PyBytes>; 2] {
        let text = self.0.scattered.bytes();
        let (start, end) = (line.0.min(text.len()), line.1.min(text.len()));
        let (first, last) =
            py.detach(|| (lines_before(text, start, before, 0).0, lines_after(text, end, after)));
        [first..start, end..last].map(|range| PyBytes::new(py, &text[range]))
    }
}
