//! The part of assisted search that runs on every line: matching other spellings, and ranking.

mod branches;
mod order;
pub mod score;
mod term;

pub use branches::{Branch, branches};
pub use order::best_first;
pub use term::{Spelled, Term, TermOptions, count_words};
