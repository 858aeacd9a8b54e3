//! How rare words are and which language has them, going by a sample of the corpus's lines.
//!
//! It is the same with or without a sketch.

use std::cmp::{Ordering, Reverse};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use memchr::memchr;

use super::language::{Language, is_english};
use super::passage::content_of;
use super::spelling::{Matching, Spelling};
use super::tokens::tokens;
use super::vectors::KnownWord;
use super::word::Word;
use super::word_starts::WordStarts;
use crate::os::Mapping;
use crate::text::{folded, without_newline};

const LINES: usize = 8192;
/// Of a longer line, a piece of this many bytes stands for the whole.
const LONGEST_PIECE: usize = 2048;
/// A count of this many is exact enough.
const ENOUGH_LINES: usize = 96;
/// Among fewer lines no word would be rare, and any likeness in meaning would outweigh a name.
const FEWEST_LINES: usize = 24;
const MOST_REMEMBERED: usize = 1 << 16;
/// Seeking so many words in the whole sample takes about as long as indexing it.
const SOUGHT_BEFORE_INDEXING: usize = 160;
/// A question's language goes by so many lines, so many of its words, and by so many letters of each.
const TELLING_LINES: usize = 1024;
const TELLING_WORDS: usize = 12;
const TELLING_LETTERS: usize = 4;
/// Any large corpus has a few lines that seem to be in each language.
const LINES_FOR_A_STRAY_ONE: usize = 2000;

/// Each is the logarithm of the lines that there are for one with the word.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rarity {
    pub in_text: f32,
    /// 0 if no path of the sample has the word.
    pub in_paths: f32,
}

impl Rarity {
    pub const UNKNOWN: Rarity = Rarity { in_text: 5.0, in_paths: 0.0 };
}

/// Of one spelling.
struct Uses {
    /// The first that have it.
    lines: Vec<u16>,
    /// How many lines have it in their paths.
    in_paths: usize,
}

pub struct Vocabulary {
    /// Folded lines, in an order in which any first part is spread over the whole file.
    text: String,
    ends: Vec<usize>,
    /// Each folded path, and its lines.
    paths: HashMap<String, usize>,
    starts: OnceLock<WordStarts>,
    is_english: bool,
    /// Each language other than English that some lines are in, and those lines.
    foreign: OnceLock<Vec<(Language, Vec<usize>)>>,
    known: Mutex<HashMap<(String, Matching), Arc<Uses>>>,
}

impl Vocabulary {
    pub fn new(corpus: &Mapping) -> Vocabulary {
        let whole = corpus.bytes();
        let place = |index: usize| {
            let spread = index.reverse_bits() >> (usize::BITS - LINES.ilog2());
            (whole.len() as u128 * spread as u128 / LINES as u128) as usize
        };
        let window = |at: usize| at..whole.len().min(at + 2 * LONGEST_PIECE);
        (0..LINES).for_each(|index| corpus.will_need(window(place(index))));
        let (mut text, mut ends, mut paths) = (String::new(), Vec::new(), HashMap::new());
        let mut seen = std::collections::HashSet::new();
        for at in (0..LINES).map(place) {
            let before = at.saturating_sub(LONGEST_PIECE);
            let start = memchr::memrchr(b'\n', &whole[before..at]).map_or(before, |end| before + end + 1);
            if seen.insert(start) {
                let piece = &whole[window(start)];
                let line = folded(without_newline(&piece[..memchr(b'\n', piece).unwrap_or(piece.len())]));
                let content = content_of(&line);
                text += content.text;
                text += " ";
                text += content.path;
                text += "\n";
                ends.push(text.len());
                *paths.entry(content.path.to_string()).or_default() += 1;
            }
        }
        let is_english = is_english(&text[..ends[ends.len().min(256) - 1]]);
        Vocabulary {
            text,
            ends,
            paths,
            starts: OnceLock::new(),
            is_english,
            foreign: OnceLock::new(),
            known: Mutex::default(),
        }
    }

    fn start_of(&self, line: usize) -> usize {
        line.checked_sub(1).map_or(0, |last| self.ends[last])
    }

    fn line(&self, line: usize) -> &str {
        &self.text[self.start_of(line)..self.ends[line]]
    }

