//! Numbers, dates and random draws: the values that the host and its guests must agree on to the bit.
//!
//! Guests compile this same code, so it is `no_std` and knows nothing of content or state.
#![cfg_attr(not(test), no_std)]

mod calendar;
mod fixed;
mod rng;

pub use calendar::{Calendar, Civil, Date, DateError, Pulse, Stride, TimeUnit};
pub use fixed::{Fixed, Literal, NumberError};
pub use rng::{Counter, Draw, Stream};
