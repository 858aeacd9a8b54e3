//! The threads that search. The one that waits for a job works on it too, since waking another takes
//! longer than many searches do. No more of them work at once than there are cores.

use std::cell::RefCell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::job::Job;
use super::queue::Queue;
use super::scanner::Scanner;
use crate::HandOver;
use crate::os::threads;
use crate::pipeline::Outcome;

/// A reader works alone for this long, before it wakes a worker.
const ALONE: Duration = Duration::from_micros(40);
/// With more jobs than this, a thread lets others run after a unit that took this long.
const CROWD: usize = 8;
const LONG_UNIT: Duration = Duration::from_micros(200);

#[derive(Default)]
struct PoolState {
    queue: Queue,
    /// Jobs whose reader has made room for more output.
    resumed: Vec<Arc<Job>>,
    /// Threads that are searching a unit, and workers that sleep with no call to wake.
    busy: usize,
    asleep: usize,
    /// Calls to wake that no worker has answered yet.
    calls: usize,
}

pub struct Pool {
    state: Mutex<PoolState>,
    work: Condvar,
    threads: usize,
    process: u32,
}

impl Pool {
    /// This process's pool. Threads do not survive a fork, so a child starts its own.
    pub fn global() -> &'static Pool {
        static CURRENT: Mutex<Option<&'static Pool>> = Mutex::new(None);
        let mut current = CURRENT.lock().unwrap();
        current.take_if(|pool| pool.process != std::process::id());
        current.get_or_insert_with(|| {
            let pool = Pool {
                state: Mutex::default(),
                threads: threads(),
                work: Condvar::new(),
                process: std::process::id(),
            };
            let pool: &'static Pool = Box::leak(Box::new(pool));
            for _ in 0..pool.threads {
                let builder = std::thread::Builder::new().name("grepseek-scan".into());
                builder.spawn(|| pool.serve()).expect("the system refused a worker thread");
            }
            pool
        })
    }

    /// Work on a job may not begin until some job is read.
    pub fn start(&self, job: &Arc<Job>, unit: Option<usize>) {
        self.state.lock().unwrap().queue.add(job, unit);
    }

    /// Waits up to `wait` for a job's output. An outcome comes with the last of it.
    pub fn read(&self, job: &Arc<Job>, wait: Duration) -> (Vec<u8>, Option<Outcome>) {
        let started = Instant::now();
        let mut state = self.state.lock().unwrap();
        while state.busy < self.threads
            && job.has_quick_units()
            && started.elapsed() < wait
            && !job.has_news()
            && state.queue.next().is_some_and(|next| Arc::ptr_eq(next, job))
            && let Some((jobs, unit)) = state.queue.take_unit()
        {
            state = self.work_on(state, &jobs, Some(unit), Some((started, wait)));
        }
        self.call_a_worker(state);
        let (output, outcome) = job.read(wait.saturating_sub(started.elapsed()));
        if outcome.is_none() && job.is_paused() {
            let mut state = self.state.lock().unwrap();
            state.resumed.push(job.clone());
            self.call_a_worker(state);
        }
        (output, outcome)
    }

    pub fn cancel(&self, job: &Arc<Job>) {
        job.abandon(HandOver("the search was cancelled"));
        self.state.lock().unwrap().queue.remove(job);
    }

    fn serve(&self) {
        let mut state = self.state.lock().unwrap();
        loop {
            let has_core = state.busy < self.threads;
            if has_core && let Some(job) = state.resumed.pop() {
                state = self.work_on(state, &[job], None, None);
            } else if has_core && let Some((jobs, unit)) = state.queue.take_unit() {
                state = self.work_on(state, &jobs, Some(unit), None);
            } else {
                state.asleep += 1;
                state = self.work.wait_while(state, |state| state.calls == 0).unwrap();
                state.calls -= 1;
            }
        }
    }

    /// Each worker wakes the next, so a search that ends at once does not wake them all.
    fn call_a_worker(&self, mut state: MutexGuard<PoolState>) {
        let has_core = state.asleep > 0 && state.busy + state.calls < self.threads;
        if has_core && (!state.resumed.is_empty() || state.queue.next().is_some()) {
            (state.asleep, state.calls) = (state.asleep - 1, state.calls + 1);
            drop(state);
            self.work.notify_one();
        }
    }

    /// Searches a unit, or with none lets a paused job go on. A reader says since when it has
    /// been `reading`, and for how long it may.
    fn work_on<'a>(
        &'a self,
        mut state: MutexGuard<'a, PoolState>,
        jobs: &[Arc<Job>],
        unit: Option<Range<usize>>,
        reading: Option<(Instant, Duration)>,
    ) -> MutexGuard<'a, PoolState> {
        thread_local!(static SCANNER: RefCell<Scanner> = RefCell::default());
        state.busy += 1;
        let is_crowded = state.queue.jobs() > CROWD;
        let until = reading.and_then(|(since, wait)| since.checked_add(wait));
        if reading.is_none_or(|(since, _)| since.elapsed() > ALONE) {
            self.call_a_worker(state)
        } else {
            drop(state)
        }
        let started = Instant::now();
        let work = AssertUnwindSafe(|| match &unit {
            None => jobs[0].drain(until),
            Some(unit) => {
                let results = SCANNER.with_borrow_mut(|scanner| scanner.search(jobs, unit.clone()));
                jobs.iter().zip(results).for_each(|(job, found)| job.hand_in(unit.clone(), found, until));
            }
        });
        if catch_unwind(work).is_err() {
            SCANNER.take();
            jobs.iter().for_each(|job| job.abandon(HandOver("the kernel failed")));
        }
        let took = started.elapsed();
        let read_disk = jobs[0].sketched().is_some_and(|corpus| corpus.disk.note_unit(took));
        // The threads that bring new searches would otherwise wait for a whole time slice at each step.
        if is_crowded && took > LONG_UNIT {
            std::thread::yield_now();
        }
        let mut state = self.state.lock().unwrap();
        state.busy -= 1;
        state.queue.charge(jobs, unit.map_or(0, |unit| unit.len()), took, read_disk);
        state
    }
}
