//! Telling from its metadata whether a file has changed.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

/// Two writes this close together can leave the same timestamp: where it has fractions, and where not.
pub const CLOCK_TICKS: [Duration; 2] = [Duration::from_millis(20), Duration::from_secs(2)];

/// Size, inode and both timestamps: if none has changed, neither has the file.
pub type Stamp = [u64; 4];

pub fn stamp_of(meta: &Metadata) -> Stamp {
    let nanos = |seconds: i64, rest: i64| seconds.wrapping_mul(1_000_000_000).wrapping_add(rest) as u64;
    [meta.len(), meta.ino(), nanos(meta.mtime(), meta.mtime_nsec()), nanos(meta.ctime(), meta.ctime_nsec())]
}

/// Whether a write from `now` on would change the stamp.
pub fn has_settled(&[.., changed]: &Stamp, now: SystemTime) -> bool {
    let tick = CLOCK_TICKS[(changed % 1_000_000_000 == 0) as usize];
    let age = now.duration_since(SystemTime::UNIX_EPOCH + Duration::from_nanos(changed));
    age.unwrap_or_else(|ahead| ahead.duration()) >= tick
}
