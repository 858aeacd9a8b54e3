//! One way to write a word, and the forms in which a text may have that.

use std::ops::Range;

use memchr::memmem::Finder;

use super::language::Language;
use super::tokens::{Script, script, starts_token, token_end, token_start, tokens};
use crate::pattern::RequiredText;

/// A shorter root starts too many other words.
const SHORTEST_ROOT: usize = 4;
/// In characters, where no stemmer knows the language: what a root leaves off, and what may follow it.
const ENDING_CUT: usize = 2;
const LONGEST_ENDING: usize = 4;
/// What may follow a stem, whatever the stemmer says.
const LONGEST_ENDING_OF_A_STEM: usize = 3;
/// Of the stem that ends a compound, and of what comes before it.
const SHORTEST_END: usize = 4;
const SHORTEST_FRONT: usize = 4;

/// How the words of a question are matched.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Matching {
    pub language: Language,
    /// A word may be a part of a name in camel case, or of a compound. No word index finds those.
    pub inside_words: bool,
}

#[derive(Clone)]
enum Forms {
    /// These words, which start with the root.
    Listed(Vec<String>),
    /// "2022", "fy22" and "fy2022", which end with the root. Reports say one, and their readers another.
    FiscalYear([String; 3]),
    /// The words that start with the root and have this English stem.
    Stem(String),
    /// The same in another language. The root may follow a prefix, or `in_compounds` be joined to a word.
    Inflected {
        language: Language,
        stem: String,
        in_compounds: bool,
    },
    ShortEndings,
    /// The root alone, which has several words or some punctuation, as a version or a date does.
    Phrase,
    /// The root wherever it stands, in a script without spaces.
    Anywhere,
}

#[derive(Clone)]
pub struct Spelling {
    /// Folded.
    pub written: String,
    root: Finder<'static>,
    forms: Forms,
    pub is_sought_in_names: bool,
}

impl Spelling {
    pub fn new(written: &str, matching: Matching) -> Spelling {
        let language = matching.language.of_word(written);
        let (root, forms) = match written.chars().next().and_then(script) {
            None => (written, Forms::Phrase),
            _ if token_end(written, 0) < written.len() => (written, Forms::Phrase),
            Some(Script::Unspaced(_)) => (written, Forms::Anywhere),
            _ if written.contains(char::is_numeric) => {
                fiscal_year(written).unwrap_or_else(|| with_plural(written))
            }
            _ if language == Language::VIETNAMESE => (written, Forms::Listed(vec![written.into()])),
            // A few terse lines may not pass for English, and these forms do another language no harm.
            _ if written.is_ascii() && (language == Language::ENGLISH || written.len() < SHORTEST_ROOT) => {
                english_root(written)
            }
            _ => {
                inflected_root(written, language, matching.inside_words).unwrap_or_else(|| cut_short(written))
            }
        };
        let is_plain = written.len() > 2 && written.bytes().all(|byte| byte.is_ascii_lowercase());
        Spelling {
            written: written.into(),
            root: Finder::new(root).into_owned(),
            forms,
            is_sought_in_names: matching.inside_words && is_plain,
        }
    }

    /// Whether all of folded `text` is one of its forms. A compound of it is another word.
    pub fn has_form(&self, text: &str) -> bool {
        // A long question asks this millions of times, and the start nearly always settles it.
        let may_be = text.as_bytes().starts_with(self.root())
            || matches!(self.forms, Forms::FiscalYear(_))
            || matches!(self.forms, Forms::Inflected { language, .. } if language.has_prefixes());
        may_be && self.places(text).any(|place| place.len() == text.len())
    }

    pub fn root(&self) -> &[u8] {
        self.root.needle()
    }

