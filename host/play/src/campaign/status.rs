//! How the campaign stands, apart from the state of its world.

use std::collections::VecDeque;
use std::num::NonZeroU32;

use bsm::Refusal;
use serde::{Deserialize, Serialize};

use super::Company;

const MAX_NOTICES: usize = 20;
/// For each speed but the last, which has no limit.
const STEPS_PER_SECOND: [u32; 4] = [2, 8, 30, 120];

#[derive(Serialize)]
pub struct Status {
    #[serde(flatten)]
    pub news: News,
    #[serde(flatten)]
    pub pace: Pace,
    /// It paused by itself for an event, and no other player has one to answer.
    pub asked: bool,
    pub errors: u64,
    pub company: Option<Company>,
}

#[derive(Clone, Default, Serialize)]
pub struct News {
    /// Rises with every change that a page could see.
    pub version: u64,
    /// Rises when the content or the campaign is another, so that rows and widgets may be too.
    pub edition: u64,
    notices: VecDeque<Notice>,
    /// What lasts until it is mended: why the game can't go on, or why a reload failed.
    pub problem: Option<String>,
}

#[derive(Clone, Serialize)]
struct Notice {
    version: u64,
    text: String,
}

#[derive(Clone, Copy, Serialize)]
pub struct Pace {
    pub paused: bool,
    pub speed: Speed,
}

/// From 1 to 5.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Speed(u8);

impl News {
    pub fn change(&mut self) -> &mut Self {
        self.version += 1;
        self
    }

    pub fn tell(&mut self, text: String) {
        let version = self.change().version;
        self.notices.push_back(Notice { version, text });
        if self.notices.len() > MAX_NOTICES {
            self.notices.pop_front();
        }
    }

    pub fn refused(&mut self, refusal: Refusal) {
        self.tell(format!("An order changed nothing, since {refusal}."));
    }
}

impl Speed {
    pub const USUAL: Self = Self(3);

    /// The slowest that is at least this fast.
    pub fn at_least(rate: Option<NonZeroU32>) -> Self {
        Self(1 + STEPS_PER_SECOND.iter().filter(|&&it| rate.is_none_or(|rate| it < rate.get())).count() as u8)
    }

    /// In steps a second. `None` is as fast as it can.
    pub fn rate(self) -> Option<NonZeroU32> {
        NonZeroU32::new(*STEPS_PER_SECOND.get(usize::from(self.0.saturating_sub(1)))?)
    }
}
