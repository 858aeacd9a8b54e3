//! The byte-order marks that ripgrep looks for at the start of its input.

pub const UTF8_MARK: &[u8] = b"\xEF\xBB\xBF";

/// Whether ripgrep would take the start of this line for a byte-order mark, if it came first.
pub fn starts_with_mark(line: &[u8]) -> bool {
    line.starts_with(UTF8_MARK) || starts_as_utf16(line)
}

pub fn starts_as_utf16(line: &[u8]) -> bool {
    matches!(line, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..])
}
