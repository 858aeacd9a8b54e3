//! The part of assisted search that runs on every line: matching other spellings, and scoring.

mod branches;
pub mod score;
mod term;

pub use branches::{Branch, branches};
pub use term::{Spelled, Term, TermOptions, count_words};
