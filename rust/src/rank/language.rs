//! What the ranker knows of English. Other languages go by rarity and by the starts of their words.

use super::tokens::tokens;

/// Few other languages have any of these, and English prose is full of them.
const TELLING: [&str; 14] = [
    "the", "and", "with", "that", "you", "this", "which", "from", "its", "were", "what", "when", "how",
    "does",
];

const FUNCTION_WORDS: &str = "a about all also am an and any are as at be been being both but by can could d \
    did do does doing for from had has have he her him his how i if in into is it its ll m many me much my of \
    on or our re s she should so t than that the their them then there these they this those to us ve was we \
    were what when where whether which while who whom whose why will with would you your";

/// For a paragraph or more of lower-case text. A few words are too few to tell by.
pub fn is_english(text: &str) -> bool {
    let words = tokens(text).map(|place| &text[place]).filter(|word| !word.starts_with(char::is_numeric));
    let (telling, all) =
        words.fold((0, 0), |(telling, all), word| (telling + TELLING.contains(&word) as usize, all + 1));
    telling * 50 >= all
}

pub fn is_function_word(word: &str) -> bool {
    word.len() < 8 && FUNCTION_WORDS.split(' ').any(|known| known == word)
}
