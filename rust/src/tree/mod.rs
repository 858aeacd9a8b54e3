//! Searching a folder's own files.
//!
//! Opening a small file takes longer than searching it. So the text files are copied, in path order, into a
//! [`Pack`], which is a corpus like any other and has a sketch. [`Files`] says which of the pack's files
//! still hold, and which others must be read from the disk, and a [`Tree`] keeps that up to date.

mod choice;
mod contents;
mod files;
mod pack;
mod printing;
mod refresh;
mod scrub;
mod search;

pub use choice::{Choice, Globs};
pub use files::Files;
pub use pack::{Pack, write_pack};
pub use refresh::{Notes, Tree};
pub use scrub::Scrub;
pub use search::TreeSearch;
