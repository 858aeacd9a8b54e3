//! One filter of an assisted search: what it matches as written, and in other spellings.

use std::cell::RefCell;
use std::sync::OnceLock;

use memchr::memmem::{self, Finder};
use regex_automata::meta;
use regex_automata::util::syntax;

use super::branches::{Branch, branches};
use super::needle::Needle;
use super::regex::{Patterns, Regex};
use super::required_text::RequiredText;
use crate::HandOver;
use crate::text::{decode_spelling, fold_spelling, spelling_byte};

/// The most occurrences of a word that are counted.
const MOST_COUNTED: usize = 8;
/// A regex with gaps is not respelled on a longer line.
const LONGEST_FOR_GAPS: usize = 128 << 10;

/// Which spellings count, besides the one that was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelled {
    AsWritten,
    /// Those that have the Latin capitals that were written, which the sketch finds as quickly as a name.
    Capitalised,
    Any,
}

pub struct TermOptions {
    /// As written. Without them only folded text is compared, of which the sketch knows more.
    pub patterns: Option<Patterns>,
    pub invert: bool,
    /// What a line must hold once it is folded, which is not yet folded itself.
    pub forms: Vec<String>,
    /// Whether a form must start a word, and whether it must end one.
    pub edges: [bool; 2],
    /// The folded titles of articles on it.
    pub names: Vec<String>,
}

struct Form {
    folded: Finder<'static>,
    /// The same with the capitals that were written.
    cased: Vec<u8>,
    /// Without and with those capitals.
    needles: [Option<Needle>; 2],
}

impl Form {
    fn new(text: &str) -> Form {
        let (folded, mut cased) = (fold_spelling(text.as_bytes()), Vec::new());
        decode_spelling(text.as_bytes(), &mut cased, |_| {});
        cased.iter_mut().filter(|byte| **byte == b'-').for_each(|byte| *byte = b' ');
        let needles = [Needle::respelled(&folded), Needle::respelled(&cased)];
        Form { folded: Finder::new(&folded).into_owned(), cased, needles }
    }

    /// This is quicker than folding the line, and rules out nearly all.
    fn may_be_in(&self, line: &[u8], capitalised: bool) -> bool {
        self.needles[capitalised as usize].as_ref().is_none_or(|needle| needle.may_be_in(line))
    }
}

/// The branches of a regex that have gaps, as one regex for folded lines.
struct Gapped {
    branches: Vec<Branch>,
    compiled: OnceLock<Option<meta::Regex>>,
}

pub struct Term {
    written: Option<Regex>,
    invert: bool,
    forms: Vec<Form>,
    edges: [bool; 2],
    gapped: Gapped,
    pub(crate) names: Vec<String>,
}

impl Term {
    pub fn new(TermOptions { patterns, invert, forms, edges, names }: TermOptions) -> Result<Term, HandOver> {
        let regexes = patterns.iter().filter(|written| !written.fixed && !forms.is_empty());
        let branches = regexes
            .flat_map(|written| written.patterns.iter().flat_map(|pattern| branches(pattern, written.posix)))
            .flatten();
        Ok(Term {
            gapped: Gapped {
                branches: branches.filter(Branch::has_gaps).collect(),
                compiled: OnceLock::new(),
            },
            written: patterns.map(Regex::new).transpose()?,
            forms: forms.iter().map(|text| Form::new(text)).collect(),
            invert,
            edges,
            names,
        })
    }

    pub(crate) fn is_fixed(&self) -> bool {
        self.written.as_ref().is_none_or(Regex::is_fixed)
    }

    pub(crate) fn forms(&self) -> impl Iterator<Item = &[u8]> {
        self.forms.iter().map(|form| form.folded.needle())
    }

    /// A line that the regex cannot be run on does not pass as written.
    pub fn is_in(&self, line: &[u8], spelled: Spelled) -> bool {
        self.written.as_ref().is_some_and(|written| written.is_match(line) == Ok(!self.invert))
            || spelled != Spelled::AsWritten && self.is_respelled_in(line, spelled == Spelled::Capitalised)
    }

