//! A map of a few integers, in which a look-up has no branch.

const BITS: u32 = 10;
const SLOTS: usize = 1 << BITS;

/// A hash table whose multiplier is chosen so that no two keys share a slot. All zeros are an empty
/// map.
pub struct Map {
    multiplier: u64,
    keys: [usize; SLOTS],
    values: [usize; SLOTS],
}

#[inline]
fn slot(key: usize, multiplier: u64) -> usize {
    ((key as u64).wrapping_mul(multiplier) >> (u64::BITS - BITS)) as usize
}

impl Map {
    /// Fills an empty map. Of a hundred keys, about one multiplier in a hundred will do.
    pub fn fill(&mut self, entries: &[(usize, usize)]) {
        let is_perfect = |multiplier| {
            let mut owners = [None; SLOTS];
            (entries.iter()).all(|it| *owners[slot(it.0, multiplier)].get_or_insert(it.0) == it.0)
        };
        // Knuth's generator for MMIX.
        let next = |it: u64| {
            it.wrapping_mul(6364136223846793005)
                .wrapping_add(1442695040888963407)
        };
        self.multiplier = next(1);
        while !is_perfect(self.multiplier) {
            self.multiplier = next(self.multiplier);
        }
        for &(key, value) in entries {
            let slot = slot(key, self.multiplier);
            (self.keys[slot], self.values[slot]) = (key, value);
        }
    }

    /// The value of a key, or else the key itself.
    #[inline]
    pub fn get(&self, key: usize) -> usize {
        let slot = slot(key, self.multiplier);
        std::hint::select_unpredictable(self.keys[slot] == key, self.values[slot], key)
    }

    /// The same in a map whose keys and values all fit an `int`.
    #[inline]
    pub fn get_narrow(&self, key: u32) -> u32 {
        let slot = slot(key as usize, self.multiplier);
        let [found, value] = [self.keys[slot], self.values[slot]].map(|it| it as u32);
        std::hint::select_unpredictable(found == key, value, key)
    }
}
