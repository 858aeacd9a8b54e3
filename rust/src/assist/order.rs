//! Puts candidates in order, best first.

use std::collections::HashMap;

use super::score::Candidate;

/// What each further passage of one article loses, so that a few lines cover several articles.
const REPEATED_TITLE: f64 = 1.0;
const MOST_REPEATS: u8 = 4;

/// Indexes of `candidates`. Ties go by the text, and lines that differ only in their ids count once.
pub fn best_first(candidates: &[Candidate], score: impl Fn(&Candidate) -> f64) -> Vec<usize> {
    let mut order: Vec<usize> = (0..candidates.len()).collect();
    let text = |index: usize| (&candidates[index].title, &candidates[index].identity);
    order.sort_by_key(|&index| (text(index), std::cmp::Reverse(candidates[index].line)));
    order.dedup_by_key(|index| text(*index));
    let mut scored: Vec<_> =
        order.iter().enumerate().map(|(tie, &index)| (score(&candidates[index]), tie)).collect();
    let by_score =
        |one: &(f64, usize), other: &(f64, usize)| other.0.total_cmp(&one.0).then(one.1.cmp(&other.1));
    scored.sort_by(by_score);
    let mut repeats: HashMap<&str, u8> = HashMap::new();
    for (score, tie) in &mut scored {
        let title = &candidates[order[*tie]].title;
        let earlier = repeats.entry(title).or_default();
        *score -= REPEATED_TITLE * *earlier as f64;
        *earlier = MOST_REPEATS.min(*earlier + !title.is_empty() as u8);
    }
    scored.sort_by(by_score);
    scored.into_iter().map(|(_, tie)| order[tie]).collect()
}
