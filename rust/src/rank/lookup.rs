//! Learns which of a wording's words no line has. The search for each word ends at its first line.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use aho_corasick::AhoCorasick;

use super::passage::{Passage, content_of};
use super::presence::RequiredTerms;
use super::units::Units;
use super::word::Word;
use super::word_set::WordSet;
use super::wording::Wording;
use crate::HandOver;
use crate::pattern::RequiredText;
use crate::sketch::Sieve;
use crate::text::{folded, lines_starting_in, tiles, without_newline};

/// So many bytes are folded at a time.
const TILE: usize = 16 << 10;
/// With more words than this, one pass for all their roots is quicker than a pass for each.
const MOST_SOUGHT_SINGLY: usize = 48;

pub struct Lookup {
    units: Units,
    wording: Arc<Wording>,
    required: RequiredTerms,
    /// One for each word. `None` where the sketch rules out nothing.
    sieves: Vec<Option<Sieve>>,
    found: Vec<AtomicBool>,
    /// Of every spelling, and the word that each belongs to.
    roots: OnceLock<Option<(AhoCorasick, Vec<usize>)>>,
}

impl Lookup {
    /// Only the lines that have what is `required` count.
    pub fn new(units: Units, wording: Arc<Wording>, required: RequiredTerms) -> Lookup {
        let sieve = |word: &Word| {
            // Less is known of a word in a path, so that would rule out little if the path were not needed too.
            let has_path = RequiredText::Spelling { text: b"\"file\"".into(), edges: [false; 2] };
            let anywhere = RequiredText::Any(vec![
                word.required_text(false),
                RequiredText::All(vec![word.required_text(true), has_path]),
            ]);
            Sieve::new(units.sketch.clone()?, &RequiredText::All(vec![anywhere, required.required_text()]))
        };
        Lookup {
            sieves: wording.words.iter().map(|sought| sieve(&sought.word)).collect(),
            found: wording.words.iter().map(|_| AtomicBool::new(false)).collect(),
            roots: OnceLock::new(),
            units,
            wording,
            required,
        }
    }

    /// Works until about `until`. Returns whether the absent words are now known.
    pub fn advance(&self, until: Instant) -> Result<bool, HandOver> {
        self.units.advance(1, until, |_, unit| self.read_unit(self.units.bytes_of(unit)))
    }

    /// The words that have not been found so far.
    pub fn unfound(&self) -> Vec<usize> {
        (0..self.found.len()).filter(|&word| !self.is_found(word)).collect()
    }

    fn is_found(&self, word: usize) -> bool {
        self.found[word].load(Relaxed)
    }

    fn read_unit(&self, unit: Range<usize>) {
        let (corpus, unfound, mut scanned) = (&self.units.corpus, self.unfound(), Vec::new());
        for &word in &unfound {
            let candidates =
                self.sieves[word].as_ref().and_then(|sieve| sieve.candidates(unit.clone(), false));
            // Words with many blocks share one scan, so all the reading comes to two scans at most.
            let are_few = |blocks: &Vec<Range<usize>>| {
                blocks.iter().map(Range::len).sum::<usize>() * unfound.len().max(2) <= unit.len()
            };
            match candidates.map(|candidates| candidates.ranges).filter(are_few) {
                Some(blocks) => {
                    if corpus.disk.is_in_use() {
                        blocks.iter().for_each(|run| corpus.scattered.will_need(run.clone()));
                    }
                    blocks.into_iter().for_each(|run| self.read(corpus.scattered.bytes(), run, vec![word]));
                }
                None => scanned.push(word),
            }
        }
        self.read(corpus.text(), unit, scanned);
    }

    fn read(&self, text: &[u8], range: Range<usize>, mut words: Vec<usize>) {
        for tile in tiles(range, TILE) {
            words.retain(|&word| !self.is_found(word));
            if words.is_empty() {
                return;
            }
            let lines = &text[lines_starting_in(text, tile)];
            let mut likely = self.likely_in(&folded(lines), &words);
            for line in lines.split_inclusive(|&byte| byte == b'\n').map(without_newline) {
                if likely.is_empty() {
                    break;
                }
                if self.required.is_in(line) {
                    let held = strike_out(&self.wording, &mut likely, line);
                    held.into_iter().for_each(|word| self.found[word].store(true, Relaxed));
                }
            }
        }
    }

    /// Those of `words` that some line of folded `text` may have.
    fn likely_in(&self, text: &str, words: &[usize]) -> Vec<usize> {
        let compile = || {
            let words = self.wording.words.iter().enumerate();
            let (roots, owners): (Vec<_>, _) = words
                .flat_map(|(index, sought)| sought.word.spellings.iter().map(move |one| (one.root(), index)))
                .unzip();
            Some((AhoCorasick::new(roots).ok()?, owners))
        };
        let roots = (words.len() > MOST_SOUGHT_SINGLY).then(|| self.roots.get_or_init(compile).as_ref());
        let rooted: Option<WordSet> = roots.flatten().map(|(roots, owners)| {
            roots.find_overlapping_iter(text).map(|found| owners[found.pattern().as_usize()]).collect()
        });
        let is_likely = |&word: &usize| {
            rooted.as_ref().is_none_or(|rooted| rooted.contains(word))
                && may_be_in(&self.wording.words[word].word, text)
        };
        words.iter().copied().filter(is_likely).collect()
    }
}

/// Any part of folded `text` may be a path or a name, where a word counts more readily than elsewhere.
fn may_be_in(word: &Word, text: &str) -> bool {
    if word.is_sought_in_names() { word.has_root_in(text.as_bytes()) } else { word.is_in_path(text) }
}

/// The words that none of `lines` has.
pub fn lacking<'a>(wording: &Wording, lines: impl Iterator<Item = &'a [u8]>) -> Vec<usize> {
    let mut words: Vec<usize> = (0..wording.words.len()).collect();
    for line in lines {
        if words.is_empty() {
            break;
        }
        strike_out(wording, &mut words, without_newline(line));
    }
    words
}

/// Takes from `words` those that `line` has, wherever a cover or the ranking would count them, and returns those.
fn strike_out(wording: &Wording, words: &mut Vec<usize>, line: &[u8]) -> Vec<usize> {
    let (whole, passage) = (folded(line), OnceLock::new());
    let is_held = |word: &mut usize| {
        let word = &wording.words[*word].word;
        let is_in = |texts: &[&str], path: &str| {
            texts.iter().any(|text| word.places(text).next().is_some()) || word.is_in_path(path)
        };
        may_be_in(word, &whole) && {
            let content = content_of(&whole);
            is_in(&[content.text], content.path) || {
                let Passage { title, headings, body, path, name_parts, .. } =
                    passage.get_or_init(|| Passage::new(line));
                is_in(&[title, headings, body], path) || word.places_in_names(name_parts).next().is_some()
            }
        }
    };
    words.extract_if(.., is_held).collect()
}
