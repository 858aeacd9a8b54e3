//! The ranker: finds the lines that hold most of a question's words, and scores passages against them.
//!
//! A [`Wording`] has the words, and a [`Vocabulary`] says how rare each is. A [`Cover`] finds candidates
//! with the sketch's help. [`features()`] describes each candidate, and Python holds the weights.
//! A [`Lookup`] says which words no line has, and a [`Meaning`] how near a passage is in other words.

mod cover;
mod features;
mod language;
mod line_bounds;
mod lookup;
mod meaning;
mod name_parts;
mod passage;
mod presence;
mod spelling;
mod tokens;
mod typos;
mod units;
mod vectors;
mod vocabulary;
mod word;
mod word_set;
mod word_starts;
mod wording;

pub use cover::{Cover, Covered, Quota};
pub use features::{Command, FEATURES, Features, TENTHS, features, features_of_words};
pub use language::{Language, is_english};
pub use lookup::{Lookup, lacking};
pub use meaning::{Meaning, likeness_to_the_best, related_words};
pub use passage::Passage;
pub use presence::{MOST_WORDS, PresenceScorer, RequiredTerms};
pub use spelling::Matching;
pub use typos::{meant_in, meant_in_english, slips_allowed};
pub use units::Units;
pub use vectors::Vector;
pub use vocabulary::{Rarity, Vocabulary};
pub use wording::Wording;
