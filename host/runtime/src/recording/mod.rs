//! Recordings: the state at the start, then each step's orders, with a checksum now and then.
//!
//! A recording is a header and a run of frames. Each frame is whole in itself, so one that was cut off
//! plays as far as it goes. `docs/saves.md` gives the format.

mod frames;
mod recorder;
mod replay;

use serde::{Deserialize, Serialize};

pub use recorder::Recorder;
pub use replay::{Replay, ReplayError};

/// The first frame is a save. Each of the others is one of these.
#[derive(Serialize, Deserialize)]
enum Frame<'a> {
    /// Its orders, each as [`Order::to_bytes`](crate::Order::to_bytes) gives it.
    Step(#[serde(borrow)] Vec<&'a [u8]>),
    /// Of the state after the steps so far.
    Checksum([u8; 32]),
    End,
}
