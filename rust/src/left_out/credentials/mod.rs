//! Tells a file of keys, passwords or tokens from a document that speaks of them.
//!
//! A guide to cloud credentials quotes every format here, so settings and tables count only where the whole
//! file has the format. A private key or a provider's token is unmistakable, and counts wherever it stands.
//!
//! Verdicts are cached. After a change here, raise the versions of the pack, of the records and of `judged`.

macro_rules! regex {
    ($($part:literal)+) => {{
        use regex_automata::{meta::Regex, util::syntax::Config};
        static COMPILED: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| {
            let bytewise = Config::new().unicode(false).utf8(false).crlf(true);
            Regex::builder().syntax(bytewise).build(concat!($($part),+)).expect("it is a regex")
        });
        &*COMPILED
    }};
}

mod contents;
mod head;
mod keys;
mod names;
mod settings;
mod tables;

pub use contents::{in_bytes, in_file};
pub use keys::keys_in;
pub use names::by_name;
pub use tables::are_password_columns;