    pub(crate) fn required_text(&self, spelled: Spelled) -> RequiredText {
        let written = self
            .written
            .iter()
            .map(|one| if self.invert { RequiredText::All(Vec::new()) } else { one.required_text() });
        if spelled == Spelled::AsWritten {
            return RequiredText::Any(written.collect());
        }
        let form = |form: &Form| {
            let text = if spelled == Spelled::Capitalised { &form.cased } else { form.folded.needle() };
            RequiredText::Spelling { text: text.to_vec(), edges: self.edges }
        };
        let piece = |text| RequiredText::Spelling { text: fold_spelling(text), edges: [false; 2] };
        let gapped =
            self.gapped.branches.iter().map(|branch| RequiredText::All(branch.pieces().map(piece).collect()));
        RequiredText::Any(written.chain(self.forms.iter().map(form)).chain(gapped).collect())
    }

    fn is_respelled_in(&self, line: &[u8], capitalised: bool) -> bool {
        if self.gapped.branches.is_empty() && !self.forms.iter().any(|form| form.may_be_in(line, capitalised))
        {
            return false;
        }
        thread_local!(static SCRATCH: RefCell<[Vec<u8>; 2]> = RefCell::default());
        SCRATCH.with_borrow_mut(|[decoded, folded]| {
            decode_and_fold(line, decoded, folded);
            let holds = |form: &Form| {
                let has_capitals = |at: usize| {
                    form.cased
                        .iter()
                        .zip(&decoded[at..])
                        .all(|(wanted, seen)| !wanted.is_ascii_uppercase() || wanted == seen)
                };
                form.folded.find_iter(folded).any(|at| {
                    has_edges(folded, at, form.cased.len(), self.edges) && (!capitalised || has_capitals(at))
                })
            };
            self.forms.iter().any(holds) || self.gapped.is_in(folded)
        })
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+bmi1+popcnt"))]
fn decode_and_fold(line: &[u8], decoded: &mut Vec<u8>, folded: &mut Vec<u8>) {
    decoded.clear();
    folded.clear();
    decode_spelling(line, decoded, |_| {});
    folded.extend(decoded.iter().map(|&byte| spelling_byte(byte)));
}

impl Gapped {
    fn is_in(&self, folded: &[u8]) -> bool {
        let has_pieces = |branch: &Branch| {
            branch.pieces().all(|piece| memmem::find(folded, &fold_spelling(piece)).is_some())
        };
        let compile = || {
            let patterns: Vec<_> = self.branches.iter().map(Branch::folded_pattern).collect();
            let config =
                meta::Config::new().utf8_empty(false).dfa(false).onepass(false).auto_prefilter(false);
            meta::Builder::new()
                .configure(config)
                .syntax(syntax::Config::new().utf8(false))
                .build_many(&patterns)
                .ok()
        };
        folded.len() <= LONGEST_FOR_GAPS
            && self.branches.iter().any(has_pieces)
            && self.compiled.get_or_init(compile).as_ref().is_some_and(|regex| regex.is_match(folded))
    }
}

/// Whether these bytes of `text` cut no word of Latin letters or digits, at each of their ends that `edges` asks for.
fn has_edges(text: &[u8], start: usize, length: usize, edges: [bool; 2]) -> bool {
    let inside_word = |at: usize| {
        at > 0 && text.get(at - 1..=at).is_some_and(|pair| pair.iter().all(u8::is_ascii_alphanumeric))
    };
    !(edges[0] && inside_word(start) || edges[1] && inside_word(start + length))
}

/// How often `words` stands alone in `text`.
pub fn count_words(text: &[u8], words: &[u8]) -> usize {
    memmem::find_iter(text, words)
        .filter(|&at| has_edges(text, at, words.len(), [true; 2]))
        .take(MOST_COUNTED)
        .count()
}
