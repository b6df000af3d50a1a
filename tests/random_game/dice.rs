//! The choices that make a game, all from its seed.

use std::cell::Cell;

use bsm_core::{Counter, Stream};

pub struct Dice {
    stream: Stream,
    thrown: Cell<u32>,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { stream: Stream(seed), thrown: Cell::new(0) }
    }

    pub fn below(&self, bound: usize) -> usize {
        let number = self.thrown.replace(self.thrown.get() + 1);
        self.stream.draw(Counter { number, ..Counter::default() }).below(bound as u64) as usize
    }

    pub fn one_in(&self, cases: usize) -> bool {
        self.below(cases) == 0
    }

    pub fn pick<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Never zero. Whole ones are common, so that comparisons often meet their edge.
    pub fn number(&self) -> String {
        let (sign, whole) = (if self.one_in(5) { "-" } else { "" }, 1 + self.below(60));
        match self.below(6) {
            0 => format!("{sign}{whole}.{:05}", self.below(100_000)),
            1 => format!("{sign}0.{:05}", 1 + self.below(99_999)),
            _ => format!("{sign}{whole}"),
        }
    }

    /// Near where an `i32`, an exact float or a number itself ends.
    pub fn giant(&self) -> String {
        let size = self.pick(&[
            "21474.83648",
            "11258999068.42624",
            "11258999068.42625",
            "46116860184273",
            "92233720368547.75807",
        ]);
        format!("{}{size}", self.pick(&["", "-"]))
    }
}
