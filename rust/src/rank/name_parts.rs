//! The words that a name in camel case is made of.

use std::ops::Range;

use crate::text::{decode_spelling, for_each_byte_where};

/// A few neighbours together count too, as "RetryBackoff" does in "computeRetryBackoff".
const MOST_JOINED: usize = 3;

/// Where each is in `text`, which has its capitals. A word with no capital inside it has none.
pub fn name_parts(text: &[u8]) -> Vec<Range<usize>> {
    let is_small = |at: usize| text.get(at).is_some_and(u8::is_ascii_lowercase);
    // "URLs" is one word, and "HTTPServer" is two.
    let starts_part = |at: usize| {
        text[at].is_ascii_uppercase()
            && (is_small(at - 1)
                || text[at - 1].is_ascii_alphanumeric() && is_small(at + 1) && is_small(at + 2))
    };
    let (mut parts, mut end_of_name) = (Vec::new(), 1);
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric();
    for_each_byte_where(
        text,
        |byte| byte.is_ascii_uppercase(),
        |hump| {
            if hump >= end_of_name && starts_part(hump) {
                let start = hump - text[..hump].iter().rev().take_while(is_in_name).count();
                end_of_name = hump + text[hump..].iter().take_while(is_in_name).count();
                let humps = (hump..end_of_name).filter(|&at| starts_part(at));
                let edges: Vec<usize> = [start].into_iter().chain(humps).chain([end_of_name]).collect();
                for count in 1..=MOST_JOINED.min(edges.len() - 2) {
                    parts.extend(edges.windows(count + 1).map(|run| run[0]..run[count]));
                }
            }
        },
    );
    parts
}

/// Those of a corpus's line, folded and with a space after each.
pub fn name_parts_of_line(line: &[u8]) -> String {
    let (mut cased, mut parts) = (Vec::with_capacity(line.len()), String::new());
    decode_spelling(line, &mut cased, |_| {});
    for part in name_parts(&cased) {
        parts.extend(cased[part].iter().map(|byte| byte.to_ascii_lowercase() as char).chain([' ']));
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_cut_at_its_humps() {
        let parts = name_parts_of_line(br"Call\nThe parseHTTPResponse of URLs, utf8Decode or NASA");
        assert_eq!(parts, "parse http response parsehttp httpresponse utf8 decode ");
    }
}
