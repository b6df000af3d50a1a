//! Holds a guest's memory to its limit, and tells that limit from a refusal by the operating system.

use wasmtime::{ResourceLimiter, Result};

use crate::fault::Fault;
use crate::fuel;

#[derive(Debug)]
pub(crate) struct Limiter {
    limit: u64,
    /// Bytes that were granted and that no fuel has paid for yet.
    unpaid: u64,
}

impl Limiter {
    pub fn new(limit: u64) -> Self {
        Self { limit, unpaid: 0 }
    }

    /// The fuel for the memory that was granted since this was last asked.
    pub fn take_fuel(&mut self) -> u64 {
        std::mem::take(&mut self.unpaid) / fuel::BYTES_HELD
    }
}

impl ResourceLimiter for Limiter {
    fn memory_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> Result<bool> {
        if desired as u64 > self.limit {
            return Err(Fault::Memory(self.limit).into());
        }
        let granted = maximum.is_none_or(|its_own| desired <= its_own);
        self.unpaid += if granted { (desired - current) as u64 } else { 0 };
        Ok(granted)
    }

    /// The guest must not see this as a -1 that other machines don't get.
    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> Result<()> {
        Err(Fault::Machine(format!("memory within `limits.guest_memory` was refused: {error:#}")).into())
    }

    /// A table's size is checked at load, and no allowed instruction grows one.
    fn table_growing(&mut self, _: usize, _: usize, _: Option<usize>) -> Result<bool> {
        Ok(true)
    }
}
