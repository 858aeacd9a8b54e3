//! Whether searches have lately had to wait for the disk.
//!
//! If so, it pays to ask for many blocks before touching any. With the file in memory, each request
//! would cost more than searching its block. The system will not always say which pages it holds,
//! but it does count each thread's reads.

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

/// After a read from disk, this many units must need none before we stop asking ahead.
const UNITS_OF_DOUBT: u32 = 256;
/// A quicker unit cannot have read from disk.
const QUICKEST_READ: Duration = Duration::from_micros(50);

pub struct DiskActivity {
    doubt: AtomicU32,
}

impl DiskActivity {
    pub(crate) fn new() -> DiskActivity {
        DiskActivity { doubt: AtomicU32::new(1) }
    }

    pub(crate) fn is_in_use(&self) -> bool {
        self.doubt.load(Relaxed) > 0
    }

    /// Call it after each unit, on the thread that searched it. Returns whether it read from disk.
    pub(crate) fn note_unit(&self, took: Duration) -> bool {
        thread_local!(static READS: Cell<i64> = const { Cell::new(0) });
        let read = took > QUICKEST_READ && {
            let reads = reads_so_far();
            READS.replace(reads) != reads
        };
        let _ = (self.doubt).fetch_update(Relaxed, Relaxed, |doubt| {
            if read { Some(UNITS_OF_DOUBT) } else { doubt.checked_sub(1) }
        });
        read
    }
}

fn reads_so_far() -> i64 {
    #[cfg(target_os = "linux")]
    let whose = libc::RUSAGE_THREAD;
    #[cfg(not(target_os = "linux"))]
    let whose = libc::RUSAGE_SELF;
    // SAFETY: all zeros is a valid `rusage`, and it outlives the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(whose, &mut usage);
        usage
    };
    (usage.ru_inblock + usage.ru_majflt) as _
}
