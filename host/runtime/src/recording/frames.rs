//! A frame is its length, the length's complement, its bytes, and a hash of the file so far.

use std::io::{self, Read, Write};

const HEADER: [u8; 12] = *b"BSMPLAY\0\x01\0\0\0";
/// The header's last bytes are the format.
const MAGIC_SIZE: usize = 8;

type Seal = [u8; 8];

/// Each seal covers the one before it, so that no frame can be lost, repeated or moved unnoticed.
fn seal(before: Seal, payload: &[u8]) -> Seal {
    let mut seal = Seal::default();
    blake3::Hasher::new().update(&before).update(payload).finalize_xof().fill(&mut seal);
    seal
}

#[derive(Debug)]
pub(super) struct FrameWriter<W> {
    pub out: W,
    seal: Seal,
}

impl<W: Write> FrameWriter<W> {
    pub fn new(mut out: W) -> io::Result<Self> {
        out.write_all(&HEADER).map(|()| Self { out, seal: Seal::default() })
    }

    pub fn write(&mut self, payload: &[u8]) -> io::Result<()> {
        let length =
            u32::try_from(payload.len()).map_err(|_| io::Error::other("a frame would pass 4 GiB"))?;
        self.seal = seal(self.seal, payload);
        let parts: [&[u8]; 4] = [&length.to_le_bytes(), &(!length).to_le_bytes(), payload, &self.seal];
        parts.into_iter().try_for_each(|part| self.out.write_all(part))
    }
}

pub(super) enum Fault {
    NotARecording,
    Newer,
    CutOff,
    Damaged,
    Io(io::Error),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::UnexpectedEof { Self::CutOff } else { Self::Io(error) }
    }
}

#[derive(Debug)]
pub(super) struct FrameReader<R> {
    input: R,
    seal: Seal,
    payload: Vec<u8>,
}

impl<R: Read> FrameReader<R> {
    pub fn new(mut input: R) -> Result<Self, Fault> {
        let mut header = Vec::new();
        (&mut input).take(HEADER.len() as u64).read_to_end(&mut header)?;
        if header == HEADER {
            Ok(Self { input, seal: Seal::default(), payload: Vec::new() })
        } else if header.len() == HEADER.len() && header[..MAGIC_SIZE] == HEADER[..MAGIC_SIZE] {
            Err(Fault::Newer)
        } else {
            Err(Fault::NotARecording)
        }
    }

    pub fn read(&mut self) -> Result<&[u8], Fault> {
        let [length, complement] = [self.array()?, self.array()?].map(u32::from_le_bytes);
        // Without this, a damaged length would pass for a recording that was cut off.
        if length != !complement {
            return Err(Fault::Damaged);
        }
        self.payload.clear();
        (&mut self.input).take(length.into()).read_to_end(&mut self.payload)?;
        self.seal = seal(self.seal, &self.payload);
        if self.array()? == self.seal { Ok(&self.payload) } else { Err(Fault::Damaged) }
    }

    fn array<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.input.read_exact(&mut bytes).map(|()| bytes)
    }
}