    /// Where folded `text` has it.
    pub fn places<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        // `find_iter` would copy the finder, which costs more than searching a short text does.
        let find_from = move |from: usize| Some(from + self.find_root(&text.as_bytes()[from..])?);
        let roots = std::iter::successors(find_from(0), move |last| find_from(last + self.root().len()));
        roots.filter_map(move |root| self.place_at(text, root..root + self.root().len()))
    }

    fn place_at(&self, text: &str, root: Range<usize>) -> Option<Range<usize>> {
        let start = match self.forms {
            Forms::Anywhere => return Some(root),
            Forms::Phrase => return stands_alone(text, &root).then_some(root),
            Forms::FiscalYear(_) => {
                let before = text[..root.start].bytes().rev().take(4).take_while(u8::is_ascii_alphanumeric);
                let first = root.start - before.count();
                // "2020" has its root twice.
                self.root.find(&text.as_bytes()[first..root.start]).is_none().then_some(first)?
            }
            Forms::Inflected { language, .. } if language.has_prefixes() => token_start(text, root.start)?,
            Forms::Inflected { in_compounds: true, .. } if !starts_token(text, root.start) => {
                let front = text.as_bytes()[..root.start].last_chunk::<SHORTEST_FRONT>()?;
                front.iter().all(u8::is_ascii_lowercase).then_some(())?;
                let end = token_end(text, root.start);
                return self.is_form(&text[root.start..end], &text[root.end..end]).then_some(root.start..end);
            }
            _ => root.start,
        };
        let end = starts_token(text, start).then(|| token_end(text, start))?;
        // "C++" and "C#" are not "C".
        let is_another_name =
            end == start + 1 && (text[end..].starts_with("++") || text[end..].starts_with('#'));
        let starts_a_compound = matches!(self.forms, Forms::Inflected { in_compounds: true, .. })
            && self.written.len() > SHORTEST_END
            && text[start..end].strip_prefix(&self.written).is_some_and(|rest| rest.len() >= SHORTEST_FRONT);
        if starts_a_compound {
            return Some(start..start + self.written.len());
        }
        (!is_another_name && self.is_form(&text[start..end], &text[root.end..end])).then_some(start..end)
    }

    /// `ending` is what the `token` has after the root.
    fn is_form(&self, token: &str, ending: &str) -> bool {
        token == self.written
            || match &self.forms {
                // The fold spells out a trade mark's sign.
                Forms::Stem(known) => {
                    ending.len() < 12 && stem(token.strip_suffix("tm").unwrap_or(token)) == *known
                }
                Forms::Inflected { language, stem, .. } => {
                    let root = &token[..token.len() - ending.len()];
                    let is_near = root.len() == self.root().len()
                        && root.chars().count() > SHORTEST_ROOT
                        && ending.chars().count() <= LONGEST_ENDING_OF_A_STEM;
                    // A stemmer stumbles on words whose accents the fold took.
                    let rest = token.strip_prefix(cut_short(&self.written).0).filter(|_| token.is_ascii());
                    let is_near = is_near || rest.is_some_and(|rest| rest.len() <= LONGEST_ENDING);
                    is_near || ending.len() < 24 && language.stem(token).as_ref() == Some(stem)
                }
                Forms::Listed(forms) => forms.iter().any(|form| form == token),
                Forms::FiscalYear(forms) => forms.iter().any(|form| form == token),
                _ => ending.chars().count() <= LONGEST_ENDING,
            }
    }

    pub fn find_root(&self, text: &[u8]) -> Option<usize> {
        self.root.find(text)
    }

    /// What some token of any text that has it starts with.
    pub fn start_of_a_token(&self) -> Option<&[u8]> {
        match self.forms {
            Forms::Inflected { language, in_compounds, .. } if in_compounds || language.has_prefixes() => {
                None
            }
            Forms::FiscalYear(_) | Forms::Anywhere => None,
            Forms::Phrase => {
                let longest = tokens(&self.written).max_by_key(Range::len)?;
                Some(&self.written.as_bytes()[longest])
            }
            _ => Some(self.root()),
        }
    }

    pub fn is_phrase(&self) -> bool {
        matches!(self.forms, Forms::Phrase)
    }

    /// Whether a word index knows every line that has it.
    pub fn is_indexed(&self) -> bool {
        self.written.is_ascii() && !self.is_sought_in_names
    }

    /// Names of files run words together, as in "COCACOLA_2017".
    pub fn is_in_path(&self, path: &str) -> bool {
        self.find_root(path.as_bytes()).is_some()
            && (self.places(path).next().is_some()
                || self.written.len() >= SHORTEST_ROOT
                    && !self.is_phrase()
                    && path.contains(self.written.as_str()))
    }

    /// What a line holds if its text has this, or with `in_paths` if its path does.
    pub(crate) fn required_text(&self, in_paths: bool) -> RequiredText {
        let text = |text: &[u8], edges| RequiredText::Spelling { text: text.to_vec(), edges };
        let may_be_inside = in_paths && self.written.len() >= SHORTEST_ROOT && !self.is_phrase()
            || matches!(self.forms, Forms::Inflected { in_compounds: true, .. });
        // The sketch sees the edge of a word only if that is ASCII.
        let has_edges = self.written.is_ascii() && !may_be_inside;
        let one = |form: &[u8], is_whole: bool| match self.is_sought_in_names && has_edges {
            true => {
                let capitalised = [&form[..1].to_ascii_uppercase(), &form[1..]].concat();
                RequiredText::Any(vec![text(form, [true, false]), text(&capitalised, [false; 2])])
            }
            false => text(form, [has_edges, has_edges && is_whole]),
        };
        let any = |forms: &[String]| {
            RequiredText::Any(forms.iter().map(|form| one(form.as_bytes(), true)).collect())
        };
        match &self.forms {
            Forms::FiscalYear(forms) => any(forms),
            Forms::Listed(forms) => any(forms),
            Forms::Phrase => text(self.root(), [has_edges && self.root()[0].is_ascii_alphanumeric(), false]),
            _ => one(self.root(), false),
        }
    }
}

