//! Shares a pass over the corpus among threads, a unit at a time, so that it can stop and go on.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use crate::corpus::Corpus;
use crate::os::threads;
use crate::sketch::{Geometry, Sketch};
use crate::{HandOver, WAS_CUT};

const UNITS_A_THREAD: usize = 8;
/// Without a sketch, a unit is no longer than this many lanes, so that a deadline is soon seen.
const SCANNED_LANES: usize = 4;

pub struct Units {
    pub corpus: Arc<Corpus>,
    pub sketch: Option<Arc<Sketch>>,
    pub geometry: Geometry,
    span: usize,
    /// Counts through the units of each round.
    next_task: AtomicUsize,
}

impl Units {
    pub fn new(corpus: Arc<Corpus>, sketch: Option<Arc<Sketch>>) -> Units {
        let geometry = sketch.as_ref().map_or_else(Geometry::default, |one| one.geometry());
        let most_lanes = if sketch.is_some() { geometry.segment_lanes } else { SCANNED_LANES };
        let lanes = corpus.text().len() / geometry.lane_span() / (threads() * UNITS_A_THREAD);
        // A word index is read a segment at a time.
        let has_words = sketch.as_ref().is_some_and(|sketch| sketch.has_words());
        let span = if has_words { most_lanes } else { lanes.next_power_of_two().min(most_lanes) }
            * geometry.lane_span();
        Units { corpus, sketch, geometry, span, next_task: AtomicUsize::new(0) }
    }

    pub(super) fn count(&self) -> usize {
        self.corpus.text().len().div_ceil(self.span)
    }

    pub(super) fn bytes_of(&self, unit: usize) -> Range<usize> {
        unit * self.span..self.corpus.text().len().min((unit + 1) * self.span)
    }

    /// Gives `read` each round and unit that it has not had, until about `until`. Returns whether it has had all.
    pub(super) fn advance(
        &self,
        rounds: usize,
        until: Instant,
        read: impl Fn(usize, usize) + Sync,
    ) -> Result<bool, HandOver> {
        let tasks = rounds * self.count();
        let work = || loop {
            let Ok(task) =
                self.next_task.fetch_update(Relaxed, Relaxed, |task| (task < tasks).then_some(task + 1))
            else {
                return;
            };
            let started = Instant::now();
            read(task / self.count(), task % self.count());
            let now = Instant::now();
            self.corpus.disk.note_unit(now - started);
            if now >= until {
                return;
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..threads().min(self.count()).min(tasks.saturating_sub(self.next_task.load(Relaxed))) {
                // With fewer threads than were asked for, it only takes longer.
                let _ = std::thread::Builder::new().spawn_scoped(scope, work);
            }
            work();
        });
        if self.corpus.was_cut() || self.sketch.as_ref().is_some_and(|sketch| sketch.was_cut()) {
            return Err(WAS_CUT);
        }
        Ok(self.next_task.load(Relaxed) >= tasks)
    }
}
