//! The names of files that hold secrets, whatever is in them.

use std::ffi::OsStr;

use crate::left_out::reason::Why;

const KEY_STORES: &[&str] = &["p12", "pfx", "jks", "keystore", "ppk", "p8"];
const PASSWORD_STORES: &[&str] =
    &["kdbx", "kdb", "1pux", "1pif", "psafe3", "keychain", "keychain-db", "htpasswd"];
const PASSWORD_MANAGERS: &[&str] =
    &["bitwarden", "lastpass", "1password", "dashlane", "keepass", "nordpass", "roboform", "keeper"];
const SECRET_TYPES: &[&str] =
    &["env", "envrc", "secret", "secrets", "tfstate", "netrc", "pgpass", "publishsettings"];
const SECRET_NAMES: &[&str] =
    &["_netrc", "pgpass.conf", "master.key", ".git-credentials", ".npmrc", ".pypirc"];
/// `secrets.md` may be a guide and `secrets.rs` a program, whereas a file of these types holds values.
const SETTINGS_TYPES: &[&str] =
    &["json", "yaml", "yml", "toml", "ini", "cfg", "conf", "properties", "xml", "plist", "tfvars", "edn"];
const TEXT_TYPES: &[&str] = &["", "txt", "csv", "tsv"];
const OFFICE_TYPES: &[&str] = &["xlsx", "xls", "ods", "docx", "odt", "rtf"];
const COPY_TYPES: &[&str] =
    &["bak", "backup", "old", "orig", "local", "dev", "prod", "production", "staging"];
/// `.env.example` shows which settings there are, whereas `.env.test` holds their values.
const TEMPLATE_TYPES: &[&str] = &["example", "sample", "template", "dist"];

const PASSWORDS: &[&str] = &["passwords", "password", "passwörter", "contraseñas", "wachtwoorden"];
/// "My passwords 2023" is a list of them, and "Password policy" and "Wifi password" are notes.
const IDLE_WORDS: &[&str] = &[
    "my", "our", "all", "old", "new", "list", "copy", "backup", "export", "saved", "work", "home", "chrome",
    "edge",
];

pub fn by_name(folder: &OsStr, name: &OsStr) -> Option<Why> {
    let name = name.to_string_lossy();
    let name =
        if name.bytes().any(|byte| byte.is_ascii_uppercase()) { name.to_lowercase().into() } else { name };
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
    if PASSWORD_STORES.contains(&kind) {
        return Some(Why::Passwords);
    }
    let (is_settings, is_text) = (SETTINGS_TYPES.contains(&kind), TEXT_TYPES.contains(&kind));
    let is_list = is_settings || is_text || OFFICE_TYPES.contains(&kind);
    let is_secret = |word: &str| matches!(word, "secret" | "secrets" | "credentials" | "creds");
    let (mut words, parts) = (stem.split(['.', '-', '_']), stem.split('.'));
    let is_named_so = SECRET_TYPES.contains(&kind)
        || SECRET_NAMES.contains(&rest)
        || rest.starts_with(".vault") && rest.contains("pass")
        || rest.starts_with('.') && (rest.ends_with("_history") || rest.ends_with("-token"))
        || rest == "kubeconfig" || kind == "kubeconfig" || rest == "config" && folder == ".kube"
        || rest == "config.json" && folder == ".docker"
        || rest == "env" && rest != name
        || rest.starts_with(".env.") && !TEMPLATE_TYPES.contains(&kind)
        // "db-secrets.yaml" and "secrets.prod.json" count, and "trade secrets.txt" and "Credentials.docx" do not.
        || is_settings && parts.filter(|part| !part.is_empty()).take(1).chain(words.next_back()).any(is_secret)
        || is_text && (is_secret(stem) || stem.ends_with("recovery-codes"))
        || kind == "h" && stem.ends_with("secrets")
        || (is_settings || is_text) && (folder == "secrets" || folder == ".secrets")
        || is_list && is_list_of_passwords(stem)
        || kind == "txt" && stem == "logins"
        || kind == "md" && matches!(stem, "passwords" | "my passwords");
    is_named_so.then_some(Why::SecretName)
}

fn is_list_of_passwords(stem: &str) -> bool {
    let words = stem.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty());
    let mut telling = words.filter(|word| !IDLE_WORDS.contains(word));
    telling.next().is_some_and(|word| PASSWORDS.contains(&word)) && telling.next().is_none()
        || stem.contains("export")
            && stem
                .split(['_', '-', ' ', '.'])
                .any(|word| PASSWORD_MANAGERS.iter().any(|name| word.starts_with(name)))
}
