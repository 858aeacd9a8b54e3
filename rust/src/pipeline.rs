//! The stages of a pipeline, and the part of it that must see lines one by one, in order.

use std::sync::Arc;

use crate::HandOver;
use crate::corpus::check_no_byte_order_mark;
use crate::matcher::Matcher;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Lines,
    /// `-o`
    Matches,
    /// `-c`. ripgrep prints nothing for a count of zero, where grep prints `0`.
    Count {
        show_zero: bool,
    },
}

#[derive(Clone)]
pub struct Filter {
    pub matcher: Arc<Matcher>,
    pub invert: bool,
    pub limit: Option<u64>,
    pub number: bool,
    pub output: Output,
}

impl Filter {
    pub fn selects(&self, line: &[u8]) -> Result<bool, HandOver> {
        Ok(self.matcher.is_match(line)? != self.invert)
    }

    /// Whether it only drops lines, each on its own merits. Such filters commute.
    pub fn is_pure(&self) -> bool {
        self.limit.is_none() && !self.number && self.output == Output::Lines
    }
}

#[derive(Clone)]
pub enum Stage {
    Filter(Filter),
    Head(u64),
    /// `wc -l`
    CountLines,
}

impl Stage {
    /// How many lines it takes before it stops reading.
    pub fn limit(&self) -> Option<u64> {
        match self {
            Stage::Filter(filter) => filter.limit,
            Stage::Head(count) => Some(*count),
            Stage::CountLines => None,
        }
    }
}

/// Runs lines through the stages and collects what the last one prints.
pub struct Sink {
    stages: Vec<Stage>,
    /// For each stage, the lines it has read, and those it has accepted.
    read: Vec<u64>,
    accepted: Vec<u64>,
    /// How many leading filters every incoming line has already passed.
    preselected: usize,
    /// Some stage has reached its limit, so no further line can change the output.
    pub satisfied: bool,
    pub output: Vec<u8>,
}

impl Sink {
    pub fn new(stages: Vec<Stage>, preselected: usize) -> Sink {
        let (read, accepted) = (vec![0; stages.len()], vec![0; stages.len()]);
        let satisfied = stages.iter().any(|stage| stage.limit() == Some(0));
        Sink { stages, read, accepted, preselected, satisfied, output: Vec::new() }
    }

    /// Takes a selected line, with its newline if it has one. `number` is its line number, which
    /// only matters if the first stage prints it.
    pub fn push(&mut self, line: &[u8], number: u64) -> Result<(), HandOver> {
        let body = line.strip_suffix(b"\n");
        let (body, terminated) = (body.unwrap_or(line), body.is_some());
        match self.preselected {
            0 => self.feed(0, body, terminated),
            count => self.accept(count - 1, body, number),
        }
    }

    fn feed(&mut self, index: usize, line: &[u8], terminated: bool) -> Result<(), HandOver> {
        let Some(stage) = self.stages.get(index) else {
            self.output.extend_from_slice(line);
            self.output.extend(terminated.then_some(b'\n'));
            return Ok(());
        };
        if stage.limit() == Some(self.accepted[index]) {
            return Ok(());
        }
        self.read[index] += 1;
        match stage {
            Stage::Filter(filter) => {
                check_no_byte_order_mark(line)?;
                if filter.selects(line)? { self.accept(index, line, self.read[index]) } else { Ok(()) }
            }
            Stage::Head(_) => {
                self.tally(index);
                self.feed(index + 1, line, terminated)
            }
            Stage::CountLines => {
                self.accepted[index] += terminated as u64;
                Ok(())
            }
        }
    }

    fn tally(&mut self, index: usize) {
        self.accepted[index] += 1;
        self.satisfied |= self.stages[index].limit() == Some(self.accepted[index]);
    }

    /// Prints a line that the filter at `index` has selected.
    fn accept(&mut self, index: usize, line: &[u8], number: u64) -> Result<(), HandOver> {
        self.tally(index);
        let Stage::Filter(filter) = &self.stages[index] else { unreachable!("only filters select") };
        let numbered = filter.number;
        let print = |sink: &mut Sink, text: &[u8]| match numbered {
            true => sink.feed(index + 1, &[format!("{number}:").as_bytes(), text].concat(), true),
            false => sink.feed(index + 1, text, true),
        };
        match filter.output {
            Output::Lines => print(self, line),
            Output::Count { .. } => Ok(()),
            Output::Matches => {
                let matcher = filter.matcher.clone();
                let Matcher::Regex(regex) = &*matcher else { unreachable!("only regexes take -o") };
                let mut from = 0;
                while let Some(found) = regex.find_at(line, from)? {
                    from = found.end;
                    print(self, &line[found])?;
                }
                Ok(())
            }
        }
    }

    /// Ends the input: counts are printed. Returns the last stage's exit code.
    pub fn finish(&mut self) -> Result<i32, HandOver> {
        for index in 0..self.stages.len() {
            let count = self.accepted[index];
            let prints = match &self.stages[index] {
                Stage::Filter(Filter { output: Output::Count { show_zero }, .. }) => count > 0 || *show_zero,
                stage => matches!(stage, Stage::CountLines),
            };
            if prints {
                self.feed(index + 1, count.to_string().as_bytes(), true)?;
            }
        }
        Ok((matches!(self.stages.last(), Some(Stage::Filter(_))) && self.accepted.last() == Some(&0)) as i32)
    }
}
