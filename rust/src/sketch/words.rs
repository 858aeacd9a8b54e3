//! Lists the 4-grams of a text that set any row. A build runs this on every byte of the corpus.

const BUCKET_BITS: u32 = 18;
pub const BUCKETS: usize = 1 << BUCKET_BITS;
const MULTIPLIER: u32 = 0x85EB_CA6B;
/// The most 4-grams that one call lists.
pub const PIECE: usize = 512;

/// The rows that each bucket of 4-grams sets, then a zero for those that have no bucket.
pub type Weights = [u8; BUCKETS + 1];

/// The bucket of a 4-gram, unless it straddles two words.
#[inline(always)]
pub fn bucket(window: &[u8]) -> Option<usize> {
    let within_word = window[1] != b' ' && window[2] != b' ';
    within_word.then(|| (gram(window).wrapping_mul(MULTIPLIER) >> (32 - BUCKET_BITS)) as usize)
}

#[inline(always)]
fn gram(window: &[u8]) -> u32 {
    u32::from_le_bytes(*window.first_chunk().expect("four bytes"))
}

pub struct Words {
    // Eight longer than they need be, since a vector is stored whole.
    grams: [u32; PIECE + 8],
    weights: [u32; PIECE + 8],
}

impl Words {
    pub fn new() -> Words {
        Words { grams: [0; PIECE + 8], weights: [0; PIECE + 8] }
    }

    /// Of the first [`PIECE`] 4-grams of `text`, those that have weight, and their weights.
    #[inline(always)]
    pub fn list(&mut self, text: &[u8], table: &Weights) -> (&[u32], &[u32]) {
        let count = match () {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: the processor has these features.
            _ if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt") => unsafe {
                self.list_avx2(text, table)
            },
            _ => self.list_from(0, 0, text, table),
        };
        (&self.grams[..count], &self.weights[..count])
    }

    fn list_from(&mut self, start: usize, mut count: usize, text: &[u8], table: &Weights) -> usize {
        for window in text[start..].windows(4).take(PIECE - start) {
            let weight = bucket(window).map_or(0, |bucket| table[bucket]);
            (self.grams[count], self.weights[count]) = (gram(window), weight as u32);
            count += (weight != 0) as usize;
        }
        count
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,popcnt")]
    fn list_avx2(&mut self, text: &[u8], table: &Weights) -> usize {
        use std::arch::x86_64::*;
        /// For each set of lanes, the permutation that moves them to the front.
        static KEEP: [[u8; 8]; 256] = {
            let (mut orders, mut entry) = ([[0; 8]; 256], 0usize);
            while entry < 256 * 8 {
                let (lanes, lane) = (entry / 8, entry % 8);
                orders[lanes][(lanes & ((1 << lane) - 1)).count_ones() as usize] = lane as u8;
                entry += 1;
            }
            orders
        };
        let spread: __m256i =
            bytemuck::cast::<[u8; 32], _>(std::array::from_fn(|at| (at / 4 + at % 4) as u8));
        let (zero, all) = (_mm256_setzero_si256(), |value: u32| _mm256_set1_epi32(value as i32));
        let (steps, mut count) = ((text.len().saturating_sub(8) / 8).min(PIECE / 8), 0);
        let grams_at = |step: usize| {
            // SAFETY: `steps` leaves 16 bytes of text to load.
            let bytes = unsafe { _mm_loadu_si128(text.as_ptr().add(8 * step).cast()) };
            _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(bytes), spread)
        };
        let looked_up = self.weights.as_chunks_mut::<8>().0;
        for (step, slot) in looked_up[..steps].iter_mut().enumerate() {
            let grams = grams_at(step);
            let buckets =
                _mm256_srli_epi32(_mm256_mullo_epi32(grams, all(MULTIPLIER)), 32 - BUCKET_BITS as i32);
            let spaces = _mm256_and_si256(_mm256_cmpeq_epi8(grams, all(0x2020_2020)), all(0x00FF_FF00));
            *slot = bytemuck::cast(_mm256_blendv_epi8(
                all(BUCKETS as u32),
                buckets,
                _mm256_cmpeq_epi32(spaces, zero),
            ));
        }
        // Not a gather instruction, which security fixes have made slow on many processors.
        let mut found = [[0u8; 8]; PIECE / 8];
        for (weights, buckets) in found.iter_mut().zip(&looked_up[..steps]) {
            for (weight, &bucket) in weights.iter_mut().zip(buckets) {
                // SAFETY: no bucket is over BUCKETS. A volatile store keeps the loop scalar.
                unsafe { std::ptr::write_volatile(weight, *table.get_unchecked(bucket as usize)) };
            }
        }
        for (step, weights) in found[..steps].iter().enumerate() {
            // SAFETY: `count` grows by at most eight a step, so the stores fit.
            unsafe {
                let (grams, weights) =
                    (grams_at(step), _mm256_cvtepu8_epi32(_mm_loadl_epi64(weights.as_ptr().cast())));
                let kept = _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpgt_epi32(weights, zero))) as u8;
                let order = _mm256_cvtepu8_epi32(_mm_loadl_epi64(KEEP[kept as usize].as_ptr().cast()));
                for (list, lanes) in [(&mut self.grams, grams), (&mut self.weights, weights)] {
                    _mm256_storeu_si256(
                        list.as_mut_ptr().add(count).cast(),
                        _mm256_permutevar8x32_epi32(lanes, order),
                    );
                }
                count += kept.count_ones() as usize;
            }
        }
        self.list_from(8 * steps, count, text, table)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_vector_and_portable_lists_agree() {
        let mut random = fastrand::Rng::with_seed(3);
        let table: Box<Weights> =
            (0..BUCKETS).map(|_| random.u8(..3)).chain([0]).collect::<Vec<_>>().try_into().unwrap();
        let text: Vec<u8> = (0..PIECE + 40).map(|_| b"abc \xFF"[random.usize(..5)]).collect();
        let (mut quick, mut portable) = (Words::new(), Words::new());
        for length in 0..text.len() {
            let count = portable.list_from(0, 0, &text[..length], &table);
            assert_eq!(
                quick.list(&text[..length], &table),
                (&portable.grams[..count], &portable.weights[..count])
            );
        }
    }
}
