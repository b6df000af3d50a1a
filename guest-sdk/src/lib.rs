//! What the Wasm of a game or a mod is written with.
//!
//! [`bindings!`] reads the manifests and makes a module `game`, with a type for each table and a method
//! for each field and each script in `calls`. Every method is there for one row, and under the same name
//! for many [`Rows`], which is far faster. Each entry of `systems` and `handles` is a function of that
//! name at the root of the crate. `docs/writing-a-game.md` has a whole example.
//!
//! Nothing returns an error: a mistake, like a panic, ends the call and rolls its changes back.

mod context;
#[doc(hidden)]
pub mod glue;
mod groups;
mod rows;

pub use bsm_core::{Calendar, Civil, Date, Draw, Fixed, TimeUnit};
pub use bsm_guest_macros::{bindings, fixed};
pub use context::{Time, log, now};
pub use groups::Groups;
pub use rows::{Row, Rows};

/// The contract itself, untyped.
#[allow(unsafe_code, reason = "calls across the Wasm boundary")]
pub mod wit {
    wit_bindgen::generate!({
        path: "../wit",
        world: "guest",
        pub_export_macro: true,
        default_bindings_module: "::bsm_guest::wit",
    });

    pub use bsm::guest::{context, fields, scripts, tables, types};
}
