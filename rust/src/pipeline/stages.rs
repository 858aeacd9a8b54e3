//! The stages of a pipeline, and the part of it that must see lines one by one, in order.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use memchr::memchr;

use super::filter::{Filter, Output};
use super::held::{Held, Holding, MOST_HELD, Repeated, TOO_MUCH_HELD};
use super::style::Role;
use crate::HandOver;
use crate::text::{starts_with_mark, without_newline};

/// This bounds what the kernel copies. The real programs get longer lines, and more context.
pub const LONGEST_LINE: usize = 64 << 20;
const TOO_LONG: HandOver = HandOver("the lines to print are over 64 MiB");
pub const HAS_NUL: HandOver = HandOver("the search meets a NUL byte");
pub const HAS_MARK: HandOver = HandOver("ripgrep would meet a byte-order mark");

/// The last stage's exit code, or why the output so far must be thrown away.
pub type Outcome = Result<i32, HandOver>;

#[derive(Clone)]
pub enum Stage {
    Filter(Filter),
    /// The lines with these numbers, from 1: `head -n` and `sed -n A,Bp`.
    Lines {
        first: u64,
        last: u64,
    },
    /// `head -c`
    Bytes(u64),
    /// `cut -c`: the bytes to keep of each line, in order and apart.
    Cut(Vec<Range<usize>>),
    /// `wc -l`, and what it prints after the number.
    CountLines(String),
    /// `awk -F SEPARATOR '{print $NUMBER}'`
    Field {
        separator: u8,
        number: usize,
    },
    Hold(Holding),
}

#[derive(Default)]
struct Tally {
    /// Lines, or bytes for `head -c`.
    read: u64,
    selected: u64,
    matches: u64,
    /// No further input can change what the stage prints.
    finished: bool,
    last_printed: Option<u64>,
    /// Lines of context that are still to come, and those that may yet come before a selected line.
    after: u64,
    before: VecDeque<Vec<u8>>,
    held: Held,
}

/// Runs lines through the stages and collects what the last one prints. Lines have their newlines.
pub struct Pipeline {
    stages: Arc<[Stage]>,
    tallies: Vec<Tally>,
    /// Some stage has finished, so no further line can change the output.
    pub satisfied: bool,
    pub output: Vec<u8>,
}

impl Pipeline {
    pub fn new(stages: Arc<[Stage]>) -> Pipeline {
        let tally = |stage| Tally {
            finished: matches!(stage, &(Stage::Lines { last: 0, .. } | Stage::Bytes(0))),
            ..Tally::default()
        };
        let tallies: Vec<_> = stages.iter().map(tally).collect();
        Pipeline {
            satisfied: tallies.iter().any(|tally| tally.finished),
            stages,
            tallies,
            output: Vec::new(),
        }
    }

    /// Whether the first stage has stopped of its own accord.
    pub fn stopped_reading(&self) -> bool {
        self.tallies[0].finished
    }

    /// Whether the first stage is to print its next line, selected or not.
    pub fn owes_context(&self) -> bool {
        self.tallies[0].after > 0
    }

    /// Tells the first stage that `count` lines have gone by, none of which could matter to it.
    pub fn skip_to(&mut self, count: u64) {
        self.tallies[0].read = count;
        self.tallies[0].before.clear();
    }

