//! The part of a pipeline that can run on any piece of the corpus, in any order.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use memchr::memchr;

use super::filter::{Filter, Output};
use super::stages::{HAS_MARK, HAS_NUL, Stage};
use crate::HandOver;
use crate::corpus::Oddities;
use crate::pattern::{Needle, RepeatedClass, RequiredText, leads};
use crate::text::{UTF8_MARK, count_newlines, line_end, line_start, starts_with_mark, without_newline};

#[derive(Clone)]
pub struct Hit {
    /// The line, with its newline.
    pub line: Range<usize>,
    /// Its number within the unit, from 1, if the pipeline prints numbers.
    pub number: u64,
}

/// What one unit of the corpus held.
#[derive(Default)]
pub struct UnitResult {
    pub hits: Vec<Hit>,
    /// The unit's lines so far, if the pipeline prints numbers.
    pub lines: u64,
    /// How far the unit was searched. That is short of its end once there are enough hits.
    pub reached: usize,
    /// Why the search cannot go on after these hits.
    pub hand_over: Option<HandOver>,
    /// For a unit of a tree: what the first stage prints, of which `lines` and `hits` then speak, and
    /// whether it selected any line.
    pub printed: Vec<u8>,
    pub selected: bool,
    /// What that stage writes to its standard error.
    pub remarks: Vec<u8>,
    /// What `-o` prints of each hit in turn, and where each hit's part ends, if the selector finds matches.
    pub matches: Vec<u8>,
    pub match_ends: Vec<usize>,
}

impl UnitResult {
    pub fn bytes(&self) -> usize {
        self.hits.len() * size_of::<Hit>() + self.printed.len() + self.matches.len()
    }

    pub fn matches_of(&self, hit: usize) -> Option<&[u8]> {
        let end = *self.match_ends.get(hit)?;
        Some(&self.matches[hit.checked_sub(1).map_or(0, |last| self.match_ends[last])..end])
    }

    fn add_matches(&mut self, filter: &Filter, line: &[u8]) -> Result<(), HandOver> {
        for place in filter.matches(line)? {
            self.matches.extend_from_slice(&line[place]);
            self.matches.push(b'\n');
        }
        self.match_ends.push(self.matches.len());
        Ok(())
    }
}

pub struct Selector {
    pub filters: Vec<Filter>,
    pub required: RequiredText,
    /// Every selected line holds one of these. With none, each line must be tried.
    pub leads: Vec<Needle>,
    /// Every selected line holds this too.
    repeated_class: Option<Box<RepeatedClass>>,
    pub numbered: bool,
    /// The first stage is `wc -l`, so no line is wanted, and only their number.
    pub counts_only: bool,
    /// Every line that the first stage selects is a hit, whatever later stages make of it.
    pub follows_first_stage: bool,
    /// This many selected lines satisfy the pipeline.
    pub enough: u64,
    /// It also finds the matches of its last filter, so that the sink's one thread need not.
    pub finds_matches: bool,
}

impl Selector {
    /// Takes the leading filters, up to the first whose output depends on more than each line.
    /// Later stages play no part if `first_only`.
    pub fn new(stages: &[Stage], first_only: bool, numbered: bool) -> Selector {
        let usable = if first_only { &stages[..1] } else { stages };
        let mut filters: Vec<Filter> = Vec::new();
        for stage in usable {
            match stage {
                Stage::Filter(filter)
                    if filters.last().is_none_or(|last| last.is_pure() && !filter.needs_every_line()) =>
                {
                    filters.push(filter.clone())
                }
                _ => break,
            }
        }
        let last = filters.last();
        let head = match stages[filters.len()..]
            .iter()
            .find(|stage| !matches!(stage, Stage::Cut(_) | Stage::Field { .. }))
        {
            Some(&Stage::Lines { last: count, .. })
                if last.is_none_or(|last| matches!(last.output, Output::Lines | Output::Matches)) =>
            {
                count
            }
            _ => u64::MAX,
        };
        let counts_only = matches!(stages[0], Stage::CountLines(_));
        let (required, stages_heard) =
            if counts_only { (RequiredText::Any(Vec::new()), 1) } else { required_text_of(usable) };
        Selector {
            leads: leads(&required).unwrap_or_default(),
            repeated_class: filters
                .first()
                .filter(|first| !first.invert)
                .and_then(|first| first.matcher.repeated_class().map(Box::new)),
            numbered: numbered || counts_only || last.is_some_and(|last| last.style.number),
            enough: head.min(last.and_then(|last| last.limit).unwrap_or(u64::MAX)),
            follows_first_stage: stages_heard <= 1,
            finds_matches: false,
            counts_only,
            required,
            filters,
        }
    }

    pub fn is_done(&self, found: &UnitResult) -> bool {
        found.hand_over.is_some() || found.hits.len() as u64 >= self.enough
    }

