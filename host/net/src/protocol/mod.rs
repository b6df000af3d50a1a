//! The lockstep protocol. It does no I/O and reads no clock, so a game can put it on any transport that
//! delivers a stream of bytes whole and in order, or else breaks.
//!
//! A [`Host`] gathers orders into one [`Turn`] for each step, takes the step, and sends the turn to all. A
//! [`Joining`] shakes hands with it and becomes a [`Peer`], which takes the same steps. Give each the bytes
//! that arrive, call `advance` at least every [`TICK`], and send what it puts out. Every `now` is the time
//! since any fixed moment. `docs/protocol.md` describes the messages.

mod host;
mod joining;
mod line;
mod log;
pub mod message;
mod outbox;
mod peer;
mod replica;
mod stream;
mod time;
mod walk;

use std::time::Duration;

pub use host::{Cargo, Host, HostSettings, LinkId, Output};
pub use joining::{Answer, JoinSettings, Joining};
pub use line::Failure;
pub use message::{Dismissal, Secret, Turn};
pub use peer::Peer;
pub use replica::Replica;

/// The longest that `advance` should be left uncalled.
pub const TICK: Duration = Duration::from_millis(50);
