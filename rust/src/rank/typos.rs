//! The words that a mistyped one may have been meant for.

use std::collections::BTreeMap;

use strsim::osa_distance;

use super::passage::Passage;
use super::tokens::{Script, script, tokens};
use super::vectors::KnownWord;

/// In letters. Nearly any shorter word is one slip from several others.
const SHORTEST: usize = 5;
const SHORTEST_FOR_TWO_SLIPS: usize = 9;
const LONGEST: usize = 32;

/// How many slips a folded word is allowed. A word of English is taken as meant, and so is a code.
pub fn slips_allowed(word: &str) -> usize {
    let is_letter = |one: char| one.is_alphabetic() && !matches!(script(one), Some(Script::Unspaced(_)));
    match word.chars().count() {
        length @ SHORTEST..=LONGEST if word.chars().all(is_letter) && KnownWord::new(word).is_none() => {
            1 + (length >= SHORTEST_FOR_TWO_SLIPS) as usize
        }
        _ => 0,
    }
}

/// With whether `word` has letters to spare, which is less likely than that it lacks some.
fn slips_between(word: &str, other: &str, allowed: usize) -> Option<(usize, bool)> {
    // Few slips change both ends of a word, and this is far quicker to tell.
    let may_be = word.len().abs_diff(other.len()) <= 2 * allowed
        && (word.chars().next() == other.chars().next()
            || word.chars().next_back() == other.chars().next_back());
    let slips = may_be.then(|| osa_distance(word, other)).filter(|&slips| slips <= allowed)?;
    Some((slips, word.len() > other.len()))
}

/// The words of `passages` that `word` may be a slip for: the nearest first, and among those the commonest.
pub fn meant_in(word: &str, passages: &[Passage]) -> Vec<String> {
    let (allowed, mut uses) = (slips_allowed(word), BTreeMap::<_, usize>::new());
    for text in passages.iter().flat_map(|one| [&one.title, &one.headings, &one.body, &one.path]) {
        for token in tokens(text).map(|place| &text[place]) {
            let forms = [Some(token), token.strip_suffix('s')].into_iter().flatten();
            if let Some(slips) = forms.filter_map(|form| slips_between(word, form, allowed)).min() {
                *uses.entry((slips, token)).or_default() += 1;
            }
        }
    }
    let mut near: Vec<_> = uses.into_iter().collect();
    near.sort_by_key(|&((slips, _), uses)| (slips, usize::MAX - uses));
    near.into_iter().map(|((_, token), _)| token.into()).collect()
}

/// The same among the words of English, where the commonest have the least weight.
pub fn meant_in_english(word: &str) -> Vec<&'static str> {
    let allowed = slips_allowed(word);
    let slips = |known: KnownWord| Some((slips_between(word, known.text(), allowed)?, known));
    let mut near: Vec<_> = KnownWord::all().filter_map(slips).collect();
    near.sort_by(|one, other| one.0.cmp(&other.0).then(one.1.weight().total_cmp(&other.1.weight())));
    near.into_iter().map(|(_, known)| known.text()).collect()
}
