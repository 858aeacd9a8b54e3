//! One word of a question, and the forms in which a text may have it.

use std::ops::Range;

use memchr::memmem::Finder;
use rust_stemmers::{Algorithm, Stemmer};

use super::tokens::{Script, script, starts_token, token_end};
use crate::pattern::RequiredText;

/// A shorter root starts too many other words.
const SHORTEST_ROOT: usize = 4;
/// In characters, where no stemmer knows the language: what a root leaves off, and what may follow it.
const ENDING_CUT: usize = 2;
const LONGEST_ENDING: usize = 4;

#[derive(Clone)]
enum Forms {
    /// These words, which start with the root.
    Listed(Vec<String>),
    /// "2022", "fy22" and "fy2022", which end with the root. Reports say one, and their readers another.
    FiscalYear([String; 3]),
    /// The words that start with the root and have this English stem.
    Stem(String),
    ShortEndings,
    /// The root wherever it stands, in a script without spaces.
    Anywhere,
}

#[derive(Clone)]
pub struct Word {
    /// Folded.
    pub written: String,
    root: Finder<'static>,
    forms: Forms,
}

impl Word {
    pub fn new(written: &str, english: bool) -> Word {
        let (root, forms) = match written.chars().next().and_then(script) {
            Some(Script::Unspaced(_)) => (written, Forms::Anywhere),
            _ if written.contains(char::is_numeric) => {
                fiscal_year(written).unwrap_or_else(|| with_plural(written))
            }
            // A few terse lines may not pass for English, and these forms do another language no harm.
            _ if written.is_ascii() && (english || written.len() < SHORTEST_ROOT) => english_root(written),
            _ if written.chars().count() < SHORTEST_ROOT => with_plural(written),
            _ => {
                let kept = SHORTEST_ROOT.max(written.chars().count() - ENDING_CUT);
                let end = written.char_indices().nth(kept).map_or(written.len(), |(at, _)| at);
                (&written[..end], Forms::ShortEndings)
            }
        };
        Word { written: written.into(), root: Finder::new(root).into_owned(), forms }
    }

    pub fn is_form_of(&self, other: &Word) -> bool {
        // A long question asks this millions of times, and the start nearly always settles it.
        let may_be =
            self.written.as_bytes().starts_with(other.root()) || matches!(other.forms, Forms::FiscalYear(_));
        may_be && other.places(&self.written).any(|place| place.len() == self.written.len())
    }

    pub fn root(&self) -> &[u8] {
        self.root.needle()
    }

    /// Where folded `text` has it.
    pub fn places<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        // `find_iter` would copy the finder, which costs more than searching a short text does.
        let find_from = move |from: usize| Some(from + self.find_root(&text.as_bytes()[from..])?);
        let roots = std::iter::successors(find_from(0), move |last| find_from(last + self.root().len()));
        roots.filter_map(move |start| {
            let root_end = start + self.root().len();
            let start = match self.forms {
                Forms::Anywhere => return Some(start..root_end),
                Forms::FiscalYear(_) => {
                    let before = text[..start].bytes().rev().take(4).take_while(u8::is_ascii_alphanumeric);
                    let first = start - before.count();
                    // "2020" has its root twice.
                    self.root.find(&text.as_bytes()[first..start]).is_none().then_some(first)?
                }
                _ => start,
            };
            let end = starts_token(text, start).then(|| token_end(text, start))?;
            let (token, ending) = (&text[start..end], &text[root_end..end]);
            let is_form = token == self.written
                || match &self.forms {
                    // The fold spells out a trade mark's sign.
                    Forms::Stem(known) => {
                        ending.len() < 12 && stem(token.strip_suffix("tm").unwrap_or(token)) == *known
                    }
                    Forms::Listed(forms) => forms.iter().any(|form| form == token),
                    Forms::FiscalYear(forms) => forms.iter().any(|form| form == token),
                    _ => ending.chars().count() <= LONGEST_ENDING,
                };
            is_form.then_some(start..end)
        })
    }

    /// Folded text that lacks the root has no form of the word.
    pub fn has_root_in(&self, text: &[u8]) -> bool {
        self.find_root(text).is_some()
    }

    pub fn find_root(&self, text: &[u8]) -> Option<usize> {
        self.root.find(text)
    }

    /// Whether each of its forms is a token that starts with the root.
    pub fn starts_with_root(&self) -> bool {
        !matches!(self.forms, Forms::FiscalYear(_) | Forms::Anywhere)
    }

    /// Names of files run words together, as in "COCACOLA_2017".
    pub fn is_in_path(&self, path: &str) -> bool {
        self.has_root_in(path.as_bytes())
            && (self.places(path).next().is_some()
                || self.written.len() >= SHORTEST_ROOT && path.contains(self.written.as_str()))
    }

    /// What a line holds if its text has the word, or with `in_paths` if its path does.
    pub(crate) fn required_text(&self, in_paths: bool) -> RequiredText {
        let root = self.root();
        let text = |text: &[u8], edges| RequiredText::Spelling { text: text.to_vec(), edges };
        // The sketch sees the edge of a word only if that is ASCII.
        let has_edges = self.written.is_ascii() && !(in_paths && self.written.len() >= SHORTEST_ROOT);
        let any = |forms: &[String]| {
            RequiredText::Any(forms.iter().map(|one| text(one.as_bytes(), [has_edges; 2])).collect())
        };
        match &self.forms {
            Forms::FiscalYear(forms) => any(forms),
            Forms::Listed(forms) => any(forms),
            _ => text(root, [has_edges, false]),
        }
    }
}

