//! One pipeline in flight: workers hand in units in any order, and output leaves in file order.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use super::read_mode::{ReadMode, ScanProgress};
use crate::corpus::Corpus;
use crate::pipeline::{Filter, Hit, LARGEST_OUTPUT, Outcome, Selector, Sink, Stage, UnitResult};
use crate::sketch::{Sieve, Sketch};
use crate::text::UTF8_MARK;
use crate::tree::TreeSearch;
use crate::{HandOver, WAS_CUT};

/// The reader is woken when this much output waits.
const BATCH: usize = 64 << 10;
/// Workers leave a job alone while this many bytes of its hits wait for the sink.
const LARGEST_BACKLOG: usize = 1 << 20;

/// What is wanted of a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Want {
    /// What the pipeline prints, as its first stage would read the corpus.
    Output(ReadMode),
    /// Where the lines are that pass its filters, up to the `head` that ends it.
    Hits { numbered: bool },
}

#[derive(Default)]
struct JobState {
    /// Finished units that the sink has yet to take, by start, with their ends.
    finished: BTreeMap<usize, (usize, UnitResult)>,
    /// Where the sink stands: the start of its unit, the hits taken from it, the lines before it.
    position: usize,
    taken: usize,
    lines_before: u64,
    /// Whether the first stage has selected a line in any file of a tree.
    selected: bool,
    /// `None` while a thread is feeding it.
    sink: Option<Sink>,
    output: Vec<u8>,
    remarks: Vec<u8>,
    listed: Vec<Hit>,
    outcome: Option<Outcome>,
    waited_for: bool,
}

impl JobState {
    fn has_news(&self) -> bool {
        self.outcome.is_some() || self.output.len() >= BATCH
    }
}

/// A search of one mapped file.
pub(crate) struct FileSearch {
    pub corpus: Arc<Corpus>,
    pub selector: Selector,
    pub sieve: Option<Sieve>,
    read_mode: ReadMode,
    /// Where the first stage's input starts: after a byte-order mark that it strips.
    start: usize,
}

impl FileSearch {
    /// The corpus, through the mapping that suits the way this search reads it.
    pub fn text(&self) -> &[u8] {
        if self.sieve.is_some() { self.corpus.scattered.bytes() } else { self.corpus.text() }
    }

    fn was_cut(&self) -> bool {
        self.corpus.was_cut() || self.sieve.as_ref().is_some_and(Sieve::was_cut)
    }

    /// Whether the real programs would have printed the same so far.
    fn check(&self, sink: &Sink, found: &UnitResult, ended: bool) -> Result<(), HandOver> {
        let context = self.selector.filters.first().and_then(|first| first.context);
        let progress = ScanProgress {
            reached: found.reached.max(sink.fed_until),
            passed_until: self.selector.follows_first_stage.then_some(sink.fed_until),
            cut_short: sink.pipeline.satisfied && !sink.pipeline.stopped_reading(),
            lines_held: 1 + context.map_or(0, |context| context.before as usize),
        };
        self.read_mode.check(&self.corpus, &progress, ended)
    }
}

/// A unit of the one is a range of its bytes, and of the other a range of its files.
pub(crate) enum Source {
    File(FileSearch),
    Tree(Box<TreeSearch>),
}

pub struct Job {
    pub(crate) source: Source,
    /// Only what starts from the one and before the other is searched.
    pub(crate) from: usize,
    pub(crate) end: usize,
    pub(crate) stop: AtomicBool,
    backlog: AtomicUsize,
    state: Mutex<JobState>,
    ready: Condvar,
}

