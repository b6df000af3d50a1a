//! The checked form of a game, which both engines run.

mod migration;
mod outside;
mod panel;
mod rules;
mod script;

pub use migration::*;
pub use outside::*;
pub use panel::*;
pub use rules::*;
pub use script::*;