    /// Gives a line to the stage at `index`.
    pub fn feed(&mut self, index: usize, line: &[u8]) -> Result<(), HandOver> {
        if index == self.stages.len() {
            self.output.extend_from_slice(line);
            return Ok(());
        }
        let (stages, tally) = (self.stages.clone(), &mut self.tallies[index]);
        if tally.finished {
            return Ok(());
        }
        if line.len() > LONGEST_LINE {
            return Err(TOO_LONG);
        }
        match &stages[index] {
            Stage::Filter(filter) => self.filter(index, filter, line),
            &Stage::Lines { first, last } => {
                tally.read += 1;
                let number = tally.read;
                self.finish_if(index, number == last);
                if number >= first { self.feed(index + 1, line) } else { Ok(()) }
            }
            &Stage::Bytes(count) => {
                let kept = (line.len() as u64).min(count - tally.read);
                tally.read += kept;
                let full = tally.read == count;
                self.finish_if(index, full);
                self.feed(index + 1, &line[..kept as usize])
            }
            Stage::Cut(ranges) => {
                let text = without_newline(line);
                let parts =
                    ranges.iter().map(|range| &text[range.start.min(text.len())..range.end.min(text.len())]);
                self.print(index, parts.collect::<Vec<_>>().concat())
            }
            Stage::CountLines(_) => {
                tally.read += line.ends_with(b"\n") as u64;
                Ok(())
            }
            // Each awk has its own way with a NUL.
            Stage::Field { .. } if memchr(0, line).is_some() => Err(HAS_NUL),
            &Stage::Field { separator, number } => {
                let field = without_newline(line).split(|&byte| byte == separator).nth(number - 1);
                self.print(index, field.unwrap_or_default().to_vec())
            }
            &Stage::Hold(stage) => self.hold(index, stage, line, 1),
        }
    }

    fn hold(&mut self, index: usize, stage: Holding, line: &[u8], times: u64) -> Result<(), HandOver> {
        let ended = self.tallies[index].held.take(stage, line, times)?;
        ended.map_or(Ok(()), |(line, _)| self.feed(index + 1, &line))
    }

    /// Passes on what the stage at `index` has held.
    fn release(&mut self, index: usize, lines: Vec<Repeated>) -> Result<(), HandOver> {
        if let Some(&Stage::Hold(next @ Holding::Uniq { .. })) = self.stages.get(index + 1) {
            return lines.iter().try_for_each(|(line, times)| self.hold(index + 1, next, line, *times));
        }
        // This cannot pause for a reader, or for a time limit.
        let mut bytes = 0;
        for line in lines.iter().flat_map(|(line, times)| (0..*times).map(move |_| line)) {
            bytes += line.len();
            if self.tallies.get(index + 1).is_some_and(|next| next.finished) {
                break;
            } else if bytes > MOST_HELD {
                return Err(TOO_MUCH_HELD);
            }
            self.feed(index + 1, line)?;
        }
        Ok(())
    }

    /// Takes what the filter at `index` prints with `-o` of a line that it selects. It has no limit.
    pub fn accept_matches(&mut self, index: usize, printed: &[u8]) -> Result<(), HandOver> {
        self.tallies[index].selected += 1;
        printed.split_inclusive(|&byte| byte == b'\n').try_for_each(|line| self.feed(index + 1, line))
    }

    /// Takes a line that the filter at `index` is known to select, or to print as context.
    pub fn accept(&mut self, index: usize, line: &[u8], number: u64, role: Role) -> Result<(), HandOver> {
        let stages = self.stages.clone();
        let Stage::Filter(filter) = &stages[index] else { unreachable!("only filters select") };
        let tally = &mut self.tallies[index];
        if role == Role::Selected {
            tally.selected += 1;
            let done = filter.limit == Some(tally.selected) && tally.after == 0;
            self.finish_if(index, done);
        }
        let text = without_newline(line);
        match filter.output {
            Output::Count | Output::Name | Output::Nothing => Ok(()),
            _ if line.len() > LONGEST_LINE => Err(TOO_LONG),
            Output::CountMatches => {
                self.tallies[index].matches += filter.matches(text)?.len().max(1) as u64;
                Ok(())
            }
            Output::Lines if filter.is_pure() && text.len() < line.len() => self.feed(index + 1, line),
            Output::Lines => {
                self.introduce(index, filter, number)?;
                let coloured = filter.style.colour && role == Role::Selected;
                let matches = if coloured { filter.matches(text)? } else { Vec::new() };
                self.print(index, filter.style.line(text, line.len(), number, role, &matches))
            }
            Output::Matches => filter.matches(text)?.into_iter().try_for_each(|found| {
                self.introduce(index, filter, number)?;
                let whole = 0..found.len();
                self.print(index, filter.style.line(&text[found], whole.end, number, role, &[whole]))
            }),
        }
    }

