//! Tells a file of keys, passwords or tokens from a document that speaks of them.
//!
//! A guide to cloud credentials quotes every format here, so content counts only where the whole file has
//! the format. A private key is the exception, and counts wherever it stands.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ffi::OsStr;
use std::fs::OpenOptions;
use std::io::Read;
use std::ops::Range;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::LazyLock;

use bstr::ByteSlice;
use encoding_rs::{Encoding, UTF_8};
use regex_automata::meta::Regex;
use regex_automata::util::syntax::Config;

use super::Why;

/// A file's format shows in this much of its start.
const HEAD: usize = 16 << 10;
/// A key is sought this far into a text file.
const MOST_READ: usize = 1 << 20;
const LONGEST_KEY: usize = 20 << 10;

const KEY_STORES: &[&str] = &["p12", "pfx", "jks", "keystore", "ppk", "p8"];
const PASSWORD_STORES: &[&str] =
    &["kdbx", "kdb", "1pux", "1pif", "psafe3", "keychain", "keychain-db", "htpasswd"];
const SECRET_TYPES: &[&str] =
    &["env", "envrc", "secret", "secrets", "tfstate", "netrc", "pgpass", "publishsettings"];
const SECRET_NAMES: &[&str] =
    &["_netrc", "pgpass.conf", "master.key", ".git-credentials", ".npmrc", ".pypirc"];
/// `secrets.md` may be a guide and `secrets.rs` a program, whereas a file of these types holds values.
const SETTINGS_TYPES: &[&str] =
    &["json", "yaml", "yml", "toml", "ini", "cfg", "conf", "properties", "xml", "plist", "tfvars", "edn"];
const LIST_TYPES: &[&str] = &["", "txt", "csv", "tsv", "xlsx", "xls", "ods", "docx", "odt", "rtf"];
const COPY_TYPES: &[&str] =
    &["bak", "backup", "old", "orig", "local", "dev", "prod", "production", "staging"];

const PASSWORD_COLUMNS: &[&str] = &[
    "password",
    "login password",
    "secret access key",
    "passwort",
    "kennwort",
    "mot de passe",
    "contraseña",
    "wachtwoord",
];
const ACCOUNT_COLUMNS: &[&str] = &[
    "url",
    "website",
    "web site",
    "site",
    "username",
    "user name",
    "user",
    "email",
    "login",
    "login name",
    "login uri",
    "login username",
    "access key id",
    "benutzername",
    "identifiant",
    "usuario",
    "gebruikersnaam",
];

macro_rules! regex {
    ($($part:literal)+) => {{
        static COMPILED: LazyLock<Regex> = LazyLock::new(|| {
            let bytewise = Config::new().unicode(false).utf8(false).crlf(true);
            Regex::builder().syntax(bytewise).build(concat!($($part),+)).expect("it is a regex")
        });
        &*COMPILED
    }};
}

pub fn by_name(name: &OsStr) -> Option<Why> {
    let name = name.to_string_lossy();
    let name = if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
        name.to_ascii_lowercase().into()
    } else {
        name
    };
    let mut rest = name.trim_end_matches('~');
    let (stem, kind) = loop {
        match rest.rsplit_once('.') {
            Some((stem, kind)) if COPY_TYPES.contains(&kind) => rest = stem,
            parts => break parts.unwrap_or((rest, "")),
        }
    };
    if KEY_STORES.contains(&kind) || matches!(rest, "id_rsa" | "id_dsa" | "id_ecdsa" | "id_ed25519") {
        return Some(Why::PrivateKey);
    }
    let (is_settings, is_list) = (SETTINGS_TYPES.contains(&kind), LIST_TYPES.contains(&kind));
    if PASSWORD_STORES.contains(&kind) || (is_settings || is_list) && stem == "passwords" {
        return Some(Why::Passwords);
    }
    let is_secret = |word: &str| matches!(word, "secret" | "secrets" | "credentials" | "creds");
    // "db-secrets.yaml" and "secrets.prod.json" count, and "trade secrets.txt" does not.
    let is_named_so = if is_settings {
        let first_part = stem.split('.').find(|part| !part.is_empty()).unwrap_or_default();
        is_secret(first_part) || stem.rsplit(['.', '-', '_']).next().is_some_and(is_secret)
    } else {
        // A CV's folder may have a "Credentials.docx".
        matches!(kind, "" | "txt" | "csv") && is_secret(stem)
    };
    (is_named_so || SECRET_TYPES.contains(&kind) || SECRET_NAMES.contains(&rest)).then_some(Why::Credentials)
}

