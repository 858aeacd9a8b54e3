//! Finds the lines of a small text in which some word starts in a given way.

/// An entry has so many of a word's first bytes, and then the number of its line.
const KEPT: usize = 6;

pub struct WordStarts {
    sorted: Vec<u64>,
    lines: usize,
}

impl WordStarts {
    /// Up to 65,536 lines. A word is a run of ASCII letters and digits.
    pub fn new<'a>(lines: impl ExactSizeIterator<Item = &'a str>) -> WordStarts {
        let (count, mut sorted) = (lines.len(), Vec::new());
        for (number, line) in lines.enumerate() {
            let words = line.as_bytes().split(|byte| !byte.is_ascii_alphanumeric());
            sorted.extend(words.filter(|word| !word.is_empty()).map(|word| padded(word, 0) | number as u64));
        }
        sorted.sort_unstable();
        sorted.dedup();
        sorted.shrink_to_fit();
        WordStarts { sorted, lines: count }
    }

    /// In order. Only the first few bytes of `start` are compared.
    pub fn lines_with(&self, start: &[u8]) -> Vec<usize> {
        let before = |bound: u64| self.sorted.partition_point(|&entry| entry < bound);
        let mut is_found = vec![false; self.lines];
        for &entry in &self.sorted[before(padded(start, 0))..before(padded(start, u8::MAX))] {
            is_found[entry as u16 as usize] = true;
        }
        let mut found = Vec::new();
        crate::text::for_each_byte_where(
            bytemuck::cast_slice(&is_found),
            |flag| flag != 0,
            |line| found.push(line),
        );
        found
    }
}

fn padded(word: &[u8], padding: u8) -> u64 {
    let (mut bytes, length) = ([padding; 8], word.len().min(KEPT));
    bytes[..length].copy_from_slice(&word[..length]);
    u64::from_be_bytes(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_starts_of_words_count() {
        let starts =
            WordStarts::new(["release", "a lease", "é-leasing, leas", "lea", "leaseholders"].into_iter());
        assert_eq!(starts.lines_with(b"leas"), [1, 2, 4]);
        assert_eq!(starts.lines_with(b"leaseholder"), [4]);
        assert!(starts.lines_with(b"z").is_empty());
    }
}
