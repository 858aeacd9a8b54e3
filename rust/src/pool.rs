//! The worker threads, and the order in which they serve jobs.
//!
//! The job that has had the least processor time goes next, so a cheap command never waits for a
//! long one. Every fourth unit goes to the oldest job instead, so that a stream of cheap ones cannot
//! starve it. Jobs that stand at the same place in a corpus are served in one pass and split its
//! cost. A larger group therefore moves faster and takes in the jobs it overtakes: sharing needs
//! no further rule, and every job still reads the file in order.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use crate::HandOver;
use crate::job::{Job, Outcome};
use crate::needle::MOST_LEADS;
use crate::needle_set::NeedleSet;
use crate::scan::Scanner;

const SHARED_UNIT: usize = 1 << 20;
/// A job on its own starts with small units, and they grow or shrink towards this length of time.
const UNIT_TIME: Range<Duration> = Duration::from_micros(250)..Duration::from_micros(1500);
const LONE_UNIT: Range<usize> = 32 << 10..4 << 20;

struct Entry {
    job: Arc<Job>,
    /// The first byte that no worker has taken.
    cursor: usize,
    step: usize,
    /// The least and the greatest `step`.
    steps: Range<usize>,
    shares: bool,
    served: Duration,
}

#[derive(Default)]
struct Queue {
    entries: Vec<Entry>,
    /// Jobs whose reader has made room for more output.
    resumed: Vec<Arc<Job>>,
    turn: u8,
}

pub struct Pool {
    queue: Mutex<Queue>,
    work: Condvar,
    process: u32,
}

/// `GREPSEEK_THREADS`, or else the cores that this process may use.
pub fn threads() -> usize {
    let chosen = std::env::var("GREPSEEK_THREADS").ok().and_then(|text| text.parse().ok());
    chosen.or(std::thread::available_parallelism().ok()).map_or(1, usize::from)
}

impl Pool {
    /// This process's pool. Threads do not survive a fork, so a child starts its own.
    pub fn global() -> &'static Pool {
        static CURRENT: Mutex<Option<&'static Pool>> = Mutex::new(None);
        let mut current = CURRENT.lock().unwrap();
        current.take_if(|pool| pool.process != std::process::id());
        current.get_or_insert_with(|| {
            let pool = Pool { queue: Mutex::default(), work: Condvar::new(), process: std::process::id() };
            let pool: &'static Pool = Box::leak(Box::new(pool));
            for _ in 0..threads() {
                let builder = std::thread::Builder::new().name("grepseek-scan".into());
                builder.spawn(|| pool.serve()).expect("the system refused a worker thread");
            }
            pool
        })
    }

    /// `unit` fixes the bytes in a unit of a scan, so that tests can put seams everywhere.
    pub fn start(&self, job: &Arc<Job>, unit: Option<usize>) {
        let leads = &job.selector.leads;
        // A job that stops at most lines would slow a whole group.
        let shares =
            job.sieve.is_none() && !leads.is_empty() && leads.iter().all(|lead| lead.bytes().len() > 1);
        let steps = match (&job.sieve, unit) {
            (Some(sieve), _) => sieve.unit_sizes(),
            (None, Some(size)) => size..size,
            (None, None) if shares => SHARED_UNIT..SHARED_UNIT,
            (None, None) => LONE_UNIT,
        };
        let entry =
            Entry { job: job.clone(), cursor: 0, step: steps.start, steps, shares, served: Duration::ZERO };
        self.queue.lock().unwrap().entries.push(entry);
        self.work.notify_one();
    }

    /// Waits up to `wait` for a job's output. An outcome comes with the last of it.
    pub fn read(&self, job: &Arc<Job>, wait: Duration) -> (Vec<u8>, Option<Outcome>) {
        let (output, outcome) = job.read(wait);
        if outcome.is_none() && job.is_paused() {
            self.queue.lock().unwrap().resumed.push(job.clone());
            self.work.notify_one();
        }
        (output, outcome)
    }

    pub fn cancel(&self, job: &Arc<Job>) {
        job.abandon(HandOver("the search was cancelled"));
        self.queue.lock().unwrap().entries.retain(|entry| !Arc::ptr_eq(&entry.job, job));
    }

    fn serve(&self) {
        let mut scanner = Scanner::default();
        let mut queue = self.queue.lock().unwrap();
        loop {
            let (jobs, unit) = if let Some(job) = queue.resumed.pop() {
                (vec![job], None)
            } else if let Some((jobs, unit)) = queue.take_unit() {
                (jobs, Some(unit))
            } else {
                queue = self.work.wait(queue).unwrap();
                continue;
            };
            drop(queue);
            // Each worker wakes the next, so a search that ends at once does not wake them all.
            self.work.notify_one();
            let started = Instant::now();
            let work = AssertUnwindSafe(|| match &unit {
                None => jobs[0].drain(),
                Some(unit) => {
                    for (job, found) in jobs.iter().zip(scanner.search(&jobs, unit.clone())) {
                        job.hand_in(unit.clone(), found);
                    }
                }
            });
            if catch_unwind(work).is_err() {
                scanner = Scanner::default();
                jobs.iter().for_each(|job| job.abandon(HandOver("the kernel failed")));
            }
            let took = started.elapsed();
            queue = self.queue.lock().unwrap();
            queue.charge(&jobs, unit.map_or(0, |unit| unit.len()), took);
        }
    }
}

