//! The stages that hold lines back, as `sort`, `uniq` and `tail` do in the C locale.

use std::cmp::Ordering;
use std::collections::{HashMap, VecDeque};

use crate::HandOver;
use crate::text::without_newline;

/// The real programs get the lines if a stage would hold, or print at once, more bytes than this.
pub const MOST_HELD: usize = 64 << 20;
const ODD_NUMBER: HandOver = HandOver("a number to sort holds a byte that is not text");
pub const TOO_MUCH_HELD: HandOver = HandOver("a stage would hold over 64 MiB");
/// About what a held line costs, besides its bytes.
const OVERHEAD: usize = 48;

#[derive(Clone, Copy)]
pub enum Holding {
    Sort {
        numeric: bool,
        reverse: bool,
        unique: bool,
    },
    /// With `counted`, each line follows the number of its repeats.
    Uniq {
        counted: bool,
    },
    /// `tail -n`
    Last(usize),
}

/// A line with its newline, and how many times in a row it comes.
pub type Repeated = (Vec<u8>, u64);

/// What one such stage holds.
#[derive(Default)]
pub struct Held {
    /// Those of `sort`, without their newlines. Equal lines are held once.
    counts: HashMap<Vec<u8>, u64>,
    latest: VecDeque<Repeated>,
    bytes: usize,
}

impl Held {
    /// Takes a line that comes so many `times` in a row, which only `uniq` can be told. Returns any line that
    /// is now to be printed.
    pub fn take(&mut self, stage: Holding, line: &[u8], times: u64) -> Result<Option<Repeated>, HandOver> {
        let text = without_newline(line);
        match stage {
            // GNU's sort skips this byte inside a number, as if it parted the thousands.
            Holding::Sort { numeric: true, .. } if has_0x80_in_its_number(text) => return Err(ODD_NUMBER),
            Holding::Sort { .. } => match self.counts.get_mut(text) {
                Some(count) => *count += 1,
                None => {
                    self.bytes += text.len() + OVERHEAD;
                    self.counts.insert(text.to_vec(), 1);
                }
            },
            Holding::Uniq { .. } => match self.latest.back_mut() {
                Some((last, count)) if last == text => *count += times,
                _ => {
                    let ended = self.release(stage).pop();
                    self.latest.push_back((text.to_vec(), times));
                    return Ok(ended);
                }
            },
            Holding::Last(count) => {
                self.bytes += line.len() + OVERHEAD;
                self.latest.push_back((line.to_vec(), 1));
                if self.latest.len() > count {
                    self.bytes -= self.latest.pop_front().map_or(0, |(oldest, _)| oldest.len() + OVERHEAD);
                }
            }
        }
        if self.bytes > MOST_HELD { Err(TOO_MUCH_HELD) } else { Ok(None) }
    }

    /// What the stage prints when its input ends.
    pub fn release(&mut self, stage: Holding) -> Vec<Repeated> {
        match stage {
            Holding::Sort { numeric, reverse, unique } => {
                let mut lines: Vec<_> = self.counts.drain().collect();
                lines.sort_unstable_by(|(one, _), (other, _)| {
                    let order = if numeric { by_number(one, other) } else { Ordering::Equal };
                    let order = order.then_with(|| one.cmp(other));
                    if reverse { order.reverse() } else { order }
                });
                let printed =
                    |(text, count): Repeated| ([&text[..], b"\n"].concat(), if unique { 1 } else { count });
                lines.into_iter().map(printed).collect()
            }
            Holding::Uniq { counted } => {
                let printed = |(text, count): Repeated| {
                    let number = if counted { format!("{count:7} ") } else { String::new() };
                    ([number.as_bytes(), &text, b"\n"].concat(), 1)
                };
                self.latest.drain(..).map(printed).collect()
            }
            Holding::Last(_) => self.latest.drain(..).collect(),
        }
    }
}

/// As `sort -n` compares: by the decimal of any length that starts a line, or else by zero.
fn by_number(one: &[u8], other: &[u8]) -> Ordering {
    match (number_of(one), number_of(other)) {
        ((true, one), (true, other)) => other.cmp(&one),
        ((is_negative, one), (is_other_negative, other)) => {
            is_other_negative.cmp(&is_negative).then(one.cmp(&other))
        }
    }
}

/// The number of digits before the point, those digits, and the digits after it. They order as sizes do.
type Size<'a> = (usize, &'a [u8], &'a [u8]);

fn has_0x80_in_its_number(line: &[u8]) -> bool {
    line.iter().find(|byte| !matches!(byte, b' ' | b'\t' | b'-' | b'0'..=b'9')) == Some(&0x80)
}

/// Whether it is negative, and its size.
fn number_of(line: &[u8]) -> (bool, Size<'_>) {
    fn span(text: &[u8], is_in: impl Fn(&u8) -> bool) -> (&[u8], &[u8]) {
        text.split_at(text.iter().take_while(|byte| is_in(byte)).count())
    }
    let (_, signed) = span(line, |byte| matches!(byte, b' ' | b'\t'));
    let (_, digits) = span(signed.strip_prefix(b"-").unwrap_or(signed), |&byte| byte == b'0');
    let (whole, rest) = span(digits, u8::is_ascii_digit);
    let (fraction, _) = span(rest.strip_prefix(b".").unwrap_or_default(), u8::is_ascii_digit);
    let fraction = &fraction[..fraction.iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1)];
    (signed.starts_with(b"-") && whole.len() + fraction.len() > 0, (whole.len(), whole, fraction))
}
