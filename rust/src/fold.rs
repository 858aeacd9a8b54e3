//! Two ways of making different spellings equal. Sketches store their results: a change here needs
//! a new `sketch::format::VERSION`.

use std::ops::Range;

use unicode_normalization::char::decompose_compatible;

use crate::places::for_each_place;

/// What both folds do to an ASCII byte.
#[inline(always)]
fn fold_ascii(byte: u8) -> u8 {
    if byte == b'-' { b' ' } else { byte.to_ascii_lowercase() }
}

/// One character for all the cases of a letter.
pub fn fold_letter(letter: char) -> char {
    fn only(mut chars: impl ExactSizeIterator<Item = char>) -> Option<char> {
        if chars.len() == 1 { chars.next() } else { None }
    }
    let upper = only(letter.to_uppercase()).unwrap_or(letter);
    only(upper.to_lowercase()).unwrap_or(upper)
}

fn push_char(out: &mut Vec<u8>, character: char) {
    out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
}

/// Appends `text` without letter case. Invalid UTF-8 passes through.
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn fold_case(text: &[u8], out: &mut Vec<u8>) {
    if text.is_ascii() {
        return out.extend(text.iter().map(|&byte| fold_ascii(byte)));
    }
    for chunk in text.utf8_chunks() {
        for character in chunk.valid().chars() {
            if character.is_ascii() {
                out.push(fold_ascii(character as u8));
            } else {
                push_char(out, fold_letter(character));
            }
        }
        out.extend_from_slice(chunk.invalid());
    }
}

/// Appends `text` as assisted search compares it: JSON escapes decoded; without case or accents;
/// with straight quotes, and spaces for dashes. `changed` gets the places in `out` that did not come
/// from plain ASCII, since only there can it differ from [`fold_case`].
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn fold_spelling(text: &[u8], out: &mut Vec<u8>, changed: &mut Vec<Range<usize>>) {
    // The plain stretches are copied as they are, and folded all together at the end.
    let (first, mut copied) = (out.len(), 0);
    for_each_place(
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
                            2
                        }
                        _ => {
                            let (character, length) = decode(&text[at..]);
                            push_spelling(character, out);
                            length
                        }
                    };
                match changed.last_mut() {
                    Some(last) if last.end + 10 >= start => last.end = out.len(),
                    _ => changed.push(start..out.len()),
                }
            }
        },
    );
    out.extend_from_slice(&text[copied..]);
    out[first..].iter_mut().for_each(|byte| *byte = fold_ascii(*byte));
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
        _ => (text[..text.len().min(4)].utf8_chunks().next())
            .and_then(|chunk| chunk.valid().chars().next())
            .map(|character| (character, character.len_utf8())),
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
        let mut out = Vec::new();
        fold_spelling(text.as_bytes(), &mut out, &mut Vec::new());
        String::from_utf8(out).unwrap()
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
