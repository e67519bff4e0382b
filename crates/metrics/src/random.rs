/// A small seeded generator (SplitMix64), the same on every platform.
#[derive(Clone, Debug)]
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// One of many independent generators under one seed, for work that is split among threads.
    pub fn stream(seed: u64, number: u64) -> Self {
        Self(Self(seed).bits() ^ Self(!number).bits())
    }

    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }

    /// In `0..n`, or 0 if `n` is.
    #[inline]
    pub fn below(&mut self, n: usize) -> usize {
        ((u128::from(self.bits()) * n as u128) >> 64) as usize
    }

    /// In `[0, 1)`.
    pub fn fraction(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// A standard normal draw.
    pub fn normal(&mut self) -> f64 {
        (-2.0 * (1.0 - self.fraction()).ln()).sqrt() * (std::f64::consts::TAU * self.fraction()).cos()
    }

    pub fn shuffle<T>(&mut self, values: &mut [T]) {
        for last in (1..values.len()).rev() {
            values.swap(last, self.below(last + 1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{deviation, mean};

    #[test]
    fn draws_have_the_right_moments() {
        let mut random = Random::new(1);
        let draws: Vec<f64> = (0..20_000).map(|_| random.normal()).collect();
        assert!(mean(draws.iter().copied()).unwrap().abs() < 0.03 && (deviation(&draws).unwrap() - 1.0).abs() < 0.03);
        assert!((mean((0..20_000).map(|_| random.below(5) as f64)).unwrap() - 2.0).abs() < 0.05);
        assert_ne!(Random::stream(1, 0).bits(), Random::stream(1, 1).bits());
    }
}
