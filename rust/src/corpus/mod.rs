//! One mapped file of lines, and the bytes found in it that make `rg` and `grep` change their ways.

mod mapped;
mod oddities;

pub use mapped::Corpus;
pub use oddities::Oddities;
