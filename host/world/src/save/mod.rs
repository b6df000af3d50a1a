//! Saves: all shared state by name, so that it outlives the content that made it.
//!
//! ```text
//!         capture          encode
//! World ---------> Save ---------> bytes
//!       <---------      <---------
//!          open            decode
//! ```
//!
//! `decode` trusts nothing, and gives only a [`Save`] that agrees with itself: every link leads to a row
//! that it holds. `open` then holds that to the content of a game. `docs/save-format.md` gives the format.

mod capture;
mod container;
mod decode;
mod diff;
mod dump;
mod encode;
mod file;
mod format;
mod open;
mod origin;
mod show;
pub mod wire;

use bsm_content::{Limits, Name};
use bsm_core::Calendar;

pub use container::FORMAT;
pub use dump::{Dump, Streamed};
pub use file::SaveFile;
use format::{Place, SavedMarks, Shape, Waiting};
pub use open::{LoadError, LoadReport, Opened};
pub use origin::{Origin, SavedMod};

use crate::{Column, Data, Queue, Row, RowMask, Time};

/// The state of a game at one step, apart from any content. It shares its columns with the world that it
/// was taken from, so it is cheap to take, and can be written on another thread while the game goes on.
#[derive(Clone, Debug)]
pub struct Save {
    origin: Origin,
    calendar: Calendar,
    seed: u64,
    time: Time,
    /// The first is `global`. A content type is here, with its keys alone, if anything refers to it.
    tables: Vec<SavedTable>,
    /// As in [`QUEUES`], each in the order that decides what comes first.
    queues: [Vec<Waiting>; 3],
    /// In order of player.
    players: Vec<(u32, Place)>,
}

#[derive(Clone, Debug)]
struct SavedTable {
    shape: Shape,
    existing: RowMask,
    active: RowMask,
    keys: Column<Name>,
    /// The named rows that were destroyed, so that they are not taken for new ones.
    destroyed: Vec<Name>,
    marks: SavedMarks,
    /// For each of the shape's fields.
    data: Vec<Data>,
}

impl SavedTable {
    fn key(&self, row: Row) -> Option<&Name> {
        self.keys.get(row).filter(|key| !key.is_empty())
    }

    fn named_rows(&self) -> impl Iterator<Item = (Row, &Name)> {
        self.existing.rows().filter_map(|row| Some((row, self.key(row)?)))
    }
}

const QUEUES: [(Queue, &str); 3] =
    [(Queue::Events, "events"), (Queue::Hooks, "hooks"), (Queue::Choices, "choices")];

/// Why bytes can't be read as a save.
#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    #[error("it is not a save")]
    NotASave,
    #[error("it has format {0}, and this release reads up to format {FORMAT}: update bsm")]
    Newer(u32),
    #[error("it is damaged or cut off: its hash does not match")]
    Damaged,
    #[error("unpacked, it is larger than the limit of {0} bytes")]
    TooLarge(u64),
    /// The hash matches, so it was not written by this program.
    #[error("its section `{section}` is malformed: {why}")]
    Malformed { section: String, why: String },
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Save {
    /// A limit for [`Self::from_bytes`] with room for the largest state that a game's limits allow.
    pub fn size_limit(limits: &Limits) -> u64 {
        (256 << 20) + 32 * limits.cells + 1024 * limits.pending
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    pub fn calendar(&self) -> Calendar {
        self.calendar
    }

    pub fn seed(&self) -> u64 {
        self.seed
    }

    pub fn time(&self) -> Time {
        self.time
    }
}
