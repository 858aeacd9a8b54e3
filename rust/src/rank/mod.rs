//! The ranker: finds the lines that hold most of a question's words, and scores passages against them.
//!
//! A [`Wording`] has the words, and a [`Vocabulary`] says how rare each is. A [`Cover`] finds candidates
//! with the sketch's help. [`features`] describes each candidate, and Python holds the weights.
//! A [`Lookup`] says which words no line has.

mod cover;
mod features;
mod language;
mod lookup;
mod presence;
mod record;
mod tokens;
mod units;
mod vocabulary;
mod word;
mod word_set;
mod wording;

pub use cover::{Cover, Covered, Quota};
pub use features::{Command, FEATURES, Features, features, features_of_words};
pub use language::is_english;
pub use lookup::{Lookup, lacking};
pub use presence::{MOST_WORDS, Required, Wanted};
pub use record::Record;
pub use units::Units;
pub use vocabulary::{Rarity, Vocabulary};
pub use wording::Wording;

/// `text` as the ranker compares it.
fn folded(text: &[u8]) -> String {
    String::from_utf8(crate::fold::fold_spelling(text)).expect("the fold replaces invalid bytes")
}
