//! Tells a file of keys, passwords or tokens from a document that speaks of them.
//!
//! A guide to cloud credentials quotes every format here, so settings and tables count only where the whole
//! file has the format. A private key or a provider's token is unmistakable, and counts wherever it stands.
//!
//! Verdicts are cached. After a change here, raise the versions of the pack, of the manifest and of `judged`.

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

mod keys;
mod names;
mod settings;
mod tables;

use std::borrow::Cow;
use std::cell::RefCell;
use std::fs::OpenOptions;
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use super::Why;
pub use keys::keys_in;
pub use names::by_name;
pub use tables::are_password_columns;

/// A file's format shows in this much of its start.
const HEAD: usize = 16 << 10;
/// A secret is sought this far into a text file.
const MOST_READ: usize = 1 << 20;

/// A file that cannot be read holds nothing that a search could show. Knowing its `size` saves a read.
pub fn in_file(path: &Path, size: u64) -> Option<Why> {
    thread_local!(static BUFFER: RefCell<Vec<u8>> = RefCell::new(vec![0; MOST_READ]));
    let mut file = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK).open(path).ok()?;
    BUFFER.with_borrow_mut(|bytes| {
        let (mut length, mut wanted) = (0, HEAD);
        while (length as u64) < size && length < wanted {
            match file.read(&mut bytes[length..wanted]) {
                Ok(0) | Err(_) => break,
                Ok(count) => length += count,
            }
            if length == HEAD && (Encoding::for_bom(bytes).is_some() || !bytes[..HEAD].contains(&0)) {
                wanted = MOST_READ;
            }
        }
        in_bytes(&bytes[..length])
    })
}

pub fn in_bytes(bytes: &[u8]) -> Option<Why> {
    let bytes = &bytes[..bytes.len().min(MOST_READ)];
    let text: Cow<[u8]> = match Encoding::for_bom(bytes) {
        None => bytes.into(),
        Some((encoding, mark)) if encoding == UTF_8 => bytes[mark..].into(),
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
    };
    let text = text.trim_ascii_start();
    // Only a file's head is read if it is binary.
    let text =
        if text[..text.len().min(HEAD / 2)].contains(&0) { &text[..text.len().min(HEAD / 2)] } else { text };
    if keys::is_key_file(text) {
        Some(Why::PrivateKey)
    } else if let Some(why) = tables::password_table_at_the_top(text) {
        Some(why)
    } else if settings::set_a_secret(text) {
        Some(Why::Credentials)
    } else {
        keys_in(text).next().map(|_| Why::HoldsKey)
    }
}

/// The lines that hold something, of the start of a file, less one that may be cut short.
fn first_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let head = match text.get(..HEAD) {
        Some(head) => &head[..head.iter().rposition(is_end).unwrap_or(0)],
        None => text,
    };
    head.split(is_end).map(<[u8]>::trim_ascii_end).filter(|line| !line.is_empty())
}
