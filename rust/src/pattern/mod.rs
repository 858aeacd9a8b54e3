//! Whether a line matches, and quick ways to find the lines that may.
//!
//! A [`Matcher`] is a [`Regex`] or a [`Term`] of an assisted search, which also matches other spellings. Each
//! knows the [`RequiredText`] of its matches, which a sketch can look up and a [`Needle`] can scan for.

mod branches;
mod matcher;
mod needle;
mod needle_set;
mod regex;
mod repeated_class;
mod required_text;
mod term;
mod window;

pub use branches::{Branch, branches};
pub use matcher::Matcher;
pub use needle::{MOST_LEADS, Needle, leads};
pub use needle_set::NeedleSet;
pub use regex::{Patterns, Regex};
pub use repeated_class::RepeatedClass;
pub use required_text::{Case, RequiredText};
pub use term::{Spelled, Term, TermOptions, count_words};
