//! The outside of a save: a header, named sections packed with `zstd`, and a hash of it all.

use std::collections::BTreeMap;
use std::io::Read;

use serde::Serialize;
use zstd::zstd_safe::{DCtx, DParameter};

use super::SaveError;
use super::wire::{self, Malformed, ensure};

pub(super) const MAGIC: [u8; 8] = *b"BSMSAVE\0";
/// Rises only when an older release would misread a newer save. Every earlier format stays readable.
pub const FORMAT: u32 = 1;

const LEVEL: i32 = 3;
/// Lets a forged frame ask for 8 MiB at most. [`LEVEL`] uses 2.
const WINDOW_LOG: u32 = 23;
/// About what a section takes in the reader's index.
const SECTION_COST: u64 = 128;

pub(super) struct Writer {
    out: Vec<u8>,
    plain: Vec<u8>,
    packed: Vec<u8>,
    packer: zstd::bulk::Compressor<'static>,
}

impl Writer {
    pub fn new() -> Self {
        let packer = zstd::bulk::Compressor::new(LEVEL).expect("zstd has this level");
        let out = [&MAGIC[..], &FORMAT.to_le_bytes()].concat();
        Self { out, plain: Vec::new(), packed: Vec::new(), packer }
    }

    pub fn section(&mut self, name: &str, fill: impl FnOnce(&mut Vec<u8>)) {
        self.plain.clear();
        fill(&mut self.plain);
        self.packed.clear();
        self.packed.reserve(zstd::compress_bound(self.plain.len()));
        self.packer
            .compress_to_buffer(&self.plain, &mut self.packed)
            .expect("there is room for the worst case");
        wire::put(&mut self.out, &(name, self.plain.len() as u64, self.packed.len() as u64));
        self.out.extend_from_slice(&self.packed);
    }

    pub fn value(&mut self, name: &str, value: &impl Serialize) {
        self.section(name, |out| wire::put(out, value));
    }

    pub fn finish(mut self) -> Vec<u8> {
        let hash = blake3::hash(&self.out);
        self.out.extend_from_slice(hash.as_bytes());
        self.out
    }
}

/// Each section can be read once. One that nobody asks for is a later release's, and is passed over.
pub(super) struct Reader<'a> {
    /// With the size that each says it has, once unpacked.
    sections: BTreeMap<&'a str, (u64, &'a [u8])>,
    limit: u64,
    spent: u64,
    pub unpacker: Unpacker,
}

/// A section that is yet to be read, on any thread.
pub(super) struct Packed<'a> {
    name: String,
    /// Absent if the save lacks it.
    stored: Option<(u64, &'a [u8])>,
}

pub(super) struct Unpacker {
    plain: Vec<u8>,
    context: DCtx<'static>,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8], limit: u64) -> Result<Self, SaveError> {
        if !bytes.starts_with(&MAGIC) {
            return Err(SaveError::NotASave);
        }
        if bytes.len() as u64 > limit {
            return Err(SaveError::TooLarge(limit));
        }
        let (hashed, hash) = bytes.split_last_chunk().ok_or(SaveError::Damaged)?;
        let header = hashed.get(MAGIC.len()..).and_then(<[u8]>::split_first_chunk);
        let (format, mut rest) =
            header.filter(|_| blake3::hash(hashed) == *hash).ok_or(SaveError::Damaged)?;
        match u32::from_le_bytes(*format) {
            0 => return Err(SaveError::NotASave),
            1..=FORMAT => {}
            newer => return Err(SaveError::Newer(newer)),
        }

        let mut reader = Self { sections: BTreeMap::new(), limit, spent: 0, unpacker: Unpacker::new() };
        while !rest.is_empty() {
            let name: &str = wire::take(&mut rest).map_err(within("?"))?;
            let (size, packed) = wire::take(&mut rest).map_err(within(name))?;
            reader.spend(SECTION_COST.saturating_add(size))?;
            ensure(reader.sections.insert(name, (size, packed)).is_none(), "it is there twice")
                .map_err(within(name))?;
        }
        Ok(reader)
    }

    /// Counts memory toward the limit, before it is allocated.
    pub fn spend(&mut self, bytes: u64) -> Result<(), SaveError> {
        self.spent = self.spent.saturating_add(bytes);
        if self.spent > self.limit { Err(SaveError::TooLarge(self.limit)) } else { Ok(()) }
    }

    pub fn has(&self, name: &str) -> bool {
        self.sections.contains_key(name)
    }

    pub fn section<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(&[u8]) -> Result<T, Malformed>,
    ) -> Result<T, SaveError> {
        let packed = self.take(name.into());
        self.unpacker.read(packed, read)
    }

    pub fn take(&mut self, name: String) -> Packed<'a> {
        Packed { stored: self.sections.remove(name.as_str()), name }
    }
}

impl Unpacker {
    pub fn new() -> Self {
        let mut context = DCtx::create();
        context.set_parameter(DParameter::WindowLogMax(WINDOW_LOG)).expect("zstd has this window");
        Self { plain: Vec::new(), context }
    }

    pub fn read<T>(
        &mut self,
        section: Packed,
        read: impl FnOnce(&[u8]) -> Result<T, Malformed>,
    ) -> Result<T, SaveError> {
        self.unpack(&section).and_then(read).map_err(within(&section.name))
    }

    /// The buffer grows with what really comes out, never with what the section says of itself.
    fn unpack(&mut self, section: &Packed) -> Result<&[u8], Malformed> {
        let (size, packed) = section.stored.ok_or("it is missing")?;
        self.plain.clear();
        let unpacking = zstd::Decoder::with_context(packed, &mut self.context);
        let read = unpacking.take(size.saturating_add(1)).read_to_end(&mut self.plain);
        let read = read.map_err(|error| Malformed(error.to_string()))?;
        ensure(read as u64 == size, "it is not of the size that it states")?;
        Ok(&self.plain)
    }
}

fn within(section: &str) -> impl FnOnce(Malformed) -> SaveError {
    move |Malformed(why)| SaveError::Malformed {
        section: section[..section.floor_char_boundary(200)].into(),
        why,
    }
}
