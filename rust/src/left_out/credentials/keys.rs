//! Private keys, and the tokens that providers mark with a prefix of their own.

use std::ops::Range;

use bstr::ByteSlice;

const LONGEST_KEY: usize = 20 << 10;

pub fn is_key_file(text: &[u8]) -> bool {
    // The last three are a key in DER: as PKCS #1, as PKCS #8 and as SEC 1.
    matches!(text.first(), Some(b'-' | b'P' | 0x30))
        && regex!(
            r"\A(?:-{4,5} ?BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File-\d"
            r"|(?s:\x30\x82..\x02\x01\x00\x02\x82|\x30(?:\x82.|\x81)?.\x02\x01\x00\x30.\x06"
            r"|\x30\x81?.\x02\x01\x01\x04[\x20\x30\x42]))"
        )
        .is_match(text)
}

/// Each from its first line to its last. One that stands in for a key, as in a guide, is none.
pub fn keys_in(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let cues = regex!(
        "PRIVATE KEY|OpenVPN Static|AGE-SECRET-KEY|PrivateKey *=|Private-Lines:|LS0tLS1CRUdJTi"
        "|gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_live_|xox[bp]-|npm_|pypi-|hf_"
        "|aws_secret_access_key|AWS_SECRET_ACCESS_KEY"
    );
    let mut end = 0;
    cues.find_iter(text).filter_map(move |cue| {
        let (before, rest) = text[..text.len().min(cue.start() + LONGEST_KEY)].split_at(cue.start());
        let (opening, length) = match &text[cue.range()] {
            b"PRIVATE KEY" | b"OpenVPN Static" => armoured(before, rest)?,
            _ if before.last().is_some_and(u8::is_ascii_alphanumeric) => return None,
            _ => (0, unarmoured(rest)?),
        };
        let key = cue.start() - opening..cue.start() + length;
        let is_new = key.start >= end && !rest[..length.min(200)].contains_str("EXAMPLE");
        is_new.then(|| (end = key.end, key).1)
    })
}

/// How far a key in PEM's form reaches into what is `before` its label, and into the `rest`.
fn armoured(before: &[u8], rest: &[u8]) -> Option<(usize, usize)> {
    let opening = regex!(r"-{4,5} ?BEGIN [A-Z0-9 ]*\z").find(&before[before.len().saturating_sub(40)..])?;
    // Between its lines may stand escapes, tags, or the marks of a comment, a string or a reply.
    let key = regex!(
        r"\A[\w ]+-{4,5}(?:[^\w]|\\+(?:[nr]|par)|</?\w+ ?/?>|(?:Proc-Type|DEK-Info): \S+?|(?:Version|Comment): .*?)*"
        r"(?:[A-Za-z0-9+=]|\\?/){32}"
        r"(?:(?s:.*?)-{4,5} ?END [\w ]*-{4,5}|(?:\W*[A-Za-z0-9+/=]{16,})*)"
    );
    Some((opening.len(), key.find(rest)?.end()))
}

fn unarmoured(rest: &[u8]) -> Option<usize> {
    // Nearly every cue is a word such as "sk-learn", and need not wait for the pattern to be compiled.
    if !rest.iter().take(90).any(u8::is_ascii_digit) {
        return None;
    }
    let key = regex!(
        r"\A(?:AGE-SECRET-KEY-1[0-9A-Z]{58}|PrivateKey *= *[A-Za-z0-9+/]{43}="
        r"|Private-Lines: \d+(?:\s+[A-Za-z0-9+/=]{16,})+"
        // A key in PEM's form that has been put in base64 once more.
        r"|LS0tLS1CRUdJTi(?:BQUklWQVRF|BSU0EgUFJJ|BFQyBQUklW|BPUEVOU1NI)(?:\s*[A-Za-z0-9+/=]{16,})+)"
    );
    let token = regex!(
        r"\A(?:(?:gh[pousr]|npm|hf|[sr]k_live)_[A-Za-z0-9]{24,}|(?:github_pat_|glpat-|sk-|xox[bp]-|pypi-)[\w-]{20,}"
        r#"|(?i:aws_secret_access_key) *[=:] *["']?[A-Za-z0-9/+]{40})"#
    );
    // An address or a part number such as "sk-2024-BLUE-LARGE-COTTON" is made of short words.
    let is_random = |token: &[u8]| {
        token.split(|byte| b"-_".contains(byte)).any(|run| run.len() >= 16)
            && [u8::is_ascii_digit, u8::is_ascii_uppercase].iter().all(|is| token.iter().any(is))
    };
    key.find(rest)
        .or_else(|| token.find(rest).filter(|found| is_random(&rest[found.range()])))
        .map(|found| found.end())
}
