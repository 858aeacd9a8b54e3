//! What a worker does with one unit of the corpus: for one job, or for several in the same pass.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use super::job::{Job, Source};
use crate::corpus::Oddities;
use crate::os::{PREFETCH_AHEAD, prefetch, touch};
use crate::pattern::NeedleSet;
use crate::pipeline::UnitResult;
use crate::sketch::Candidates;
use crate::text::{lines_starting_in, tiles};

/// A block's last line runs on past it, usually by less than this.
const OVERHANG: usize = 768;
/// The most runs of blocks that are on their way from the disk, for one worker.
const READS_AT_ONCE: usize = 128;
const PAGES_AT_ONCE: usize = 12;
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
    job.file().selector.leads.iter().all(|lead| !lead.respelled && lead.bytes().len() >= NeedleSet::SHORTEST)
}

impl Scanner {
    /// Searches `unit` for each of `jobs`, which are on the same corpus.
    pub fn search(&mut self, jobs: &[Arc<Job>], unit: Range<usize>) -> Vec<UnitResult> {
        if let Source::Tree(tree) = &jobs[0].source {
            return vec![tree.search(unit, &jobs[0].stop)];
        }
        self.marks.resize_with(jobs.len().max(self.marks.len()), Vec::new);
        if let [job] = jobs
            && let Some(sieve) = &job.file().sieve
            && let Some(candidates) = sieve.candidates(unit.clone(), job.file().selector.numbered)
        {
            return vec![self.verify(job, &candidates, unit)];
        }
        let use_set = self.prepare_set(jobs);
        let (corpus, text) = (&jobs[0].file().corpus, jobs[0].file().corpus.text());
        let mut results: Vec<UnitResult> = jobs.iter().map(|_| UnitResult::default()).collect();
        for tile in tiles(unit, TILE) {
            let span = lines_starting_in(text, tile.clone());
            let lines = &text[span.clone()];
            let oddities = corpus.survey(span.clone());
            if let Some((_, set)) = self.set.as_ref().filter(|_| use_set) {
                set.find_all(lines, |owner, at| self.marks[owner].push(at));
            }
            let mut all_done = true;
            for ((job, found), marks) in jobs.iter().zip(&mut results).zip(&mut self.marks) {
                let selector = &job.file().selector;
                if !selector.is_done(found) && !job.stop.load(Relaxed) {
                    let led = selector.can_lead(&oddities);
                    if led && !(use_set && fits_a_set(job)) {
                        selector.mark_leads(lines, marks);
                    }
                    selector.select(text, span.clone(), led.then_some(marks), &job.stop, found);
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
            let needles = members().flat_map(|(owner, job)| {
                job.file().selector.leads.iter().map(move |lead| (owner, lead.clone()))
            });
            self.set = Some((jobs.iter().map(Arc::downgrade).collect(), NeedleSet::new(needles.collect())));
        }
        true
    }

    /// Searches only the blocks that the sketch could not rule out.
    fn verify(&mut self, job: &Job, candidates: &Candidates, unit: Range<usize>) -> UnitResult {
        let (text, selector, marks) = (job.file().text(), &job.file().selector, &mut self.marks[0]);
        let mut found = UnitResult { reached: unit.end, ..UnitResult::default() };
        let mut counted = unit.start;
        let (from_disk, mut requested) = (job.file().corpus.disk.is_in_use(), 0);
        for (index, blocks) in candidates.ranges.iter().enumerate() {
            // Few at first, since the first few may satisfy the search.
            while from_disk && requested < candidates.ranges.len().min(index + READS_AT_ONCE.min(8 + index)) {
                let blocks = &candidates.ranges[requested];
                job.file().corpus.scattered.will_need(blocks.start.saturating_sub(1)..blocks.end + OVERHANG);
                requested += 1;
            }
            if !from_disk && index % PAGES_AT_ONCE == 0 {
                let later = candidates.ranges.iter().skip(index + 1).take(PAGES_AT_ONCE);
                touch(text, later.flat_map(|blocks| [blocks.start, blocks.end]));
            }
            // Its first and last lines are looked for first, and then it is read straight through.
            if let Some(next) = candidates.ranges.get(index + 2) {
                let beyond =
                    if next.len() > PREFETCH_AHEAD { next.end..next.end + OVERHANG / 2 } else { 0..0 };
                let first = next.start..next.start + next.len().min(PREFETCH_AHEAD);
                for part in [first, beyond] {
                    part.step_by(64).for_each(|at| prefetch(text.as_ptr().wrapping_add(at)));
                }
            }
            if selector.numbered {
                found.lines += candidates.lines_in(counted..blocks.start);
                counted = blocks.end;
            }
            let span = lines_starting_in(text, blocks.clone());
            let oddities =
                if candidates.may_be_odd { Oddities::of(text, span.clone()) } else { Oddities::NONE };
            let led = selector.can_lead(&oddities);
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
