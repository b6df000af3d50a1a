//! Stateless randomness: a draw is a pure function of who draws, and where and when.

use crate::Fixed;

/// The Philox key of one script or system in one game.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stream(pub u64);

/// Which draw of a stream. The fields are the four words of the Philox counter, in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counter {
    pub step: u32,
    pub row: u32,
    /// How often the script already ran on this row in this step.
    pub run: u32,
    /// How many draws came before in this run.
    pub number: u32,
}

/// 128 random bits. Philox's first word is the most significant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Draw(pub u128);

impl Stream {
    /// Philox4x32-10, with the low half of the stream as the key's first word.
    #[inline]
    pub fn draw(self, counter: Counter) -> Draw {
        let mut key = [self.0 as u32, (self.0 >> 32) as u32];
        let mut words = [counter.step, counter.row, counter.run, counter.number];
        for _ in 0..10 {
            let first = u64::from(words[0]) * 0xD251_1F53;
            let second = u64::from(words[2]) * 0xCD9E_8D57;
            words = [
                (second >> 32) as u32 ^ words[1] ^ key[0],
                second as u32,
                (first >> 32) as u32 ^ words[3] ^ key[1],
                first as u32,
            ];
            key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
        }
        Draw(words.iter().fold(0, |bits, &word| bits << 32 | u128::from(word)))
    }
}

impl Draw {
    /// A whole number from 0 up to, but not including, `bound`; 0 if that is 0.
    #[inline]
    pub fn below(self, bound: u64) -> u64 {
        (((self.0 >> 64) * u128::from(bound)) >> 64) as u64
    }

    /// True with a chance of 0 to 100.
    #[inline]
    pub fn chance(self, percent: Fixed) -> bool {
        (self.below(Fixed::HUNDRED.raw() as u64) as i64) < percent.raw()
    }

    /// One of `min`, `min + step` and so on up to `max`; `min` if there is no other.
    pub fn between(self, min: Fixed, max: Fixed, step: Fixed) -> Fixed {
        if max <= min || step <= Fixed::ZERO {
            return min;
        }
        let steps = max.raw().abs_diff(min.raw()) / step.raw() as u64;
        let offset = i128::from(self.below(steps.saturating_add(1))) * i128::from(step.raw());
        Fixed::from_wide(i128::from(min.raw()) + offset)
    }

    /// The position of one weight, chosen in proportion. Weights under 0 count as 0; all 0 picks none.
    pub fn pick(self, weights: impl Iterator<Item = Fixed> + Clone) -> Option<usize> {
        let mut weights = weights.map(|weight| weight.raw().max(0) as u128);
        let point = self.0.checked_rem(weights.clone().sum())?;
        let mut reached = 0;
        weights.position(|weight| {
            reached += weight;
            point < reached
        })
    }
}
