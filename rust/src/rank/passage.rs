//! Reads a passage's line, which it takes apart as `grepseek.Passage` does.
//!
//! [`Passage`] parses the JSON, for the few lines that are ranked. [`content_of`] only looks for the keys in a
//! line that is already folded, which is quick enough for every line of a scan.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::Hasher;
use std::sync::LazyLock;

use memchr::memmem::{Finder, FinderRev};
use serde_json::Value;
use serde_json::value::RawValue;
use twox_hash::XxHash3_64;

use super::name_parts::name_parts_of_line;
use super::tokens::{tokens, with_marks};
use crate::text::folded;

/// All of its text is folded.
#[derive(Default)]
pub struct Passage {
    pub title: String,
    /// The headings above a document's passage, and what describes the table that it starts in.
    pub headings: String,
    pub body: String,
    pub path: String,
    /// The words of its names in camel case.
    pub name_parts: String,
    /// Its words in lower case with their marks, between spaces. Empty unless `keep_marks` is called.
    marked: String,
    /// It is the first passage of a document.
    pub is_first: bool,
    /// The same for lines that differ only in their ids.
    pub identity: u64,
    /// The same for the passages of one file or article, and for those of one page of it.
    pub document: u64,
    pub page: u64,
}

impl Passage {
    pub fn new(line: &[u8]) -> Passage {
        // The lossy conversion is far slower, even on valid text.
        let line = str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Cow::Borrowed);
        let line = line.trim_start_matches('\u{feff}').trim_end();
        Passage::of_json(line).unwrap_or_else(|| {
            let identity = hash([line]);
            Passage {
                body: folded(line.as_bytes()),
                name_parts: name_parts_of_line(line.as_bytes()),
                identity,
                document: identity,
                page: identity,
                ..Passage::default()
            }
        })
    }

    fn of_json(line: &str) -> Option<Passage> {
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
            if !path.is_empty()
                && body.starts_with(label)
                && let Some(end) = body.find("]\n")
            {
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
        let name_parts =
            ["contents", "title", "text"].map(|key| name_parts_of_line(raw(key).as_bytes())).concat();
        Some(Passage {
            title,
            headings,
            body,
            path,
            name_parts,
            is_first,
            identity,
            document,
            page,
            marked: String::new(),
        })
    }

    /// For a language in which the marks that the fold drops tell words apart. `line` is its own.
    pub fn keep_marks(&mut self, line: &[u8]) {
        let decoded = serde_json::from_slice::<BTreeMap<String, Value>>(line)
            .ok()
            .map(|fields| fields.values().filter_map(Value::as_str).collect::<Vec<_>>().join(" "));
        let text = decoded.unwrap_or_else(|| String::from_utf8_lossy(line).into());
        if !text.is_ascii() {
            self.marked = tokens(&text).map(|place| format!(" {} ", with_marks(&text[place]))).collect();
        }
    }

    /// Whether it has any of these words with just those marks, or there are no marks to go by.
    pub fn has_marks_of(&self, words: &[String]) -> bool {
        self.marked.is_empty()
            || words.is_empty()
            || words.iter().any(|word| self.marked.contains(&format!(" {word} ")))
    }

    /// The title without a qualifier, as in "Heat (1995 film)".
    pub fn name(&self) -> &str {
        let qualified = self.title.ends_with(')').then(|| self.title.split_once(" (")).flatten();
        qualified.map_or(&self.title, |(name, _)| name)
    }

    /// The same without a second kind of qualifier, as in "Paris, Texas".
    pub fn short_name(&self) -> &str {
        self.name().split_once(", ").map_or(self.name(), |(name, _)| name)
    }
}

/// The parts of a folded line.
pub struct Content<'a> {
    /// The line without its id and its place, as far as its format is known.
    pub text: &'a str,
    pub path: &'a str,
    /// Where the text proper starts in `text`, after the title and the headings.
    pub body: usize,
}

pub fn content_of(line: &str) -> Content<'_> {
    const PATH_KEY: &str = "\", \"file\": \"";
    static PATH: LazyLock<FinderRev> = LazyLock::new(|| FinderRev::new(PATH_KEY));
    static SHEET: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"sheet\""));
    static TEXT_KEYS: LazyLock<[Finder; 3]> =
        LazyLock::new(|| ["\"contents\": ", "\"text\": ", "\"title\": "].map(Finder::new));
    let after_key = |key: &Finder, end: usize| Some(key.find(&line.as_bytes()[..end])? + key.needle().len());
    // A title alone does not make a line a passage.
    let own = || TEXT_KEYS[..2].iter().find_map(|key| after_key(key, line.len()));
    let Some(own) = line.starts_with("{\"id\"").then(own).flatten() else {
        return Content { text: line, path: "", body: 0 };
    };
    let start = TEXT_KEYS[1..].iter().filter_map(|key| after_key(key, own)).min().unwrap_or(own);
    let rest = &line[start..];
    let (text, path) = match (!rest.ends_with("\"}") || SHEET.find(rest.as_bytes()).is_some())
        .then(|| PATH.rfind(rest))
    {
        Some(Some(at)) => (&rest[..at], rest[at + PATH_KEY.len()..].split('"').next().unwrap_or_default()),
        _ => (rest, ""),
    };
    let line_end = |from: usize| text[from..].find('\n').map_or(from, |at| from + at + 1);
    let body = line_end(0);
    Content { text, path, body: if text[body..].starts_with("[§") { line_end(body) } else { body } }
}

fn hash<'a>(parts: impl IntoIterator<Item = &'a str>) -> u64 {
    let mut hasher = XxHash3_64::new();
    parts.into_iter().for_each(|part| hasher.write(part.as_bytes()));
    hasher.finish()
}