/// A file that cannot be read holds nothing that a search could show. Knowing its `size` saves a read.
pub fn in_file(path: &Path, size: u64) -> Option<Why> {
    thread_local!(static BUFFER: RefCell<Vec<u8>> = RefCell::new(vec![0; MOST_READ]));
    let mut file = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK).open(path).ok()?;
    BUFFER.with_borrow_mut(|bytes| {
        let (mut length, mut wanted) = (0, HEAD);
        while (length as u64) < size && length < wanted {
            match file.read(&mut bytes[length..wanted]) {
                Ok(0) | Err(_) => break,
                Ok(count) => length += count,
            }
            if length == HEAD && (Encoding::for_bom(bytes).is_some() || !bytes[..HEAD].contains(&0)) {
                wanted = MOST_READ;
            }
        }
        in_bytes(&bytes[..length])
    })
}

pub fn in_bytes(bytes: &[u8]) -> Option<Why> {
    let bytes = &bytes[..bytes.len().min(MOST_READ)];
    let text: Cow<[u8]> = match Encoding::for_bom(bytes) {
        None => bytes.into(),
        Some((encoding, mark)) if encoding == UTF_8 => bytes[mark..].into(),
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
    };
    let head = text[..text.len().min(HEAD)].trim_ascii_start();
    if is_key_file(head) {
        Some(Why::PrivateKey)
    } else if is_password_export(head) {
        Some(Why::Passwords)
    } else if is_credentials_file(head) {
        Some(Why::Credentials)
    } else {
        private_keys_in(&text).next().map(|_| Why::HoldsKey)
    }
}

/// Each from its first line to its last. One that stands in for a key, as in a guide, is none.
pub fn private_keys_in(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let cues = regex!("PRIVATE KEY|AGE-SECRET-KEY-1|PrivateKey *=|client-key-data:|Private-Lines:");
    cues.find_iter(text).filter_map(|cue| {
        // Between its lines may stand JSON's escapes, the quotes of source code or the marks of a reply.
        let armoured = regex!(
            r#"\APRIVATE KEY(?: BLOCK)? ?-{4,5}(?:(?:\s|\\+[nr]|<br ?/?>|["'+,>#*])+"#
            r#"(?:(?:Proc-Type|DEK-Info): \S+?|(?:Version|Comment): [^\n]*?))*"#
            r#"(?:\s|\\+[nr]|<br ?/?>|["'+,>#*])*(?:[A-Za-z0-9+=]|\\?/){32}"#
            r#"(?:(?s:.*?)-{4,5} ?END [A-Z0-9 ]*-{4,5}|(?:\s*[A-Za-z0-9+/=]{16,})*)"#
        );
        let on_a_line = regex!(
            r"\A(?:AGE-SECRET-KEY-1[0-9A-Z]{58}|(?:PrivateKey *=|client-key-data:) *[A-Za-z0-9+/]{43,}=*"
            r"|Private-Lines: \d+(?:\s+[A-Za-z0-9+/=]{16,})+)"
        );
        let rest = &text[cue.start()..text.len().min(cue.start() + LONGEST_KEY)];
        let line = &text[cue.start().saturating_sub(40)..cue.start()];
        let (before, found) = match regex!(r"-{4,5} ?BEGIN [A-Z0-9 ]*\z").find(line) {
            Some(opening) => (opening.len(), armoured.find(rest)?),
            None => (0, on_a_line.find(rest)?),
        };
        let is_example = rest[..found.end().min(200)].contains_str("EXAMPLE");
        (!is_example).then(|| cue.start() - before..cue.start() + found.end())
    })
}

fn is_key_file(head: &[u8]) -> bool {
    if !matches!(head.first(), Some(b'-' | b'P' | 0x30)) {
        return false;
    }
    // The last three are a key in DER: as PKCS #1, as PKCS #8 and as SEC 1.
    regex!(
        r"\A(?:-{4,5} ?BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File-\d"
        r"|(?s:\x30\x82..\x02\x01\x00\x02\x82|\x30(?:\x82.|\x81)?.\x02\x01\x00\x30.\x06"
        r"|\x30\x81?.\x02\x01\x01\x04[\x20\x30\x42]))"
    )
    .is_match(head)
}

