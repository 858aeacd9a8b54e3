//! A pipeline's first stage over many files. Workers print each unit's files, and the later stages read that.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::contents::{BinaryPolicy, Contents, FileKind, Reading, UNREADABLE, is_utf16};
use super::file_filter::FileFilter;
use super::files::{FileRun, Files};
use super::printing::{DOUBTFUL, FilePrinter, FileText, OutputLimit};
use super::ripgrep_buffer::{FIRST_CAPACITY, Input, UNSURE};
use crate::corpus::Corpus;
use crate::os::Stamp;
use crate::pipeline::{Filter, Outcome, Selector, Sink, Stage, UnitResult};
use crate::sketch::Sieve;
use crate::{HandOver, WAS_CUT};

const NO_SUCH_PATH: HandOver = HandOver("a path is missing, or is written in an unusual way");
const NOTHING_SEARCHED: HandOver = HandOver("no file would be searched");
const NAMED_BINARY: HandOver = HandOver("ripgrep would read a file that is not plain text");

/// A program learns that `head` has gone only when it writes its buffer, and may complain of files until then.
const OUTPUT_BUFFER: usize = 8 << 10;
/// A larger file can take long enough to matter to a time limit.
const LARGEST_QUICK: u64 = 64 << 20;

struct Operand {
    /// As it was written. It is empty if none was.
    shown: PathBuf,
    name: PathBuf,
    is_folder: bool,
}

impl Operand {
    fn new((shown, from_top): (PathBuf, PathBuf), files: &Files) -> Result<Operand, HandOver> {
        let written = from_top.as_os_str().as_bytes();
        let name: PathBuf =
            from_top.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        let is_folder = files.is_folder(&name);
        let plain = written.strip_prefix(b"./").or(written.strip_prefix(b".").filter(|rest| rest.is_empty()));
        let plain = plain.unwrap_or(written);
        let plain = plain.strip_suffix(b"/").filter(|rest| is_folder && !rest.is_empty()).unwrap_or(plain);
        (plain == name.as_os_str().as_bytes())
            .then_some(Operand { shown, name, is_folder })
            .ok_or(NO_SUCH_PATH)
    }

    /// The part of a file's name that is below it, and the whole as it is printed.
    fn show<'a>(&'a self, name: &'a Path) -> (&'a Path, Cow<'a, Path>) {
        let rest = &name.as_os_str().as_bytes()[self.name.as_os_str().len()..];
        let rest = Path::new(OsStr::from_bytes(rest.strip_prefix(b"/").unwrap_or(rest)));
        let shown = match self.is_folder {
            true if self.shown.as_os_str() == self.name.as_os_str() => name.into(),
            true => self.shown.join(rest).into(),
            false => self.shown.as_path().into(),
        };
        (rest, shown)
    }
}

enum Members {
    Packed(Range<usize>),
    Loose(PathBuf, Stamp),
}

/// Files that follow one another below one operand.
struct Stretch {
    /// How many files of the search come before it.
    first: usize,
    operand: usize,
    members: Members,
}

/// One file of a search.
#[derive(Clone, Copy)]
struct Member<'a> {
    /// How many files of the search come before it.
    number: usize,
    operand: &'a Operand,
    name: &'a Path,
    stamp: &'a Stamp,
}

pub struct TreeSearch {
    files: Arc<Files>,
    operands: Vec<Operand>,
    stretches: Vec<Stretch>,
    count: usize,
    file_filter: FileFilter,
    policy: BinaryPolicy,
    /// `None` for `rg --files`.
    printer: Option<FilePrinter>,
    sieve: Option<Sieve>,
    /// The first only drops the separator that comes before the first file's lines.
    later: Arc<[Stage]>,
    enough: OutputLimit,
    largest_read: u64,
    /// The capacity of ripgrep's buffer as it comes to each file, as far as that has been needed.
    capacities: Mutex<Vec<usize>>,
    /// Whether it may say, as grep does, that a binary file matches. Otherwise it hands over.
    pub remarks_on_binary: bool,
}

