//! What can be wrong with a file before its words mean anything.

use crate::{Extent, MAX_FILE_SIZE, MAX_NESTING};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub at: Extent,
    /// The text that this error may have garbled. Other complaints about it would only be echoes.
    pub damage: Extent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ErrorKind {
    #[error("this file is not UTF-8; save it as UTF-8")]
    NotUtf8,
    #[error("this file is larger than the limit of {} MiB; split it", MAX_FILE_SIZE >> 20)]
    TooLarge,
    #[error("blocks nest deeper than the limit of {MAX_NESTING}")]
    TooDeep,
    #[error("a comma between digits; write 1.5 for a fraction, 1500 for thousands, or put a space after it")]
    DecimalComma,
    #[error("this text has no closing `\"` on its line")]
    UnclosedText,
    #[error("a curly quotation mark; text goes between straight ones, `\"`")]
    CurlyQuote,
    #[error("this `{{` is never closed")]
    UnclosedBlock,
    #[error("this `[` is never closed")]
    UnclosedBracket,
    #[error("this `}}` closes nothing")]
    StrayBrace,
    #[error("this operator has no key before it")]
    MissingKey,
    #[error("this operator has no value after it")]
    MissingValue,
    #[error("a `{{` is missing after this")]
    MissingBrace,
    #[error("these signs are the wrong way round; write `!=`")]
    SwappedSigns,
}
