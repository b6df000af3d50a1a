//! The game's time, and the log.

use crate::wit::context;
use crate::{Calendar, Date};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time {
    pub calendar: Calendar,
    pub start: Date,
    /// The date before this step.
    pub previous: Date,
    pub date: Date,
    /// 0 during world generation.
    pub step: u32,
}

pub fn now() -> Time {
    let context::Time { calendar, start, previous, date, step } = context::now();
    let calendar = match calendar {
        context::Calendar::Days365 => Calendar::Days365,
        context::Calendar::Gregorian => Calendar::Gregorian,
    };
    Time { calendar, start: Date(start), previous: Date(previous), date: Date(date), step }
}

/// Writes a line to the game's log. One call of a guest may write `limits.guest_log` bytes.
pub fn log(line: impl std::fmt::Display) {
    context::log(&line.to_string());
}