impl TreeSearch {
    /// With no `filter`, it lists the files. `skips_binary` is grep's `-I`.
    ///
    /// Each of `paths` is given as it was written, and as it would be written at the top of the tree.
    /// A command that names none has one that is written as nothing.
    pub fn new(
        files: Arc<Files>,
        paths: Vec<(PathBuf, PathBuf)>,
        file_filter: FileFilter,
        filter: Option<&Filter>,
        skips_binary: bool,
        later: &[Stage],
    ) -> Result<TreeSearch, HandOver> {
        let is_implicit = paths.first().ok_or(NO_SUCH_PATH)?.0.as_os_str().is_empty();
        let operands =
            paths.into_iter().map(|path| Operand::new(path, &files)).collect::<Result<Vec<_>, _>>()?;
        let is_grep = filter.is_some_and(|filter| filter.style.posix);
        let as_text = filter.is_some_and(|filter| !filter.minds_nuls);
        let policy = BinaryPolicy { is_grep, as_text, skips_binary: skips_binary || !is_grep };

        let [text, binary, other] = files.pack.largest;
        let mut largest_unpacked = other.max(binary.filter(|_| as_text || !policy.skips_binary));
        let (mut stretches, mut count) = (Vec::new(), 0);
        for (index, operand) in operands.iter().enumerate() {
            let runs = files.runs(&operand.name);
            if runs.is_empty() && !operand.is_folder {
                return Err(NO_SUCH_PATH);
            }
            for run in runs {
                let (length, members) = match run {
                    FileRun::Packed(range) => (range.len(), Members::Packed(range)),
                    FileRun::Loose(name, stamp) => {
                        largest_unpacked = largest_unpacked.max(Some(stamp[0]));
                        (1, Members::Loose(name.into(), *stamp))
                    }
                };
                stretches.push(Stretch { first: count, operand: index, members });
                count += length;
            }
        }

        let printer = filter.map(FilePrinter::new);
        let first = 1 + printer.as_ref().is_some_and(FilePrinter::separates_files) as u64;
        let head =
            later.first().map(|_| Selector::new(later, false, false)).filter(|rest| rest.filters.is_empty());
        let search = TreeSearch {
            sieve: (files.pack.sketch.clone().zip(printer.as_ref()))
                .and_then(|(sketch, printer)| Sieve::new(sketch, printer.required_text())),
            later: [&[Stage::Lines { first, last: u64::MAX }], later].concat().into(),
            enough: OutputLimit {
                lines: head.map_or(u64::MAX, |head| head.enough.saturating_add(first - 1)),
                bytes: if largest_unpacked.is_some() && filter.is_some() { OUTPUT_BUFFER } else { 0 },
            },
            largest_read: largest_unpacked.max(text).unwrap_or(0),
            capacities: Mutex::default(),
            remarks_on_binary: false,
            files,
            operands,
            stretches,
            count,
            file_filter,
            policy,
            printer,
        };
        let is_chosen = |(name, _)| search.path_if_chosen(&search.operands[0], name).is_some();
        if is_implicit && !is_grep && !search.files.below(&search.operands[0].name).any(is_chosen) {
            return Err(NOTHING_SEARCHED);
        }
        Ok(search)
    }

    pub(crate) fn files(&self) -> usize {
        self.count
    }

    pub(crate) fn sink(&self) -> Sink {
        let mut sink = Sink::through(self.later.clone());
        sink.reads_on = self.enough.bytes;
        sink
    }

    pub(crate) fn sketched(&self) -> Option<&Corpus> {
        self.files.pack.text.as_deref().filter(|_| self.sieve.is_some())
    }

    pub(crate) fn has_quick_units(&self) -> bool {
        self.largest_read <= LARGEST_QUICK && self.printer.as_ref().is_none_or(FilePrinter::is_quick)
    }

    pub(crate) fn finish(&self, sink: &mut Sink, selected: bool) -> Outcome {
        let was_cut = self.files.pack.text.as_ref().is_some_and(|text| text.was_cut());
        if was_cut || self.sieve.as_ref().is_some_and(Sieve::was_cut) {
            return Err(HandOver("the folder's index was cut short"));
        }
        sink.finish(0).map(|code| if self.later.len() == 1 { !selected as i32 } else { code })
    }

