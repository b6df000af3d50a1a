//! How a call can end badly: by the guest's fault, which is a result of the game, or by this machine's.

use bsm_world::Full;
use wasmtime::{OutOfMemory, Trap};

/// This machine could not do what every other may have done, so the game cannot go on here.
#[derive(Debug, thiserror::Error)]
#[error("this machine could not run the Wasm of mod `{mod_id}`: {cause}")]
pub struct Fatal {
    pub(crate) mod_id: String,
    pub(crate) cause: String,
}

/// Why a call ended, as the end of a sentence.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    /// Its own words, which for Rust are the panic message.
    #[error("{0}")]
    Reported(String),
    #[error("`{name}` is not in its `{list}`: add it in the manifest")]
    Undeclared { name: String, list: &'static str },
    #[error("{0}")]
    BadArgument(String),
    #[error(transparent)]
    Full(#[from] Full),
    #[error("its stack grew higher than `limits.guest_stack` ({0})")]
    Stack(u64),
    #[error("it logged more than `limits.guest_log` ({0} bytes)")]
    Log(u64),
    #[error("it needed more memory than `limits.guest_memory` ({0} bytes)")]
    Memory(u64),
    #[error("it passed more than {0} bytes to the host at once")]
    LargeRequest(u64),
    #[error("it used up `limits.guest_fuel`; it may be in an endless loop")]
    Fuel,
    /// A trap, or a pointer or text that the component model refuses.
    #[error("{0}")]
    Trapped(String),
    /// No result of the game: it becomes a [`Fatal`].
    #[error("{0}")]
    Machine(String),
}

pub(crate) type Outcome<T = ()> = Result<T, Fault>;

impl Fault {
    /// Whether the fuel that was left is known exactly. Elsewhere Wasmtime's count may lag, or the point
    /// of failure may depend on the build.
    pub fn has_exact_fuel(&self) -> bool {
        !matches!(self, Self::Memory(_) | Self::LargeRequest(_) | Self::Fuel | Self::Trapped(_))
    }
}

impl From<wasmtime::Error> for Fault {
    fn from(error: wasmtime::Error) -> Self {
        error.downcast().unwrap_or_else(|error| match error.downcast_ref() {
            Some(Trap::OutOfFuel) => Self::Fuel,
            // The guest's own count should have stopped it long before.
            Some(Trap::StackOverflow) => Self::Machine("the native stack overflowed".into()),
            _ if error.is::<OutOfMemory>() => Self::Machine(format!("{error:#}")),
            _ => Self::Trapped(format!("{error:#}")),
        })
    }
}
