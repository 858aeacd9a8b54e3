//! A line as the ranker reads it. It takes a line apart as `grepseek.Passage` does.

use std::collections::BTreeMap;
use std::hash::Hasher;

use serde_json::value::RawValue;
use twox_hash::XxHash3_64;

use super::folded;

/// All of its text is folded.
#[derive(Default)]
pub struct Record {
    pub title: String,
    /// The headings above a document's passage, and what describes the table that it starts in.
    pub headings: String,
    pub body: String,
    pub path: String,
    /// It is the first passage of a document.
    pub is_first: bool,
    /// The same for lines that differ only in their ids.
    pub identity: u64,
    /// The same for the passages of one file or article, and for those of one page of it.
    pub document: u64,
    pub page: u64,
}

impl Record {
    pub fn new(line: &[u8]) -> Record {
        let line = String::from_utf8_lossy(line);
        let line = line.trim_start_matches('\u{feff}').trim_end();
        Record::of_json(line).unwrap_or_else(|| {
            let identity = hash([line]);
            Record {
                body: folded(line.as_bytes()),
                identity,
                document: identity,
                page: identity,
                ..Record::default()
            }
        })
    }

    fn of_json(line: &str) -> Option<Record> {
        let fields: BTreeMap<&str, &RawValue> = serde_json::from_str(line).ok()?;
        let raw = |key: &str| fields.get(key).map_or("", |value| value.get());
        // The fold decodes JSON's escapes.
        let text = |key: &str| Some(folded(raw(key).strip_prefix('"')?.strip_suffix('"')?.as_bytes()));
        let (title, mut body) = match text("contents") {
            Some(contents) => match contents.split_once('\n') {
                Some((title, body)) => (title.to_string(), body.to_string()),
                None => (String::new(), contents),
            },
            None => (text("title").unwrap_or_default(), text("text")?),
        };
        let title: String =
            title.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(&title).into();
        let (path, mut headings) = (text("file").unwrap_or_default(), String::new());
        for label in ["[§ ", "[table: "] {
            if let Some(end) = body.find("]\n").filter(|_| !path.is_empty() && body.starts_with(label)) {
                headings += &body[label.len()..end + 2];
                body.drain(..end + 2);
            }
        }
        let identity = hash(fields.iter().filter(|(key, _)| **key != "id").map(|(_, value)| value.get()));
        let document = match (raw("file"), title.as_str()) {
            ("", "") => identity,
            ("", title) => hash([title]),
            (file, _) => hash([file]),
        };
        let page = if raw("page").is_empty() { document } else { hash([raw("file"), raw("page")]) };
        let is_first = !path.is_empty() && raw("id").ends_with("#1\"");
        Some(Record { title, headings, body, path, is_first, identity, document, page })
    }

    /// The title without a qualifier, as in "Heat (1995 film)".
    pub fn name(&self) -> &str {
        let qualified = self.title.split_once(" (").filter(|_| self.title.ends_with(')'));
        qualified.map_or(&self.title, |(name, _)| name)
    }

    /// The same without a second kind of qualifier, as in "Paris, Texas".
    pub fn short_name(&self) -> &str {
        self.name().split_once(", ").map_or(self.name(), |(name, _)| name)
    }
}

fn hash<'a>(parts: impl IntoIterator<Item = &'a str>) -> u64 {
    let mut hasher = XxHash3_64::new();
    parts.into_iter().for_each(|part| hasher.write(part.as_bytes()));
    hasher.finish()
}
