//! What a game decides for itself and all its mods. All of it is in the digest.

use bsm_core::{Calendar, Date, Stride};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    pub calendar: Calendar,
    pub start_date: Date,
    pub stride: Stride,
    pub limits: Limits,
}

macro_rules! limits {
    ($($(#[$doc:meta])* $name:ident = $default:expr, at most $most:expr;)*) => {
        /// Limits at run time. Reaching one changes the result, so each is a setting in `project.bsm`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct Limits {
            $($(#[$doc])* pub $name: u64,)*
        }

        impl Default for Limits {
            fn default() -> Self {
                Self { $($name: $default,)* }
            }
        }

        impl Limits {
            /// Each limit's name and value.
            pub fn named(&self) -> Vec<(&'static str, u64)> {
                vec![$((stringify!($name), self.$name),)*]
            }

            /// Each limit's name, place and greatest value.
            pub(crate) fn slots(&mut self) -> Vec<(&'static str, &mut u64, u64)> {
                vec![$((stringify!($name), &mut self.$name, $most),)*]
            }
        }
    };
}

const TRILLION: u64 = 1_000_000_000_000;

limits! {
    /// Members and `while` turns in one evaluation.
    iterations = 1_000_000, at most 90 * TRILLION;
    /// Turns of one `while`.
    while_turns = 1_000, at most 90 * TRILLION;
    /// Events and hooks that wait.
    pending = 1_000_000, at most 1_000_000_000;
    /// Rows in one table.
    rows = 16_000_000, at most 4_000_000_000;
    /// All stored values together.
    cells = 250_000_000, at most 90 * TRILLION;
    /// Units of work in one step.
    step_work = 1_000_000_000, at most 90 * TRILLION;
    /// Fuel for one call of a guest: about one unit for each Wasm instruction.
    guest_fuel = 1_000_000_000, at most 90 * TRILLION;
    /// Bytes of a guest's memory.
    guest_memory = 256 << 20, at most 2 << 30;
    /// Functions in a guest's table.
    guest_table = 20_000, at most 1_000_000;
    /// The height of a guest's stack, in values.
    guest_stack = 100_000, at most 4_000_000;
    /// Bytes of a guest's Wasm file.
    guest_size = 8 << 20, at most 256 << 20;
    /// Bytes that one call of a guest may log.
    guest_log = 64 << 10, at most 16 << 20;
}
