//! The part of assisted search that runs on every line: matching other spellings.

mod branches;
mod term;

pub use branches::{Branch, branches};
pub use term::{Spelled, Term, TermOptions, count_words};
