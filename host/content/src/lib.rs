//! Loads a game and its mods into one checked program.
//!
//! The checker is the compiler: what passes is turned into [`ir`], and nothing later looks a name up or
//! tests a type. This crate knows nothing of running state.

#![deny(clippy::disallowed_methods, clippy::disallowed_types)]

mod check;
mod content;
mod declare;
mod diagnostic;
mod difference;
mod digest;
#[allow(clippy::disallowed_methods, reason = "it answers editors, and no game runs on it")]
pub mod editing;
pub mod ir;
pub mod limits;
mod loader;
mod localization;
mod mods;
mod patch;
mod read;
mod schema;
mod settings;
mod source;
mod text;

pub use content::{Content, Mod, Rules};
pub use diagnostic::{Code, Diagnostic, Fix, Report, Severity, printable};
pub use difference::{Difference, FileChange};
pub use digest::{Digest, LazyDigest, ModDigest, SIMULATION_VERSION};
pub use loader::{Loader, check_syntax, mods_in, read_limited, script_files};
pub use mods::{Identity, Packed, is_zip, pack};
pub use patch::{Conflict, ConflictKind};
pub use schema::{
    Bounds, Field, FieldId, FieldKind, Form, KeyId, Literal, Schema, Table, TableId, TableKind, Type,
};
pub use settings::{Limits, Settings};
pub use source::{File, FileId, Location, Sources, Span};
pub use text::{Insert, Inserted, Text};

/// A name or short text that is cheap to clone.
pub type Name = smol_str::SmolStr;
/// Keeps the order of insertion, so walking it is deterministic.
pub type NameMap<V> = indexmap::IndexMap<Name, V, rustc_hash::FxBuildHasher>;
pub type NameSet = indexmap::IndexSet<Name, rustc_hash::FxBuildHasher>;
