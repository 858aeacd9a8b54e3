//! Telling from its metadata whether a file has changed.

use std::ffi::{CString, OsStr};
use std::fs::{File, Metadata, OpenOptions};
use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

use memchr::memrchr;

/// Two writes this close together can leave the same timestamp: where it has fractions, and where not.
pub const CLOCK_TICKS: [Duration; 2] = [Duration::from_millis(20), Duration::from_secs(2)];

/// Size, inode and both timestamps: if none has changed, neither has the file.
pub type Stamp = [u64; 4];

pub fn stamp_of(meta: &Metadata) -> Stamp {
    [meta.len(), meta.ino(), nanos(meta.mtime(), meta.mtime_nsec()), nanos(meta.ctime(), meta.ctime_nsec())]
}

/// Whether a write from `now` on would change the stamp.
pub fn has_settled(&[.., changed]: &Stamp, now: SystemTime) -> bool {
    let tick = CLOCK_TICKS[(changed % 1_000_000_000 == 0) as usize];
    let age = now.duration_since(SystemTime::UNIX_EPOCH + Duration::from_nanos(changed));
    age.unwrap_or_else(|ahead| ahead.duration()) >= tick
}

/// Looks at files through their folder, which spares the system a search for it each time.
#[derive(Default)]
pub struct LastFolder(Option<(Vec<u8>, File)>);

impl LastFolder {
    /// A file's stamp and its number of names. `None` for a link, or for anything else that is no file.
    pub fn look_at(&mut self, root: &Path, name: &OsStr) -> Option<(Stamp, u64)> {
        let start = memrchr(b'/', name.as_bytes()).map_or(0, |slash| slash + 1);
        let (folder, own) = name.as_bytes().split_at(start);
        if self.0.as_ref().is_none_or(|(last, _)| last != folder) {
            let path = root.join(OsStr::from_bytes(folder));
            let opened = OpenOptions::new().read(true).custom_flags(libc::O_DIRECTORY).open(path);
            self.0 = Some((folder.into(), opened.ok()?));
        }
        let (descriptor, own) = (self.0.as_ref()?.1.as_raw_fd(), CString::new(own).ok()?);
        let mut found = MaybeUninit::uninit();
        // SAFETY: the descriptor is open, the name ends in a NUL, and a call that succeeds fills `found`.
        let found: libc::stat = unsafe {
            let failure =
                libc::fstatat(descriptor, own.as_ptr(), found.as_mut_ptr(), libc::AT_SYMLINK_NOFOLLOW);
            (failure == 0).then(|| found.assume_init())?
        };
        let times = [nanos(found.st_mtime, found.st_mtime_nsec), nanos(found.st_ctime, found.st_ctime_nsec)];
        let stamp = [found.st_size as u64, found.st_ino, times[0], times[1]];
        #[allow(clippy::unnecessary_cast, reason = "the type differs between systems")]
        (found.st_mode & libc::S_IFMT == libc::S_IFREG).then_some((stamp, found.st_nlink as u64))
    }
}

fn nanos(seconds: i64, rest: i64) -> u64 {
    seconds.wrapping_mul(1_000_000_000).wrapping_add(rest) as u64
}
