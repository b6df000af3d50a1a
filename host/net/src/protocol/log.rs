//! An unbroken run of turns.

use std::collections::VecDeque;

use super::Turn;
use super::message::Entry;

#[derive(Debug)]
pub(super) struct Log {
    /// The step before the first turn that is kept.
    start: u32,
    turns: VecDeque<Turn>,
    size: usize,
}

fn size(turn: &Turn) -> usize {
    size_of::<Turn>() + turn.orders.iter().map(|it| size_of::<Entry>() + it.bytes.len()).sum::<usize>()
}

impl Log {
    pub fn after(start: u32) -> Self {
        Self { start, turns: VecDeque::new(), size: 0 }
    }

    pub fn start(&self) -> u32 {
        self.start
    }

    pub fn end(&self) -> u32 {
        self.start + self.turns.len() as u32
    }

    /// In bytes of memory.
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn push(&mut self, turn: Turn) {
        self.size += size(&turn);
        self.turns.push_back(turn);
    }

    /// The turns that lead from one step to another, as far as they are kept.
    pub fn between(&self, from: u32, to: u32) -> impl Iterator<Item = &Turn> {
        let place = |step: u32| (step.clamp(self.start, self.end()) - self.start) as usize;
        self.turns.range(place(from.min(to))..place(to))
    }

    pub fn forget_through(&mut self, step: u32) {
        while let Some(turn) = self.turns.pop_front_if(|turn| turn.step <= step) {
            self.size -= size(&turn);
            self.start = turn.step;
        }
    }
}