impl Job {
    /// It searches the lines that start in `span`, which may begin up to a lane of the sketch sooner.
    pub fn new(
        corpus: Arc<Corpus>,
        sketch: Option<Arc<Sketch>>,
        stages: Arc<[Stage]>,
        want: Want,
        span: Range<usize>,
    ) -> Job {
        let reads_marks = matches!(&stages[0], Stage::Filter(first) if first.reads_marks);
        let start =
            if reads_marks && corpus.scattered.bytes().starts_with(UTF8_MARK) { UTF8_MARK.len() } else { 0 };
        let read_mode = match want {
            // ripgrep reads a file that has a byte-order mark as it reads a pipe.
            Want::Output(ReadMode::Mapped) if start > 0 => ReadMode::Buffered,
            Want::Output(read_mode) => read_mode,
            Want::Hits { .. } => ReadMode::Text,
        };
        // Whether a NUL matters depends on all that the first stage selects.
        let first_only = read_mode.reads_buffers() && corpus.known().first_nul < usize::MAX;
        let mut selector = Selector::new(&stages, first_only, want == Want::Hits { numbered: true });
        selector.finds_matches = matches!(want, Want::Output(_))
            && selector.filters.last().is_some_and(Filter::prints_bare_matches);
        let sink = Sink::new(stages, &selector, matches!(want, Want::Hits { .. }));
        let sieve = sketch.and_then(|sketch| Sieve::new(sketch, &selector.required));
        let (end, lane) =
            (span.end.min(corpus.text().len()), sieve.as_ref().map_or(1, |sieve| sieve.unit_sizes().start));
        let from = span.start.min(end) / lane * lane;
        Job::begin(Source::File(FileSearch { corpus, selector, sieve, read_mode, start }), sink, from..end)
    }

    pub fn in_tree(search: TreeSearch) -> Job {
        let (sink, end) = (search.sink(), search.files());
        Job::begin(Source::Tree(Box::new(search)), sink, 0..end)
    }

    fn begin(source: Source, sink: Sink, span: Range<usize>) -> Job {
        let job = Job {
            stop: AtomicBool::new(false),
            backlog: AtomicUsize::new(0),
            state: Mutex::new(JobState { sink: Some(sink), position: span.start, ..JobState::default() }),
            ready: Condvar::new(),
            source,
            from: span.start,
            end: span.end,
        };
        // An empty corpus, or `head -n 0`, is finished before any worker sees it.
        job.drain(None);
        job
    }

    /// For a job that is known to be on one file.
    pub(crate) fn file(&self) -> &FileSearch {
        let Source::File(file) = &self.source else { unreachable!("the job is on a tree") };
        file
    }

    /// The corpus whose sketch it uses.
    pub fn sketched(&self) -> Option<&Corpus> {
        match &self.source {
            Source::File(file) => file.sieve.as_ref().map(|_| &*file.corpus),
            Source::Tree(tree) => tree.sketched(),
        }
    }

    /// For [`Want::Hits`], once there is an outcome.
    pub fn take_hits(&self) -> Vec<Hit> {
        std::mem::take(&mut self.state.lock().unwrap().listed)
    }

    /// The standard error so far.
    pub fn take_remarks(&self) -> Vec<u8> {
        std::mem::take(&mut self.state.lock().unwrap().remarks)
    }

    /// Whether no unit can take long. The thread that must keep to the time limit searches no other kind.
    pub(crate) fn has_quick_units(&self) -> bool {
        match &self.source {
            Source::File(file) => file.selector.filters.iter().all(|filter| filter.matcher.is_quick()),
            Source::Tree(tree) => tree.has_quick_units(),
        }
    }

    pub(crate) fn wants_work(&self) -> bool {
        self.backlog.load(SeqCst) < LARGEST_BACKLOG
    }

    pub(crate) fn hand_in(&self, unit: Range<usize>, found: UnitResult, until: Option<Instant>) {
        self.backlog.fetch_add(found.bytes(), SeqCst);
        self.state.lock().unwrap().finished.insert(unit.start, (unit.end, found));
        self.drain(until);
    }

