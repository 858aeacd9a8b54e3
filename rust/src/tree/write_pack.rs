//! Copies a tree's text files into a new pack.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

use super::contents::{Contents, FileKind};
use super::files::Files;
use super::pack::{PackedFile, write_list};
use crate::left_out::credentials;
use crate::os::{CLOCK_TICKS, has_settled};
use crate::sketch::Progress;

/// Writes to two empty files. A file that cannot be read, or that is still changing, is left out.
/// So is one that holds credentials, since a file in a pack is not judged again. `progress` counts files.
pub fn write_pack(files: &Files, text: &File, list: &File, progress: &Progress) -> io::Result<()> {
    let (mut out, mut written) = (BufWriter::with_capacity(1 << 20, text), 0);
    let (mut records, mut names) = (Vec::new(), Vec::new());
    std::thread::sleep(CLOCK_TICKS[0]);
    for (name, listed) in files.below(Path::new("")) {
        progress.done.fetch_add(1, Relaxed);
        if progress.cancelled.load(Relaxed) {
            return Err(io::Error::other("the build was cancelled"));
        }
        let now = SystemTime::now();
        let Ok((contents, stamp)) = files.open(name, listed).and_then(Contents::of) else { continue };
        let (bytes, start) = (contents.bytes(), written);
        let is_sound = || {
            has_settled(&stamp, now)
                && bytes.len() as u64 == stamp[0]
                && credentials::in_bytes(bytes).is_none()
        };
        // A document's text is never changed where it lies, and was judged when it was read.
        let stamp = match files.texts {
            Some(_) => *listed,
            None if is_sound() => stamp,
            None => continue,
        };
        let kind = FileKind::of(bytes);
        if kind == FileKind::Text {
            let end: &[u8] = if bytes.last().is_none_or(|&last| last == b'\n') { b"" } else { b"\n" };
            // In pieces that are copied: the system would fail a write from a mapping that has been cut.
            bytes.chunks(out.capacity() / 2).chain([end]).try_for_each(|piece| out.write_all(piece))?;
            written += bytes.len() + end.len();
        }
        if !contents.was_cut() {
            names.extend_from_slice(name.as_os_str().as_bytes());
            records.push(PackedFile {
                stamp,
                start,
                length: bytes.len(),
                name_end: names.len(),
                kind: kind as u64,
            });
        }
    }
    out.flush()?;
    write_list(list, text, &records, &names)
}
