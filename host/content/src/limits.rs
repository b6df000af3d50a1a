//! Limits at load. They decide only whether content loads, never what it does, so they are not settings.

pub use bsm_syntax::{MAX_FILE_SIZE, MAX_NESTING};

/// Files in one mod, of any kind.
pub const MAX_FILES: usize = 200_000;
/// Bytes in a path within a mod.
pub const MAX_PATH_SIZE: usize = 1_024;
/// Bytes that are read from one mod, and that a zip has or unpacks to.
pub const MAX_MOD_SIZE: u64 = 1 << 30;
/// Bytes in a `.wasm` file.
pub const MAX_WASM_FILE_SIZE: usize = 256 << 20;
/// Tables and content types together.
pub const MAX_TABLES: usize = 1_000;
/// Fields of all tables and types together.
pub const MAX_FIELDS: usize = 10_000;
/// Entries in one script, once its calls are expanded.
pub const MAX_SCRIPT_ENTRIES: u64 = 100_000;
/// Entries that calls expand to, in all scripts together.
pub const MAX_EXPANDED_ENTRIES: u64 = 5_000_000;
/// Entries that patches look through to find their places, all together.
pub const MAX_SEARCHED_ENTRIES: u64 = 20_000_000;
/// Blocks and calls inside one another.
pub const MAX_SCRIPT_DEPTH: u32 = 256;
/// Bytes in a word, and in any text once its parameters are filled in.
pub const MAX_WORD_SIZE: usize = 4_096;
/// Links in one path.
pub const MAX_PATH_LENGTH: usize = 32;
/// Saved scopes in one script, and arguments of one script or command.
pub const MAX_VARIABLES: usize = 64;
/// The `max` of a list, chart or map in a panel.
pub const MAX_LISTED: u64 = 1_000;
pub const MAX_DIAGNOSTICS: usize = 200_000;
/// On a terminal.
pub const MAX_DIAGNOSTICS_SHOWN: usize = 100;
/// Other places shown with one diagnostic.
pub const MAX_RELATED_SHOWN: usize = 8;
