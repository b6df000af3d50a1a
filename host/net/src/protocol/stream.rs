//! Cuts a stream of bytes into frames. A frame is its length in four bytes, and then a message or cargo.

use bsm::world::save::wire;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Dismissal;

const HEADER_SIZE: usize = 4;
/// In a length, it marks a snapshot or a packed mod.
const CARGO: u32 = 1 << 31;

pub(super) fn put(out: &mut Vec<u8>, message: &impl Serialize) {
    let start = out.len();
    out.extend([0; HEADER_SIZE]);
    wire::put(out, message);
    let length = (out.len() - start - HEADER_SIZE) as u32;
    out[start..][..HEADER_SIZE].copy_from_slice(&length.to_le_bytes());
}

pub(super) fn cargo_header(size: usize) -> [u8; HEADER_SIZE] {
    (size as u32 | CARGO).to_le_bytes()
}

pub(super) enum Frame<M> {
    Message(M),
    Cargo(Vec<u8>),
}

/// The most bytes that the next frame may have.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub message: usize,
    /// `None` when no cargo is awaited.
    pub cargo: Option<usize>,
}

/// It holds only what has really arrived, and refuses a frame that is too large by its header alone.
#[derive(Debug, Default)]
pub(super) struct Reader {
    bytes: Vec<u8>,
    taken: usize,
}

impl Reader {
    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.drain(..std::mem::take(&mut self.taken));
        self.bytes.extend_from_slice(bytes);
    }

    pub fn next<M: DeserializeOwned>(&mut self, room: Room) -> Result<Option<Frame<M>>, Dismissal> {
        let Some((header, rest)) = self.bytes[self.taken..].split_first_chunk() else { return Ok(None) };
        let header = u32::from_le_bytes(*header);
        let (is_cargo, size) = (header & CARGO != 0, (header & !CARGO) as usize);
        let limit = if is_cargo { room.cargo.ok_or(Dismissal::OutOfTurn)? } else { room.message };
        if size > limit {
            return Err(Dismissal::TooLarge(limit as u64));
        }
        let Some(body) = rest.get(..size) else { return Ok(None) };
        self.taken += HEADER_SIZE + size;
        if !is_cargo {
            return Ok(Some(Frame::Message(wire::whole(body)?)));
        }
        // Cargo takes the buffer with it, so that a large one is neither copied nor kept.
        let after = self.bytes.split_off(self.taken);
        let mut cargo = std::mem::replace(&mut self.bytes, after);
        cargo.drain(..std::mem::take(&mut self.taken) - size);
        Ok(Some(Frame::Cargo(cargo)))
    }
}
