//! Takes deleted text out of a pack, for the cost of that text and not of a new pack.
//!
//! Each such file is overwritten with newlines where it lies. The sketch still holds, since a block that has
//! lost text can only be searched in vain. A file that was only edited keeps its name in the list, which then
//! changes in one place.

use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

use super::changed::{Seen, without_inode};
use super::files::Files;
use super::pack::{Pack, PackedFile, write_list};
use crate::left_out::Root;
use crate::os::{on_all_cores, stamp_of};
use crate::text::tiles;

pub struct Scrub {
    pack: Arc<Pack>,
    /// The pack's files that are to go, in order, each with whether a file still has its name.
    gone: Vec<(usize, bool)>,
}

impl Scrub {
    /// `None` if the tree has every file of its pack.
    pub fn of_what_is_not_in(files: &Files) -> Option<Scrub> {
        Scrub::of(files.pack.clone(), files.gone.iter().map(|&at| (at, files.has(files.pack.name(at)))))
    }

    /// For a tree that has not been listed. Only the files at and below the paths `within` are looked at.
    pub fn of_what_has_changed(
        pack: Pack,
        roots: Vec<Root>,
        within: &[PathBuf],
        seen: &Seen,
    ) -> Option<Scrub> {
        let (files, all) = (Files::of(roots), (0..pack.records.len()).collect::<Vec<_>>());
        let changed = on_all_cores(&all, |&index| {
            let path =
                files.path_of(pack.name(index)).filter(|path| within.iter().any(|top| path.starts_with(top)));
            let packed = pack.records[index].stamp;
            let now = fs::metadata(path.filter(|path| !seen.has(path, &without_inode(&packed)))?);
            let now = now.ok().map(|meta| stamp_of(&meta));
            (now != Some(packed)).then_some((index, now.is_some()))
        });
        Scrub::of(Arc::new(pack), changed.into_iter().flatten())
    }

    fn of(pack: Arc<Pack>, gone: impl Iterator<Item = (usize, bool)>) -> Option<Scrub> {
        let is_done = |&(index, is_named): &(usize, bool)| is_named && pack.records[index].stamp == [0; 4];
        let gone: Vec<_> = gone.filter(|each| !is_done(each)).collect();
        (!gone.is_empty()).then_some(Scrub { pack, gone })
    }

    /// The three files are the pack's own, open for reading and writing.
    pub fn run(&self, text: &File, sketch: &File, list: &File) -> io::Result<()> {
        let (blank, mut gone) = (vec![b'\n'; 1 << 16], self.gone.iter().peekable());
        let (mut records, mut names) = (Vec::<PackedFile>::new(), Vec::new());
        for (index, mut record) in self.pack.records.iter().copied().enumerate() {
            if let Some(&(_, is_named)) = gone.next_if(|(next, _)| *next == index) {
                for piece in tiles(record.span(), blank.len()) {
                    text.write_all_at(&blank[..piece.len()], piece.start as u64)?;
                }
                if !is_named {
                    continue;
                }
                (record.stamp, record.length) = ([0; 4], 0);
            }
            names.extend_from_slice(self.pack.name(index).as_os_str().as_bytes());
            record.name_end = names.len();
            records.push(record);
        }
        let opened = self.pack.sketch.as_ref().expect("a pack that has files has a sketch");
        opened.restamp(sketch, stamp_of(&text.metadata()?))?;
        write_list(list, text, &records, &names)
    }
}