    /// Whether `leads` shows every line worth trying among lines that have these oddities.
    pub fn can_lead(&self, oddities: &Oddities) -> bool {
        oddities.odd_lines == 0 && self.has_reliable_leads(|| oddities.odd_letters == 1)
    }

    pub fn has_reliable_leads(&self, has_odd_letters: impl Fn() -> bool) -> bool {
        !self.leads.is_empty() && self.leads.iter().all(|lead| lead.is_reliable(&has_odd_letters))
    }

    /// Adds to `marks` an offset inside each line of `lines` that holds a lead.
    pub fn mark_leads(&self, lines: &[u8], marks: &mut Vec<usize>) {
        self.leads.iter().for_each(|lead| lead.mark_lines(lines, marks));
    }

    /// Tries the lines of `text[span]` that hold one of `marks`, or all of them for `None`.
    pub fn select(
        &self,
        text: &[u8],
        span: Range<usize>,
        marks: Option<&mut Vec<usize>>,
        stop: &AtomicBool,
        found: &mut UnitResult,
    ) {
        let lines = &text[span.clone()];
        let may_hold_nuls = marks.is_none() && self.filters.iter().any(|filter| filter.minds_nuls);
        let mut marks = marks.map(|marks| {
            marks.sort_unstable();
            marks.drain(..)
        });
        let (mut from, mut counted) = (0, 0);
        while from < lines.len() && !self.counts_only && !self.is_done(found) && !stop.load(Relaxed) {
            let inside = match (&mut marks, &self.repeated_class) {
                (Some(marks), _) => marks.find(|&mark| mark >= from),
                // The first line may have a byte-order mark, which changes how all the others are read.
                (None, Some(repeated_class)) if span.start + from > 0 => {
                    repeated_class.find(&lines[from..]).map(|at| from + at)
                }
                (None, _) => Some(from),
            };
            let Some(inside) = inside else { break };
            let start = from + line_start(&lines[from..], inside - from);
            from = line_end(lines, inside);
            match self.selects(&lines[start..from], span.start + start == 0, may_hold_nuls) {
                Ok(None) => {}
                Ok(Some(stripped)) => {
                    if self.numbered {
                        found.lines += count_newlines(&lines[counted..start]);
                        counted = start;
                    }
                    let line = span.start + start + stripped..span.start + from;
                    if let Some(last) = self.filters.last().filter(|_| self.finds_matches)
                        && let Err(reason) = found.add_matches(last, without_newline(&text[line.clone()]))
                    {
                        found.hand_over = Some(reason);
                        break;
                    }
                    found.hits.push(Hit { line, number: found.lines + 1 });
                }
                Err(reason) => found.hand_over = Some(reason),
            }
        }
        if self.numbered {
            found.lines += count_newlines(&lines[counted..]);
        }
    }

    /// If the line passes, how many bytes of byte-order mark it loses on the way.
    fn selects(&self, whole: &[u8], is_first: bool, may_hold_nuls: bool) -> Result<Option<usize>, HandOver> {
        let mut line = without_newline(whole);
        // A program that has met a NUL may take it for the end of a line.
        if may_hold_nuls && memchr(0, line).is_some() {
            for piece in line.split(|&byte| byte == 0).chain([line]) {
                if self.filters[0].selects(piece)? {
                    return Err(HAS_NUL);
                }
            }
        }
        for (index, filter) in self.filters.iter().enumerate() {
            // The corpus's first line is first in every pipe that it reaches. Of another, we cannot tell.
            if filter.reads_marks && (is_first || index > 0) && starts_with_mark(line) {
                line = line
                    .strip_prefix(UTF8_MARK)
                    .filter(|rest| is_first && !rest.is_empty())
                    .ok_or(HAS_MARK)?;
            }
            if !filter.selects(line)? {
                return Ok(None);
            }
        }
        Ok(Some(without_newline(whole).len() - line.len()))
    }
}

/// What a line of the corpus must hold to reach the output, and how many stages had a say in that.
fn required_text_of(stages: &[Stage]) -> (RequiredText, usize) {
    let (mut parts, mut heard) = (Vec::new(), 0);
    let mut prefix: Option<&[u8]> = None;
    for (index, stage) in stages.iter().enumerate() {
        match stage {
            // The start of a line holds nothing that the whole line does not.
            Stage::Cut(ranges) if index > 0 && matches!(ranges[..], [Range { start: 0, .. }]) => {}
            Stage::Filter(filter) if index == 0 || !filter.needs_every_line() => {
                heard = index + 1;
                if !filter.invert {
                    let required = filter.matcher.required_text();
                    parts.push(if let Some(label) = prefix { required.behind(label) } else { required });
                }
                if !filter.keeps_lines() || (prefix.is_some() && filter.style.has_prefix()) {
                    break;
                }
                if filter.style.has_prefix() {
                    prefix = Some(filter.style.label.as_deref().unwrap_or_default());
                }
            }
            _ => break,
        }
    }
    (RequiredText::All(parts), heard)
}
