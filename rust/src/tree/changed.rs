//! Finds the files that have changed, for the store of a folder's documents.
//!
//! The store has two things of each file. Its *mark* is a hash of its name, its size and its times. Its
//! *source* is its size and its times, then its path and a NUL.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bytemuck::{bytes_of, pod_read_unaligned};
use memchr::memchr;
use twox_hash::XxHash3_64;

use super::files::Files;
use crate::os::{Stamp, on_all_cores, stamp_of};

/// A [`Stamp`] without the inode, which some file systems change at each mount.
pub type SizeAndTimes = [i64; 3];

pub(super) fn without_inode(&[size, _, modified, changed]: &Stamp) -> SizeAndTimes {
    [size, modified, changed].map(|number| number as i64)
}

fn mark(path: &Path, stamp: &SizeAndTimes) -> i64 {
    XxHash3_64::oneshot_with_seed(XxHash3_64::oneshot(bytes_of(stamp)), path.as_os_str().as_bytes()) as i64
}

impl Files {
    /// The file of this name, or the files below this folder, each with its mark.
    pub fn marked<'a>(&'a self, name: &'a Path) -> impl Iterator<Item = (&'a Path, i64, SizeAndTimes)> {
        let stamps = self.below(name).map(|(name, stamp)| (name, without_inode(stamp)));
        stamps.map(|(name, stamp)| (name, mark(name, &stamp), stamp))
    }
}

/// The files that a tree has just looked at, which need no second look.
pub struct Seen(HashSet<i64>);

impl Seen {
    pub fn by(tree: Option<&Files>) -> Seen {
        let marks_of = |tree: &Files| -> HashSet<i64> {
            let files = tree.below(Path::new(""));
            files
                .filter_map(|(name, stamp)| Some(mark(&tree.path_of(name)?, &without_inode(stamp))))
                .collect()
        };
        Seen(tree.map(marks_of).unwrap_or_default())
    }

    pub(super) fn has(&self, path: &Path, stamp: &SizeAndTimes) -> bool {
        self.0.contains(&mark(path, stamp))
    }
}

/// The places among `sources` of the files at and below `within` that are no longer as they were.
pub fn changed_files(mut sources: &[u8], within: &[PathBuf], seen: &Seen) -> Vec<usize> {
    let mut files = Vec::new();
    while let Some((stamp, rest)) = sources.split_at_checked(size_of::<SizeAndTimes>()) {
        let end = memchr(0, rest).unwrap_or(rest.len());
        files.push((Path::new(OsStr::from_bytes(&rest[..end])), pod_read_unaligned::<SizeAndTimes>(stamp)));
        sources = rest.get(end + 1..).unwrap_or_default();
    }
    let has_changed = on_all_cores(&files, |(path, stamp)| {
        !seen.has(path, stamp)
            && within.iter().any(|top| path.starts_with(top))
            && !fs::metadata(path).is_ok_and(|meta| without_inode(&stamp_of(&meta)) == *stamp)
    });
    (0..files.len()).filter(|&index| has_changed[index]).collect()
}
