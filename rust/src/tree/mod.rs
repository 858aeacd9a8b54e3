//! Searching a folder's own files.
//!
//! Opening a small file takes longer than searching it. So the text files are copied, in path order, into a
//! [`Pack`], which is a corpus like any other and has a sketch. [`Files`] says which of the pack's files
//! still hold, and which others must be read from the disk, and a [`Tree`] keeps that up to date.
//!
//! A tree of documents lists the user's files in the same way, and searches the text that was read of each.

mod changed;
mod contents;
mod file_filter;
mod files;
mod pack;
mod printing;
mod refresh;
mod ripgrep_buffer;
mod scrub;
mod search;
mod write_pack;

pub use changed::{Seen, SizeAndTimes, changed_files};
pub use file_filter::{FileFilter, GlobList};
pub use files::Files;
pub use pack::Pack;
pub use refresh::{RefreshNotes, Tree};
pub use scrub::Scrub;
pub use search::TreeSearch;
pub use write_pack::write_pack;