/// Whether columns of these names hold accounts with their passwords.
pub fn are_password_columns<'a>(names: impl Iterator<Item = &'a str>) -> bool {
    let plain = |name: &str| name.trim_matches([' ', '"', '\'', '\r']).to_lowercase().replace('_', " ");
    let names: Vec<_> = names.map(plain).collect();
    [PASSWORD_COLUMNS, ACCOUNT_COLUMNS].iter().all(|known| names.iter().any(|name| known.contains(&&**name)))
}

fn is_password_export(head: &[u8]) -> bool {
    if head.starts_with(b"<") {
        return head[..head.len().min(200)].contains_str("<KeePassFile");
    }
    if is_json(head) {
        let has_password = regex!(r#"(?i)"(?:encrypted)?password"\s*:\s*"[^"]"#).is_match(head);
        let site = regex!(
            r#"(?i)"(?:ur[il]|origin|hostname)"\s*:\s*"https?://|"(?:login|appId)"\s*:\s*(?:\{|"[0-9a-f-]{36})"#
        );
        return has_password && site.is_match(head);
    }
    // A spreadsheet may have saved a title above the header. A sentence that lists the same words has no row.
    let mut lines =
        head.split(|&byte| byte == b'\n' || byte == b'\r').filter(|line| !line.is_empty()).peekable();
    (0..4).any(|_| {
        let (Some(header), Some(row)) = (lines.next(), lines.peek()) else { return false };
        let has_columns = |gap: u8| {
            header.contains(&gap)
                && row.contains(&gap)
                && are_password_columns(header.to_str_lossy().split(gap as char))
        };
        header.len() < 400 && b",;\t".iter().copied().any(has_columns)
    })
}

fn is_json(head: &[u8]) -> bool {
    head.starts_with(b"{")
        || head.strip_prefix(b"[").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"{"))
}

fn is_credentials_file(head: &[u8]) -> bool {
    if is_json(head) {
        return regex!(
            r#"(?i)"(?:client_?secret|refresh_?token|(?:aws_)?secret_?access_?key|private_key_id)"\s*:\s*"[^"\s]{8,}""#
            r#"|"type"\s*:\s*"service_account"|"auths"\s*:\s*\{\s*""#
        )
        .is_match(head);
    }
    let is_comment = |line: &&[u8]| line.is_empty() || b"#;".contains(&line[0]) || *line == b"---";
    let mut lines = head.lines().map(<[u8]>::trim_ascii).filter(|line| !is_comment(line)).peekable();
    let Some(&first) = lines.peek() else { return false };
    if first.starts_with(b"apiVersion:") || first.starts_with(b"kind:") {
        return regex!(r"(?m)^kind: (?:Secret|Config)$").is_match(head)
            && regex!(r"(?m)^(?:data|stringData):|^ +(?:token|password|client-key-data): ").is_match(head);
    }
    if first.starts_with(b"machine ") || first.starts_with(b"http") {
        return regex!(r"(?m)^machine \S+\s+login \S+\s+password \S|^https?://[^\s:/]+:[^\s@/]+@\S+$")
            .is_match(head);
    }
    if !(first.contains(&b'=') || first.starts_with(b"[")) {
        return false;
    }
    // What is left is a file of variables or of sections. The head's last line may be cut short.
    let is_setting = regex!(r"\A(?:(?:export|set) +)?[\w.-]+\s*=|\A\[[^\]]+\]\z");
    let secret = regex!(
        r"(?m)^[ \t]*(?:(?:export|set) +)?(?:(?i:(?:aws_)?secret_access_key|client_secret|secret_key)"
        r#"|\w*(?:SECRET|PASSWORD|PASSWD|TOKEN|(?:API|SECRET|ACCESS|PRIVATE)_?KEY))[ \t]*=[ \t]*["']?[^\s"'$<{(]{6}"#
    );
    while let Some(line) = lines.next() {
        if !is_setting.is_match(line) && (head.len() < HEAD / 2 || lines.peek().is_some()) {
            return false;
        }
    }
    secret.is_match(head)
}