impl Queue {
    fn take_unit(&mut self) -> Option<(Vec<Arc<Job>>, Range<usize>)> {
        self.entries.retain(|entry| !entry.job.stop.load(SeqCst) && entry.cursor < entry.job.end);
        let mut ready = self.entries.iter_mut().filter(|entry| entry.job.wants_work());
        let first = if self.turn == 3 { ready.next() } else { ready.min_by_key(|entry| entry.served) }?;
        self.turn = (self.turn + 1) % 4;
        let (start, step) = (first.cursor, first.step);
        // Steps are the least step times a power of two, so this never crosses a sketch's segments.
        let end = first.job.end.min((start / step + 1) * step);
        first.cursor = end;
        if !first.shares {
            return Some((vec![first.job.clone()], start..end));
        }
        let leader = first.job.clone();
        let joins = |entry: &&mut Entry| {
            let level = entry.shares && (entry.cursor, entry.step) == (start, step) && entry.job.wants_work();
            Arc::ptr_eq(&entry.job, &leader)
                || (level && entry.job.end == leader.end && Arc::ptr_eq(&entry.job.corpus, &leader.corpus))
        };
        let mut jobs = Vec::new();
        for entry in self.entries.iter_mut().filter(joins) {
            if jobs.len() + 1 < NeedleSet::CAPACITY / MOST_LEADS || Arc::ptr_eq(&entry.job, &leader) {
                entry.cursor = end;
                jobs.push(entry.job.clone());
            }
        }
        Some((jobs, start..end))
    }

    /// `jobs` are in the order of their entries, less any that have left since.
    fn charge(&mut self, jobs: &[Arc<Job>], bytes: usize, took: Duration) {
        let mut rest = jobs;
        for entry in &mut self.entries {
            let Some(index) = rest.iter().position(|job| Arc::ptr_eq(job, &entry.job)) else { continue };
            rest = &rest[index + 1..];
            entry.served += took / jobs.len() as u32;
            if took < UNIT_TIME.start && bytes >= entry.step {
                entry.step = entry.steps.end.min(entry.step * 2);
            } else if took > UNIT_TIME.end {
                entry.step = entry.steps.start.max(entry.step / 2);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::corpus::Corpus;
    use crate::job::Reader;
    use crate::pipeline::Stage;

    /// A queue of jobs on one corpus, from (cursor, milliseconds served), oldest first.
    fn queue(shares: bool, jobs: &[(usize, u64)]) -> Queue {
        let file = tempfile::tempfile().unwrap();
        file.set_len(1000).unwrap();
        let corpus = Arc::new(Corpus::new(&file).unwrap());
        let entry = |&(cursor, served)| {
            let job = Arc::new(Job::new(
                corpus.clone(),
                None,
                vec![Stage::CountLines],
                Reader::Lenient,
                usize::MAX,
            ));
            Entry { job, cursor, step: 10, steps: 10..10, shares, served: Duration::from_millis(served) }
        };
        Queue { entries: jobs.iter().map(entry).collect(), ..Queue::default() }
    }

    #[test]
    fn a_new_job_goes_first_without_starving_the_oldest() {
        let mut queue = queue(false, &[(500, 90), (300, 50), (0, 0)]);
        let starts: Vec<_> = (0..8).map(|_| queue.take_unit().unwrap().1.start).collect();
        assert_eq!(starts, [0, 10, 20, 500, 30, 40, 50, 510]);
    }

    #[test]
    fn a_group_takes_in_the_jobs_that_it_overtakes() {
        let mut queue = queue(true, &[(20, 9), (0, 1), (0, 2)]);
        let sizes: Vec<_> = (0..4).map(|_| queue.take_unit().unwrap().0.len()).collect();
        assert_eq!(sizes, [2, 2, 3, 3]);
    }
}
