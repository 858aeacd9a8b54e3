//! Keys for two everyday words in a row. Nearly every line has each word of "when was the", and few have the phrase.
//!
//! A search may start or end inside a word, so a pair is known by the last bytes of one and the first of the next.

use super::keys::word_key;

/// So many bytes of each word count.
pub const KEPT: usize = 3;
/// No word or title starts with this byte.
const PAIR: u64 = 0xFE << 56;
const EVERYDAY: [&str; 56] = [
    "a", "an", "and", "are", "as", "at", "be", "been", "but", "by", "can", "did", "do", "does", "for",
    "from", "had", "has", "have", "he", "her", "his", "how", "i", "in", "is", "it", "its", "me", "my", "not",
    "of", "on", "one", "or", "she", "that", "the", "they", "this", "to", "was", "we", "were", "what", "when",
    "where", "which", "who", "whose", "why", "will", "with", "would", "you", "your",
];
const HASH_BITS: u32 = 13;

/// A flag for the hash of each everyday word's end, and another for that of its start.
static PLACES: [[bool; 2]; 1 << HASH_BITS] = {
    let (mut places, mut index) = ([[false; 2]; 1 << HASH_BITS], 0);
    while index < EVERYDAY.len() {
        let word = EVERYDAY[index].as_bytes();
        let (kept, mut end, mut start, mut at) = (if word.len() < KEPT { word.len() } else { KEPT }, 0, 0, 0);
        while at < kept {
            end |= (word[word.len() - kept + at] as u64) << (56 - 8 * at);
            start |= (word[at] as u64) << (56 - 8 * at);
            at += 1;
        }
        places[hash(end)][0] = true;
        places[hash(start)][1] = true;
        index += 1;
    }
    places
};

const fn hash(key: u64) -> usize {
    (((key >> 40) as u32).wrapping_mul(0x9E37_79B1) >> (32 - HASH_BITS)) as usize
}

/// For the word of `before` bytes that ends at `text[gap]`, and that of `after` bytes which follows it.
/// `None` unless they end and start as everyday words do.
#[inline(always)]
pub fn pair_key(text: &[u8], before: usize, gap: usize, after: usize) -> Option<u64> {
    let end = word_key(&text[gap - before.min(KEPT)..], before.min(KEPT));
    let start = word_key(&text[gap + 1..], after.min(KEPT));
    (PLACES[hash(end)][0] & PLACES[hash(start)][1]).then_some(PAIR | start >> 8 | end >> 32)
}
