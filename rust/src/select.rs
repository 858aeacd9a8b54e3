//! The part of a pipeline that can run on any piece of the corpus, in any order.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use memchr::{memchr, memrchr};

use crate::HandOver;
use crate::corpus::count_newlines;
use crate::need::Need;
use crate::needle::{self, Needle};
use crate::pipeline::{Filter, Output, Stage};

pub struct Hit {
    /// The line, with its newline.
    pub line: Range<usize>,
    /// Its number within the unit, from 1, if the pipeline prints numbers.
    pub number: u64,
}

/// What one unit of the corpus held.
#[derive(Default)]
pub struct Found {
    pub hits: Vec<Hit>,
    /// The unit's lines so far, if the pipeline prints numbers.
    pub lines: u64,
    /// How far the unit was searched. That is short of its end once there are enough hits.
    pub reached: usize,
    /// Why the search cannot go on after these hits.
    pub hand_over: Option<HandOver>,
}

pub struct Selector {
    pub filters: Vec<Filter>,
    pub need: Need,
    /// Every selected line holds one of these. With none, each line must be tried.
    pub leads: Vec<Needle>,
    pub numbered: bool,
    /// This many selected lines satisfy the pipeline.
    enough: u64,
}

impl Selector {
    /// Takes the leading filters, up to the first whose output depends on more than each line.
    pub fn new(stages: &[Stage]) -> Selector {
        let mut filters: Vec<Filter> = Vec::new();
        for stage in stages {
            // A later `-n` counts the lines that its own filter drops, so it must see them.
            match stage {
                Stage::Filter(filter)
                    if filters.last().is_none_or(|last| last.is_pure() && !filter.number) =>
                {
                    filters.push(filter.clone())
                }
                _ => break,
            }
        }
        let last = filters.last();
        let head = match stages.get(filters.len()) {
            Some(Stage::Head(count))
                if last.is_none_or(|last| !matches!(last.output, Output::Count { .. })) =>
            {
                *count
            }
            _ => u64::MAX,
        };
        let need = Need::All(filters.iter().filter(|f| !f.invert).map(|f| f.matcher.need()).collect());
        Selector {
            leads: needle::leads(&need).unwrap_or_default(),
            numbered: last.is_some_and(|last| last.number),
            enough: head.min(last.and_then(|last| last.limit).unwrap_or(u64::MAX)),
            need,
            filters,
        }
    }

    pub fn is_done(&self, found: &Found) -> bool {
        found.hand_over.is_some() || found.hits.len() as u64 >= self.enough
    }

    /// Whether `leads` shows every line worth trying in a text.
    pub fn can_lead(&self, mut has_odd_letters: impl FnMut() -> bool) -> bool {
        !self.leads.is_empty() && self.leads.iter().all(|lead| lead.is_reliable(&mut has_odd_letters))
    }

    /// Adds to `marks` an offset inside each line of `lines` that holds a lead.
    pub fn mark_leads(&self, lines: &[u8], marks: &mut Vec<usize>) {
        for lead in &self.leads {
            let mut from = 0;
            while let Some(offset) = lead.find(&lines[from..]) {
                marks.push(from + offset);
                from = line_end(lines, from + offset);
            }
        }
    }

    /// Tries the lines of `text[span]` that hold one of `marks`, or all of them for `None`.
    pub fn select(
        &self,
        text: &[u8],
        span: Range<usize>,
        marks: Option<&mut Vec<usize>>,
        stop: &AtomicBool,
        found: &mut Found,
    ) {
        let lines = &text[span.clone()];
        let mut marks = marks.map(|marks| {
            marks.sort_unstable();
            marks.drain(..)
        });
        let (mut from, mut counted) = (0, 0);
        while from < lines.len() && !self.is_done(found) && !stop.load(Relaxed) {
            let inside = match &mut marks {
                None => from,
                Some(marks) => match marks.find(|&mark| mark >= from) {
                    Some(mark) => mark,
                    None => break,
                },
            };
            let start = memrchr(b'\n', &lines[from..inside]).map_or(from, |end| from + end + 1);
            from = line_end(lines, inside);
            match self.selects(&lines[start..from]) {
                Ok(false) => {}
                Ok(true) => {
                    if self.numbered {
                        found.lines += count_newlines(&lines[counted..start]);
                        counted = start;
                    }
                    found
                        .hits
                        .push(Hit { line: span.start + start..span.start + from, number: found.lines + 1 });
                }
                Err(reason) => found.hand_over = Some(reason),
            }
        }
        if self.numbered {
            found.lines += count_newlines(&lines[counted..]);
        }
    }

    fn selects(&self, line: &[u8]) -> Result<bool, HandOver> {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        for filter in &self.filters {
            if !filter.selects(line)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn line_end(lines: &[u8], inside: usize) -> usize {
    memchr(b'\n', &lines[inside..]).map_or(lines.len(), |end| inside + end + 1)
}