    /// Feeds the sink every unit whose turn has come, unless another thread is already doing so.
    /// It pauses at `until`, which is for a reader that must get back to its caller.
    pub(crate) fn drain(&self, until: Option<Instant>) {
        let mut state = self.state.lock().unwrap();
        let Some(mut sink) = state.sink.take() else { return };
        let is_late = || until.is_some_and(|until| Instant::now() > until);
        while state.outcome.is_none() && state.output.len() < LARGEST_OUTPUT && !is_late() {
            let JobState { position, mut taken, lines_before, selected, .. } = *state;
            let unit = state.finished.remove(&position);
            if unit.is_none() && !sink.is_satisfied() && position < self.end {
                break;
            }
            drop(state);
            let (end, found) =
                unit.unwrap_or_else(|| (position, UnitResult { reached: position, ..UnitResult::default() }));
            let (text, start, numbered) = match &self.source {
                Source::File(file) => (file.text(), file.start, file.selector.numbered),
                Source::Tree(_) => (&found.printed[..], 0, false),
            };
            let mut fed = Ok(true);
            while taken < found.hits.len() && fed == Ok(true) && sink.has_room() {
                let Hit { line, number } = found.hits[taken].clone();
                let hit = Hit { line, number: if numbered { lines_before + number } else { 0 } };
                fed = match found.matches_of(taken) {
                    Some(matches) => sink.push_matches(hit, matches),
                    None => sink.push(text, start, hit, numbered),
                };
                taken += (fed == Ok(true)) as usize;
                if self.stop.load(SeqCst) {
                    return;
                }
                if taken % 64 == 0 && is_late() {
                    break;
                }
            }
            let paused = taken < found.hits.len() && !sink.is_satisfied();
            let ended = !paused && (sink.is_satisfied() || end >= self.end);
            let selected = selected || found.selected;
            let sound = fed.err().or(found.hand_over).map_or(Ok(()), Err);
            let outcome = match &self.source {
                // Every unit is checked, since the reader may stop before the last.
                Source::File(file) if file.was_cut() => Some(Err(WAS_CUT)),
                Source::File(file) => {
                    file.corpus.mark_surveyed(position..found.reached);
                    let sound = sound.and_then(|()| file.check(&sink, &found, ended));
                    sound.err().map(Err).or_else(|| ended.then(|| sink.finish(lines_before + found.lines)))
                }
                Source::Tree(tree) => {
                    sound.err().map(Err).or_else(|| ended.then(|| tree.finish(&mut sink, selected)))
                }
            };
            state = self.state.lock().unwrap();
            state.selected = selected;
            if state.output.is_empty() {
                std::mem::swap(&mut state.output, &mut sink.pipeline.output);
            }
            state.output.append(&mut sink.pipeline.output);
            state.listed.extend(sink.listed.iter_mut().flat_map(std::mem::take));
            if paused {
                state.taken = taken;
                state.finished.insert(position, (end, found));
            } else {
                self.backlog.fetch_sub(found.bytes(), SeqCst);
                state.remarks.extend(found.remarks);
                (state.position, state.taken, state.lines_before) = (end, 0, lines_before + found.lines);
            }
            state.outcome = state.outcome.or(outcome);
        }
        state.sink = Some(sink);
        if state.outcome.is_some() {
            self.stop.store(true, SeqCst);
        }
        if state.has_news() && state.waited_for {
            drop(state);
            self.ready.notify_all();
        }
    }

    /// Waits up to `wait` for output. An outcome comes with the last of it. Workers may be idle
    /// afterwards, so callers go through [`crate::scan::Pool::read`].
    pub(crate) fn read(&self, wait: Duration) -> (Vec<u8>, Option<Outcome>) {
        let mut state = self.state.lock().unwrap();
        state.waited_for = true;
        state = self.ready.wait_timeout_while(state, wait, |state| !state.has_news()).unwrap().0;
        state.waited_for = false;
        (std::mem::take(&mut state.output), state.outcome)
    }

    pub(crate) fn has_news(&self) -> bool {
        self.state.lock().unwrap().has_news()
    }

    /// Whether a unit is waiting that no worker is going to feed to the sink.
    pub(crate) fn is_paused(&self) -> bool {
        let state = self.state.lock().unwrap();
        state.outcome.is_none() && state.sink.is_some() && state.finished.contains_key(&state.position)
    }

    pub fn abandon(&self, reason: HandOver) {
        self.stop.store(true, SeqCst);
        self.state.lock().unwrap().outcome.get_or_insert(Err(reason));
        self.ready.notify_all();
    }
}
