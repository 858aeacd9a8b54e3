//! Which NUL bytes the real first stage would see, and whether they could change what it prints.
//!
//! A line that both holds a NUL and is selected never gets this far: the selector hands it over.

use crate::HandOver;
use crate::corpus::Corpus;
use crate::pipeline::HAS_NUL;

/// How far past the last line that it needs a program is taken to read, at the least.
const READ_AHEAD: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadMode {
    /// Every line is text: for `-a`, for stages that are not filters, and for assisted search.
    Text,
    /// ripgrep given the file. It looks for NULs in the first 64 KiB, and in the lines that it selects.
    Mapped,
    /// Anything that reads by the buffer. After a NUL, ripgrep remarks on any earlier match too.
    Buffered,
    /// grep, which changes its ways only from the buffer that has the NUL.
    Grep,
}

/// How a search has gone so far.
pub struct ScanProgress {
    /// How far it has looked.
    pub reached: usize,
    /// The end of the last line that the first stage has passed on, if the search saw every such
    /// line. 0 if there was none.
    pub passed_until: Option<usize>,
    /// A later stage ended it. The real first stage would have gone on for a while.
    pub cut_short: bool,
    /// The most lines that a program's buffer holds on to.
    pub lines_held: usize,
}

impl ReadMode {
    pub fn reads_buffers(self) -> bool {
        !matches!(self, ReadMode::Text | ReadMode::Mapped)
    }

    /// Until the search has `ended`, this goes only by what is already known of the corpus.
    pub fn check(self, corpus: &Corpus, progress: &ScanProgress, ended: bool) -> Result<(), HandOver> {
        if self == ReadMode::Text {
            return Ok(());
        }
        // A buffer starts at under 100 KiB, and at most triples to fit its lines.
        let buffer = (corpus.known().longest.saturating_mul(4 * progress.lines_held)).saturating_add(1 << 20);
        let seen_until = match self {
            ReadMode::Mapped => 64 << 10,
            _ => progress.reached.saturating_add(buffer.max(READ_AHEAD)),
        };
        if ended {
            corpus.survey_until(seen_until);
        }
        let nul = if corpus.has_holes { 0 } else { corpus.known().first_nul };
        let unaffected = match self {
            _ if progress.cut_short => false,
            ReadMode::Grep => progress.passed_until.is_some_and(|end| end <= nul.saturating_sub(buffer)),
            _ => progress.passed_until == Some(0),
        };
        // With little to print, grep never learns that its reader has gone, and may complain of any NUL.
        let reads_on = self == ReadMode::Grep && progress.cut_short && nul < usize::MAX;
        if nul >= seen_until && !reads_on || unaffected { Ok(()) } else { Err(HAS_NUL) }
    }
}
