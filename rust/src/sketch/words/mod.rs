//! The word index: for each segment of a large corpus, the lines that have each word and each title.
//!
//! Rows say little about common words, and nothing about which line of a block has them. Like the rows,
//! this only rules lines out.

mod build;
mod format;
mod index;
mod keys;
mod line_set;
mod pairs;
mod postings;
mod query;

pub(super) use build::WordIndexer;
pub(super) use index::WordChecks;
pub use index::WordIndex;
pub use line_set::LineSet;
pub use postings::Postings;
pub use query::{TitleQuery, WordQuery};
