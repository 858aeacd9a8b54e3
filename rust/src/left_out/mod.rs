//! Lists a folder, and says what is kept from every search of it and why: what its ignore files name, what
//! programs wrote, what the user excluded, and credentials.

pub mod credentials;
mod folders;
mod git_index;
mod globs;
mod reason;
mod root;
mod walk;

pub use git_index::TrackedHidden;
pub use globs::Globs;
pub use reason::Why;
pub use root::Root;
pub use walk::{Route, Walk, holds_rules};