    pub(crate) fn search(&self, unit: Range<usize>, stop: &AtomicBool) -> UnitResult {
        let mut found = UnitResult::default();
        found.hand_over = self.search_into(unit, stop, &mut found).err();
        // Output that no later stage reads passes through in bulk.
        found.divide(self.later.len() > 1);
        found
    }

    fn search_into(
        &self,
        unit: Range<usize>,
        stop: &AtomicBool,
        found: &mut UnitResult,
    ) -> Result<(), HandOver> {
        let is_done = |found: &UnitResult| stop.load(Relaxed) || self.enough.is_reached(found);
        let first = self.stretches.partition_point(|stretch| stretch.first <= unit.start) - 1;
        let (pack, mut sifted, mut blocks) = (&self.files.pack, 0..0, Vec::new());
        for stretch in self.stretches[first..].iter().take_while(|stretch| stretch.first < unit.end) {
            let operand = &self.operands[stretch.operand];
            let skipped = unit.start.saturating_sub(stretch.first);
            let range = match &stretch.members {
                _ if is_done(found) => break,
                Members::Loose(name, stamp) => {
                    self.search_on_disk(Member { number: stretch.first, operand, name, stamp }, stop, found)?;
                    continue;
                }
                Members::Packed(range) => {
                    range.start + skipped..range.end.min(range.start + unit.end - stretch.first)
                }
            };
            let span = pack.records[range.start].start..pack.records[range.end - 1].span().end;
            if span.start < sifted.start || sifted.end < span.end {
                let sift = |sieve: &Sieve| sieve.candidates_around(span.clone());
                (sifted, blocks) = self.sieve.as_ref().map_or((span.clone(), vec![span.clone()]), sift);
            }
            let mut blocks = &blocks[blocks.partition_point(|run| run.end <= span.start)..];
            for (number, index) in (stretch.first + skipped..).zip(range) {
                let (record, file) = (&pack.records[index], pack.records[index].span());
                blocks = &blocks[blocks.iter().take_while(|run| run.end <= file.start).count()..];
                let own = &blocks[..blocks.iter().take_while(|run| run.start < file.end).count()];
                let is_skipped = || {
                    let policy = self.policy_for(operand);
                    record.is(FileKind::Binary) && policy.skips_binary && !policy.as_text
                };
                match &self.printer {
                    Some(printer) if record.is(FileKind::Text) || is_skipped() => {
                        if own.is_empty() && !printer.prints_every_file() {
                            continue;
                        }
                        if let Some(path) = self.path_if_chosen(operand, pack.name(index)) {
                            let whole = pack.text.as_ref().map_or(&[][..], |text| text.text());
                            let text = FileText::packed(whole, file, own, !self.policy.is_grep);
                            printer.print(&path, &text, self.enough, stop, found)?;
                        }
                    }
                    _ => {
                        let member = Member { number, operand, name: pack.name(index), stamp: &record.stamp };
                        self.search_on_disk(member, stop, found)?
                    }
                }
                if is_done(found) {
                    break;
                }
            }
        }
        Ok(())
    }

    fn search_on_disk(
        &self,
        member: Member,
        stop: &AtomicBool,
        found: &mut UnitResult,
    ) -> Result<(), HandOver> {
        let Some(shown) = self.path_if_chosen(member.operand, member.name) else { return Ok(()) };
        let Some(printer) = &self.printer else {
            found.selected = true;
            return found.print(&[shown.as_os_str().as_bytes(), b"\n"].concat());
        };
        let contents = self.contents_of(member)?;
        let searched = self.search_contents(member, &shown, printer, &contents, stop, found);
        // A cut leaves zeros, which would pass for a binary file.
        if contents.was_cut() { Err(WAS_CUT) } else { searched }
    }

