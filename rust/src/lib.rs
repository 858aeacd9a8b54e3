//! GrepSeek's search kernel: line filters over a mapped file or a folder, on all cores, in file order.
//!
//! The folders are layers. Each may use only those that come before it, through what their `mod.rs` exports,
//! and no files of one folder import each other in a circle. `tests/layers.rs` checks the imports.
//!
//! | Folder       | What it holds                                                                |
//! |--------------|------------------------------------------------------------------------------|
//! | [`text`]     | Lines, byte-order marks, and the folding of case and spelling                |
//! | [`os`]       | Mapped files, cores, file stamps and confined programs                       |
//! | [`corpus`]   | One mapped file, and the NULs and other oddities found in it                 |
//! | [`pattern`]  | Whether a line matches, and the text that every match must hold              |
//! | [`sketch`]   | The n-gram index, which rules out blocks of a corpus                         |
//! | [`pipeline`] | What `rg`, `grep`, `head` and the other stages select and print              |
//! | [`left_out`] | Listing a folder, less what is ignored, generated or secret                  |
//! | [`tree`]     | A folder's files, kept up to date, packed into one corpus and searched       |
//! | [`scan`]     | The threads that run a pipeline over a corpus or a tree                      |
//! | [`rank`]     | Finding and scoring the passages that best fit a question                    |
//! | `python`     | The `grepseek._native` module                                                |

// In the order of the layers. The blank lines keep rustfmt from sorting them.
pub mod text;

pub mod os;

pub mod corpus;

pub mod pattern;

pub mod sketch;

pub mod pipeline;

pub mod left_out;

pub mod tree;

pub mod scan;

pub mod rank;

#[cfg(feature = "python")]
mod python;

/// Why the kernel cannot promise the real programs' bytes, so that they must run instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HandOver(pub &'static str);

/// This one ends the command. The real programs would find a file that is still being written.
pub const WAS_CUT: HandOver = HandOver("a file was cut short during the search");
