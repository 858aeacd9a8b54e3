//! A copy of a tree's text files, one after another, and the list of all its files.
//!
//! ```text
//! the text: each text file, with a newline added where it has none at its end
//! the list: ListHeader | PackedFile for each file, in path order | their names | checksum of all that
//! ```

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, cast_slice_mut, pod_read_unaligned};
use twox_hash::XxHash3_64;

use super::contents::FileKind;
use crate::corpus::Corpus;
use crate::os::{Stamp, stamp_of};
use crate::sketch::Sketch;

/// Its last byte is the version.
const MAGIC: u64 = u64::from_be_bytes(*b"GSFILES3");
const PAGE: usize = 4096;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct ListHeader {
    magic: u64,
    files: usize,
    /// That of the text when the list was written.
    stamp: Stamp,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct PackedFile {
    /// All zeros once its text has been scrubbed.
    pub stamp: Stamp,
    /// Where it is in the text, or would be.
    pub start: usize,
    /// It differs from the stamp's for a document.
    pub length: usize,
    pub name_end: usize,
    pub kind: u64,
}

impl PackedFile {
    pub fn is(&self, kind: FileKind) -> bool {
        self.kind == kind as u64
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.start + if self.is(FileKind::Text) { self.length } else { 0 }
    }
}

#[derive(Default)]
pub struct Pack {
    pub(super) records: Vec<PackedFile>,
    names: Vec<u8>,
    pub(super) text: Option<Arc<Corpus>>,
    pub(super) sketch: Option<Arc<Sketch>>,
    /// The size of the largest text file, of the largest binary one and of the largest other, if there is one.
    pub(super) largest: [Option<u64>; 3],
}

impl Pack {
    pub fn open(mut list: &File, text: Arc<Corpus>, sketch: Arc<Sketch>) -> io::Result<Pack> {
        let unsound = || io::Error::new(io::ErrorKind::InvalidData, "the list of files is damaged or stale");
        let mut head = [0; size_of::<ListHeader>()];
        list.read_exact(&mut head)?;
        let header: ListHeader = pod_read_unaligned(&head);
        let most = list.metadata()?.len() as usize / size_of::<PackedFile>();
        if header.magic != MAGIC || header.stamp != text.stamp || header.files > most {
            return Err(unsound());
        }
        let (mut records, mut names) = (vec![PackedFile::zeroed(); header.files], Vec::new());
        list.read_exact(cast_slice_mut(&mut records))?;
        list.read_to_end(&mut names)?;
        let stored = names.split_off(names.len().saturating_sub(8));
        if stored != checksum(&header, &records, &names) {
            return Err(unsound());
        }
        let mut largest = [None; 3];
        for record in &records {
            largest[record.kind as usize] = largest[record.kind as usize].max(Some(record.length as u64));
        }
        Ok(Pack { records, names, text: Some(text), sketch: Some(sketch), largest })
    }

    pub(super) fn name(&self, index: usize) -> &Path {
        let start = index.checked_sub(1).map_or(0, |before| self.records[before].name_end);
        Path::new(OsStr::from_bytes(&self.names[start..self.records[index].name_end]))
    }

    /// How many files come before the first whose name fails the test.
    pub(super) fn count_while(&self, test: impl Fn(&Path) -> bool) -> usize {
        let index = |record: &PackedFile| {
            (&raw const *record as usize - self.records.as_ptr() as usize) / size_of::<PackedFile>()
        };
        self.records.partition_point(|record| test(self.name(index(record))))
    }

    /// The file of this name, or the files below this folder.
    pub(super) fn below(&self, name: &Path) -> Range<usize> {
        let start = self.count_while(|each| comes_before(each, name));
        if start < self.records.len() && self.name(start).as_os_str() == name.as_os_str() {
            return start..start + 1;
        }
        start..self.count_while(|each| comes_before(each, name) || each.starts_with(name))
    }
}

/// `one < other` for names that are written plainly, several times as fast.
fn comes_before(one: &Path, other: &Path) -> bool {
    let [one, other] = [one, other].map(|path| path.as_os_str().as_bytes());
    let shared = one.iter().zip(other).take_while(|(a, b)| a == b).count();
    let next = |name: &[u8]| name.get(shared).map(|&byte| if byte == b'/' { 0 } else { byte });
    next(one) < next(other)
}

fn checksum(header: &ListHeader, records: &[PackedFile], names: &[u8]) -> [u8; 8] {
    let parts = [bytes_of(header), cast_slice(records), names];
    parts.iter().fold(0, |seed, part| XxHash3_64::oneshot_with_seed(seed, part)).to_ne_bytes()
}

/// Only the pages that differ from what `list` has are written.
pub(super) fn write_list(list: &File, text: &File, records: &[PackedFile], names: &[u8]) -> io::Result<()> {
    let header = ListHeader { magic: MAGIC, files: records.len(), stamp: stamp_of(&text.metadata()?) };
    let parts = [bytes_of(&header), cast_slice(records), names, &checksum(&header, records, names)];
    let (bytes, mut page) = (parts.concat(), [0; PAGE]);
    for (at, piece) in (0..).step_by(PAGE).zip(bytes.chunks(PAGE)) {
        let had = &mut page[..piece.len()];
        if list.read_exact_at(had, at).is_err() || had != piece {
            list.write_all_at(piece, at)?;
        }
    }
    list.set_len(bytes.len() as u64)
}
