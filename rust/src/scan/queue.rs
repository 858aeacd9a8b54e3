//! The order in which jobs are served.
//!
//! The job that has had the least processor time goes next, so a cheap command never waits for a
//! long one. A quarter of the time goes to the oldest job instead, so that a stream of cheap ones
//! cannot starve it. Jobs that stand at the same place in a corpus are served in one pass and split
//! its cost. A larger group therefore moves faster and takes in the jobs it overtakes: sharing needs
//! no further rule, and every job still reads the file in order.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use super::job::{FileSearch, Job, Source};
use crate::pattern::{MOST_LEADS, NeedleSet};
use crate::pipeline::Selector;

const SHARED_UNIT: usize = 1 << 20;
/// A job on its own starts with small units, and they grow or shrink towards this length of time.
const UNIT_TIME: Range<Duration> = Duration::from_micros(250)..Duration::from_micros(1500);
const LONE_UNIT: Range<usize> = 32 << 10..4 << 20;
const FILES_IN_A_UNIT: Range<usize> = 8..4096;
/// Once other jobs have had this long, the oldest gets a third as much.
const ROUND: Duration = Duration::from_millis(6);

struct QueuedJob {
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
pub struct Queue {
    entries: Vec<QueuedJob>,
    /// The time that others have had since the oldest job's turn, and what is left of that turn.
    passed_over: Duration,
    owed: Duration,
}

impl Queue {
    /// `unit` fixes the bytes in a unit of a scan, so that tests can put seams everywhere.
    pub fn add(&mut self, job: &Arc<Job>, unit: Option<usize>) {
        let (shares, steps) = match &job.source {
            Source::File(FileSearch { sieve: Some(sieve), .. }) => (false, sieve.unit_sizes()),
            Source::File(FileSearch { selector: Selector { leads, .. }, .. }) => {
                // A job that stops at most lines would slow a whole group.
                let shares = !leads.is_empty() && leads.iter().all(|lead| lead.bytes().len() > 1);
                let steps = if shares { SHARED_UNIT..SHARED_UNIT } else { LONE_UNIT };
                (shares, unit.map_or(steps, |size| size..size))
            }
            Source::Tree(_) => (false, unit.map_or(FILES_IN_A_UNIT, |size| size..size)),
        };
        let (job, cursor) = (job.clone(), job.from);
        self.entries.push(QueuedJob {
            job,
            cursor,
            step: steps.start,
            steps,
            shares,
            served: Duration::ZERO,
        });
    }

    pub fn jobs(&self) -> usize {
        self.entries.len()
    }

    pub fn remove(&mut self, job: &Arc<Job>) {
        self.entries.retain(|entry| !Arc::ptr_eq(&entry.job, job));
    }

    /// The job whose turn it is.
    pub fn next(&mut self) -> Option<&Arc<Job>> {
        self.next_entry().map(|entry| &entry.job)
    }

    fn next_entry(&mut self) -> Option<&mut QueuedJob> {
        self.entries.retain(|entry| !entry.job.stop.load(SeqCst) && entry.cursor < entry.job.end);
        let mut ready = self.entries.iter_mut().filter(|entry| entry.job.wants_work());
        if self.owed.is_zero() { ready.min_by_key(|entry| entry.served) } else { ready.next() }
    }

