//! What a worker does with one unit of the corpus: for one job, or for several in the same pass.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use crate::corpus::{lines_starting_in, tiles};
use crate::job::{Job, Reader};
use crate::mapping::{PREFETCH_AHEAD, prefetch};
use crate::needle::has_odd_letters;
use crate::needle_set::{self, NeedleSet};
use crate::select::Found;
use crate::sketch::Candidates;

/// Small enough to stay in a core's cache while every job looks at it.
const TILE: usize = 64 << 10;
/// With fewer jobs than this, a pass for each is quicker than the lookup table.
const FEWEST_FOR_A_SET: usize = 5;

/// One worker's scratch space.
#[derive(Default)]
pub struct Scanner {
    marks: Vec<Vec<usize>>,
    /// The needles of the jobs that last shared a pass; the next unit usually has the same jobs.
    set: Option<(Vec<Weak<Job>>, NeedleSet)>,
}

fn fits_a_set(job: &Job) -> bool {
    job.selector.leads.iter().all(|lead| lead.bytes().len() >= needle_set::SHORTEST)
}

impl Scanner {
    /// Searches `unit` for each of `jobs`, which are on the same corpus.
    pub fn search(&mut self, jobs: &[Arc<Job>], unit: Range<usize>) -> Vec<Found> {
        self.marks.resize_with(jobs.len().max(self.marks.len()), Vec::new);
        if let [job] = jobs
            && let Some(candidates) =
                job.sieve.as_ref().and_then(|sieve| sieve.candidates(unit.clone(), job.selector.numbered))
        {
            return vec![self.verify(job, &candidates, unit)];
        }
        let use_set = self.prepare_set(jobs);
        let (corpus, text) = (&jobs[0].corpus, jobs[0].corpus.text());
        let mut results: Vec<Found> = jobs.iter().map(|_| Found::default()).collect();
        for tile in tiles(unit, TILE) {
            let span = lines_starting_in(text, tile.clone());
            let lines = &text[span.clone()];
            let plain = LazyCell::new(|| corpus.check(span.clone()));
            let odd_letters = LazyCell::new(|| corpus.has_odd_letters(span.clone()));
            if let Some((_, set)) = self.set.as_ref().filter(|_| use_set) {
                set.find_all(lines, |owner, at| self.marks[owner].push(at));
            }
            let mut all_done = true;
            for ((job, found), marks) in jobs.iter().zip(&mut results).zip(&mut self.marks) {
                if job.reader != Reader::Lenient && !job.selector.is_done(found) {
                    found.hand_over = plain.err();
                }
                if !job.selector.is_done(found) && !job.stop.load(Relaxed) {
                    let led = job.selector.can_lead(|| *odd_letters);
                    if led && !(use_set && fits_a_set(job)) {
                        job.selector.mark_leads(lines, marks);
                    }
                    job.selector.select(text, span.clone(), led.then_some(marks), &job.stop, found);
                    found.reached = tile.end;
                    all_done = false;
                }
                marks.clear();
            }
            if all_done {
                break;
            }
        }
        results
    }

    fn prepare_set(&mut self, jobs: &[Arc<Job>]) -> bool {
        let members = || jobs.iter().enumerate().filter(|(_, job)| fits_a_set(job));
        if members().count() < FEWEST_FOR_A_SET {
            return false;
        }
        let same = |known: &[Weak<Job>]| known.iter().map(Weak::as_ptr).eq(jobs.iter().map(Arc::as_ptr));
        if !self.set.as_ref().is_some_and(|(known, _)| same(known)) {
            let needles = members()
                .flat_map(|(owner, job)| job.selector.leads.iter().map(move |lead| (owner, lead.clone())));
            self.set = Some((jobs.iter().map(Arc::downgrade).collect(), NeedleSet::new(needles.collect())));
        }
        true
    }

    /// Searches only the blocks that the sketch could not rule out.
    fn verify(&mut self, job: &Job, candidates: &Candidates, unit: Range<usize>) -> Found {
        let (text, selector, marks) = (job.corpus.text(), &job.selector, &mut self.marks[0]);
        let mut found = Found { reached: unit.end, ..Found::default() };
        let mut counted = unit.start;
        for (index, blocks) in candidates.ranges.iter().enumerate() {
            if let Some(next) = candidates.ranges.get(index + 1) {
                (0..PREFETCH_AHEAD)
                    .step_by(64)
                    .for_each(|at| prefetch(text.as_ptr().wrapping_add(next.start + at)));
            }
            if selector.numbered {
                found.lines += candidates.lines_in(counted..blocks.start);
                counted = blocks.end;
            }
            let span = lines_starting_in(text, blocks.clone());
            let led =
                selector.can_lead(|| candidates.may_have_odd_letters && has_odd_letters(&text[span.clone()]));
            if led {
                selector.mark_leads(&text[span.clone()], marks);
            }
            selector.select(text, span, led.then_some(marks), &job.stop, &mut found);
            marks.clear();
            if selector.is_done(&found) || job.stop.load(Relaxed) {
                return found;
            }
        }
        if selector.numbered {
            found.lines += candidates.lines_in(counted..unit.end);
        }
        found
    }
}
