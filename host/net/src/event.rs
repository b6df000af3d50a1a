//! What a networked game tells its front end.

use std::fmt;
use std::num::NonZeroU32;

use bsm::content::{Difference, Name, printable};
use bsm::world::save::wire::Malformed;
use bsm::{Checksum, PlayerId, Refusal};
use serde::{Deserialize, Serialize};

use crate::Desync;
use crate::limits::{MAX_ORDER_SIZE, MAX_TEXT_SIZE};
use crate::protocol::{Dismissal, Turn};

#[derive(Debug)]
pub enum Event {
    /// Every step comes once and in order, even one that a restored peer did not take itself.
    Turn(Turn),
    /// How one of this player's orders went. Each has exactly one, unless the game ends first.
    Outcome(Ticket, Result<(), Refusal>),
    /// The [`Status`] has changed.
    Status,
    Joined {
        player: PlayerId,
        name: Words,
    },
    /// Their row is left to the AI.
    Left {
        player: PlayerId,
        name: Words,
        why: Dismissal,
    },
    /// At the host: a connection ended before it became a player's.
    TurnedAway(Dismissal),
    /// At the host: a joiner's digest differs, as seen from here. The game goes on without them.
    Mismatch {
        name: Words,
        differences: Vec<Difference>,
    },
    /// At the host and at the peer that strayed, which is restored next.
    Desync(Box<Desync>),
    /// This peer has the host's state again.
    Restored {
        step: u32,
    },
    /// This peer's connection broke. It keeps its state and its orders for a new one.
    Disconnected,
    Reconnected,
    /// The host ended the game, and the state here has its checksum.
    Ended(Checksum),
}

/// Names one of this player's orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Ticket(pub u64);

#[derive(Debug, thiserror::Error)]
pub enum BadOrder {
    #[error("the order is larger than the limit of {MAX_ORDER_SIZE} bytes")]
    TooLarge,
    #[error("the order can't be sent: {0}")]
    Malformed(Malformed),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    /// The host is first. Which row each has is in the state: see [`bsm::World::row_of`].
    pub players: Vec<Player>,
    /// How many more must come before the first step.
    pub awaited: u32,
    pub paused_by: Option<PlayerId>,
    pub speed: Speed,
}

impl Status {
    pub fn player(&self, id: PlayerId) -> Option<&Player> {
        self.players.iter().find(|it| it.id == id)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Player {
    pub id: PlayerId,
    pub name: Words,
    pub presence: Presence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    Playing,
    /// They wait for a snapshot, or load one.
    Loading,
    CatchingUp,
    /// The game has waited for them for a noticeable time.
    HoldingUp,
}

impl fmt::Display for Presence {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Playing => "playing",
            Self::Loading => "loading",
            Self::CatchingUp => "catching up",
            Self::HoldingUp => "holding up the game",
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Speed {
    /// As fast as the slowest player can go.
    #[default]
    Unlimited,
    StepsPerSecond(NonZeroU32),
}

/// Text from another machine: of bounded length, and with its control characters made visible. In a page
/// it must still be escaped, as any text is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "Name")]
pub struct Words(Name);

impl Words {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Words {
    /// A long text ends in a hash of it all, so that two that differ still do.
    fn from(text: &str) -> Self {
        const ENDING: usize = "...(12345678)".len();
        let shown = printable(&text[..text.floor_char_boundary(2 * MAX_TEXT_SIZE)]);
        if shown.len() <= MAX_TEXT_SIZE {
            return Self(shown.into());
        }
        let start = &shown[..shown.floor_char_boundary(MAX_TEXT_SIZE - ENDING)];
        Self(format!("{start}...({:.8})", blake3::hash(text.as_bytes()).to_hex().as_str()).into())
    }
}

impl From<Name> for Words {
    fn from(text: Name) -> Self {
        text.as_str().into()
    }
}

impl fmt::Display for Words {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.0)
    }
}
