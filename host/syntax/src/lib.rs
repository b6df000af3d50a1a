//! Turns the bytes of a `.bsm` file into a tree with positions.
//!
//! Parsing always gives a tree, and every error beside it. This crate knows no keyword, table or number:
//! what a word means is judged where it is used.

mod allow;
mod comments;
mod error;
mod expression;
mod format;
mod indentation;
mod lexer;
mod lines;
mod parser;
mod tree;

pub use allow::Allowances;
pub use comments::comment_in;
pub use error::{Error, ErrorKind};
pub use expression::{Symbol, symbols};
pub use format::format;
pub use lines::Position;
pub use tree::{Block, BlockId, Entries, Entry, Extent, Op, Token, TokenKind, Tree, Value};

/// The largest file that is read, in bytes.
pub const MAX_FILE_SIZE: usize = 64 << 20;
/// How deep blocks may nest in one file.
pub const MAX_NESTING: usize = 128;
