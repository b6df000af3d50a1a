//! Sets Wasmtime up for one game's limits.

use std::sync::{Mutex, PoisonError};

use bsm_content::Limits;
use wasmtime::{Config, Enabled, PoolingAllocationConfig};

/// The most native stack that one value of `limits.guest_stack` can take: twice a vector.
const BYTES_PER_STACK_VALUE: usize = 32;
/// For the frames between the host and a guest's first and last, which the guest does not count.
const TRAMPOLINE_STACK: usize = 128 << 10;
/// For the scripts that a guest calls when its own stack is at its highest.
const HOST_STACK: usize = 2 << 20;

/// A memory in a slot of this size needs no bounds checks.
const UNCHECKED_SLOT: u64 = 4 << 30;
/// What a slot keeps mapped between calls, so that the next has few page faults.
const RESIDENT_BYTES: usize = 8 << 20;
/// `wit-component` adds two modules to the guest's own, and a table of the imports.
const MODULES_PER_GUEST: u32 = 3;
const TABLES_PER_GUEST: u32 = 2;
const MAX_IMPORTS: u64 = 1_000;

pub(crate) struct Engine {
    pub wasmtime: wasmtime::Engine,
    /// One for each slot of the pool, so that a call waits for room rather than fail.
    slots: Vec<Mutex<()>>,
    stack: usize,
}

impl Engine {
    /// Takes a few small slots where address space is short. That is slower, and changes no result.
    pub fn new(limits: &Limits, largest_frame: u32) -> wasmtime::Result<Self> {
        // A function takes its native frame before it can check that it fits.
        let stack_values = limits.guest_stack as usize + largest_frame as usize;
        Self::with_slots(limits, stack_values, 16, UNCHECKED_SLOT)
            .or_else(|_| Self::with_slots(limits, stack_values, 2, limits.guest_memory))
    }

    fn with_slots(
        limits: &Limits,
        stack_values: usize,
        slots: u32,
        slot_size: u64,
    ) -> wasmtime::Result<Self> {
        let mut pool = PoolingAllocationConfig::new();
        pool.total_component_instances(slots)
            .total_memories(slots)
            .total_core_instances(slots * MODULES_PER_GUEST)
            .total_tables(slots * TABLES_PER_GUEST)
            .max_memory_size(limits.guest_memory as usize)
            .table_elements(limits.guest_table.max(MAX_IMPORTS) as usize)
            .linear_memory_keep_resident(RESIDENT_BYTES)
            .table_keep_resident(RESIDENT_BYTES)
            .pagemap_scan(Enabled::Auto);

        let guest_stack = stack_values * BYTES_PER_STACK_VALUE + TRAMPOLINE_STACK;
        let stack = guest_stack + HOST_STACK;
        let mut config = Config::new();
        config
            .consume_fuel(true)
            .cranelift_nan_canonicalization(true)
            .concurrency_support(false)
            .wasm_backtrace_max_frames(None)
            .max_wasm_stack(guest_stack)
            .async_stack_size(stack)
            .memory_reservation(slot_size)
            .memory_may_move(false)
            .allocation_strategy(pool);
        let slots = (0..slots).map(|_| Mutex::new(())).collect();
        Ok(Self { wasmtime: wasmtime::Engine::new(&config)?, slots, stack })
    }

    /// Runs `call` with a slot to itself, on a stack that no guest can overflow.
    pub fn enter<T>(&self, call: impl FnOnce() -> T) -> T {
        let free = self.slots.iter().find_map(|slot| slot.try_lock().ok());
        let _slot = free.unwrap_or_else(|| self.slots[0].lock().unwrap_or_else(PoisonError::into_inner));
        stacker::maybe_grow(self.stack, self.stack, call)
    }
}
