//! Judges a file by what it holds.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fs::OpenOptions;
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use super::head::HEAD;
use super::keys::{self, keys_in};
use super::{settings, tables};
use crate::left_out::reason::Why;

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