    pub fn take_unit(&mut self) -> Option<(Vec<Arc<Job>>, Range<usize>)> {
        let first = self.next_entry()?;
        let (start, step) = (first.cursor, first.step);
        // Steps are the least step times a power of two, so this never crosses a sketch's segments.
        let end = first.job.end.min((start / step + 1) * step);
        first.cursor = end;
        if !first.shares {
            return Some((vec![first.job.clone()], start..end));
        }
        let leader = first.job.clone();
        let joins = |entry: &&mut QueuedJob| {
            let level = entry.shares && (entry.cursor, entry.step) == (start, step) && entry.job.wants_work();
            Arc::ptr_eq(&entry.job, &leader)
                || (level
                    && entry.job.end == leader.end
                    && Arc::ptr_eq(&entry.job.file().corpus, &leader.file().corpus))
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

    /// `jobs` are in the order of their entries, less any that have left since. A unit that waited
    /// for the disk was slow whatever its size, and a larger one has more reads on their way at once.
    pub fn charge(&mut self, jobs: &[Arc<Job>], bytes: usize, took: Duration, read_disk: bool) {
        let was_served = |entry: &QueuedJob| jobs.iter().any(|job| Arc::ptr_eq(job, &entry.job));
        // A job that is waiting for its reader is owed nothing.
        if self
            .entries
            .iter()
            .find(|entry| entry.job.wants_work() || was_served(entry))
            .is_none_or(was_served)
        {
            (self.passed_over, self.owed) = (Duration::ZERO, self.owed.saturating_sub(took));
        } else {
            self.passed_over += took;
            self.owed = if self.passed_over >= ROUND { ROUND / 3 } else { Duration::ZERO };
        }
        let mut rest = jobs;
        for entry in &mut self.entries {
            let Some(index) = rest.iter().position(|job| Arc::ptr_eq(job, &entry.job)) else { continue };
            rest = &rest[index + 1..];
            entry.served += took / jobs.len() as u32;
            if (took < UNIT_TIME.start || read_disk) && bytes >= entry.step {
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
    use crate::pipeline::{Hit, Stage, UnitResult};
    use crate::scan::job::Want;
    use crate::scan::read_mode::ReadMode;

    /// A queue of jobs on one corpus, from (cursor, milliseconds served), oldest first.
    fn queue(shares: bool, jobs: &[(usize, u64)]) -> Queue {
        let file = tempfile::tempfile().unwrap();
        file.set_len(1000).unwrap();
        let corpus = Arc::new(Corpus::new(&file).unwrap());
        let entry = |&(cursor, served)| {
            let stages = [Stage::CountLines(String::new())].into();
            let job =
                Arc::new(Job::new(corpus.clone(), None, stages, Want::Output(ReadMode::Text), 0..usize::MAX));
            QueuedJob { job, cursor, step: 10, steps: 10..10, shares, served: Duration::from_millis(served) }
        };
        Queue { entries: jobs.iter().map(entry).collect(), ..Queue::default() }
    }

    #[test]
    fn a_new_job_goes_first_without_starving_the_oldest() {
        let mut queue = queue(false, &[(500, 90), (300, 50), (0, 0)]);
        let mut serve = |_| {
            let (jobs, unit) = queue.take_unit().unwrap();
            queue.charge(&jobs, unit.len(), ROUND / 3, false);
            unit.start
        };
        assert_eq!((0..8).map(&mut serve).collect::<Vec<_>>(), [0, 10, 20, 500, 30, 40, 50, 510]);
    }

    #[test]
    fn an_oldest_job_that_waits_for_its_reader_does_not_hold_up_a_new_one() {
        let mut queue = queue(false, &[(500, 90), (300, 50), (0, 0)]);
        let hits = vec![Hit { line: 0..0, number: 0 }; 1 << 20];
        queue.entries[0].job.hand_in(490..500, UnitResult { hits, ..UnitResult::default() }, None);
        let mut serve = |_| {
            let (jobs, unit) = queue.take_unit().unwrap();
            queue.charge(&jobs, unit.len(), ROUND / 3, false);
            unit.start
        };
        assert_eq!((0..8).map(&mut serve).collect::<Vec<_>>(), [0, 10, 20, 300, 30, 40, 50, 310]);
    }

    #[test]
    fn a_group_takes_in_the_jobs_that_it_overtakes() {
        let mut queue = queue(true, &[(20, 9), (0, 1), (0, 2)]);
        let sizes: Vec<_> = (0..4).map(|_| queue.take_unit().unwrap().0.len()).collect();
        assert_eq!(sizes, [2, 2, 3, 3]);
    }
}
