//! Runs checked scripts on a world.
//!
//! The row interpreter (`row`) is the reference: it defines what every script means. The batch engine
//! (`batch`) runs whole-table passes a chunk at a time, and must agree with it to the bit, in results,
//! errors and work counted. This crate does not know the order of a step, nor that guests exist.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod access;
mod actions;
mod batch;
mod journal;
mod ledger;
mod pass;
mod profile;
mod row;
mod runner;
mod schedule;
mod writes;

pub use batch::Unbatched;
pub use journal::Journal;
pub use profile::{Cost, Spent};
pub use row::{Finding, Line, Nested, RESHAPING_WORK, Run};
pub use runner::{Engine, Runner, passed_scopes};
pub use schedule::due_rows;
