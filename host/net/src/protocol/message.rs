//! What travels. No type here holds a `String`, whose stated length the decoder would allocate unseen.

use std::sync::Arc;
use std::{fmt, io};

use bsm::world::save::wire::Malformed;
use bsm::{Checksum, Digest, PlayerId, Recorder, Refusal};
use serde::{Deserialize, Deserializer, Serialize};

use crate::{Findings, Status, Ticket, Words};

/// Rises with any change to a message. [`ToHost::Version`] and [`Dismissal::Version`] never change.
pub const VERSION: u32 = 1;

/// Its bytes are compared in constant time, and never shown.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Secret(pub [u8; 16]);

impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        subtle::ConstantTimeEq::ct_eq(&self.0[..], &other.0[..]).into()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Secret(..)")
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ToHost {
    /// Comes first, so that any two releases can tell each other why they can't talk.
    Version(u32),
    Hello(Hello),
    /// Answers [`ToPeer::Mismatch`].
    Breakdown(Breakdown),
    /// Mods by their places in the host's digest, in rising order. Each comes as cargo.
    Fetch(Vec<u32>),
    /// After those, the host's mods that are not in its digest, since the others may need them to load.
    FetchTexts,
    /// For the step `at`, or the first one still open if that has passed.
    Order {
        ticket: Ticket,
        at: u32,
        bytes: Vec<u8>,
    },
    Progress(Progress),
    Pause(bool),
    /// The checksum differed, and the peer has stopped at this step.
    Strayed {
        step: u32,
    },
    /// For the branch of the checksum tree at this path.
    Ask(Vec<u32>),
    /// Ends the walk, and asks for a snapshot.
    Found(Findings),
    Heartbeat,
    Goodbye,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Hello {
    pub secret: Secret,
    pub name: Words,
    pub digest: [u8; 32],
    pub resume: Option<Resume>,
}

/// A player whose connection broke still has its state, and needs only the turns that it missed.
#[derive(Debug, Serialize, Deserialize)]
pub struct Resume {
    pub pass: Pass,
    /// The last step that it has taken.
    pub step: u32,
    /// The last step whose turn it has.
    pub received: u32,
}

/// Proves that its holder is this player.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    pub player: PlayerId,
    pub proof: Secret,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// The last step that the peer has taken.
    pub step: u32,
    /// It has sent every order that it has for the steps up to this one.
    pub orders_through: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ToPeer {
    Dismissed(Dismissal),
    Mismatch(Breakdown),
    /// Answers [`ToHost::FetchTexts`] with their places in the load order. Each then comes as cargo.
    Texts(Vec<u32>),
    /// `step` is the last that the host has taken, and `first_step` the one that it began hosting at.
    Welcome {
        pass: Pass,
        first_step: u32,
        step: u32,
    },
    /// The next cargo is a save of this state, and the turns go on from it.
    Snapshot {
        checksum: Checksum,
    },
    Turn(Turn),
    /// The order was by a row that its sender does not control, and is in no turn.
    Denied(Ticket),
    Status(Status),
    Left {
        player: PlayerId,
        name: Words,
        why: Dismissal,
    },
    /// Answers [`ToHost::Strayed`]: the host keeps its state of this step for the walk.
    Compare {
        step: u32,
        checksum: Checksum,
    },
    /// Answers [`ToHost::Ask`].
    Branch(Branch),
    /// No turn follows, and this is the checksum after the last.
    End(Checksum),
    Heartbeat,
}

/// All the input of one step. A clone is cheap.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Turn {
    pub step: u32,
    #[serde(deserialize_with = "shared", serialize_with = "<[Entry]>::serialize")]
    pub orders: Arc<[Entry]>,
    /// Of the host's state after the step, on the steps that are checked.
    pub checksum: Option<Checksum>,
}

fn shared<'de, D: Deserializer<'de>>(input: D) -> Result<Arc<[Entry]>, D::Error> {
    Vec::deserialize(input).map(Arc::from)
}

impl Turn {
    /// The checksums are the host's, so even a peer that strays records the game that was played.
    pub fn record(&self, recorder: &mut Recorder<impl io::Write>) -> io::Result<()> {
        recorder.step(self.orders.iter().map(|entry| &entry.bytes[..]).collect())?;
        self.checksum.map_or(Ok(()), |checksum| recorder.checksum(checksum))
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    pub player: PlayerId,
    /// Absent when the host frees the row of one who left, or gives it back.
    pub ticket: Option<Ticket>,
    /// As [`bsm::Order::to_bytes`] gives them.
    pub bytes: Vec<u8>,
    /// How it went at the host.
    pub outcome: Result<(), Refusal>,
}

/// A branch of the checksum tree.
#[derive(Debug, Serialize, Deserialize)]
pub enum Branch {
    /// Each with the number that leads to it.
    Hashes(Vec<(u32, [u8; 32])>),
    /// Table, row and field, with the value.
    Cells(Vec<([Words; 3], Words)>),
}

/// A digest's parts, as the JSON that `bsm digest --write` stores.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Breakdown(Vec<u8>);

impl Breakdown {
    pub fn of(digest: &Digest) -> Self {
        Self(serde_json::to_vec(digest).expect("a digest is only text"))
    }

    pub fn read(&self) -> Result<Digest, Malformed> {
        serde_json::from_slice(&self.0).map_err(|_| "it is not a digest".into())
    }
}

/// Why a connection ended. Each is worded to follow a colon, on either side.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Dismissal {
    #[error("the host speaks version {host} of the protocol, and the joiner {peer}: use the same release")]
    Version { host: u32, peer: u32 },
    #[error("the invite's secret is wrong")]
    WrongSecret,
    #[error("the game is full")]
    Full,
    #[error("too many others are connecting")]
    Crowded,
    #[error("the game is over")]
    Over,
    #[error("the game went on for too long without them, so they must join anew")]
    AwayTooLong,
    #[error("the host can't send it: {0}")]
    Unavailable(Words),
    #[error("they said goodbye")]
    Goodbye,
    #[error("the host removed them")]
    Removed,
    #[error("the connection broke")]
    Disconnected,
    #[error("they went silent")]
    Silent,
    #[error("they held up the game for too long")]
    Stalled,
    #[error("their state kept straying from the host's")]
    KeptStraying,
    #[error("they sent more than the limits allow")]
    Flooded,
    #[error("a message was larger than the limit of {0} bytes")]
    TooLarge(u64),
    #[error("a message was malformed: {0}")]
    Malformed(Words),
    #[error("a message came out of turn")]
    OutOfTurn,
}

impl From<Malformed> for Dismissal {
    fn from(Malformed(why): Malformed) -> Self {
        Self::Malformed(Words::from(&*why))
    }
}

/// For a message that fits only some stages of a connection.
pub(super) fn in_turn(holds: bool) -> Result<(), Dismissal> {
    if holds { Ok(()) } else { Err(Dismissal::OutOfTurn) }
}
