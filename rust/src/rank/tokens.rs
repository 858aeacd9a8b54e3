//! Cuts folded text into words.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Script {
    /// Digits count as this.
    Latin,
    /// Any other that puts spaces between its words.
    Spaced,
    /// Runs of this many characters stand in for words.
    Unspaced(usize),
}

/// `None` for what parts words.
#[inline(always)]
pub fn script(character: char) -> Option<Script> {
    if character.is_ascii() {
        character.is_ascii_alphanumeric().then_some(Script::Latin)
    } else {
        script_beyond_ascii(character)
    }
}

fn script_beyond_ascii(character: char) -> Option<Script> {
    match character {
        _ if !character.is_alphanumeric() && !is_combining_mark(character) => None,
        // The later two, which Vietnamese is written with, are not left in folded text.
        '\u{80}'..='\u{2af}' | '\u{300}'..='\u{36f}' | '\u{1e00}'..='\u{1eff}' => Some(Script::Latin),
        // Kana and Han.
        '\u{3005}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}' => {
            Some(Script::Unspaced(2))
        }
        // Thai, Lao, Tibetan, Burmese and Khmer.
        '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' => Some(Script::Unspaced(3)),
        // Korean joins particles to its words, and the fold takes its syllables apart.
        '\u{1100}'..='\u{11ff}' => Some(Script::Unspaced(4)),
        _ => Some(Script::Spaced),
    }
}

/// The runs of one script.
pub fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let start = from + text[from..].find(|character| script(character).is_some())?;
        from = token_end(text, start);
        Some(start..from)
    })
}

pub fn token_end(text: &str, start: usize) -> usize {
    let kind = text[start..].chars().next().and_then(script);
    text[start..].find(|character| script(character) != kind).map_or(text.len(), |length| start + length)
}

/// Of the token that goes on at `at`. `None` if that is far back, as it is in no word.
pub fn token_start(text: &str, at: usize) -> Option<usize> {
    const MOST_BYTES_BACK: usize = 12;
    (at.saturating_sub(MOST_BYTES_BACK)..=at)
        .rev()
        .find(|&at| text.is_char_boundary(at) && starts_token(text, at))
}

pub fn starts_token(text: &str, at: usize) -> bool {
    text[..at].chars().next_back().and_then(script) != text[at..].chars().next().and_then(script)
}

/// A word that is not folded, in lower case and with its marks composed.
pub fn with_marks(word: &str) -> String {
    word.nfc().flat_map(char::to_lowercase).collect()
}

/// A token itself, or the overlapping runs that stand in for its words.
pub fn pieces(text: &str, token: Range<usize>) -> Vec<Range<usize>> {
    let Some(Script::Unspaced(size)) = text[token.clone()].chars().next().and_then(script) else {
        return vec![token];
    };
    let starts = text[token.clone()].char_indices().map(|(at, _)| token.start + at);
    let edges: Vec<usize> = starts.chain([token.end]).collect();
    edges.windows(edges.len().min(size + 1)).map(|run| run[0]..run[run.len() - 1]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_without_spaces_is_cut_into_overlapping_runs() {
        let text = "ec2's 賃貸契約2023年, договор";
        let cut: Vec<_> = tokens(text).flat_map(|token| pieces(text, token)).map(|at| &text[at]).collect();
        assert_eq!(cut, ["ec2", "s", "賃貸", "貸契", "契約", "2023", "年", "договор"]);
    }
}
