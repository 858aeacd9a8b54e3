//! Opening and building a sketch, as Python asks for it.

use std::os::fd::RawFd;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::corpus::Mapping;
use super::os::duplicate;
use crate::os::stamp_of;
use crate::sketch::{self, Geometry};

#[pyclass(frozen)]
pub struct Sketch(pub Arc<sketch::Sketch>);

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

    fn restamp(&self, sketch: RawFd, corpus: RawFd) -> PyResult<()> {
        Ok(self.0.restamp(&duplicate(sketch)?, stamp_of(&duplicate(corpus)?.metadata()?))?)
    }
}

#[pyfunction]
#[pyo3(signature = (mapping, earlier, descriptor, report, geometry, words = false))]
pub fn build_sketch(
    py: Python,
    mapping: &Mapping,
    earlier: Option<&Sketch>,
    descriptor: RawFd,
    report: Py<PyAny>,
    geometry: Option<(usize, usize, usize)>,
    words: bool,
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
    with_progress(py, report, |progress| sketch::build(&mapping.0, earlier, geometry, words, &out, progress))
}

/// Does `work` on another thread. `report` is told how far it has got, and cancels it by raising.
pub fn with_progress<T: Send>(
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
