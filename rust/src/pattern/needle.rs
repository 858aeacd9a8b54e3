//! Finds one string, whose letters may each be in either case, as fast as memory delivers text.

use super::required_text::{Case, RequiredText};
use crate::os::{PREFETCH_AHEAD, prefetch_ahead};
use crate::text::{bitmask, for_each_respelling, is_written_plainly, line_end, ones};

/// More needles than this cost more than running the regex on every line.
pub const MOST_LEADS: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Needle {
    bytes: Vec<u8>,
    /// ORed into the text's byte before comparing: 0x20 for a letter in either case.
    masks: Vec<u8>,
    /// The offsets of the three rarest bytes, which the vector loop tests.
    probes: [usize; 3],
    /// Whether it has a `k` or an `s` in either case, which ripgrep also finds as `K` or `ſ`.
    folds_beyond_ascii: bool,
    /// It stands for folded text, so a line may also have it with some characters encoded.
    pub respelled: bool,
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
            respelled: false,
        })
    }

    /// The rarest stretch of a [`RequiredText::Spelling`] that a line can hold as it is.
    pub fn respelled(text: &[u8]) -> Option<Needle> {
        // However a quote is escaped or doubled, the last of it is a quote, so a stretch can start with one.
        let stretches = text
            .chunk_by(|&byte, &next| (is_written_plainly(byte) || byte == b'"') && is_written_plainly(next));
        let usable = stretches.filter(|stretch| stretch.last().is_some_and(|&byte| is_written_plainly(byte)));
        let stretch = usable.max_by_key(|stretch| total_rarity(stretch))?;
        let case = |byte: u8| if byte.is_ascii_lowercase() { Case::Ascii } else { Case::Exact };
        let mut needle = Needle::new(&stretch.iter().map(|&byte| (byte, case(byte))).collect::<Vec<_>>())?;
        // A hyphen is a space with three more bits.
        for at in (0..stretch.len()).filter(|&at| stretch[at] == b' ') {
            (needle.bytes[at], needle.masks[at]) = (b'-', b'-' ^ b' ');
        }
        Some(Needle { folds_beyond_ascii: false, respelled: true, ..needle })
    }

    /// Adds to `marks` an offset inside each line of `lines` that may hold it.
    pub fn mark_lines(&self, lines: &[u8], marks: &mut Vec<usize>) {
        let mut from = 0;
        while let Some(offset) = self.find(&lines[from..]) {
            marks.push(from + offset);
            from = line_end(lines, from + offset);
        }
        if self.respelled {
            for_each_place_of(lines, &self.bytes, &mut |at| marks.push(at));
        }
    }

    pub fn may_be_in(&self, line: &[u8]) -> bool {
        let mut found = self.find(line).is_some();
        if self.respelled && !found {
            for_each_place_of(line, &self.bytes, &mut |_| found = true);
        }
        found
    }

    /// Whether every line that `other` marks is marked by this too.
    fn covers(&self, other: &Needle) -> bool {
        let covers_at = |start: usize| {
            (0..self.bytes.len()).all(|at| {
                let (byte, mask) = (other.bytes[start + at], other.masks[start + at]);
                mask & !self.masks[at] == 0 && byte | self.masks[at] == self.bytes[at]
            })
        };
        let mut starts = 0..(other.bytes.len() + 1).saturating_sub(self.bytes.len());
        self.respelled && !other.folds_beyond_ascii && starts.any(covers_at) || self == other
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
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has AVX2.
            return unsafe { self.find_avx2(text) };
        }
        self.find_portably(text)
    }

    fn find_portably(&self, text: &[u8]) -> Option<usize> {
        self.find_with(text, |base| {
            self.probes.iter().fold(u64::MAX, |suspects, &at| {
                let (chunk, mask, wanted) = (text[base + at..].first_chunk(), self.masks[at], self.bytes[at]);
                suspects & bitmask(chunk.expect("the caller leaves room"), |byte| byte | mask == wanted)
            })
        })
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn find_avx2(&self, text: &[u8]) -> Option<usize> {
        use std::arch::x86_64::*;
        let probe =
            |at: usize| (at, _mm256_set1_epi8(self.masks[at] as i8), _mm256_set1_epi8(self.bytes[at] as i8));
        let (a, b, c) = (probe(self.probes[0]), probe(self.probes[1]), probe(self.probes[2]));
        let agrees = |base: usize, (at, mask, wanted)| {
            // SAFETY: `find_with` leaves room for the whole needle at each of the 64 starts.
            let bytes = unsafe { _mm256_loadu_si256(text.as_ptr().add(base).add(at).cast()) };
            _mm256_cmpeq_epi8(_mm256_or_si256(bytes, mask), wanted)
        };
        let half = |base| {
            let all = _mm256_and_si256(_mm256_and_si256(agrees(base, a), agrees(base, b)), agrees(base, c));
            _mm256_movemask_epi8(all) as u32 as u64
        };
        self.find_with(text, |base| half(base) | half(base + 32) << 32)
    }

    /// `suspects` gives a bit for each of 64 starts at which all three probes agree.
    #[inline(always)]
    fn find_with(&self, text: &[u8], suspects: impl Fn(usize) -> u64) -> Option<usize> {
        let starts = (text.len() + 1).checked_sub(self.bytes.len())?;
        let Some(last) = starts.checked_sub(64) else {
            return (0..starts).find(|&at| self.is_at(text, at));
        };
        let (mut base, last_fetched) = (0, text.len().saturating_sub(PREFETCH_AHEAD));
        while base < last {
            prefetch_ahead(text.as_ptr().wrapping_add(if base < last_fetched { base } else { 0 }));
            let found = suspects(base);
            if found != 0
                && let Some(at) = self.confirm(text, base, found)
            {
                return Some(at);
            }
            base += 64;
        }
        self.confirm(text, last, suspects(last))
    }

    #[cold]
    fn confirm(&self, text: &[u8], base: usize, suspects: u64) -> Option<usize> {
        ones(suspects).map(|bit| base + bit).find(|&at| self.is_at(text, at))
    }

    /// Whether [`Needle::find`] sees all of ripgrep's matches in a text where this is true.
    pub fn is_reliable(&self, has_odd_letters: impl FnOnce() -> bool) -> bool {
        !self.folds_beyond_ascii || !has_odd_letters()
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+bmi1"))]
fn for_each_place_of(text: &[u8], stretch: &[u8], each: &mut dyn FnMut(usize)) {
    for_each_respelling(text, stretch, each);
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

/// The rarest few needles such that every line with the `required` text holds at least one.
pub fn leads(required: &RequiredText) -> Option<Vec<Needle>> {
    let rarest = |choices: &mut dyn Iterator<Item = Vec<Needle>>| {
        choices.max_by_key(|needles| {
            let commonest = needles.iter().map(|needle| total_rarity(&needle.bytes)).min();
            // Past a point a needle is rare enough, and each further needle is a further pass.
            (commonest.unwrap_or(0).min(48) / needles.len().ilog2().saturating_add(1), commonest)
        })
    };
    match required {
        RequiredText::Literal(run) => {
            let pieces = run.split(|&(_, case)| case == Case::Unicode);
            rarest(&mut pieces.filter_map(Needle::new).map(|needle| vec![needle]))
        }
        RequiredText::Spelling { text, .. } => Some(vec![Needle::respelled(text)?]),
        RequiredText::All(parts) => rarest(&mut parts.iter().filter_map(leads)),
        RequiredText::Any(branches) => {
            let mut needles: Vec<Needle> = Vec::new();
            for needle in branches.iter().map(leads).collect::<Option<Vec<_>>>()?.concat() {
                if needles.len() > MOST_LEADS {
                    break;
                }
                if !needles.iter().any(|known| known.covers(&needle)) {
                    needles.retain(|known| !needle.covers(known));
                    needles.push(needle);
                }
            }
            (1..=MOST_LEADS).contains(&needles.len()).then_some(needles)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_whose_folding_holds_a_text_may_hold_its_needle() {
        let pieces = r#"a B s é \u00c1 \u0301 \u200b ß \\ \ u0061 – - я ᵇ \t \" " “ ’ ' … \/ \n ."#;
        let pieces: Vec<_> = pieces.split(' ').chain([" "]).collect();
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..20_000 {
            let line: String = (0..6).map(|_| *random.choice(&pieces).unwrap()).collect();
            for text in crate::text::fold_spelling(line.as_bytes()).windows(4) {
                assert!(Needle::respelled(text).is_none_or(|one| one.may_be_in(line.as_bytes())), "{line}");
            }
        }
    }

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
            assert_eq!((needle.find(text), needle.find_portably(text)), (expected, expected));
        }
    }
}
