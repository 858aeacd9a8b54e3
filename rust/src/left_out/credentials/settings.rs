//! Files of settings, in which some name such as `password` or `api_key` is given a secret for its value.

use bstr::ByteSlice;
use regex_automata::meta::Regex;

use super::first_lines;

/// A bare `key` or `token` may be any kind of id, so it counts only in a file as small as a login's.
const LARGEST_LOGIN: usize = 4 << 10;
/// What people write where a secret is still to be filled in.
const PLACEHOLDERS: &[&str] =
    &["example", "changeme", "change_me", "your", "xxxx", "****", "...", "placeholder"];

pub fn set_a_secret(text: &[u8]) -> bool {
    let is_comment = |line: &&[u8]| b"#;".contains(&line[0]) || line.starts_with(b"// ") || *line == b"---";
    let mut lines = first_lines(text).filter(|line| !is_comment(line)).peekable();
    // JSON may be all on one long line.
    let first = lines.peek().copied().unwrap_or(text);
    let is_json = first.starts_with(b"{") || matches!(first, b"[") || first.starts_with(b"[{");
    if is_json {
        let by_shape = regex!(
            r#""type"\s*:\s*"service_account"|"auths"\s*:\s*\{\s*"|"designation"\s*:\s*"password""#
            r#"|"encrypted"\s*:\s*false,\s*"folders"|AccountKey=[\w+/]{30}"#
        );
        let is_web_key = text.contains_str("\"kty\"") && regex!(r#""d"\s*:\s*""#).is_match(text);
        return is_web_key
            || by_shape.is_match(text)
            || has_secret(text, regex!(r#""([\w.-]+)"\s*:\s*"([^"]*)"#));
    }
    if first.starts_with(b"<") {
        let is_data = regex!(r"\A<(?:\?xml|KeePassFile|RSAKeyValue)").is_match(first);
        return is_data
            && (regex!("<KeePassFile|</Modulus>(?s:.*)<D>").is_match(text)
                || has_secret(text, regex!(r#"<(\w+)(?: [^<>]*)?>([^<>]*)"#)));
    }
    if first.starts_with(b"machine ") || first.starts_with(b"http") && first.contains(&b'@') {
        return regex!(r"(?m)^machine \S+\s+login \S+\s+password \S|^https?://[^\s:/]+:[^\s@/]+@\S+$")
            .is_match(text);
    }
    // What is left is variables, sections or YAML. People start a line such as "Password: x" with a capital.
    let is_setting = |line: &[u8]| {
        regex!(
            r"\A(?:(?:export |set |\$env:)?[\w./:@-]+\s*=|(?:- +)?[a-z][\w./-]*:(?: |\z)|[A-Z0-9]+_\w+: |- \S+\z"
            r"|\[[^\]]+\]\z|set [-+]\w|@echo |[\]}],?\z)"
        )
        .is_match(line)
    };
    if !(first.find_byteset(b"=:[@-").is_some() && lines.all(is_setting)) {
        return false;
    }
    regex!(r"(?m)^kind: Secret$(?s:.*)^(?:data|stringData):|^kind: Config$(?s:.*)^ +(?:token|client-key-data): |_token\x22: ?\x22[\w.-]{6}")
        .is_match(text)
        || has_secret(text, regex!(r#"(?m)([\w.-]+)[ \t]*[=:][ \t]*["']?([^"'\r\n]*)"#))
}

/// `pairs` finds each name with its value.
fn has_secret(text: &[u8], pairs: &Regex) -> bool {
    let may_have_one = regex!(r"(?i)pass|pwd|secret|token|key|://[^\s/]+@");
    may_have_one.is_match(text)
        && pairs.captures_iter(text).any(|pair| {
            let part = |index| pair.get_group(index).map_or(&[][..], |span| text[span].trim_ascii());
            is_secret(part(1), part(2), text)
        })
}

fn is_secret(name: &[u8], value: &[u8], text: &[u8]) -> bool {
    if let Some(login) = regex!(r"\A\w[\w+]*://[^\s:/@]+:[^\s@/]+@").find(value) {
        let password = value[..login.end() - 1].rsplit_str(":").next().unwrap_or_default();
        return is_filled_in(b"password", password);
    }
    if regex!(r"(?i)(?:passw(?:or)?d|(?:\A|[_.-])(?:pass|pwd))\z").is_match(name) {
        // A household means to look up the wifi's password, or one that a note gives with no account.
        let is_in_a_note = name.eq_ignore_ascii_case(b"password")
            && !regex!(r"(?im)^[\[{< ]|user|login|host").is_match(text);
        return is_filled_in(name, value) && !is_in_a_note && !regex!(r"(?i)ssid|wi-?fi|wlan").is_match(text);
    }
    let named = regex!(
        r"(?:_TOKEN|(?i:secret|(?:api|secret|access|private|account|auth|license)[_.-]?key"
        r"|(?:access|refresh|o?auth|api|bearer|bot|session)[_.-]?token))\z"
    );
    if named.is_match(name) {
        return is_filled_in(name, value);
    }
    matches!(&*name.to_ascii_lowercase(), b"key" | b"token")
        && text.len() <= LARGEST_LOGIN
        && regex!(r"\A[\w+/=.-]{20,}\z").is_match(value)
        && value.iter().any(u8::is_ascii_digit)
        && is_filled_in(name, value)
}

/// It is not a label such as "Password", a reference to a variable, or a placeholder.
fn is_filled_in(name: &[u8], value: &[u8]) -> bool {
    let (lower, name) = (value.to_ascii_lowercase(), name.to_ascii_lowercase());
    regex!(r"\A[!-~&&[^$%<{\[(]][!-~&&[^(\[{]]{5,}\z").is_match(value)
        && !regex!(r"\A[A-Z]?[a-z]+[:,;]?\z").is_match(value)
        && !lower.ends_with(&name)
        && !PLACEHOLDERS.iter().any(|placeholder| lower.contains_str(placeholder))
}
