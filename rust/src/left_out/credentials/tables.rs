//! Tables of accounts and their passwords, as browsers and password managers export them.

use bstr::ByteSlice;

use super::head::first_lines;
use crate::left_out::reason::Why;

const PASSWORD_COLUMNS: &[&str] = &[
    "password",
    "pwd",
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
    "service",
    "account",
    "username",
    "user name",
    "user id",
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

pub fn are_password_columns<'a>(names: impl Iterator<Item = &'a str>) -> bool {
    // "Password / PIN" is one too, and "Password policy" is not.
    let plain = |name: &str| {
        let first = name.split('/').next().unwrap_or_default();
        first.trim_matches([' ', '"', '\'', '*']).to_lowercase().replace('_', " ")
    };
    let names: Vec<_> = names.map(plain).collect();
    [PASSWORD_COLUMNS, ACCOUNT_COLUMNS].iter().all(|known| names.iter().any(|name| known.contains(&&**name)))
}

pub fn password_table_at_the_top(text: &[u8]) -> Option<Why> {
    // A spreadsheet may have saved a title above the header. A sentence that lists the same words has no row.
    let mut lines = first_lines(text).peekable();
    (0..4).find_map(|_| {
        let (header, row) = (lines.next()?, lines.peek()?);
        let has_columns = |gap: &u8| {
            header.len() < 400
                && header.contains(gap)
                && (row.contains(gap) || row.starts_with(b"\""))
                && are_password_columns(header.to_str_lossy().split(*gap as char))
        };
        // Bars are those of a table in a page that has other text too.
        b",;\t|"
            .iter()
            .copied()
            .find(has_columns)
            .map(|gap| if gap == b'|' { Why::HoldsPasswords } else { Why::Passwords })
    })
}
