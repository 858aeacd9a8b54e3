//! A job in flight, as Python holds it.

use std::sync::Arc;
use std::time::Duration;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::corpus::Mapping;
use super::sketch::Sketch;
use super::stage::{Stage, stages_of};
use crate::scan::{Job, Pool, ReadMode, Want};

#[pyclass(frozen)]
pub struct Search {
    job: Arc<Job>,
    pool: &'static Pool,
}

impl Search {
    pub fn start(job: Job, unit: Option<usize>) -> Search {
        let (job, pool) = (Arc::new(job), Pool::global());
        pool.start(&job, unit);
        Search { job, pool }
    }
}

#[pymethods]
impl Search {
    #[new]
    #[pyo3(signature = (mapping, sketch, stages, reader, unit, within = None, start = 0))]
    fn new(
        mapping: &Mapping,
        sketch: Option<&Sketch>,
        stages: Vec<PyRef<Stage>>,
        reader: &str,
        unit: Option<usize>,
        within: Option<usize>,
        start: usize,
    ) -> PyResult<Self> {
        let want = match reader {
            "lenient" => Want::Output(ReadMode::Text),
            "mapped" => Want::Output(ReadMode::Mapped),
            "buffered" => Want::Output(ReadMode::Buffered),
            "grep" => Want::Output(ReadMode::Grep),
            "hits" => Want::Hits { numbered: false },
            "numbered hits" => Want::Hits { numbered: true },
            _ => return Err(PyValueError::new_err("unknown reader")),
        };
        let (sketch, end) = (sketch.map(|sketch| sketch.0.clone()), within.unwrap_or(usize::MAX));
        Ok(Search::start(Job::new(mapping.0.clone(), sketch, stages_of(&stages), want, start..end), unit))
    }

    fn uses_sketch(&self) -> bool {
        self.job.sketched().is_some()
    }

    fn read<'py>(&self, py: Python<'py>, seconds: f64) -> PyResult<(Bound<'py, PyBytes>, Option<i32>)> {
        let wait = Duration::try_from_secs_f64(seconds).unwrap_or_default();
        let (output, outcome) = py.detach(|| self.pool.read(&self.job, wait));
        Ok((PyBytes::new(py, &output), outcome.transpose()?))
    }

    fn take_hits<'py>(
        &self,
        py: Python<'py>,
        most_bytes: usize,
    ) -> (Vec<(Bound<'py, PyBytes>, usize, u64)>, bool) {
        let (mut taken, mut bytes, hits) = (Vec::new(), 0, self.job.take_hits());
        for hit in &hits {
            if bytes >= most_bytes {
                break;
            }
            bytes += hit.line.len();
            taken.push((
                PyBytes::new(py, &self.job.file().text()[hit.line.clone()]),
                hit.line.start,
                hit.number,
            ));
        }
        let all = taken.len() == hits.len();
        (taken, all)
    }

    fn take_remarks(&self) -> Vec<u8> {
        self.job.take_remarks()
    }

    fn cancel(&self) {
        self.pool.cancel(&self.job);
    }

    fn close(&self) {
        self.cancel();
    }
}
