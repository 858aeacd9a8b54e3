//! The sketch: for each block of the corpus, a Bloom filter of its n-grams, stored transposed.
//!
//! A row holds one bit of every block's filter, so a query reads only the rows of its own n-grams.
//! It can only say that a block holds no match; the corpus itself decides everything else.
//! The sketch of a large corpus also has an index of words.

mod build;
mod fault;
mod format;
mod grams;
mod hasher;
mod numbering;
mod open;
mod plan;
mod planes;
mod sieve;
mod weights;
mod words;

pub use build::{Progress, build};
pub use format::{Geometry, LANE_BLOCKS};
pub use grams::title_after_quote;
pub use numbering::line_numbers;
pub use open::Sketch;
pub use sieve::{Candidates, Sieve};
pub use words::{LineSet, Postings, TitleQuery, WordIndex, WordQuery};
