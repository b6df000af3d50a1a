//! Mistakes as plain data. [`Report`] is the one place that renders them.

mod code;
mod render;
mod sink;

pub use code::{Code, Severity};
pub use render::{Report, printable};
pub(crate) use sink::{Checked, Reported, Sink};

use crate::{Name, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub code: Code,
    pub message: String,
    pub span: Span,
    /// The other places involved, each with what it is.
    pub related: Vec<(Span, String)>,
    pub help: Option<String>,
    pub fix: Option<Box<Fix>>,
}

/// What "did you mean" offers, for an editor to apply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub span: Span,
    pub wrong: Name,
    pub right: Name,
}

impl Diagnostic {
    pub fn new(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), span, related: Vec::new(), help: None, fix: None }
    }

    pub fn with(mut self, span: Span, what: impl Into<String>) -> Self {
        self.related.push((span, what.into()));
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn is_error(&self) -> bool {
        self.code.severity() == Severity::Error
    }
}
