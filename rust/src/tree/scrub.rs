//! Takes deleted text out of a pack, for the cost of that text and not of a new pack.
//!
//! Each such file is overwritten with newlines where it lies, and leaves the list. The sketch still holds,
//! since a block that has lost text can only be searched in vain.

use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

use super::files::Files;
use super::pack::{Pack, PackedFile, write_list};
use crate::left_out::Root;
use crate::os::{on_all_cores, stamp_of};
use crate::text::tiles;

pub struct Scrub {
    pack: Arc<Pack>,
    /// The pack's files that are to go, in order.
    gone: Vec<usize>,
}

impl Scrub {
    /// `None` if the tree has every file of its pack.
    pub fn of_what_is_not_in(files: &Files) -> Option<Scrub> {
        Scrub::of(files.pack.clone(), files.gone.iter().copied().collect())
    }

    /// For a tree that has not been listed. Only the files at and below the paths `within` are looked at.
    pub fn of_what_has_changed(pack: Pack, roots: Vec<Root>, within: &[PathBuf]) -> Option<Scrub> {
        let (files, all) = (Files::of(roots), (0..pack.records.len()).collect::<Vec<_>>());
        let has_changed = on_all_cores(&all, |&index| {
            let path =
                files.path_of(pack.name(index)).filter(|path| within.iter().any(|top| path.starts_with(top)));
            path.is_some_and(|path| {
                !fs::metadata(path).is_ok_and(|meta| stamp_of(&meta) == pack.records[index].stamp)
            })
        });
        Scrub::of(Arc::new(pack), all.into_iter().filter(|&index| has_changed[index]).collect())
    }

    fn of(pack: Arc<Pack>, gone: Vec<usize>) -> Option<Scrub> {
        (!gone.is_empty()).then_some(Scrub { pack, gone })
    }

    /// `text` and `sketch` are the pack's own, open for writing, and `list` is an empty file for its new list.
    pub fn run(&self, text: &File, sketch: &File, list: &File) -> io::Result<()> {
        let (blank, mut gone) = (vec![b'\n'; 1 << 16], self.gone.iter().peekable());
        let (mut records, mut names) = (Vec::<PackedFile>::new(), Vec::new());
        for (index, mut record) in self.pack.records.iter().copied().enumerate() {
            if gone.next_if_eq(&&index).is_some() {
                for piece in tiles(record.span(), blank.len()) {
                    text.write_all_at(&blank[..piece.len()], piece.start as u64)?;
                }
            } else {
                names.extend_from_slice(self.pack.name(index).as_os_str().as_bytes());
                record.name_end = names.len();
                records.push(record);
            }
        }
        let opened = self.pack.sketch.as_ref().expect("a pack that has files has a sketch");
        opened.restamp(sketch, stamp_of(&text.metadata()?))?;
        write_list(list, text, &records, &names)
    }
}
