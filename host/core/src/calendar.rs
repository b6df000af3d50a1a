//! Dates, and the calendars that give them a year, month and day.

use core::fmt;
use core::str::FromStr;

use crate::Fixed;

/// A day, counted from 1.1.1. Only a [`Calendar`] knows its year, month and day.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(pub i32);

impl Date {
    /// Later than any day that a game reaches: the end of what never ends.
    pub const NEVER: Self = Self(i32::MAX);
}

/// Scripts carry a date as its number of days.
impl From<Date> for Fixed {
    #[inline]
    fn from(date: Date) -> Self {
        date.0.into()
    }
}

impl From<Fixed> for Date {
    #[inline]
    fn from(days: Fixed) -> Self {
        Self(days.to_int().clamp(0, i32::MAX.into()) as i32)
    }
}

/// A date as people write it. It may not exist: [`Calendar::date`] decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Civil {
    pub year: i32,
    pub month: i32,
    pub day: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DateError {
    #[error("is not a date: write year.month.day, as in 1444.11.11")]
    Malformed,
    #[error("is out of range: years run from 1 to 999999")]
    OutOfRange,
    #[error("does not exist in the {0} calendar")]
    NoSuchDay(Calendar),
}

impl FromStr for Civil {
    type Err = DateError;

    fn from_str(text: &str) -> Result<Self, DateError> {
        let mut parts = text.split('.').map(|part| {
            let digits = !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
            digits.then(|| part.parse().unwrap_or(i32::MAX))
        });
        match [parts.next(), parts.next(), parts.next(), parts.next()] {
            [Some(Some(year)), Some(Some(month)), Some(Some(day)), None] => Ok(Self { year, month, day }),
            _ => Err(DateError::Malformed),
        }
    }
}

impl fmt::Display for Civil {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}.{}", self.year, self.month, self.day)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Calendar {
    /// No leap days.
    #[default]
    Days365,
    /// Every fourth year leaps, but of the centuries only every fourth.
    Gregorian,
}

/// How far one step moves the date.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stride {
    #[default]
    Day,
    Week,
    /// To the 1st of the next month.
    Month,
}

/// The days on which something recurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pulse {
    Daily,
    /// Every seventh day from the start date.
    Weekly,
    Monthly,
    Quarterly,
    Yearly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeUnit {
    Days,
    Months,
    Years,
}

const LAST_YEAR: i32 = 999_999;
const DAYS_BEFORE_MONTH: [i32; 13] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];

impl Calendar {
    /// The date that `civil` names, if this calendar has it.
    pub fn date(self, civil: Civil) -> Result<Date, DateError> {
        let Civil { year, month, day } = civil;
        if !(1..=LAST_YEAR).contains(&year) {
            Err(DateError::OutOfRange)
        } else if !(1..=12).contains(&month) || !(1..=self.days_in_month(year, month)).contains(&day) {
            Err(DateError::NoSuchDay(self))
        } else {
            Ok(Date(self.days_before_year(year) + self.days_before_month(year, month) + day - 1))
        }
    }

    /// Reads `1444.11.11`.
    pub fn parse(self, text: &str) -> Result<Date, DateError> {
        self.date(text.parse()?)
    }

    #[inline]
    pub fn civil(self, date: Date) -> Civil {
        let days = date.0.clamp(0, self.last_day().0);
        let (past, in_year) = match self {
            Self::Days365 => (days / 365, days % 365),
            Self::Gregorian => {
                // In quarter days, a century is 146,097 long and a year in it 1,461.
                let quarters = 4 * days + 3;
                let in_century = (quarters % 146_097) | 3;
                (quarters / 146_097 * 100 + in_century / 1461, in_century % 1461 / 4)
            }
        };
        let (year, guess) = (past + 1, in_year / 31 + 1);
        let month = guess + i32::from(self.days_before_month(year, guess + 1) <= in_year);
        Civil { year, month, day: in_year - self.days_before_month(year, month) + 1 }
    }

    /// 999999.12.31.
    #[inline]
    pub fn last_day(self) -> Date {
        Date(self.days_before_year(LAST_YEAR + 1) - 1)
    }

    /// Moves a date, which stays at or after 1.1.1 and is [`Date::NEVER`] past the last day.
    /// Months and years keep the day, or take the month's last.
    pub fn add(self, date: Date, amount: i64, unit: TimeUnit) -> Date {
        let months = match unit {
            TimeUnit::Days => {
                let days = amount.saturating_add(date.0.into()).max(0);
                return if days > self.last_day().0.into() { Date::NEVER } else { Date(days as i32) };
            }
            TimeUnit::Months => amount,
            TimeUnit::Years => amount.saturating_mul(12),
        };
        let from = self.civil(date);
        let months = months.saturating_add(i64::from(from.year * 12 + from.month - 1));
        if months < 12 {
            return Date(0);
        }
        let (year, month) = ((months / 12).min(i64::from(LAST_YEAR) + 1) as i32, (months % 12) as i32 + 1);
        let day = from.day.min(self.days_in_month(year, month));
        self.date(Civil { year, month, day }).unwrap_or(Date::NEVER)
    }

    /// Whole years from one date to another, as an age is counted; negative if `to` is earlier.
    pub fn years_between(self, from: Date, to: Date) -> i32 {
        if to < from {
            return -self.years_between(to, from);
        }
        let (from, to) = (self.civil(from), self.civil(to));
        let anniversary = (from.month, from.day.min(self.days_in_month(to.year, from.month)));
        to.year - from.year - i32::from((to.month, to.day) < anniversary)
    }

    /// The date of the step after `date`, unless the calendar ends first.
    pub fn step(self, date: Date, stride: Stride) -> Option<Date> {
        let next = match stride {
            Stride::Day => self.add(date, 1, TimeUnit::Days),
            Stride::Week => self.add(date, 7, TimeUnit::Days),
            Stride::Month => self.add(Date(date.0 - self.civil(date).day + 1), 1, TimeUnit::Months),
        };
        (next != Date::NEVER).then_some(next)
    }

    /// The last day up to `date` on which a pulse recurs. It fires in a step that changes this.
    pub fn period(self, pulse: Pulse, start: Date, date: Date) -> Date {
        let months = match pulse {
            Pulse::Daily => return date,
            Pulse::Weekly => return Date(date.0 - (date.0 - start.0).rem_euclid(7)),
            Pulse::Monthly => 1,
            Pulse::Quarterly => 3,
            Pulse::Yearly => 12,
        };
        let Civil { year, month, .. } = self.civil(date);
        Date(self.days_before_year(year) + self.days_before_month(year, month - (month - 1) % months))
    }

    #[inline]
    fn days_before_year(self, year: i32) -> i32 {
        let past = year - 1;
        match self {
            Self::Days365 => past * 365,
            Self::Gregorian => past * 365 + past / 4 - past / 100 + past / 400,
        }
    }

    #[inline]
    fn days_before_month(self, year: i32, month: i32) -> i32 {
        let leaps = self == Self::Gregorian && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        DAYS_BEFORE_MONTH[month as usize - 1] + i32::from(leaps & (month > 2))
    }

    fn days_in_month(self, year: i32, month: i32) -> i32 {
        self.days_before_month(year, month + 1) - self.days_before_month(year, month)
    }
}

impl fmt::Display for Calendar {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Days365 => "days365",
            Self::Gregorian => "gregorian",
        })
    }
}
