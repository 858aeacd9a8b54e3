//! What `rg` or `grep` prints of one file among many.

use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use memchr::memchr_iter;

use super::ripgrep_buffer::{Input, Searched, UNSURE, may_grow};
use crate::HandOver;
use crate::pattern::RequiredText;
use crate::pipeline::{Filter, Hit, Output, Role, Selector, Sink, Stage, UnitResult};
use crate::text::{
    UTF8_MARK, count_newlines, has_odd_letters, line_start, lines_starting_in, tiles, without_newline,
};

pub const DOUBTFUL: HandOver = HandOver("a file that is not plain text has a match");
const TOO_MUCH: HandOver = HandOver("a few files give over 64 MiB of output");
const MOST_PRINTED: usize = 64 << 20;
const TILE: usize = 64 << 10;

/// A unit that has printed both so many lines and so many bytes ends the search.
#[derive(Clone, Copy)]
pub struct OutputLimit {
    pub lines: u64,
    pub bytes: usize,
}

impl OutputLimit {
    pub fn is_reached(self, found: &UnitResult) -> bool {
        found.lines >= self.lines && found.printed.len() >= self.bytes
    }
}

impl UnitResult {
    /// Adds whole lines to what is printed.
    pub(super) fn print(&mut self, lines: &[u8]) -> Result<(), HandOver> {
        self.printed.extend_from_slice(lines);
        self.count(if lines.is_empty() { 0 } else { count_newlines(lines) })
    }

    fn count(&mut self, lines: u64) -> Result<(), HandOver> {
        self.lines += lines;
        let bytes = self.printed.len() + self.lines as usize * size_of::<Hit>();
        if bytes > MOST_PRINTED { Err(TOO_MUCH) } else { Ok(()) }
    }

    /// Makes hits of what is printed: the first line, and then each line or pieces of many.
    pub(super) fn divide(&mut self, by_lines: bool) {
        let (mut start, length) = (0, self.printed.len());
        for end in memchr_iter(b'\n', &self.printed).take(if by_lines { usize::MAX } else { 1 }) {
            self.hits.push(Hit { line: std::mem::replace(&mut start, end + 1)..end + 1, number: 0 });
        }
        self.hits.extend(tiles(start..length, TILE).map(|line| Hit { line, number: 0 }));
    }
}

pub struct FileText<'a> {
    pub bytes: &'a [u8],
    /// Only a line that starts in one of these can be selected.
    pub parts: Vec<Range<usize>>,
    /// Each ends a line.
    pub has_nuls: bool,
    /// If any line is selected, only the real program knows what to print.
    pub is_doubtful: bool,
}

impl<'a> FileText<'a> {
    pub fn whole(bytes: &'a [u8]) -> FileText<'a> {
        FileText { bytes, parts: Vec::from_iter(Some(0..bytes.len())), has_nuls: false, is_doubtful: false }
    }

    /// `file` and `blocks` are ranges of the pack.
    pub fn packed(
        pack: &'a [u8],
        file: Range<usize>,
        blocks: &[Range<usize>],
        strips_mark: bool,
    ) -> FileText<'a> {
        let has_mark = strips_mark && pack[file.clone()].starts_with(UTF8_MARK);
        let start = file.start + if has_mark { UTF8_MARK.len() } else { 0 };
        // The first line starts where the file does, whatever is stripped from it.
        let place = |at: usize| if at <= file.start { 0 } else { at.max(start + 1).min(file.end) - start };
        let parts = blocks.iter().map(|run| place(run.start)..place(run.end)).collect();
        FileText { bytes: &pack[start..file.end], parts, has_nuls: false, is_doubtful: false }
    }
}

pub struct FilePrinter {
    filter: Filter,
    selector: Selector,
    /// The line between two files' lines.
    separator: Option<Vec<u8>>,
}

impl FilePrinter {
    pub fn new(filter: &Filter) -> FilePrinter {
        // Marks and NULs have been dealt with before it sees a file.
        let filter = Filter { reads_marks: false, minds_nuls: false, ..filter.clone() };
        let mut selector = Selector::new(&[Stage::Filter(filter.clone())], true, false);
        // Most files have no hit, and their lines need no counting.
        selector.numbered = false;
        let separator = match filter.output {
            Output::Lines | Output::Matches if filter.style.heading => Some(b"\n".to_vec()),
            _ => filter.context.map(|_| [filter.style.gap(), b"\n".to_vec()].concat()),
        };
        FilePrinter { filter, selector, separator }
    }

    pub fn required_text(&self) -> &RequiredText {
        &self.selector.required
    }

    pub fn is_quick(&self) -> bool {
        self.filter.matcher.is_quick()
    }

    pub fn separates_files(&self) -> bool {
        self.separator.is_some()
    }

    pub fn prints_lines(&self) -> bool {
        matches!(self.filter.output, Output::Lines | Output::Matches)
    }

    /// grep prints a count of 0 too.
    pub fn prints_every_file(&self) -> bool {
        self.filter.style.posix && self.filter.output == Output::Count
    }

