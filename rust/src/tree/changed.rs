//! Finds the files that have changed, for the corpus of a folder's documents.
//!
//! Such a corpus keeps a record of its files, each as its size and two times, then its path and a NUL.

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

pub fn size_and_times(path: &Path) -> Option<SizeAndTimes> {
    fs::metadata(path).ok().map(|meta| without_inode(&stamp_of(&meta)))
}

fn without_inode(&[size, _, modified, changed]: &Stamp) -> SizeAndTimes {
    [size, modified, changed].map(|number| number as i64)
}

/// The places in `record` of the files at and below `within` that are no longer as it has them.
/// Those that a tree has just `seen` as they were need no second look.
pub fn changed_files(mut record: &[u8], within: &[PathBuf], seen: Option<&Files>) -> Vec<usize> {
    let mut files = Vec::new();
    while let Some((stamp, rest)) = record.split_at_checked(size_of::<SizeAndTimes>()) {
        let end = memchr(0, rest).unwrap_or(rest.len());
        files.push((Path::new(OsStr::from_bytes(&rest[..end])), pod_read_unaligned::<SizeAndTimes>(stamp)));
        record = rest.get(end + 1..).unwrap_or_default();
    }
    let key = |path: &Path, stamp: &SizeAndTimes| {
        XxHash3_64::oneshot_with_seed(XxHash3_64::oneshot(bytes_of(stamp)), path.as_os_str().as_bytes())
    };
    let keys_of = |tree: &Files| -> HashSet<u64> {
        let files = tree.below(Path::new(""));
        files.filter_map(|(name, stamp)| Some(key(&tree.path_of(name)?, &without_inode(stamp)))).collect()
    };
    let current = seen.map(keys_of).unwrap_or_default();
    let has_changed = on_all_cores(&files, |(path, stamp)| {
        !current.contains(&key(path, stamp))
            && within.iter().any(|top| path.starts_with(top))
            && size_and_times(path) != Some(*stamp)
    });
    (0..files.len()).filter(|&index| has_changed[index]).collect()
}
