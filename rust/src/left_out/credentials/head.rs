//! The start of a file, where its format shows.

/// A file's format shows in this much of its start.
pub const HEAD: usize = 16 << 10;

/// The lines that hold something, of the start of a file, less one that may be cut short.
pub fn first_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let head = match text.get(..HEAD) {
        Some(head) => &head[..head.iter().rposition(is_end).unwrap_or(0)],
        None => text,
    };
    head.split(is_end).map(<[u8]>::trim_ascii_end).filter(|line| !line.is_empty())
}