    fn search_contents(
        &self,
        member: Member,
        shown: &Path,
        printer: &FilePrinter,
        contents: &Contents,
        stop: &AtomicBool,
        found: &mut UnitResult,
    ) -> Result<(), HandOver> {
        let reading = self.policy_for(member.operand).read(contents.bytes());
        let text = match &reading {
            Reading::Text(bytes) => FileText::whole(bytes),
            Reading::Doubtful(bytes) => FileText { is_doubtful: true, ..FileText::whole(bytes) },
            Reading::Binary(bytes) => {
                FileText { has_nuls: true, is_doubtful: printer.prints_lines(), ..FileText::whole(bytes) }
            }
            Reading::Unknown => return Err(NAMED_BINARY),
        };
        match printer.print(shown, &text, self.enough, stop, found) {
            Err(DOUBTFUL) if self.remarks_on_binary && reading.is_binary_from_the_start() => {
                found.selected = true;
                found
                    .remarks
                    .extend([b"grep: ", shown.as_os_str().as_bytes(), b": binary file matches\n"].concat());
            }
            Err(DOUBTFUL) if !self.policy.is_grep && !is_utf16(contents.bytes()) => {
                let capacity = self.capacity_at(member.number, printer, stop)?;
                let input = Input::of(contents.bytes());
                printer.print_until_nul(shown, &input, capacity, self.enough, stop, found)?;
            }
            printed => printed?,
        }
        Ok(())
    }

    fn contents_of(&self, member: Member) -> Result<Contents, HandOver> {
        let opened = self.files.open(member.name, member.stamp).and_then(Contents::of);
        opened.map(|(contents, _)| contents).map_err(|_| UNREADABLE)
    }

    /// The capacity of ripgrep's buffer once it has searched so many files.
    fn capacity_at(
        &self,
        number: usize,
        printer: &FilePrinter,
        stop: &AtomicBool,
    ) -> Result<usize, HandOver> {
        let mut capacities = self.capacities.lock().unwrap();
        while capacities.len() <= number {
            let mut capacity = capacities.last().copied().unwrap_or(FIRST_CAPACITY);
            if let Some(previous) = capacities.len().checked_sub(1).filter(|_| !stop.load(Relaxed)) {
                self.grow_for(previous, &mut capacity, printer, stop)?;
            }
            capacities.push(capacity);
        }
        Ok(capacities[number])
    }

    fn grow_for(
        &self,
        number: usize,
        capacity: &mut usize,
        printer: &FilePrinter,
        stop: &AtomicBool,
    ) -> Result<(), HandOver> {
        let stretch = &self.stretches[self.stretches.partition_point(|stretch| stretch.first <= number) - 1];
        let (pack, operand) = (&self.files.pack, &self.operands[stretch.operand]);
        let (name, stamp, record) = match &stretch.members {
            Members::Loose(name, stamp) => (name.as_path(), stamp, None),
            Members::Packed(range) => {
                let index = range.start + number - stretch.first;
                (pack.name(index), &pack.records[index].stamp, Some(&pack.records[index]))
            }
        };
        // UTF-16 may become longer as it is decoded, but never twice as long.
        let is_small = stamp[0] < *capacity as u64 / 2;
        if is_small || self.path_if_chosen(operand, name).is_none() {
            return Ok(());
        }
        let contents;
        let bytes = match record.filter(|record| record.is(FileKind::Text)).zip(pack.text.as_ref()) {
            Some((record, packed)) => &packed.text()[record.span()],
            None => {
                contents = self.contents_of(Member { number, operand, name, stamp })?;
                contents.bytes()
            }
        };
        if is_utf16(bytes) {
            let reading = self.policy.read(bytes);
            let is_harmless = matches!(&reading, Reading::Text(text) if !printer.may_grow_buffer(text));
            return if is_harmless { Ok(()) } else { Err(UNSURE) };
        }
        if printer.may_grow_buffer(bytes) {
            printer.read_as_ripgrep(&Input::of(bytes), capacity, stop)?;
        }
        Ok(())
    }

    fn policy_for(&self, operand: &Operand) -> BinaryPolicy {
        let skips_binary = self.policy.skips_binary && (operand.is_folder || self.policy.is_grep);
        BinaryPolicy { skips_binary, ..self.policy }
    }

    /// A file that was named is searched whatever the globs say.
    fn path_if_chosen<'a>(&self, operand: &'a Operand, name: &'a Path) -> Option<Cow<'a, Path>> {
        let (below, shown) = operand.show(name);
        (!operand.is_folder || self.file_filter.takes_all() || self.file_filter.takes(&shown, below))
            .then_some(shown)
    }
}
