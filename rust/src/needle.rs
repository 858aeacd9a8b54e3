//! Finds one string, whose letters may each be in either case, as fast as memory delivers text.

use memchr::memmem;

use crate::mapping::{PREFETCH_AHEAD, prefetch};
use crate::need::{Case, Need};

/// More needles than this cost more than running the regex on every line.
pub const MOST_LEADS: usize = 12;

#[derive(Clone, Debug)]
pub struct Needle {
    bytes: Vec<u8>,
    /// ORed into the text's byte before comparing: 0x20 for a letter in either case.
    masks: Vec<u8>,
    /// The offsets of the three rarest bytes, which the vector loop tests.
    probes: [usize; 3],
    /// Whether it has a `k` or an `s` in either case, which ripgrep also finds as `K` or `ſ`.
    folds_beyond_ascii: bool,
}

impl Needle {
    /// `None` for an empty run, or one with letters that a mask cannot fold.
    pub fn new(run: &[(u8, Case)]) -> Option<Needle> {
        if run.is_empty() || run.iter().any(|&(_, case)| case == Case::Unicode) {
            return None;
        }
        let mut order: Vec<usize> = (0..run.len()).collect();
        order.sort_by_key(|&at| std::cmp::Reverse(rarity(run[at].0)));
        Some(Needle {
            bytes: run.iter().map(|&(byte, _)| byte).collect(),
            masks: run.iter().map(|&(_, case)| if case == Case::Ascii { 0x20 } else { 0 }).collect(),
            probes: [0, 1, 2].map(|rank| order[rank % run.len()]),
            folds_beyond_ascii: run.iter().any(|atom| matches!(atom, (b'k' | b's', Case::Ascii))),
        })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Where the rarest `length` consecutive bytes start.
    pub fn rarest_window(&self, length: usize) -> usize {
        let windows = self.bytes.windows(length).enumerate();
        windows.max_by_key(|(_, window)| total_rarity(window)).expect("the needle is long enough").0
    }

    #[inline(always)]
    pub fn is_at(&self, text: &[u8], at: usize) -> bool {
        text.get(at..at + self.bytes.len()).is_some_and(|window| {
            window
                .iter()
                .zip(&self.masks)
                .zip(&self.bytes)
                .all(|((byte, mask), wanted)| byte | mask == *wanted)
        })
    }

    pub fn find(&self, text: &[u8]) -> Option<usize> {
        find(self, text)
    }

    /// Whether [`Needle::find`] sees all of ripgrep's matches in a text where this is true.
    pub fn is_reliable(&self, has_odd_letters: impl FnOnce() -> bool) -> bool {
        !self.folds_beyond_ascii || !has_odd_letters()
    }
}

/// Whether `text` holds a letter outside ASCII that is a case of one inside it.
pub fn has_odd_letters(text: &[u8]) -> bool {
    !text.is_ascii() && ["\u{212a}", "ſ"].iter().any(|odd| memmem::find(text, odd.as_bytes()).is_some())
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn find(needle: &Needle, text: &[u8]) -> Option<usize> {
    const WIDTH: usize = 64;
    let starts = (text.len() + 1).checked_sub(needle.bytes.len())?;
    let Some(last) = starts.checked_sub(WIDTH) else {
        return (0..starts).find(|&at| needle.is_at(text, at));
    };
    let [a, b, c] = needle.probes.map(|at| (&text[at..at + starts], needle.masks[at], needle.bytes[at]));
    let mut base = 0;
    loop {
        prefetch(text.as_ptr().wrapping_add(base + PREFETCH_AHEAD));
        let (x, y, z) = (&a.0[base..base + WIDTH], &b.0[base..base + WIDTH], &c.0[base..base + WIDTH]);
        // Zero where all three probes agree. Written so that the compiler makes vector code of it.
        let mut differences = [0u8; WIDTH];
        for i in 0..WIDTH {
            differences[i] = ((x[i] | a.1) ^ a.2) | ((y[i] | b.1) ^ b.2) | ((z[i] | c.1) ^ c.2);
        }
        if differences.iter().fold(false, |any, &difference| any | (difference == 0)) {
            let mut places = memchr::memchr_iter(0, &differences).map(|i| base + i);
            if let Some(at) = places.find(|&at| needle.is_at(text, at)) {
                return Some(at);
            }
        }
        if base == last {
            return None;
        }
        base = last.min(base + WIDTH);
    }
}

/// Roughly the bits of surprise in a byte of English text. It only steers speed.
fn rarity(byte: u8) -> u32 {
    match byte {
        b' ' => 2,
        b'e' | b't' | b'a' | b'o' | b'i' | b'n' | b's' | b'r' => 4,
        b'h' | b'l' | b'd' | b'c' | b'u' | b'm' | b'"' => 5,
        b'f' | b'p' | b'g' | b'w' | b'y' | b'b' | b',' | b'.' | b'\\' | 0x80.. => 6,
        b'v' | b'k' | b'0'..=b'9' => 7,
        _ => 9,
    }
}

fn total_rarity(bytes: &[u8]) -> u32 {
    bytes.iter().map(|&byte| rarity(byte)).sum()
}

/// The rarest few needles of which every line that meets `need` holds at least one.
pub fn leads(need: &Need) -> Option<Vec<Needle>> {
    let rarest = |choices: &mut dyn Iterator<Item = Vec<Needle>>| {
        choices.max_by_key(|needles| {
            let commonest = needles.iter().map(|needle| total_rarity(&needle.bytes)).min();
            // Past a point a needle is rare enough, and each further needle is a further pass.
            (commonest.unwrap_or(0).min(48) / needles.len().ilog2().saturating_add(1), commonest)
        })
    };
    match need {
        Need::Text(run) => {
            let pieces = run.split(|&(_, case)| case == Case::Unicode);
            rarest(&mut pieces.filter_map(Needle::new).map(|needle| vec![needle]))
        }
        Need::Spelling(_) => None,
        Need::All(parts) => rarest(&mut parts.iter().filter_map(leads)),
        Need::Any(branches) => {
            let needles = branches.iter().map(leads).collect::<Option<Vec<_>>>()?.concat();
            (1..=MOST_LEADS).contains(&needles.len()).then_some(needles)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_first_place_that_a_naive_search_finds() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let mut letters = |count| (0..count).map(|_| b"abAB!\x01"[random.usize(..6)]).collect::<Vec<_>>();
            let (text, pattern) = (letters(200), letters(4));
            let (text, pattern) = (&text[..random.usize(..200)], &pattern[..random.usize(1..5)]);
            let atom = |&byte: &u8| (byte, if byte.is_ascii_lowercase() { Case::Ascii } else { Case::Exact });
            let same = |(t, p): (&u8, &u8)| t == p || t.to_ascii_lowercase() == *p;
            let expected =
                text.windows(pattern.len()).position(|window| window.iter().zip(pattern).all(same));
            let needle = Needle::new(&pattern.iter().map(atom).collect::<Vec<_>>()).unwrap();
            assert_eq!(needle.find(text), expected);
        }
    }
}
