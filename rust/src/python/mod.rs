//! The `grepseek._native` module. `_native.pyi` describes it.

mod assist;
mod left_out;
mod rank;
mod search;
mod stage;
mod tree;

use std::fs::File;
use std::os::fd::{BorrowedFd, RawFd};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::lines::{lines_after, lines_before};
use crate::sketch::format::Geometry;
use crate::spawn::Launch;
use crate::survey::starts_with_mark;
use crate::{corpus, pool, sketch};

pyo3::create_exception!(_native, HandOver, PyException);
pyo3::create_exception!(_native, WasCut, HandOver);

impl From<crate::HandOver> for PyErr {
    fn from(reason: crate::HandOver) -> PyErr {
        if reason == crate::job::WAS_CUT { WasCut::new_err(reason.0) } else { HandOver::new_err(reason.0) }
    }
}

fn duplicate(descriptor: RawFd) -> PyResult<File> {
    // SAFETY: the caller keeps its descriptor open for the length of the call.
    Ok(unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned()?.into())
}

#[pyclass(frozen)]
struct Mapping(Arc<corpus::Corpus>);

#[pymethods]
impl Mapping {
    #[new]
    fn new(descriptor: RawFd) -> PyResult<Self> {
        Ok(Mapping(Arc::new(corpus::Corpus::new(&duplicate(descriptor)?)?)))
    }

    fn resident_share(&self, py: Python) -> PyResult<f64> {
        Ok(py.detach(|| self.0.mapping.resident_share())?)
    }

    fn read_all(&self, py: Python) {
        py.detach(|| self.0.mapping.read_all(pool::threads()));
    }

    fn digest(&self, py: Python) -> PyResult<String> {
        let digest = py.detach(|| self.0.digest());
        Ok(format!("{:016x}", digest.ok_or(crate::job::WAS_CUT)?))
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

#[pyclass(frozen)]
struct Sketch(Arc<sketch::Sketch>);

#[pymethods]
impl Sketch {
    #[new]
    fn new(descriptor: RawFd, mapping: &Mapping) -> PyResult<Self> {
        Ok(Sketch(Arc::new(sketch::Sketch::open(&duplicate(descriptor)?, mapping.0.clone())?)))
    }

    fn is_fresh(&self) -> bool {
        self.0.is_fresh()
    }

    fn is_sound(&self, py: Python) -> bool {
        py.detach(|| self.0.is_sound())
    }

    fn fault(&self) -> Option<&'static str> {
        self.0.fault()
    }
}

#[pyfunction]
fn build_sketch(
    py: Python,
    mapping: &Mapping,
    earlier: Option<&Sketch>,
    descriptor: RawFd,
    report: Py<PyAny>,
    geometry: Option<(usize, usize, usize)>,
) -> PyResult<usize> {
    let geometry = geometry.map_or_else(Geometry::default, |(block_bytes, rows, segment_lanes)| Geometry {
        block_bytes,
        rows,
        segment_lanes,
    });
    if !geometry.is_valid() {
        return Err(PyValueError::new_err("no sketch can have that geometry"));
    }
    let (out, earlier) = (duplicate(descriptor)?, earlier.map(|sketch| &*sketch.0));
    with_progress(py, report, |progress| sketch::build(&mapping.0, earlier, geometry, &out, progress))
}

/// Does `work` on another thread. `report` is told how far it has got, and cancels it by raising.
fn with_progress<T: Send>(
    py: Python,
    report: Py<PyAny>,
    work: impl FnOnce(&sketch::Progress) -> std::io::Result<T> + Send,
) -> PyResult<T> {
    let progress = &sketch::Progress::default();
    py.detach(|| {
        std::thread::scope(|scope| {
            let (finished, finish) = mpsc::channel();
            scope.spawn(move || finished.send(work(progress)).is_ok());
            loop {
                let result = finish.recv_timeout(Duration::from_millis(50));
                Python::attach(|py| report.call1(py, (progress.done.load(Relaxed),)).map(drop))
                    .inspect_err(|_| progress.cancelled.store(true, Relaxed))?;
                match result {
                    Ok(made) => return Ok(made?),
                    Err(mpsc::RecvTimeoutError::Timeout) => {}
                    Err(_) => return Err(std::io::Error::other("the build failed").into()),
                }
            }
        })
    })
}

#[pyfunction]
fn threads() -> usize {
    pool::threads()
}

#[pyfunction]
fn spawn(py: Python, launch: Launch, stdin: RawFd, stdout: RawFd, stderr: RawFd) -> PyResult<(u32, bool)> {
    let streams = [duplicate(stdin)?, duplicate(stdout)?, duplicate(stderr)?];
    Ok(py.detach(|| crate::spawn::spawn(&launch, streams))?)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::assist::{Term, branches, count_words, fold_spelling};
    #[pymodule_export]
    use super::left_out::{
        are_password_columns, check_glob, credentials_in, credentials_of, holds_rules, keys_in, walk,
    };
    #[pymodule_export]
    use super::rank::{Cover, Lookup, Wording, feature_names, is_english, weigh_words};
    #[pymodule_export]
    use super::search::Search;
    #[pymodule_export]
    use super::stage::{Stage, print_lines};
    #[pymodule_export]
    use super::tree::{Files, Scrub, Tree, changed_files, changed_in_pack, search_files, stamps_of};
    #[pymodule_export]
    use super::{HandOver, Mapping, Sketch, WasCut, build_sketch, spawn, threads};
}
