//! Two ways of making different spellings equal. Sketches store their results: a change here needs
//! a new `sketch::format::VERSION`.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use memchr::memmem;
use unicode_normalization::char::decompose_compatible;

use super::bitmask::{for_each_byte_where, for_each_pair_where};

/// What a sketch keeps of an ASCII byte: a letter without its case, a digit, or else a space.
#[inline(always)]
pub fn plain_byte(byte: u8) -> u8 {
    // With no branch, since what is left over from a vector loop would mispredict it.
    let mask = |holds: bool| (holds as u8).wrapping_neg();
    let letter = mask((byte | 0x20).wrapping_sub(b'a') < 26);
    let kept = mask(byte.wrapping_sub(b'0') < 10) | mask(byte >= 0x80);
    (byte & (letter | kept)) | (0x20 & !kept)
}

/// What turns a byte of [`decode_spelling`]'s output into one of [`fold_spelling`]'s.
#[inline(always)]
pub fn spelling_byte(byte: u8) -> u8 {
    if byte == b'-' { b' ' } else { byte.to_ascii_lowercase() }
}

/// One character for all the cases of a letter.
pub fn fold_letter(letter: char) -> char {
    if letter.is_ascii() {
        return letter.to_ascii_lowercase();
    }
    fn only(mut chars: impl ExactSizeIterator<Item = char>) -> Option<char> {
        if chars.len() == 1 { chars.next() } else { None }
    }
    let upper = only(letter.to_uppercase()).unwrap_or(letter);
    only(upper.to_lowercase()).unwrap_or(upper)
}

/// The letters outside ASCII that are a case of one inside it: the Kelvin sign and the long s.
pub const ODD_LETTERS: [&str; 2] = ["\u{212a}", "ſ"];

/// Whether `text` holds one of the [`ODD_LETTERS`].
pub fn has_odd_letters(text: &[u8]) -> bool {
    !text.is_ascii() && ODD_LETTERS.iter().any(|odd| memmem::find(text, odd.as_bytes()).is_some())
}

fn push_char(out: &mut Vec<u8>, character: char) {
    out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
}

/// Appends `text` as [`plain_byte`]s, and its other letters without case. Invalid UTF-8 passes through.
pub fn fold_case(text: &[u8], out: &mut Vec<u8>) {
    let (first, mut copied) = (out.len(), 0);
    for_each_byte_where(
        text,
        |byte| byte >= 0xC0,
        |at| {
            if let Some(character) = first_char(&text[at..]) {
                out.extend_from_slice(&text[copied..at]);
                push_char(out, fold_letter(character));
                copied = at + character.len_utf8();
            }
        },
    );
    out.extend_from_slice(&text[copied..]);
    out[first..].iter_mut().for_each(|byte| *byte = plain_byte(*byte));
}

/// `text` as assisted search compares it: JSON escapes decoded; without case or accents; with
/// straight quotes, and spaces for dashes.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+popcnt"))]
pub fn fold_spelling(text: &[u8]) -> Vec<u8> {
    let mut folded = Vec::with_capacity(text.len());
    decode_spelling(text, &mut folded, |_| {});
    folded.iter_mut().for_each(|byte| *byte = spelling_byte(*byte));
    folded
}

/// [`fold_spelling`], as a string.
pub fn folded(text: &[u8]) -> String {
    String::from_utf8(fold_spelling(text)).expect("the fold replaces invalid bytes")
}

/// Appends what [`fold_spelling`] gives, but with Latin capitals and hyphens still in it. `changed`
/// gets each place in `out` that came neither from plain ASCII nor from `\"`.
#[inline(always)]
pub fn decode_spelling(text: &[u8], out: &mut Vec<u8>, mut changed: impl FnMut(Range<usize>)) {
    let mut copied = 0;
    for_each_byte_where(
        text,
        |byte| (byte == b'\\') | (byte >= 0x80),
        #[inline(always)]
        |at| {
            if at >= copied {
                out.extend_from_slice(&text[copied..at]);
                let start = out.len();
                copied = at
                    + match text[at..] {
                        [b'\\', b'n', ..] => {
                            out.push(b'\n');
                            2
                        }
                        [b'\\', b'"', ..] => {
                            push_quote(out);
                            copied = at + 2;
                            return;
                        }
                        _ => {
                            let (character, length) = decode(&text[at..]);
                            push_decoded(character, out);
                            length
                        }
                    };
                changed(start..out.len());
            }
        },
    );
    out.extend_from_slice(&text[copied..]);
}

