//! One file's bytes, and what a program that has come upon the file makes of them.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};

use encoding_rs::{Encoding, UTF_8};
use memchr::memchr;

use crate::HandOver;
use crate::os::{Mapping, Stamp};
use crate::text::{line_start, starts_with_mark};

/// A larger file is mapped, so that only what is looked at is read.
const LARGEST_READ: u64 = 256 << 10;
/// Both programs see a NUL before this offset in the first buffer that they fill.
const FIRST_BUFFER: usize = 32 << 10;
/// ripgrep reads this much to look for a byte-order mark, and searches any whole line in it at once.
pub const PEEKED: usize = 3;

pub enum Contents {
    Read(Vec<u8>),
    Mapped(Mapping),
}

pub const UNREADABLE: HandOver = HandOver("a file is missing or cannot be read");

impl Contents {
    /// With its stamp as it was before the reading.
    pub fn of((file, stamp @ [size, ..]): (File, Stamp)) -> io::Result<(Contents, Stamp)> {
        if size > LARGEST_READ {
            return Ok((Contents::Mapped(Mapping::new(&file)?), stamp));
        }
        let mut bytes = Vec::with_capacity(size as usize + 1);
        (&file).take(u64::MAX).read_to_end(&mut bytes)?;
        Ok((Contents::Read(bytes), stamp))
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Contents::Read(bytes) => bytes,
            Contents::Mapped(mapping) => mapping.bytes(),
        }
    }

    pub fn was_cut(&self) -> bool {
        matches!(self, Contents::Mapped(mapping) if mapping.was_cut())
    }
}

/// How a program treats the files that it searches.
#[derive(Clone, Copy)]
pub struct BinaryPolicy {
    pub is_grep: bool,
    /// `-a`
    pub as_text: bool,
    /// As `grep -I` does, and ripgrep for a file that was not named.
    pub skips_binary: bool,
}

pub enum Reading<'a> {
    Text(Cow<'a, [u8]>),
    /// If no line of this is selected, the file counts as empty. Otherwise what is printed depends on
    /// how the program's buffers fell.
    Doubtful(Cow<'a, [u8]>),
    /// grep takes each NUL for the end of a line, and prints a remark in place of the lines.
    Binary(&'a [u8]),
    /// ripgrep searches a binary file that was named in one of two ways, and does not say which.
    Unknown,
}

impl Reading<'_> {
    /// Whether grep would print none of its lines, however its buffers fell.
    pub fn is_binary_from_the_start(&self) -> bool {
        matches!(self, Reading::Binary(bytes) if bytes[..bytes.len().min(FIRST_BUFFER)].contains(&0))
    }
}

impl BinaryPolicy {
    pub fn read(self, bytes: &[u8]) -> Reading<'_> {
        let text = match Encoding::for_bom(bytes).filter(|_| !self.is_grep) {
            None => bytes,
            Some((encoding, mark)) if encoding == UTF_8 => &bytes[mark..],
            Some((encoding, mark)) => return self.decode(encoding, &bytes[mark..]),
        };
        match memchr(0, if self.as_text { &[] } else { text }) {
            None => Reading::Text(text.into()),
            Some(nul) if self.skips_binary => {
                let early = if self.is_grep { 0 } else { nul.min(PEEKED) };
                Reading::Doubtful(
                    text[..line_start(text, if nul < FIRST_BUFFER { early } else { nul })].into(),
                )
            }
            Some(_) if self.is_grep => Reading::Binary(text),
            Some(_) => Reading::Unknown,
        }
    }

    fn decode<'a>(self, encoding: &'static Encoding, bytes: &[u8]) -> Reading<'a> {
        let (text, malformed) = encoding.decode_without_bom_handling(bytes);
        let mut text = text.into_owned().into_bytes();
        match memchr(0, &text).filter(|_| !self.as_text) {
            Some(nul) if self.skips_binary => text.truncate(line_start(&text, nul)),
            Some(_) => return Reading::Unknown,
            None if starts_with_mark(&text) => return Reading::Unknown,
            None if malformed => {}
            None => return Reading::Text(text.into()),
        }
        Reading::Doubtful(text.into())
    }
}

pub fn is_utf16(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// Both programs search its bytes as they are, but for a UTF-8 mark.
    Text = 0,
    /// A program that skips binary files finds nothing in it.
    Binary = 1,
    Other = 2,
}

impl FileKind {
    pub fn of(bytes: &[u8]) -> FileKind {
        if is_utf16(bytes) {
            return FileKind::Other;
        }
        let readings = [false, true]
            .map(|is_grep| BinaryPolicy { is_grep, as_text: false, skips_binary: true }.read(bytes));
        match readings {
            [Reading::Text(_), _] => FileKind::Text,
            [Reading::Doubtful(one), Reading::Doubtful(other)] if one.is_empty() && other.is_empty() => {
                FileKind::Binary
            }
            _ => FileKind::Other,
        }
    }
}