    /// Of a folded question's words in Latin letters: the one whose lines have most of them, or else English.
    pub fn language_of(&self, question: &str) -> Language {
        let foreign = self.foreign.get_or_init(|| self.foreign_lines());
        let usual = match foreign.first() {
            Some((language, _)) if self.is_mostly(*language) => *language,
            _ if self.is_english => Language::ENGLISH,
            most => most.map_or(Language::UNKNOWN, |(language, _)| *language),
        };
        if foreign.is_empty() && usual == Language::ENGLISH {
            return usual;
        }
        let words: Vec<&str> = tokens(question)
            .map(|place| &question[place])
            .filter(|word| word.len() > 2 && word.bytes().all(|byte| byte.is_ascii_lowercase()))
            .take(TELLING_WORDS)
            .collect();
        let is_in =
            |word: &str, line: usize| self.line(line).contains(&word[..word.len().min(TELLING_LETTERS)]);
        let counts = foreign.iter().map(|(language, lines)| {
            (words.iter().filter(|word| lines.iter().any(|&line| is_in(word, line))).count(), *language)
        });
        let (count, language) = counts.rev().max_by_key(|(count, _)| *count).unwrap_or((0, usual));
        // The vectors also know some foreign words and many names.
        let is_foreign = |line: usize| foreign.iter().any(|(_, lines)| lines.binary_search(&line).is_ok());
        let is_only_foreign = |word: &str| {
            let mut having = self.telling_lines().filter(|&line| is_in(word, line)).peekable();
            having.peek().is_some() && having.all(is_foreign)
        };
        let english =
            words.iter().filter(|word| KnownWord::new(word).is_some() && !is_only_foreign(word)).count();
        // Terse notes have too few function words to tell their language by.
        let is_english = Language::of_text(question) == Some(Language::ENGLISH)
            || !self.is_mostly(usual) && 2 * english > words.len();
        match english.cmp(&count) {
            Ordering::Less => language,
            _ if is_english => Language::ENGLISH,
            _ => usual,
        }
    }

    fn is_mostly(&self, language: Language) -> bool {
        let most = self.foreign.get().and_then(|foreign| foreign.first());
        most.is_some_and(|(own, lines)| *own == language && 2 * lines.len() > self.telling_lines().len())
    }

    fn telling_lines(&self) -> Range<usize> {
        0..self.ends.len().min(TELLING_LINES)
    }

    /// The commonest language is first.
    fn foreign_lines(&self) -> Vec<(Language, Vec<usize>)> {
        let mut foreign: Vec<(Language, Vec<usize>)> = Vec::new();
        for line in self.telling_lines() {
            let Some(language) = Language::of_text(self.line(line)) else { continue };
            match foreign.iter_mut().find(|(known, _)| *known == language) {
                Some((_, lines)) => lines.push(line),
                None if language != Language::ENGLISH => foreign.push((language, vec![line])),
                None => {}
            }
        }
        foreign.retain(|(_, lines)| lines.len() > self.ends.len() / LINES_FOR_A_STRAY_ONE);
        foreign.sort_by_key(|(_, lines)| Reverse(lines.len()));
        foreign
    }

    /// In order, the lines that may have it.
    fn lines_with_root<'a>(&'a self, word: &'a Spelling) -> Box<dyn Iterator<Item = usize> + 'a> {
        let is_busy =
            self.starts.get().is_some() || self.known.lock().unwrap().len() >= SOUGHT_BEFORE_INDEXING;
        if let Some(start) = word.start_of_a_token().filter(|start| is_busy && start.is_ascii()) {
            let starts =
                self.starts.get_or_init(|| WordStarts::new((0..self.ends.len()).map(|line| self.line(line))));
            return Box::new(starts.lines_with(start).into_iter());
        }
        let first_from = |line: usize| {
            let at = self.start_of(line) + word.find_root(&self.text.as_bytes()[self.start_of(line)..])?;
            Some(self.ends.partition_point(|&end| end <= at))
        };
        Box::new(std::iter::successors(first_from(0), move |last| first_from(last + 1)))
    }

    pub fn rarity(&self, word: &Word, matching: Matching) -> Rarity {
        let uses: Vec<Arc<Uses>> =
            word.spellings.iter().map(|spelling| self.uses_of(spelling, matching)).collect();
        let mut having: Vec<u16> = uses.iter().flat_map(|one| &one.lines).copied().collect();
        having.sort_unstable();
        having.dedup();
        having.truncate(ENOUGH_LINES);
        let read = having.get(ENOUGH_LINES - 1).map_or(self.ends.len(), |&last| last as usize + 1);
        let in_paths = uses.iter().map(|one| one.in_paths).max().unwrap_or(0);
        let rarity =
            |found: usize, among: usize| ((among.max(FEWEST_LINES) as f32 + 1.0) / (found as f32 + 0.5)).ln();
        let (in_text, of_paths) = (rarity(having.len(), read), rarity(in_paths, self.ends.len()));
        Rarity { in_text: in_text.min(of_paths), in_paths: if in_paths > 0 { of_paths } else { 0.0 } }
    }

    fn uses_of(&self, spelling: &Spelling, matching: Matching) -> Arc<Uses> {
        let key = (spelling.written.clone(), matching);
        if let Some(known) = self.known.lock().unwrap().get(&key) {
            return known.clone();
        }
        let has_it = |&line: &usize| spelling.places(self.line(line)).next().is_some();
        let lines = self.lines_with_root(spelling).filter(has_it).take(ENOUGH_LINES);
        let uses = Arc::new(Uses {
            lines: lines.map(|line| line as u16).collect(),
            in_paths: self
                .paths
                .iter()
                .filter(|(path, _)| spelling.is_in_path(path))
                .map(|(_, lines)| lines)
                .sum(),
        });
        let mut known = self.known.lock().unwrap();
        if known.len() >= MOST_REMEMBERED {
            known.clear();
        }
        known.insert(key, uses.clone());
        uses
    }
}
