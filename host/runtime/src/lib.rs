//! A runtime for moddable, deterministic strategy games: the library that a game embeds.
//!
//! ```
//! use bsm::{Digest, Engine, Game, Loader, Order};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # std::env::set_current_dir("../../examples")?;
//! let game = Game::load(&Loader::new("dynasty").with_mods(["dynasty-mods/vendetta"]))?;
//!
//! // Another player sends their digest, which says how their game differs.
//! let theirs: Digest = Game::load(&Loader::new("dynasty"))?.digest();
//! assert!(game.digest().differences(&theirs)[0].to_string().contains("vendetta"));
//!
//! let mut simulation = game.start(7, Engine::default())?;
//! let command = "name = rename by = aldric args = { child = hugh name = Ned }";
//! let outcomes = simulation.step(&[Order::Send(game.content().order("my order", command)?)])?;
//! assert_eq!(outcomes, [Ok(())]);
//! for _ in 0..30 {
//!     simulation.step(&[])?;
//! }
//!
//! let gold = simulation.column("person.gold").ok_or("no such field")?;
//! let (richest, most) = gold.max_by_key(|&(_, gold)| gold).ok_or("no people")?;
//! println!("row {richest} has {most} gold; the checksum is {}", simulation.world().checksum());
//! assert_eq!(simulation.view().ask("person:hugh", "name")?.to_string(), "Ned");
//! # assert_eq!(simulation.view().ask("global", "highest_person = { value = gold }")?.to_string(), most.to_string());
//! # Ok(())
//! # }
//! ```
//!
//! This crate knows the order of a step. It does no I/O beyond loading, saving, recording and watching files.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod explanation;
mod game;
pub mod interface;
mod order;
mod order_bytes;
mod profile;
mod recording;
mod saving;
mod simulation;
mod step;
mod testing;
mod verify;
mod view;
#[allow(clippy::disallowed_types, reason = "it watches files, between steps")]
mod watch;

pub use bsm_content::{self as content, Content, Digest, Loader, Report};
pub use bsm_core::{Calendar, Civil, Date, Fixed, TimeUnit};
pub use bsm_script::{Cost, Engine, Spent};
pub use bsm_world::save::{LoadError, LoadReport, Save, SaveError, SaveFile};
pub use bsm_world::{self as world, CellChange, Checksum, PlayerId, Shown, World};

pub use explanation::{Explanation, Reason, Verdict};
pub use game::Game;
pub use order::{Order, Refusal};
pub use profile::Profile;
pub use recording::{Recorder, Replay, ReplayError};
pub use simulation::{Halt, Simulation};
pub use testing::TestResult;
pub use verify::{Divergence, Verifier, VerifyError, Way};
pub use view::{OpenEvent, OpenOption, QueryError, View};
pub use watch::{WatchError, Watcher};
