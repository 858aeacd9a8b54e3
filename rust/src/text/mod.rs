//! Bytes as text: finding lines, testing many bytes at once, byte-order marks, and folding case and spelling.

mod bitmask;
mod byte_order_mark;
mod fold;
mod lines;

pub use bitmask::{bitmask, first_byte_where, for_each_byte_where, for_each_pair_where, ones};
pub use byte_order_mark::{UTF8_MARK, starts_as_utf16, starts_with_mark};
pub use fold::{
    ODD_LETTERS, decode_spelling, fold_case, fold_letter, fold_spelling, folded, for_each_respelling,
    has_odd_letters, is_written_plainly, plain_byte, spelling_byte,
};
pub use lines::{
    count_newlines, line_end, line_start, lines_after, lines_before, lines_starting_in, tiles,
    without_newline,
};
