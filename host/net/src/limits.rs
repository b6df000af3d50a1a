//! What one peer can ask of another. None of these changes a result, so none is in the digest.

use std::time::Duration;

/// The host among them. One whose digest differs counts until it has gone.
pub const MAX_PLAYERS: usize = 64;
/// Connections that have not yet shown the invite's secret. One more drops the oldest.
pub const MAX_STRANGERS: usize = 64;
/// For one whose digest differs to say how, and to fetch mods.
pub const MAX_VISIT: Duration = Duration::from_secs(600);

/// Bytes in a connection's first message.
pub const MAX_HELLO_SIZE: usize = 1 << 10;
/// Bytes in the breakdown of a joiner's digest.
pub const MAX_BREAKDOWN_SIZE: usize = 16 << 20;
/// Bytes in any other message to the host.
pub const MAX_PEER_MESSAGE_SIZE: usize = 512 << 10;
/// Bytes in a message from the host.
pub const MAX_HOST_MESSAGE_SIZE: usize = 32 << 20;
/// Bytes in a packed snapshot.
pub const MAX_SNAPSHOT_SIZE: usize = 256 << 20;
/// Bytes in all the packed mods of one fetch.
pub const MAX_FETCH_SIZE: usize = 256 << 20;
/// Bytes that are kept of a name, or of any other text from a peer.
pub const MAX_TEXT_SIZE: usize = 256;

/// Bytes in one order.
pub const MAX_ORDER_SIZE: usize = 16 << 10;
/// In the three limits below, an order counts once for each this many bytes.
pub const ORDER_UNIT: usize = 128;
/// Orders a second from one player. Its own side holds back the rest, so only a flood is dropped for this.
pub const ORDER_RATE: u32 = 1_000;
/// Orders that the host takes at once from one player.
pub const ORDER_BURST: u32 = 4_096;
/// One player's orders that wait at the host for their step.
pub const MAX_WAITING_ORDERS: u32 = 2_048;
/// Other messages a second, apart from those that report a new step.
pub const MESSAGE_RATE: u32 = 2_000;
pub const MESSAGE_BURST: u32 = 8_192;

/// Steps that the host takes ahead of the slowest player. At a set speed it is a second's worth, if that is less.
pub const MAX_LEAD: u32 = 128;
/// Steps more, ahead of one who is loading a snapshot.
pub const MAX_CATCH_UP: u32 = 4_096;
/// The latest steps that the host keeps for a player whose connection broke.
pub const MAX_LOG_STEPS: usize = 1 << 16;
/// Bytes in those steps. A peer holds twice as many at most.
pub const MAX_LOG_SIZE: usize = 64 << 20;
/// Bytes that wait in the transport for one who does not read them.
pub const MAX_UNSENT_SIZE: usize = MAX_SNAPSHOT_SIZE + MAX_LOG_SIZE;

/// Steps from one checksum to the next.
pub const MAX_CHECK_INTERVAL: u32 = 1_000;
/// Cells in the report of a desync.
pub const MAX_REPORTED_CELLS: usize = 256;
/// Branches of the checksum tree that a walk opens on each level.
pub const MAX_BRANCHES: usize = 64;
/// A player is dropped who strays more often than this with no long run of agreement between.
pub const MAX_STRAYS: u32 = 8;
/// Desyncs that a host reports in one game, since a peer can make them up.
pub const MAX_REPORTS: u32 = 32;

/// Each side says something at least this often.
pub const HEARTBEAT: Duration = Duration::from_millis(250);
/// How long a player may be silent or hold up the game, unless the host sets another time.
pub const TIMEOUT: Duration = Duration::from_secs(10);
/// Timeouts that are allowed for slow work: packing or loading a snapshot, or a step of the host's.
pub const SLOW_WORK: u32 = 6;
