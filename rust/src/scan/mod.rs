//! Runs searches on all cores.
//!
//! A [`Job`] is one pipeline over one corpus or tree. The [`Pool`] cuts it into units, which its threads scan
//! in any order, and the job puts their output back in file order.

mod job;
mod pool;
mod queue;
mod read_mode;
mod scanner;

pub use job::{Job, Want};
pub use pool::Pool;
pub use read_mode::ReadMode;
