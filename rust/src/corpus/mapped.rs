//! A mapped corpus, and what searches have learned of it so far.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock};

use twox_hash::XxHash3_64;

use super::oddities::Oddities;
use crate::os::{DiskActivity, Mapping, Stamp, on_all_cores, stamp_of};
use crate::text::{lines_starting_in, tiles};

pub struct Corpus {
    /// For scans, which gain from the system reading ahead of them.
    pub mapping: Mapping,
    /// The same file for scattered blocks, where reading ahead would fetch a hundred times too much.
    pub scattered: Mapping,
    pub disk: DiskActivity,
    pub stamp: Stamp,
    /// GNU grep asks the file system for holes, and calls such a file binary from the start.
    pub has_holes: bool,
    /// Every line that starts before this offset is in `known`.
    surveyed_until: AtomicUsize,
    known: Mutex<Oddities>,
    digest: OnceLock<u64>,
}

impl Corpus {
    pub fn new(file: &File) -> io::Result<Corpus> {
        let meta = file.metadata()?;
        // SAFETY: seeking an open descriptor has no preconditions.
        let first_hole = || unsafe { libc::lseek(file.as_raw_fd(), 0, libc::SEEK_HOLE) } as u64;
        let scattered = Mapping::new(file)?;
        scattered.expect_random_access();
        Ok(Corpus {
            mapping: Mapping::new(file)?,
            scattered,
            disk: DiskActivity::new(),
            stamp: stamp_of(&meta),
            has_holes: meta.blocks() * 512 < meta.len() && first_hole() < meta.len(),
            surveyed_until: AtomicUsize::new(0),
            known: Mutex::new(Oddities::NONE),
            digest: OnceLock::new(),
        })
    }

    pub fn text(&self) -> &[u8] {
        self.mapping.bytes()
    }

    /// Of every byte. Runs store it, so how it is worked out must not change. `None` if the file was cut.
    pub fn digest(&self) -> Option<u64> {
        let digest = self.digest.get_or_init(|| {
            let pieces: Vec<_> = self.text().chunks(1 << 16).collect();
            XxHash3_64::oneshot(
                &on_all_cores(&pieces, |piece| XxHash3_64::oneshot(piece).to_le_bytes()).concat(),
            )
        });
        (!self.was_cut()).then_some(*digest)
    }

    /// Whether the file shrank under a reader. Nothing read from it can be trusted then.
    pub fn was_cut(&self) -> bool {
        self.mapping.was_cut() || self.scattered.was_cut()
    }

    /// All that has been found anywhere. A stale sketch may have added what is no longer there.
    pub fn known(&self) -> Oddities {
        *self.known.lock().unwrap()
    }

    pub fn learn(&self, oddities: Oddities) {
        self.known.lock().unwrap().merge(oddities);
    }

    /// Surveys a run of lines, unless they are known to be plain.
    pub fn survey(&self, lines: Range<usize>) -> Oddities {
        if lines.end <= self.surveyed_until.load(SeqCst) && !self.known().is_odd() {
            return Oddities::NONE;
        }
        let oddities = Oddities::of(self.text(), lines);
        self.learn(oddities);
        oddities
    }

    /// RefreshNotes that the lines which start in `range` are in what is known.
    pub fn mark_surveyed(&self, range: Range<usize>) {
        if range.start <= self.surveyed_until.load(SeqCst) {
            self.surveyed_until.fetch_max(range.end, SeqCst);
        }
    }

    /// Surveys on to `offset`, for a search that stopped before the real program's reading would.
    pub fn survey_until(&self, offset: usize) {
        let end = offset.min(self.text().len());
        for tile in tiles(self.surveyed_until.load(SeqCst)..end, 1 << 16) {
            self.survey(lines_starting_in(self.text(), tile.clone()));
            self.mark_surveyed(tile);
        }
    }
}