    /// Ends the input: counts and held lines are printed. Returns the last stage's exit code.
    pub fn finish(&mut self) -> Result<i32, HandOver> {
        for (index, stage) in self.stages.clone().iter().enumerate() {
            let Tally { read, selected, matches, .. } = self.tallies[index];
            let summary = match stage {
                Stage::CountLines(name) => format!("{read}{name}").into_bytes(),
                Stage::Filter(Filter { output, style, .. }) => match output {
                    // ripgrep prints nothing for a count of zero, where grep prints `0`.
                    Output::Count if selected > 0 || style.posix => style.count(selected),
                    Output::CountMatches if selected > 0 => style.count(matches),
                    Output::Name if selected > 0 => style.name(),
                    _ => continue,
                },
                &Stage::Hold(stage) => {
                    let lines = self.tallies[index].held.release(stage);
                    self.release(index, lines)?;
                    continue;
                }
                _ => continue,
            };
            self.print(index, summary)?;
        }
        let last = self.stages.last().zip(self.tallies.last());
        Ok(matches!(last, Some((Stage::Filter(_), Tally { selected: 0, .. }))) as i32)
    }

    fn filter(&mut self, index: usize, filter: &Filter, line: &[u8]) -> Result<(), HandOver> {
        let tally = &mut self.tallies[index];
        tally.read += 1;
        let number = tally.read;
        if filter.reads_marks && index > 0 && number == 1 && starts_with_mark(line) {
            return Err(HAS_MARK);
        }
        if filter.minds_nuls && memchr(0, line).is_some() {
            return Err(HAS_NUL);
        }
        let selects = filter.selects(without_newline(line))?;
        let Some(context) = filter.context else {
            return if selects { self.accept(index, line, number, Role::Selected) } else { Ok(()) };
        };
        let past_limit = filter.limit.is_some_and(|limit| tally.selected >= limit);
        if selects && !past_limit {
            tally.after = context.after;
            let before = std::mem::take(&mut tally.before);
            for (line, number) in before.iter().zip(number - before.len() as u64..) {
                self.accept(index, line, number, Role::Context)?;
            }
            self.accept(index, line, number, Role::Selected)
        } else if tally.after > 0 {
            tally.after -= 1;
            let done = past_limit && tally.after == 0;
            self.finish_if(index, done);
            // After -m has had its lines, ripgrep still marks a match in their context as one.
            self.accept(
                index,
                line,
                number,
                if selects && !filter.style.posix { Role::Selected } else { Role::Context },
            )
        } else if line.len() as u64 * context.before > LONGEST_LINE as u64 {
            Err(TOO_LONG)
        } else {
            tally.before.push_back(line.to_vec());
            if tally.before.len() as u64 > context.before {
                tally.before.pop_front();
            }
            Ok(())
        }
    }

    /// Prints what comes before a line: the file's name as a heading, or the gap between two groups.
    fn introduce(&mut self, index: usize, filter: &Filter, number: u64) -> Result<(), HandOver> {
        match self.tallies[index].last_printed.replace(number) {
            None if filter.style.heading => self.print(index, filter.style.name()),
            Some(last) if filter.context.is_some() && last + 1 != number => {
                self.print(index, filter.style.gap())
            }
            _ => Ok(()),
        }
    }

    fn print(&mut self, index: usize, mut text: Vec<u8>) -> Result<(), HandOver> {
        text.push(b'\n');
        self.feed(index + 1, &text)
    }

    fn finish_if(&mut self, index: usize, finished: bool) {
        self.tallies[index].finished |= finished;
        self.satisfied |= finished;
    }
}