    pub fn print(
        &self,
        path: &Path,
        text: &FileText,
        enough: OutputLimit,
        stop: &AtomicBool,
        out: &mut UnitResult,
    ) -> Result<(), HandOver> {
        let mut sink = self.prints_every_file().then(|| self.sink_for(path));
        let (mut marks, mut counted, mut number) = (Vec::new(), 0, 1);
        let numbered = self.filter.style.number && !text.has_nuls;
        'file: for tile in text.parts.iter().flat_map(|part| tiles(part.clone(), TILE)) {
            if stop.load(Relaxed) {
                return Ok(());
            }
            let span = lines_starting_in(text.bytes, tile);
            let lines = &text.bytes[span.clone()];
            let led = self.selector.has_reliable_leads(|| !self.filter.style.posix && has_odd_letters(lines));
            marks.clear();
            if led {
                self.selector.mark_leads(lines, &mut marks);
                if marks.is_empty() {
                    continue;
                }
            }
            let (mut found, split): (_, Vec<u8>) = (UnitResult::default(), Vec::new());
            let split = if text.has_nuls {
                lines.iter().map(|&b| if b == 0 { b'\n' } else { b }).collect()
            } else {
                split
            };
            let (bytes, span) = if text.has_nuls { (&split[..], 0..split.len()) } else { (text.bytes, span) };
            // A lead is marked once in a line, which may have become many.
            self.selector.select(
                bytes,
                span,
                (led && !text.has_nuls).then_some(&mut marks),
                stop,
                &mut found,
            );
            if let Some(reason) =
                found.hand_over.or(found.hits.first().filter(|_| text.is_doubtful).map(|_| DOUBTFUL))
            {
                return Err(reason);
            }
            for Hit { line, .. } in found.hits {
                if numbered {
                    number += count_newlines(&bytes[counted..line.start]);
                    counted = line.start;
                }
                out.selected = true;
                // Such a line needs nothing of a pipeline, which costs more to set up than most files to print.
                if self.filter.keeps_lines() {
                    self.filter.style.put_place(
                        self.label_for(path),
                        number,
                        Role::Selected,
                        &mut out.printed,
                    );
                    out.printed.extend_from_slice(without_newline(&bytes[line]));
                    out.printed.push(b'\n');
                    out.count(1)?;
                    if enough.is_reached(out) {
                        break 'file;
                    }
                    continue;
                }
                if sink.is_none() {
                    out.print(self.separator.as_deref().unwrap_or_default())?;
                }
                let sink = sink.get_or_insert_with(|| self.sink_for(path));
                let mut is_taken = false;
                while !is_taken && !sink.is_satisfied() {
                    is_taken = sink.push(bytes, 0, Hit { line: line.clone(), number }, numbered)?;
                    out.print(&sink.pipeline.output)?;
                    sink.pipeline.output.clear();
                }
                if sink.is_satisfied() || enough.is_reached(out) {
                    break 'file;
                }
            }
        }
        sink.map_or(Ok(()), |mut sink| sink.finish(0).and_then(|_| out.print(&sink.pipeline.output)))
    }

    /// What ripgrep prints of a file that it comes upon, and leaves at a NUL. Its buffer has this `capacity`.
    pub fn print_until_nul(
        &self,
        path: &Path,
        input: &Input,
        mut capacity: usize,
        enough: OutputLimit,
        stop: &AtomicBool,
        out: &mut UnitResult,
    ) -> Result<(), HandOver> {
        let Searched { length, saw_nul } = self.read_as_ripgrep(input, &mut capacity, stop)?;
        // It gives no count for such a file, since that might be too low.
        if saw_nul && !self.prints_lines() {
            return Ok(());
        }
        let selected_before = std::mem::take(&mut out.selected);
        self.print(path, &FileText::whole(&input.text[..length]), enough, stop, out)?;
        if out.selected && saw_nul {
            if self.filter.style.colour {
                return Err(UNSURE);
            }
            let name = self.label_for(path).map(|name| [name, b": "].concat()).unwrap_or_default();
            let warning = format!(
                "WARNING: stopped searching binary file after match (found \"\\0\" byte around offset {})\n",
                input.text.len()
            );
            out.print(&[&name, warning.as_bytes()].concat())?;
        }
        out.selected |= selected_before;
        Ok(())
    }

    pub fn may_grow_buffer(&self, text: &[u8]) -> bool {
        may_grow(text, &self.filter)
    }

    pub fn read_as_ripgrep(
        &self,
        input: &Input,
        capacity: &mut usize,
        stop: &AtomicBool,
    ) -> Result<Searched, HandOver> {
        let mut found = UnitResult::default();
        if self.filter.limit.is_some() || self.filter.context.is_some() {
            let whole_lines = 0..line_start(input.text, input.text.len());
            self.selector.select(input.text, whole_lines, None, stop, &mut found);
        }
        let selected: Vec<_> = found.hits.iter().map(|hit| hit.line.end).collect();
        found.hand_over.map_or_else(|| input.read(capacity, &self.filter, &selected), Err)
    }

    fn label_for<'a>(&self, path: &'a Path) -> Option<&'a [u8]> {
        self.filter.style.label.as_ref().map(|_| path.as_os_str().as_bytes())
    }

    fn sink_for(&self, path: &Path) -> Sink {
        let mut filter = self.filter.clone();
        filter.style.label = self.label_for(path).map(Vec::from);
        Sink::new([Stage::Filter(filter)].into(), &self.selector, false)
    }
}
