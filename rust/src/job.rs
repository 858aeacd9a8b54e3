//! One pipeline in flight: workers hand in units in any order, and output leaves in file order.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use crate::HandOver;
use crate::corpus::{Corpus, LONGEST_LINE};
use crate::pipeline::{Sink, Stage};
use crate::select::{Found, Hit, Selector};
use crate::sketch::{Sieve, Sketch};

/// The reader is woken when this much output waits.
const BATCH: usize = 64 << 10;
/// The sink pauses when this much does.
const LARGEST_OUTPUT: usize = 1 << 20;
/// Workers leave a job alone while this many bytes of its hits wait for the sink.
const LARGEST_BACKLOG: usize = 1 << 20;

/// Whose view of the corpus the output must agree with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    /// ripgrep given the file. It looks for NUL bytes in the first 64 KiB and in matching lines.
    Mapped,
    /// grep, or anything fed by a pipe. It looks at whole buffers, which grow with the longest line.
    Buffered,
    /// No real program's: every line is text.
    Lenient,
}

/// The last stage's exit code, or why the output so far must be thrown away.
pub type Outcome = Result<i32, HandOver>;

#[derive(Default)]
struct State {
    /// Finished units that the sink has yet to take, by start, with their ends.
    finished: BTreeMap<usize, (usize, Found)>,
    /// Where the sink stands: the start of its unit, the hits taken from it, the lines before it.
    position: usize,
    taken: usize,
    lines_before: u64,
    /// `None` while a thread is feeding it.
    sink: Option<Sink>,
    output: Vec<u8>,
    outcome: Option<Outcome>,
}

pub struct Job {
    pub(crate) corpus: Arc<Corpus>,
    pub(crate) selector: Selector,
    pub(crate) sieve: Option<Sieve>,
    pub(crate) reader: Reader,
    /// Only lines that start before this offset are searched.
    pub(crate) end: usize,
    pub(crate) stop: AtomicBool,
    backlog: AtomicUsize,
    consumed: AtomicUsize,
    state: Mutex<State>,
    ready: Condvar,
}

impl Job {
    pub fn new(
        corpus: Arc<Corpus>,
        sketch: Option<Arc<Sketch>>,
        stages: Vec<Stage>,
        reader: Reader,
        end: usize,
    ) -> Job {
        let selector = Selector::new(&stages);
        let sink = Sink::new(stages, selector.filters.len());
        let job = Job {
            sieve: sketch.and_then(|sketch| Sieve::new(sketch, &selector.need)),
            stop: AtomicBool::new(false),
            backlog: AtomicUsize::new(0),
            consumed: AtomicUsize::new(0),
            state: Mutex::new(State { sink: Some(sink), ..State::default() }),
            ready: Condvar::new(),
            end: end.min(corpus.text().len()),
            corpus,
            selector,
            reader,
        };
        // An empty corpus, or `head -n 0`, is finished before any worker sees it.
        job.drain();
        job
    }

    pub fn uses_sketch(&self) -> bool {
        self.sieve.is_some()
    }

    /// The offset just past the last line that the pipeline has taken.
    pub fn consumed(&self) -> usize {
        self.consumed.load(SeqCst)
    }

    pub(crate) fn wants_work(&self) -> bool {
        self.backlog.load(SeqCst) < LARGEST_BACKLOG
    }

    pub(crate) fn hand_in(&self, unit: Range<usize>, found: Found) {
        self.backlog.fetch_add(found.hits.len() * size_of::<Hit>(), SeqCst);
        self.state.lock().unwrap().finished.insert(unit.start, (unit.end, found));
        self.drain();
    }

    /// Feeds the sink every unit whose turn has come, unless another thread is already doing so.
    pub(crate) fn drain(&self) {
        let mut state = self.state.lock().unwrap();
        let Some(mut sink) = state.sink.take() else { return };
        let text = self.corpus.text();
        while state.outcome.is_none() && state.output.len() < LARGEST_OUTPUT {
            let State { position, mut taken, lines_before, .. } = *state;
            let unit = state.finished.remove(&position);
            if unit.is_none() && !sink.satisfied && position < self.end {
                break;
            }
            drop(state);
            let (end, found) =
                unit.unwrap_or_else(|| (position, Found { reached: position, ..Found::default() }));
            let mut fed = Ok(());
            while taken < found.hits.len()
                && fed.is_ok()
                && !sink.satisfied
                && sink.output.len() < LARGEST_OUTPUT
            {
                let hit = &found.hits[taken];
                fed = sink.push(&text[hit.line.clone()], lines_before + hit.number);
                taken += 1;
                if self.stop.load(SeqCst) {
                    return;
                }
            }
            if let Some(last) = found.hits[..taken].last() {
                self.consumed.store(last.line.end, SeqCst);
            }
            let paused = taken < found.hits.len() && !sink.satisfied;
            let outcome = match fed.err().or(found.hand_over) {
                Some(reason) => Some(Err(reason)),
                None if paused => None,
                None => {
                    if self.reader != Reader::Lenient {
                        self.corpus.mark_plain_until(found.reached);
                    }
                    (sink.satisfied || end >= self.end).then(|| self.conclude(&mut sink, found.reached))
                }
            };
            state = self.state.lock().unwrap();
            state.output.append(&mut sink.output);
            if paused {
                state.taken = taken;
                state.finished.insert(position, (end, found));
            } else {
                self.backlog.fetch_sub(found.hits.len() * size_of::<Hit>(), SeqCst);
                (state.position, state.taken, state.lines_before) = (end, 0, lines_before + found.lines);
            }
            state.outcome = state.outcome.or(outcome);
        }
        state.sink = Some(sink);
        if state.outcome.is_some() {
            self.stop.store(true, SeqCst);
        }
        if state.outcome.is_some() || state.output.len() >= BATCH {
            drop(state);
            self.ready.notify_all();
        }
    }

    fn conclude(&self, sink: &mut Sink, reached: usize) -> Outcome {
        match self.reader {
            Reader::Mapped => self.corpus.check_until(64 << 10)?,
            Reader::Buffered => self.corpus.check_until(reached + 4 * LONGEST_LINE)?,
            Reader::Lenient => {}
        }
        if self.corpus.mapping.was_cut() || self.sieve.as_ref().is_some_and(Sieve::was_cut) {
            return Err(HandOver("a file was cut short during the search"));
        }
        sink.finish()
    }

    /// Waits up to `wait` for output. An outcome comes with the last of it. Workers may be idle
    /// afterwards, so callers go through [`crate::pool::read`].
    pub(crate) fn read(&self, wait: Duration) -> (Vec<u8>, Option<Outcome>) {
        let waiting = |state: &mut State| state.outcome.is_none() && state.output.len() < BATCH;
        let mut state = self.ready.wait_timeout_while(self.state.lock().unwrap(), wait, waiting).unwrap().0;
        (std::mem::take(&mut state.output), state.outcome)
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
