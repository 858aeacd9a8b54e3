//! Files of settings, in which some name such as `password` or `api_key` is given a secret for its value.

use bstr::ByteSlice;
use regex_automata::meta::Regex;

use super::head::first_lines;

/// A bare `key` or `token` may be any kind of id, so it counts only in a file as small as a login's.
const LARGEST_LOGIN: usize = 4 << 10;
/// What people write where a secret is still to be filled in.
const PLACEHOLDERS: &[&str] =
    &["example", "changeme", "change_me", "your", "xxxx", "****", "...", "placeholder"];

pub fn set_a_secret(text: &[u8]) -> bool {
    let is_comment = |line: &[u8]| b"#;".contains(&line[0]) || line.starts_with(b"// ") || line == b"---";
    let mut lines = first_lines(text).filter(|line| !is_comment(line.trim_ascii_start())).peekable();
    // JSON may be all on one long line.
    let (first, has_lines) = (lines.peek().copied().unwrap_or(text), lines.peek().is_some());
    let is_json =
        first == b"[" || first.strip_prefix(b"[").unwrap_or(first).trim_ascii_start().starts_with(b"{");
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
    if !(has_lines && first.find_byteset(b"=:[@-").is_some() && are_settings(lines)) {
        return false;
    }
    let by_shape = regex!(
        r"(?m)^kind: Secret$(?s:.*)^(?:data|stringData):|^kind: Config$(?s:.*)^ +(?:token|client-key-data): "
        r#"|_token": ?"[\w.-]{6}"#
    );
    // A value ends at its quote, or where a comment begins.
    let pairs = regex!(r#"([\w.-]+)[ \t]*[=:][ \t]*["']?((?:[^"'\s]|[ \t]+[^"'\s#;])*)"#);
    by_shape.is_match(text) || has_secret(text, pairs)
}

/// Whether they are variables, sections or YAML. People start a line such as "Password: x" with a capital.
fn are_settings<'a>(mut lines: impl Iterator<Item = &'a [u8]>) -> bool {
    let setting = regex!(
        r"\A(?:(?:export |set |\$env:)?[\w./:@-]+\s*=|(?:- +)?[a-z][\w./-]*:(?: |\z)|[A-Z0-9]+_\w+: |\w+:\z|- \S+\z"
        r"|\[[^\]]+\]\z|set [-+]\w|@echo |[\]}],?\z)"
    );
    // YAML may have any text below a name that has no value on its own line.
    let mut is_in_a_block = false;
    lines.all(|line| {
        if is_in_a_block && line[0].is_ascii_whitespace() {
            return true;
        }
        is_in_a_block = line.ends_with(b":") || line.ends_with(b": |") || line.ends_with(b": >");
        setting.is_match(line.trim_ascii_start())
    })
}

/// `pairs` finds each name with its value.
fn has_secret(text: &[u8], pairs: &Regex) -> bool {
    if !regex!(r"(?i)pass|pwd|secret|token|key|://[^\s/]+@").is_match(text) {
        return false;
    }
    let is_small = text.len() <= LARGEST_LOGIN;
    // A household means to look up the wifi's password, or one that a note gives with no account.
    let is_a_note = is_small && !regex!(r"(?i)user|login|host|\bdb|database").is_match(text);
    let is_about_wifi = is_a_note && regex!(r"(?i)(?:\b|_)(?:ssid|wi-?fi|wlan)(?:\b|_)").is_match(text);
    let is_flat = is_a_note && !regex!(r"(?m)^[\[{< ]").is_match(text);
    pairs.captures_iter(text).any(|pair| {
        let part = |index| pair.get_group(index).map_or(&[][..], |span| text[span].trim_ascii());
        let (name, value) = (part(1), part(2));
        match kind_of(name, value) {
            SettingKind::Address(password) => is_filled_in(b"password", password),
            SettingKind::Password if is_about_wifi || is_flat && name.eq_ignore_ascii_case(b"password") => {
                false
            }
            SettingKind::Password => is_filled_in(name, value),
            SettingKind::Key => is_filled_in(name, value) && !regex!(r"\A[a-z-]+\z").is_match(value),
            SettingKind::Bare => is_small && is_random(value) && is_filled_in(name, value),
            SettingKind::Other => false,
        }
    })
}

enum SettingKind<'a> {
    /// One with this password in it.
    Address(&'a [u8]),
    Password,
    Key,
    /// A `key` or a `token`, with no word of what for.
    Bare,
    Other,
}

fn kind_of<'a>(name: &[u8], value: &'a [u8]) -> SettingKind<'a> {
    let key = regex!(
        r"(?:_TOKEN|(?i:secret|(?:api|secret|access|private|account|auth|license)[_.-]?key"
        r"|(?:access|refresh|o?auth|api|bearer|bot|session)[_.-]?token))\z"
    );
    if let Some(login) = regex!(r"\A\w[\w+]*://[^\s:/@]+:[^\s@/]+@").find(value) {
        SettingKind::Address(value[..login.end() - 1].rsplit_str(":").next().unwrap_or_default())
    } else if regex!(r"(?:(?i:passw(?:or)?d|pwd|\A(?:db_|smtp_)?pass)|_PASS)\z").is_match(name) {
        SettingKind::Password
    } else if key.is_match(name) {
        SettingKind::Key
    } else if name.eq_ignore_ascii_case(b"key") || name.eq_ignore_ascii_case(b"token") {
        SettingKind::Bare
    } else {
        SettingKind::Other
    }
}

fn is_random(value: &[u8]) -> bool {
    let has = |is: fn(&u8) -> bool| value.iter().any(is);
    regex!(r"\A[\w+/=.-]{20,}\z").is_match(value)
        && has(u8::is_ascii_digit)
        && (has(u8::is_ascii_uppercase) || value.iter().all(u8::is_ascii_hexdigit))
}

/// It is not a label such as "Password", a date, a reference to a variable, or a placeholder.
fn is_filled_in(name: &[u8], value: &[u8]) -> bool {
    let (lower, name) = (value.to_ascii_lowercase(), name.to_ascii_lowercase());
    regex!(r"\A[!-~&&[^$%<{\[(]][!-~&&[^(\[{]]{5,}\z").is_match(value)
        && !regex!(r"\A(?:[A-Z]?[a-z]+[:,;.?]?|\d{4}-\d\d-\d\d.*)\z").is_match(value)
        && !lower.ends_with(&name)
        && !PLACEHOLDERS.iter().any(|placeholder| lower.contains_str(placeholder))
}
