//! The hidden files that a repository tracks, read from Git's index.
//!
//! Git itself is never run, since a repository's config can name programs for it to start. The format is
//! that of `gitformat-index(5)`. An index that cannot be read tracks nothing, so its files stay hidden.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use memchr::{memchr, memmem};

/// The times, place, mode, owner and size that come before an entry's object name.
const STAT_BYTES: usize = 40;
/// The index does not say whether its object names are SHA-1 or SHA-256. Only one reading is sound.
const HASH_BYTES: [usize; 2] = [20, 32];
const HAS_MORE_FLAGS: usize = 0x4000;
const NAME_LENGTH: usize = 0xfff;

/// The paths that have a hidden part, from the top of the repository and in the order of their bytes.
#[derive(Default, Hash)]
pub struct TrackedHidden(Vec<Vec<u8>>);

impl TrackedHidden {
    pub fn read(index: &Path) -> TrackedHidden {
        // Opening a pipe would wait for ever.
        let bytes = if index.is_file() { fs::read(index).unwrap_or_default() } else { Vec::new() };
        let mut paths = HASH_BYTES.iter().find_map(|&hash| hidden_paths(&bytes, hash)).unwrap_or_default();
        paths.sort_unstable();
        paths.dedup();
        TrackedHidden(paths)
    }

    /// A folder counts if anything below it is tracked.
    pub fn has(&self, path: &Path, is_folder: bool) -> bool {
        let start = [path.as_os_str().as_bytes(), if is_folder { b"/" } else { b"" }].concat();
        let next = self.0.get(self.0.partition_point(|each| *each < start));
        next.is_some_and(|next| if is_folder { next.starts_with(&start) } else { *next == start })
    }

    /// It stays the same when Git rewrites the index for another reason, as `git status` does.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish()
    }
}

fn hidden_paths(index: &[u8], hash_bytes: usize) -> Option<Vec<Vec<u8>>> {
    let mut rest = index.strip_prefix(b"DIRC")?;
    let (version, count) = (take_number(&mut rest, 4)?, take_number(&mut rest, 4)?);
    if !(2..=4).contains(&version) {
        return None;
    }
    let (mut hidden, mut path, hidden_part) = (Vec::new(), Vec::new(), memmem::Finder::new("/."));
    for _ in 0..count {
        let before = rest.len();
        rest = rest.get(STAT_BYTES + hash_bytes..)?;
        let flags = take_number(&mut rest, 2)?;
        if flags & HAS_MORE_FLAGS != 0 {
            rest = rest.get(2..)?;
        }
        // Version 4 says how much of the previous path to drop, and has no padding.
        let dropped = if version == 4 { take_offset(&mut rest)? } else { path.len() };
        path.truncate(path.len().checked_sub(dropped)?);
        path.extend(rest.split_off(..memchr(0, rest)?)?);
        rest = rest.get(if version == 4 { 1 } else { 8 - (before - rest.len()) % 8 }..)?;
        if path.len().min(NAME_LENGTH) != flags & NAME_LENGTH {
            return None;
        }
        if path.starts_with(b".") || hidden_part.find(&path).is_some() {
            hidden.push(path.clone());
        }
    }
    // Extensions follow, each with a name and a length, and then a checksum.
    while rest.len() != hash_bytes {
        rest = rest.get(4..)?;
        let length = take_number(&mut rest, 4)?;
        rest = rest.get(length..)?;
    }
    Some(hidden)
}

fn take_number(rest: &mut &[u8], bytes: usize) -> Option<usize> {
    Some(rest.split_off(..bytes)?.iter().fold(0, |number, &byte| number << 8 | byte as usize))
}

/// Git's own encoding of a number in as few bytes as it needs.
fn take_offset(rest: &mut &[u8]) -> Option<usize> {
    let mut number = 0usize;
    loop {
        let byte = *rest.split_off_first()?;
        number |= (byte & 0x7f) as usize;
        if byte < 0x80 {
            return Some(number);
        }
        number = number.checked_add(1)?.checked_mul(0x80)?;
    }
}
