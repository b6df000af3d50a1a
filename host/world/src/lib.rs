//! The state of a running game: tables of rows, the marks on them, and what waits for a later step.
//!
//! Every change to the state is a method here, which keeps links, sets and limits right. A clone of a
//! [`World`] is cheap and shares all its data until either side writes: that is how a what-if, a snapshot
//! and the rollback of a failed call are made. This crate runs no script.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod agenda;
mod changes;
mod checksum;
mod column;
mod fields;
mod marks;
mod mask;
mod players;
mod row_map;
mod rows;
pub mod save;
mod setup;
mod timetable;
mod values;
mod world;

pub use agenda::{Agenda, Pending, Queue, Ticket};
pub use changes::{CellChange, Shown};
pub use checksum::{Branch, Cell, Checksum};
pub use column::{CHUNK, Column, Spares};
pub use fields::Data;
pub use marks::{Mark, Marked};
pub use mask::{Mask, RowMask};
pub use players::PlayerId;
pub use row_map::{RowMap, RowSet};
pub use values::{Datum, Handle, Link, Moment, Row};
pub use world::{Full, Time, World};
