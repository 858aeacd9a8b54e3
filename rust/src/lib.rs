//! GrepSeek's search kernel: line filters over a mapped file, on all cores, in file order.
//!
//! A [`job::Job`] is one pipeline over one [`corpus::Corpus`]. The [`pool`] cuts it into units; a
//! [`select::Selector`] finds each unit's lines, skipping what the [`sketch`] rules out; and a
//! [`sink::Sink`] takes them in order through the [`pipeline`], whose stages keep state.
//! A job over a [`tree`] of files does the same for each file.

pub mod assist;
mod bus_error;
pub mod corpus;
mod disk;
pub mod filter;
pub mod fold;
pub mod job;
pub mod left_out;
pub mod lines;
pub mod mapping;
pub mod matcher;
mod need;
mod needle;
mod needle_set;
pub mod parallel;
pub mod pipeline;
mod places;
pub mod pool;
pub mod printer;
#[cfg(feature = "python")]
mod python;
mod queue;
pub mod rank;
pub mod reader;
mod scan;
pub mod select;
mod sink;
pub mod sketch;
pub mod spawn;
pub mod stamps;
mod streak;
pub mod survey;
pub mod tree;
pub mod walk;
mod window;

/// Why the kernel cannot promise the real programs' bytes, so that they must run instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HandOver(pub &'static str);