fn with_plural(written: &str) -> (&str, Forms) {
    let plural = (written.len() > 1).then(|| format!("{written}s"));
    (written, Forms::Listed([written.into()].into_iter().chain(plural).collect()))
}

fn fiscal_year(written: &str) -> Option<(&str, Forms)> {
    let digits = written.strip_prefix("fy").filter(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()))?;
    let year = matches!(digits.len(), 2 | 4).then(|| format!("{}{digits}", &"20"[..4 - digits.len()]))?;
    let root = &written[written.len() - 2..];
    Some((root, Forms::FiscalYear([format!("fy{root}"), format!("fy{year}"), year])))
}

fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

fn english_root(written: &str) -> (&str, Forms) {
    let stem = stem(written);
    if stem.len() == 3 {
        let forms = inflections(written, &stem);
        let shared = forms.iter().map(|form| shared_start(written, form)).min().unwrap_or(written.len());
        return (&written[..shared], Forms::Listed(forms));
    }
    let shared = shared_start(written, &stem);
    // "study" has "studies", and "lease" has "leasing".
    let varies = shared > SHORTEST_ROOT && written[..shared].ends_with(['e', 'i']);
    match &written[..shared - varies as usize] {
        root if root.len() >= 3 && written.len() >= SHORTEST_ROOT => (root, Forms::Stem(stem)),
        _ => with_plural(written),
    }
}

/// A stem of three letters starts too many other words, so its forms are spelled out for the sketch.
fn inflections(written: &str, short: &str) -> Vec<String> {
    let (bare, last) = (short.strip_suffix('e').unwrap_or(short), &short[2..]);
    let doubles = short[..2].ends_with(['a', 'e', 'i', 'o', 'u']) && "bdgmnprt".contains(last);
    let verb = if doubles { format!("{short}{last}") } else { bare.into() };
    let plural = format!("{short}{}", if "sxz".contains(last) { "es" } else { "s" });
    let mut forms = vec![plural, format!("{verb}ed"), format!("{verb}ing")];
    if written.trim_end_matches('s') == format!("{short}e") {
        forms.extend([format!("{short}e"), format!("{short}es")]);
    }
    forms.retain(|form| stem(form) == short);
    forms.extend([short.into(), written.into()]);
    forms.sort();
    forms.dedup();
    forms
}

fn shared_start(one: &str, other: &str) -> usize {
    one.bytes().zip(other.bytes()).take_while(|(one, other)| one == other).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(word: &str, english: bool, text: &str) -> Vec<String> {
        Word::new(word, english).places(text).map(|place| text[place].to_string()).collect()
    }

    #[test]
    fn a_word_is_found_in_its_forms_and_not_inside_others() {
        assert_eq!(found("leases", true, "leasing, release, least, lease"), ["leasing", "lease"]);
        assert_eq!(found("studied", true, "study student studies"), ["study", "studies"]);
        assert_eq!(found("war", true, "wars ward postwar war"), ["wars", "war"]);
        assert_eq!(found("tax", true, "taxes taxi taxed"), ["taxes", "taxed"]);
        assert_eq!(found("ended", true, "ending endure end"), ["ending", "end"]);
        assert_eq!(found("use", true, "using us used user"), ["using", "used"]);
        assert_eq!(found("run", true, "running rune"), ["running"]);
        assert_eq!(found("teflon", true, "teflontm"), ["teflontm"]);
        assert_eq!(found("fy20", true, "fy20 1920 2020 fy2020 xfy2020 20"), ["fy20", "2020", "fy2020"]);
        assert_eq!(found("2023", true, "120234 2023 20230"), ["2023"]);
        assert_eq!(found("fristen", false, "frist, fristverlangerung"), ["frist"]);
        assert_eq!(found("договора", true, "договор, договором"), ["договор", "договором"]);
        assert_eq!(found("契約", true, "賃貸契約書"), ["契約"]);
    }
}
