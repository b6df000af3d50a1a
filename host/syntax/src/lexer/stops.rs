//! Finds the next byte of a class with one load and no loop, which is most of a lexer's time.

/// A bit for each byte of a text, and a set one past its end.
pub(crate) struct Stops(Vec<u8>);

/// Bytes that are classified at once.
const STRETCH: usize = 64;
/// The bits of an eight-byte load that are left after any shift.
const REACH: usize = 56;

impl Stops {
    /// With no branch in `stops`, the compiler tests many bytes at once.
    #[inline(always)]
    pub fn new(text: &[u8], stops: impl Fn(u8) -> bool) -> Self {
        let (stretches, rest) = text.as_chunks::<STRETCH>();
        let mut last = [0; STRETCH];
        last[..rest.len()].copy_from_slice(rest);
        let mut bits = vec![0; (stretches.len() + 2) * 8];
        for (bits, stretch) in bits.as_chunks_mut::<8>().0.iter_mut().zip(stretches.iter().chain([&last])) {
            let mut flags = *stretch;
            flags.iter_mut().for_each(|byte| *byte = stops(*byte).into());
            for (bits, flags) in bits.iter_mut().zip(flags.as_chunks::<8>().0) {
                // The product gathers each byte's lowest bit in the top byte.
                *bits = (u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
            }
        }
        bits[text.len() / 8] |= 1 << (text.len() % 8);
        Self(bits)
    }

    /// The first stop at or after `from`, else the end of the text.
    #[inline(always)]
    pub fn next(&self, mut from: usize) -> usize {
        loop {
            let eight = self.0[from / 8..from / 8 + 8].try_into().unwrap_or_default();
            match u64::from_le_bytes(eight) >> (from % 8) {
                0 => from += REACH,
                bits => return from + bits.trailing_zeros() as usize,
            }
        }
    }
}