/// Whether a byte of folded text can come only from itself, its capital, a hyphen, or one of the
/// characters that [`for_each_respelling`] looks at.
pub fn is_written_plainly(byte: u8) -> bool {
    matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'/' | b'\\')
}

/// Calls `each` with every encoded character that may be part of `stretch` once `text` is folded. It
/// looks only at the character and its neighbours. `stretch` [`is_written_plainly`], after any opening quote.
#[inline(always)]
pub fn for_each_respelling(text: &[u8], stretch: &[u8], mut each: impl FnMut(usize)) {
    let is_encoded = |byte: u8| (byte == b'\\') | (byte >= 0x80);
    let same = |one: u8, other: u8| spelling_byte(one) == spelling_byte(other);
    let mut last_end = None;
    for_each_pair_where(
        text,
        |byte, next| (byte >= 0x80) | (byte == b'\\') & ((next == b'u') | (next == b't') | (next == b'r')),
        #[inline(always)]
        |at| {
            if last_end.is_some_and(|end| at < end) {
                return;
            }
            let (character, length) = decode(&text[at..]);
            let before = at.checked_sub(1).filter(|_| last_end != Some(at)).map(|at| text[at]);
            let after = text.get(at + length).copied().filter(|&byte| !is_encoded(byte));
            let agrees =
                |seen: Option<u8>, wanted: Option<&u8>| seen.zip(wanted).is_none_or(|(a, &b)| same(a, b));
            last_end = Some(at + length);
            let fits = match Folding::of(character) {
                Folding::Ascii(byte) => (0..stretch.len()).any(|index| {
                    same(stretch[index], byte)
                        && agrees(before, stretch[..index].last())
                        && agrees(after, stretch.get(index + 1))
                }),
                Folding::Foreign => stretch[0] == b'"' && agrees(after, stretch.get(1)),
                Folding::Unchanged => false,
                Folding::Other => true,
            };
            if fits {
                each(at);
            }
        },
    );
}

fn first_char(text: &[u8]) -> Option<char> {
    text[..text.len().min(4)].utf8_chunks().next()?.valid().chars().next()
}

/// The first character of `text`, which is an escape or not ASCII, and its length in bytes.
fn decode(text: &[u8]) -> (char, usize) {
    let unit = |at: usize| match text.get(at..at + 6)? {
        [b'\\', b'u', digits @ ..] => {
            digits.iter().try_fold(0, |sum, &digit| Some(sum * 16 + (digit as char).to_digit(16)? as u16))
        }
        _ => None,
    };
    let decoded = match text {
        [b'\\', b't' | b'r', ..] => Some((' ', 2)),
        [b'\\', escaped @ (b'\\' | b'/'), ..] => Some((*escaped as char, 2)),
        [b'\\', ..] => unit(0)
            .and_then(|first| char::decode_utf16([first, unit(6).unwrap_or(0)]).next()?.ok())
            .map(|character| (character, 6 * character.len_utf16()))
            .or(Some(('\\', 1))),
        _ => first_char(text).map(|character| (character, character.len_utf8())),
    };
    decoded.unwrap_or((char::REPLACEMENT_CHARACTER, 1))
}

/// wiki-18 doubles the quotes in its text.
#[inline(always)]
fn push_quote(out: &mut Vec<u8>) {
    if out.last() != Some(&b'"') {
        out.push(b'"');
    }
}

/// What folding makes of a character. Unicode's tables are slow, so each answer is kept.
#[derive(Clone, Copy)]
enum Folding {
    /// One byte that [`is_written_plainly`].
    Ascii(u8),
    /// It stays as it is, and is not ASCII.
    Unchanged,
    /// Something, but no such byte.
    Foreign,
    Other,
}

impl Folding {
    fn of(character: char) -> Folding {
        static KNOWN: [AtomicU8; 1 << 16] = [const { AtomicU8::new(0) }; 1 << 16];
        let Some(known) = KNOWN.get(character as usize) else { return Folding::Other };
        if known.load(Relaxed) == 0 {
            let mut out = Vec::new();
            push_cased(character, &mut out);
            let code = match out[..] {
                [byte] if is_written_plainly(byte) => byte,
                [0x80..=0xFF, ..] if out == character.to_string().as_bytes() => 1,
                [_, ..] if !out.iter().any(|&byte| is_written_plainly(byte)) => 2,
                _ => 3,
            };
            known.store(code, Relaxed);
        }
        match known.load(Relaxed) {
            1 => Folding::Unchanged,
            2 => Folding::Foreign,
            3 => Folding::Other,
            byte => Folding::Ascii(byte),
        }
    }
}

