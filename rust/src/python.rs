//! The `grepseek._native` module. `_native.pyi` describes it.

use std::fs::File;
use std::os::fd::{BorrowedFd, RawFd};
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::job::{Job, Reader};
use crate::matcher::{Matcher, Patterns, Regex, Spelling};
use crate::pipeline::{self, Filter, Output};
use crate::pool::{self, Pool};
use crate::sketch::format::Geometry;
use crate::spawn::Launch;
use crate::{corpus, fold, sketch};

pyo3::create_exception!(_native, HandOver, PyException);

impl From<crate::HandOver> for PyErr {
    fn from(reason: crate::HandOver) -> PyErr {
        HandOver::new_err(reason.0)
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
    let (out, progress) = (duplicate(descriptor)?, sketch::Progress::default());
    let earlier = earlier.map(|sketch| &*sketch.0);
    py.detach(|| {
        std::thread::scope(|scope| {
            let (finished, finish) = mpsc::channel();
            let (corpus, out, progress) = (&mapping.0, &out, &progress);
            scope.spawn(move || finished.send(sketch::build(corpus, earlier, geometry, out, progress)));
            loop {
                let result = finish.recv_timeout(Duration::from_millis(50));
                Python::attach(|py| report.call1(py, (progress.corpus_bytes.load(Relaxed),)).map(drop))
                    .inspect_err(|_| progress.cancelled.store(true, Relaxed))?;
                match result {
                    Ok(indexed) => return Ok(indexed?),
                    Err(mpsc::RecvTimeoutError::Timeout) => {}
                    Err(_) => return Err(std::io::Error::other("the build failed").into()),
                }
            }
        })
    })
}

/// The fields of `grepseek.search.filters.LineFilter`.
#[derive(FromPyObject)]
struct LineFilter {
    patterns: Vec<String>,
    posix: bool,
    fixed: bool,
    ignore_case: bool,
    smart_case: bool,
    word: bool,
    whole_line: bool,
    invert: bool,
    limit: Option<u64>,
    number: bool,
    only_matching: bool,
    count: bool,
}

#[pyclass(frozen)]
struct Stage(pipeline::Stage);

#[pymethods]
impl Stage {
    #[staticmethod]
    fn filter(options: LineFilter) -> PyResult<Stage> {
        let LineFilter {
            patterns,
            posix,
            fixed,
            ignore_case,
            smart_case,
            word,
            whole_line,
            invert,
            limit,
            ..
        } = options;
        let regex =
            Regex::new(Patterns { patterns, fixed, ignore_case, smart_case, word, whole_line, posix })?;
        // The programs have special cases for these, which differ from version to version.
        if regex.can_match_nothing() && (options.only_matching || posix && (word || invert)) {
            return Err(HandOver::new_err("the pattern can match the empty string"));
        }
        let output = match (options.count, options.only_matching) {
            (true, _) => Output::Count { show_zero: posix },
            (false, true) => Output::Matches,
            (false, false) => Output::Lines,
        };
        let (matcher, number) = (Arc::new(Matcher::Regex(Box::new(regex))), options.number && !options.count);
        Ok(Stage(pipeline::Stage::Filter(Filter { matcher, invert, limit, number, output })))
    }

    #[staticmethod]
    fn spelling(forms: Vec<String>, word: bool) -> Stage {
        let matcher = Arc::new(Matcher::Spelling(Spelling::new(&forms, word)));
        Stage(pipeline::Stage::Filter(Filter {
            matcher,
            invert: false,
            limit: None,
            number: false,
            output: Output::Lines,
        }))
    }

    #[staticmethod]
    fn head(count: u64) -> Stage {
        Stage(pipeline::Stage::Head(count))
    }

    #[staticmethod]
    fn count_lines() -> Stage {
        Stage(pipeline::Stage::CountLines)
    }
}

#[pyclass(frozen)]
struct Search {
    job: Arc<Job>,
    pool: &'static Pool,
}

#[pymethods]
impl Search {
    #[new]
    #[pyo3(signature = (mapping, sketch, stages, reader, unit, within = None))]
    fn new(
        mapping: &Mapping,
        sketch: Option<&Sketch>,
        stages: Vec<PyRef<Stage>>,
        reader: &str,
        unit: Option<usize>,
        within: Option<usize>,
    ) -> PyResult<Self> {
        let reader = match reader {
            "mapped" => Reader::Mapped,
            "buffered" => Reader::Buffered,
            "lenient" => Reader::Lenient,
            _ => return Err(PyValueError::new_err("unknown reader")),
        };
        let stages = stages.iter().map(|stage| stage.0.clone()).collect();
        let job = Arc::new(Job::new(
            mapping.0.clone(),
            sketch.map(|sketch| sketch.0.clone()),
            stages,
            reader,
            within.unwrap_or(usize::MAX),
        ));
        let pool = Pool::global();
        pool.start(&job, unit);
        Ok(Search { job, pool })
    }

    fn uses_sketch(&self) -> bool {
        self.job.uses_sketch()
    }

    fn consumed(&self) -> usize {
        self.job.consumed()
    }

    fn read<'py>(&self, py: Python<'py>, seconds: f64) -> PyResult<(Bound<'py, PyBytes>, Option<i32>)> {
        let wait = Duration::try_from_secs_f64(seconds).unwrap_or_default();
        let (output, outcome) = py.detach(|| self.pool.read(&self.job, wait));
        Ok((PyBytes::new(py, &output), outcome.transpose()?))
    }

    fn cancel(&self) {
        self.pool.cancel(&self.job);
    }
}

#[pyfunction]
fn fold_spelling(text: &[u8]) -> String {
    let mut folded = Vec::with_capacity(text.len() + 32);
    fold::fold_spelling(text, &mut folded, &mut Vec::new());
    String::from_utf8(folded).expect("the fold replaces invalid bytes")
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

#[pyfunction]
fn walk(py: Python, root: PathBuf, skipped: PathBuf) -> crate::walk::Walk {
    py.detach(|| crate::walk::walk(&root, &skipped))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        HandOver, Mapping, Search, Sketch, Stage, build_sketch, fold_spelling, spawn, threads, walk,
    };
}
