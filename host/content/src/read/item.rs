//! Entries as the loader sees them: they own their words, and a patch can edit their blocks.

use std::sync::Arc;

use bsm_syntax::{BlockId, Op, Token, TokenKind};

use crate::{FileId, Name, Sources, Span};

#[derive(Clone, Debug)]
pub(crate) struct Word {
    pub text: Name,
    pub kind: TokenKind,
    pub span: Span,
}

/// The right side of an entry, or a bare value.
#[derive(Clone, Debug)]
pub(crate) enum Term {
    Word(Word),
    Block(Block),
    /// `rgb { }`, which nothing accepts.
    Tagged(Span),
    /// `[[NAME] ... ]`, until it is expanded.
    IfPassed {
        parameter: Name,
        passed: bool,
        body: Block,
    },
    /// What a patch puts for the `yes` of `super = yes`: the definition that it replaced.
    Earlier(Arc<Term>, Span),
    /// Its mistake is already reported.
    Broken(Span),
}

/// Its items are read only when they are wanted, since a named script's depend on the call.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub span: Span,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub(crate) enum Body {
    Written(BlockId),
    Edited(Arc<Vec<Item>>),
}

/// An entry or a bare value.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub key: Option<Word>,
    pub op: Option<Op>,
    pub value: Term,
    pub span: Span,
}

/// `key op value`.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub key: Word,
    pub op: Op,
    pub value: Term,
    pub span: Span,
}

impl Word {
    pub fn new(text: impl Into<Name>, span: Span) -> Self {
        Self { text: text.into(), kind: TokenKind::Word, span }
    }

    #[inline(always)]
    pub fn of(token: Token, file: FileId) -> Self {
        Self { text: Name::new(token.text()), kind: token.kind, span: file.at(token.at) }
    }

    pub fn is_quoted(&self) -> bool {
        self.kind == TokenKind::Text
    }

    /// A slice of this word's text as a word. It gets a span of its own if this one stands as written.
    pub fn part(&self, part: &str, sources: &Sources) -> Self {
        let offset = (part.as_ptr() as usize).wrapping_sub(self.text.as_ptr() as usize);
        let mut span = self.span;
        if part.len() < self.text.len() && offset <= self.text.len() && sources.text(span) == self.text {
            span.extent.start += offset as u32;
            span.extent.end = span.extent.start + part.len() as u32;
        }
        Self::new(part, span)
    }
}

/// For messages: in backticks, and cut short if it is long.
impl std::fmt::Display for Word {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let shown = &self.text[..self.text.floor_char_boundary(100)];
        write!(out, "`{shown}{}`", if shown.len() < self.text.len() { "…" } else { "" })
    }
}

impl Term {
    #[inline(always)]
    pub fn of(value: bsm_syntax::Value, file: FileId) -> Self {
        match value {
            bsm_syntax::Value::Token(token) => Self::Word(Word::of(token, file)),
            bsm_syntax::Value::Block(block) => Self::Block(Block::written(block, file)),
            bsm_syntax::Value::Tagged(tag, _) => Self::Tagged(file.at(tag.at)),
            bsm_syntax::Value::IfPassed { parameter, passed, body } => Self::IfPassed {
                parameter: Name::new(parameter.text()),
                passed,
                body: Block::written(body, file),
            },
        }
    }

    pub fn span(&self) -> Span {
        match self {
            Self::Word(Word { span, .. })
            | Self::Tagged(span)
            | Self::Broken(span)
            | Self::Earlier(_, span) => *span,
            Self::Block(block) | Self::IfPassed { body: block, .. } => block.span,
        }
    }

    /// Whether it is this word, in quotes or not.
    pub fn is(&self, text: &str) -> bool {
        matches!(self, Self::Word(word) if word.text == text)
    }

    /// Whether it is this word, without quotes: for where a text could stand too.
    pub fn is_bare(&self, text: &str) -> bool {
        matches!(self, Self::Word(word) if !word.is_quoted() && word.text == text)
    }
}

impl Block {
    pub fn written(block: bsm_syntax::Block, file: FileId) -> Self {
        Self { span: file.at(block.extent()), body: Body::Written(block.id()) }
    }

    pub fn of_file(sources: &Sources, file: FileId) -> Self {
        Self::written(sources.file(file).tree.root(), file)
    }

    pub fn edited(items: Vec<Item>, span: Span) -> Self {
        Self { span, body: Body::Edited(Arc::new(items)) }
    }
}

impl Item {
    #[inline]
    pub fn of(entry: bsm_syntax::Entry, file: FileId) -> Self {
        Self {
            key: entry.key().map(|key| Word::of(key, file)),
            op: entry.op(),
            value: Term::of(entry.value(), file),
            span: file.at(entry.extent()),
        }
    }

    pub fn assign(key: Word, value: Term, span: Span) -> Self {
        Self { key: Some(key), op: Some(Op::Assign), value, span }
    }

    pub fn has_key(&self, name: &str) -> bool {
        self.key.as_ref().is_some_and(|key| key.text == name)
    }
}
