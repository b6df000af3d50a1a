//! Lockstep multiplayer. Only orders and checksums travel, and every player simulates everything.
//!
//! A [`Session`] is a whole networked game over QUIC, driven from one plain thread:
//!
//! ```
//! use std::time::Duration;
//! use bsm::{Engine, Game, Loader};
//! use bsm_net::{HostOptions, JoinOptions, Session};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # std::env::set_current_dir("../..")?;
//! let game = Game::load(&Loader::new("examples/dynasty"))?;
//! let mut options = HostOptions::default();
//! (options.settings.players, options.settings.steps) = (2, Some(30));
//! let (host, invite) = Session::host(game.start(7, Engine::default())?, options)?;
//!
//! let play = |mut session: Session| {
//!     while !session.is_over() {
//!         let _events = session.advance(Duration::from_millis(16)).unwrap();
//!     }
//!     session.leave().unwrap().world().checksum()
//! };
//! let hosts = std::thread::spawn(move || play(host));
//! let joiners = play(Session::join(game, &invite, JoinOptions::default())?);
//! assert_eq!(joiners, hosts.join().unwrap());
//! # Ok(())
//! # }
//! ```
//!
//! A game with a transport of its own uses [`protocol`] alone, and can turn off the feature `quic`.

mod desync;
mod event;
pub mod limits;
pub mod protocol;
#[cfg(feature = "quic")]
mod quic;
#[cfg(feature = "quic")]
mod session;

pub use desync::{CellDifference, Desync, Findings};
pub use event::{BadOrder, Event, Player, Presence, Speed, Status, Ticket, Words};
pub use protocol::{Dismissal, HostSettings, Replica};
#[cfg(feature = "quic")]
pub use quic::{BadInvite, Invite};
#[cfg(feature = "quic")]
pub use session::{Error, Fetch, FetchError, HostOptions, JoinOptions, Session, Waker};
