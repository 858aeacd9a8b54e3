//! Takes the selected lines of a corpus, in order, to the pipeline or to a list.

use std::sync::Arc;

use super::filter::Context;
use super::selector::{Hit, Selector};
use super::stages::{Pipeline, Stage};
use super::style::Role;
use crate::HandOver;
use crate::text::{line_end, lines_before};

/// The sink pauses when this much output waits.
pub const LARGEST_OUTPUT: usize = 1 << 20;

pub struct Sink {
    pub pipeline: Pipeline,
    /// How many leading filters every hit has already passed.
    preselected: usize,
    context: Option<Context>,
    counts_only: bool,
    /// The end of the last line that the pipeline has had.
    pub fed_until: usize,
    /// Its number. Where numbers are not printed, this only tells neighbours from lines apart.
    fed_number: u64,
    /// The hits so far, if they are wanted in place of output.
    pub listed: Option<Vec<Hit>>,
    /// The bytes of hits that are still to be taken, even once the pipeline is satisfied.
    pub reads_on: usize,
}

impl Sink {
    pub fn new(stages: Arc<[Stage]>, selector: &Selector, lists: bool) -> Sink {
        Sink {
            preselected: selector.filters.len(),
            context: selector.filters.first().and_then(|first| first.context),
            counts_only: selector.counts_only,
            listed: lists.then(Vec::new),
            ..Sink::through(stages)
        }
    }

    /// Every hit goes to the first of `stages`.
    pub fn through(stages: Arc<[Stage]>) -> Sink {
        Sink {
            pipeline: Pipeline::new(stages),
            preselected: 0,
            context: None,
            counts_only: false,
            fed_until: 0,
            fed_number: 0,
            listed: None,
            reads_on: 0,
        }
    }

    pub fn is_satisfied(&self) -> bool {
        self.pipeline.satisfied && self.reads_on == 0
    }

    pub fn has_room(&self) -> bool {
        !self.is_satisfied() && self.pipeline.output.len() < LARGEST_OUTPUT
    }

    /// The first stage's input is `text` from `start` on. Returns false if the output filled up
    /// first, and the hit must then be pushed again.
    pub fn push(&mut self, text: &[u8], start: usize, hit: Hit, numbered: bool) -> Result<bool, HandOver> {
        let line = &text[hit.line.clone()];
        if let Some(context) = self.context {
            return self.push_with_context(text, start, &hit, context, numbered);
        }
        self.fed_until = hit.line.end;
        self.reads_on = self.reads_on.saturating_sub(line.len());
        match (&mut self.listed, self.preselected) {
            (Some(listed), count) => {
                listed.push(hit);
                self.pipeline.feed(count, b"")?
            }
            (None, 0) => self.pipeline.feed(0, line)?,
            (None, count) => self.pipeline.accept(count - 1, line, hit.number, Role::Selected)?,
        }
        Ok(true)
    }

    /// For a hit whose `matches` the selector has found.
    pub fn push_matches(&mut self, hit: Hit, matches: &[u8]) -> Result<bool, HandOver> {
        self.fed_until = hit.line.end;
        self.pipeline.accept_matches(self.preselected - 1, matches).map(|()| true)
    }

    /// The first filter sees the lines around each hit, and works out their roles as it would in a pipe.
    fn push_with_context(
        &mut self,
        text: &[u8],
        start: usize,
        hit: &Hit,
        context: Context,
        numbered: bool,
    ) -> Result<bool, HandOver> {
        let floor = self.fed_until.max(start);
        let (first, before) = lines_before(text, hit.line.start, context.before, floor);
        if first > floor {
            self.fed_number = if numbered { hit.number - before - 1 } else { self.fed_number + 1 };
            self.pipeline.skip_to(self.fed_number);
        }
        self.fed_until = first.max(floor);
        // An earlier hit's context may have run past this one, and then only what is still owed is fed.
        let mut after = 0;
        while self.fed_until < hit.line.end
            || after < context.after && self.fed_until < text.len() && self.pipeline.owes_context()
        {
            if !self.has_room() {
                return Ok(false);
            }
            let line = self.fed_until..line_end(text, self.fed_until);
            after += (line.start >= hit.line.end) as u64;
            (self.fed_until, self.fed_number) = (line.end, self.fed_number + 1);
            self.pipeline.feed(0, &text[line])?;
        }
        Ok(true)
    }

    /// `lines` is how many the corpus has, if the selector counted them.
    pub fn finish(&mut self, lines: u64) -> Result<i32, HandOver> {
        if self.counts_only {
            self.pipeline.skip_to(lines);
        }
        self.pipeline.finish()
    }
}
