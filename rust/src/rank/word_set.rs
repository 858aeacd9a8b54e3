//! Some of a wording's words.

use crate::text::ones;

/// Holds their indexes. It allocates nothing for the first 64, which are all that most questions have.
#[derive(Clone, Default)]
pub struct WordSet {
    first: u64,
    later: Vec<u64>,
}

impl WordSet {
    pub fn insert(&mut self, index: usize) {
        let Some(part) = (index / 64).checked_sub(1) else { return self.first |= 1 << index };
        self.later.resize(self.later.len().max(part + 1), 0);
        self.later[part] |= 1 << (index % 64);
    }

    pub fn contains(&self, index: usize) -> bool {
        let bits = match index / 64 {
            0 => self.first,
            part => self.later.get(part - 1).copied().unwrap_or(0),
        };
        bits >> (index % 64) & 1 == 1
    }

    /// In rising order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        let later =
            self.later.iter().zip(1..).flat_map(|(&bits, part)| ones(bits).map(move |bit| 64 * part + bit));
        ones(self.first).chain(later)
    }

    pub fn is_empty(&self) -> bool {
        self.first == 0 && self.later.is_empty()
    }
}

impl Extend<usize> for WordSet {
    fn extend<T: IntoIterator<Item = usize>>(&mut self, indexes: T) {
        indexes.into_iter().for_each(|index| self.insert(index));
    }
}

impl FromIterator<usize> for WordSet {
    fn from_iter<T: IntoIterator<Item = usize>>(indexes: T) -> WordSet {
        let mut set = WordSet::default();
        set.extend(indexes);
        set
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_any_index() {
        let set: WordSet = [700, 0, 64, 63, 128, 64].into_iter().collect();
        assert_eq!(set.iter().collect::<Vec<_>>(), [0, 63, 64, 128, 700]);
        assert_eq!((0..900).filter(|&index| set.contains(index)).count(), 5);
    }
}
