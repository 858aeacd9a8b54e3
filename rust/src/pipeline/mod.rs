//! What a shell pipeline of `rg`, `grep`, `head`, `cut`, `wc`, `sort` and the like prints, byte for byte.
//!
//! A [`Selector`] runs the leading filters on any piece of the text, in any order. A [`Sink`] takes its hits
//! in order through the [`Pipeline`], whose stages keep state.

mod filter;
mod held;
mod selector;
mod sink;
mod stages;
mod style;

pub use filter::{Context, Filter, Output};
pub use held::Holding;
pub use selector::{Hit, Selector, UnitResult};
pub use sink::{LARGEST_OUTPUT, Sink};
pub use stages::{HAS_NUL, Outcome, Pipeline, Stage};
pub use style::{Role, Style};