fn push_decoded(character: char, out: &mut Vec<u8>) {
    match Folding::of(character) {
        Folding::Ascii(byte) => out.push(byte),
        Folding::Unchanged => push_char(out, character),
        Folding::Foreign | Folding::Other => push_cased(character, out),
    }
}

fn push_cased(character: char, out: &mut Vec<u8>) {
    let start = out.len();
    push_spelling(character, out);
    if out.get(start).is_some_and(u8::is_ascii_lowercase) && character.is_uppercase() {
        out[start].make_ascii_uppercase();
    }
}

fn push_spelling(character: char, out: &mut Vec<u8>) {
    // Dashes and quotes are most of what English text encodes, and need no Unicode tables.
    let is_punctuation = |part| matches!(part, '\u{2012}'..='\u{2016}' | '\u{2018}'..='\u{201f}');
    let mut push =
        |part: char| match if part.is_ascii() || is_punctuation(part) { part } else { fold_letter(part) } {
            '"' | '“' | '”' | '„' | '‟' | '«' | '»' => push_quote(out),
            '‘' | '’' | '‚' | '‛' | 'ʼ' | 'ʻ' | '′' => out.push(b'\''),
            '\u{2010}'..='\u{2015}' | '−' => out.push(b' '),
            '\u{300}'..='\u{36f}' | '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}' => {}
            // The vowel marks of Hebrew and Arabic, and the stroke that only stretches an Arabic word.
            '\u{591}'..='\u{5bd}' | '\u{5bf}' | '\u{5c1}' | '\u{5c2}' | '\u{5c4}' | '\u{5c5}' | '\u{5c7}' => {
            }
            '\u{610}'..='\u{61a}' | '\u{640}' | '\u{64b}'..='\u{65f}' | '\u{670}' => {}
            '\u{6d6}'..='\u{6dc}' | '\u{6df}'..='\u{6e8}' | '\u{6ea}'..='\u{6ed}' => {}
            '\u{5be}' => out.push(b' '),
            '\u{671}' => push_char(out, '\u{627}'),
            // Letters that people type without their stroke, but that Unicode does not decompose.
            'ø' => out.push(b'o'),
            'ł' => out.push(b'l'),
            'đ' | 'ð' => out.push(b'd'),
            'ħ' => out.push(b'h'),
            'ß' => out.extend_from_slice(b"ss"),
            'æ' => out.extend_from_slice(b"ae"),
            'œ' => out.extend_from_slice(b"oe"),
            'þ' => out.extend_from_slice(b"th"),
            other => push_char(out, other),
        };
    if character.is_ascii() || is_punctuation(character) {
        push(character)
    } else {
        decompose_compatible(character, push)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelling(text: &str) -> String {
        String::from_utf8(fold_spelling(text.as_bytes())).unwrap()
    }

    #[test]
    fn spellings_meet_wherever_they_fall_in_a_chunk() {
        for (text, folded) in [
            (r"\u00c9ric", "eric"),
            ("E\u{301}ric", "eric"),
            ("الْمَكْتَـبَة", "المكتبة"),
            ("בֵּית־הַסֵּפֶר", "בית הספר"),
            ("Łódź–Straße’s", "lodz strasse's"),
            (r#"\"\"İzmir\"\"\n"#, "\"izmir\"\n"),
            (r"\ud83d\ude00 \\u00e9 \u12 \ud83d", r"😀 \u00e9 \u12 \ud83d"),
        ] {
            for padding in 0..70 {
                let (before, after) = ("X".repeat(padding), "Y".repeat(70 - padding));
                let expected = format!("{}{folded}{}", before.to_lowercase(), after.to_lowercase());
                assert_eq!(spelling(&format!("{before}{text}{after}")), expected);
            }
        }
    }

    #[test]
    fn case_folding_joins_what_ripgrep_joins() {
        let mut out = Vec::new();
        fold_case("\u{212a}ſΣςÉ".as_bytes(), &mut out);
        assert_eq!(out, "ksσσé".as_bytes());
    }
}