/// Whether that part of `text` cuts neither a word nor a longer number, as "3.11" does in "3.11.4".
fn stands_alone(text: &str, part: &Range<usize>) -> bool {
    let (before, own, after) = (&text[..part.start], &text[part.clone()], &text[part.end..]);
    let is_word = |character: char| script(character).is_some();
    let is_digit = |character: char| character.is_ascii_digit();
    // As in 2026-03-09T10:00.
    let is_time =
        own.ends_with(is_digit) && after.strip_prefix('t').is_some_and(|rest| rest.starts_with(is_digit));
    let cuts_word = own.starts_with(is_word) && !starts_token(text, part.start)
        || own.ends_with(is_word) && !starts_token(text, part.end) && !is_time;
    let goes_on = |mark: char| {
        own.contains(mark)
            && (own.starts_with(is_digit)
                && before.strip_suffix(mark).is_some_and(|rest| rest.ends_with(is_digit))
                || own.ends_with(is_digit)
                    && after.strip_prefix(mark).is_some_and(|rest| rest.starts_with(is_digit)))
    };
    !(cuts_word || goes_on('.') || goes_on(','))
}

fn cut_short(written: &str) -> (&str, Forms) {
    let Some(cut) = written.chars().count().checked_sub(SHORTEST_ROOT) else { return with_plural(written) };
    let end =
        written.char_indices().rev().take(cut.min(ENDING_CUT)).last().map_or(written.len(), |(at, _)| at);
    (&written[..end], Forms::ShortEndings)
}

/// `None` if no stemmer knows the language, or it leaves too little of the word.
fn inflected_root(written: &str, language: Language, inside_words: bool) -> Option<(&str, Forms)> {
    let stem = language.stem(written).filter(|_| language != Language::ENGLISH)?;
    let shared = |start: usize| {
        let same = written[start..].chars().zip(stem.chars()).take_while(|(one, other)| one == other);
        &written[start..start + same.map(|(one, _)| one.len_utf8()).sum::<usize>()]
    };
    let starts = written.char_indices().map(|(at, _)| at).take(if language.has_prefixes() { 5 } else { 1 });
    let root = starts.map(shared).max_by_key(|root| root.len()).filter(|root| root.chars().count() >= 3)?;
    let short = cut_short(written).0;
    let root = if written.is_ascii() && short.len() < root.len() { short } else { root };
    let in_compounds = inside_words && language.joins_words() && root.len() >= SHORTEST_END;
    Some((root, Forms::Inflected { language, stem, in_compounds }))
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
    Language::ENGLISH.stem(word).unwrap_or_default()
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

    fn found(word: &str, code: &str, text: &str) -> Vec<String> {
        let matching = Matching { language: Language::with_code(code), inside_words: true };
        Spelling::new(word, matching).places(text).map(|place| text[place].to_string()).collect()
    }

    #[test]
    fn a_word_is_found_in_its_forms_and_not_inside_others() {
        assert_eq!(found("leases", "en", "leasing, release, least, lease"), ["leasing", "lease"]);
        assert_eq!(found("studied", "en", "study student studies"), ["study", "studies"]);
        assert_eq!(found("war", "en", "wars ward postwar war"), ["wars", "war"]);
        assert_eq!(found("tax", "en", "taxes taxi taxed"), ["taxes", "taxed"]);
        assert_eq!(found("ended", "en", "ending endure end"), ["ending", "end"]);
        assert_eq!(found("use", "en", "using us used user"), ["using", "used"]);
        assert_eq!(found("run", "en", "running rune"), ["running"]);
        assert_eq!(found("teflon", "en", "teflontm"), ["teflontm"]);
        assert_eq!(found("fy20", "en", "fy20 1920 2020 fy2020 xfy2020 20"), ["fy20", "2020", "fy2020"]);
        assert_eq!(found("2023", "en", "120234 2023 20230"), ["2023"]);
        assert_eq!(found("fristen", "", "frist, fristverlangerung"), ["frist"]);
        assert_eq!(found("договора", "en", "договор, договором"), ["договор", "договором"]);
        assert_eq!(found("契約", "en", "賃貸契約書"), ["契約"]);
    }

    #[test]
    fn other_languages_have_their_own_stems() {
        assert_eq!(found("дача", "en", "даче дачеи дачник удача"), ["даче", "дачеи"]);
        assert_eq!(found("المدرسة", "en", "مدرسة بالمدرسة درس"), ["مدرسة", "بالمدرسة"]);
        assert_eq!(found("casas", "es", "casa casco"), ["casa"]);
        assert_eq!(found("vertrag", "de", "mietvertrages vertragsende ubertrag"), ["vertrages", "vertrag"]);
        assert_eq!(found("thanh", "vi", "than thanh thang"), ["thanh"]);
    }

    #[test]
    fn a_phrase_is_not_found_inside_a_longer_one() {
        assert_eq!(found("3.11", "en", "3.11.4 13.11 2.3.11 3.112 3.11.").len(), 1);
        assert_eq!(found("14,250", "en", "14,250,000 114,250 14,250.00").len(), 1);
        assert_eq!(found("c++", "en", "c c++ abc++ c++17").len(), 2);
        assert_eq!(found("c", "en", "c c++ c#").len(), 1);
    }
}
