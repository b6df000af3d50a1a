//! The parsed form of a file: a flat list of entries, and cheap cursors into it.

use std::borrow::Cow;
use std::sync::OnceLock;

use unicode_normalization::UnicodeNormalization;

use crate::lines::{Lines, Position};
use crate::{Error, ErrorKind, MAX_FILE_SIZE, parser};

/// A range of bytes in a file's decoded text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Extent {
    pub start: u32,
    pub end: u32,
}

impl Extent {
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of this to the end of `last`.
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Assign,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    IfExists,
    Append,
    Remove,
}

impl Op {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Assign => "=",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::IfExists => "?=",
            Self::Append => "+=",
            Self::Remove => "-=",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    /// In quotes.
    Text,
    /// `@[ ... ]`.
    Expression,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Token(TokenKind),
    Block,
    Tagged,
    IfPassed { passed: bool },
}

/// One entry. Its children follow it directly, up to `end`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub key: Extent,
    pub value: Extent,
    pub end: u32,
    pub key_kind: Option<TokenKind>,
    pub op: Option<Op>,
    pub shape: Shape,
    pub is_plain: bool,
}

/// A file's text, its entries and its syntax errors.
#[derive(Debug)]
pub struct Tree {
    text: String,
    /// The first node is the file itself, as a block.
    pub(crate) nodes: Vec<Node>,
    pub(crate) allow_comments: Vec<Extent>,
    errors: Vec<Error>,
    lines: OnceLock<Lines>,
}

impl Tree {
    pub fn parse(bytes: &[u8]) -> Self {
        if bytes.len() > MAX_FILE_SIZE {
            let mut tree = Self::parse(b"");
            tree.errors.push(Error {
                kind: ErrorKind::TooLarge,
                at: Extent::default(),
                damage: Extent::default(),
            });
            return tree;
        }
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        let parser::Parsed { nodes, allow_comments, errors } = parser::parse(&text, malformed);
        Self { text: text.into_owned(), nodes, allow_comments, errors, lines: OnceLock::new() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// In order of position.
    pub fn errors(&self) -> &[Error] {
        &self.errors
    }

    pub fn root(&self) -> Block<'_> {
        self.block(BlockId(0))
    }

    /// The block that [`Block::id`] gave this id for.
    pub fn block(&self, id: BlockId) -> Block<'_> {
        Block { tree: self, index: id.0 }
    }

    /// Every entry at every depth, in written order.
    pub fn all_entries(&self) -> impl Iterator<Item = Entry<'_>> {
        (1..self.nodes.len() as u32).map(|index| Entry { tree: self, index })
    }

    pub fn position(&self, offset: u32) -> Position {
        self.lines().position(&self.text, offset)
    }

    /// The line that holds `offset`, without its line end.
    pub fn line_at(&self, offset: u32) -> Extent {
        self.lines().line_at(&self.text, offset)
    }

    fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| Lines::new(&self.text))
    }
}

/// A word, quoted text or expression.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub at: Extent,
    /// As written, with any quotes or brackets.
    pub raw: &'a str,
    is_plain: bool,
}

impl<'a> Token<'a> {
    /// What the token says: without quotes, escapes or brackets, and with accents composed (NFC), so that
    /// names which look alike are alike.
    #[inline(always)]
    pub fn text(self) -> Cow<'a, str> {
        if self.is_plain && self.kind == TokenKind::Word { self.raw.into() } else { self.decoded() }
    }

    fn decoded(self) -> Cow<'a, str> {
        let text = match self.kind {
            TokenKind::Word => self.raw.into(),
            TokenKind::Text => unescape(self.raw[1..].strip_suffix('"').unwrap_or(&self.raw[1..])),
            TokenKind::Expression => {
                self.raw.trim_start_matches(['@', '\\'])[1..].trim_end_matches(']').into()
            }
        };
        if text.is_ascii() || unicode_normalization::is_nfc(&text) { text } else { text.nfc().collect() }
    }
}

fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text.into();
    }
    let mut letters = text.chars().peekable();
    std::iter::from_fn(|| {
        let letter = letters.next()?;
        Some(match letters.next_if(|next| letter == '\\' && matches!(next, '"' | '\\' | 'n')) {
            Some('n') => '\n',
            Some(escaped) => escaped,
            None => letter,
        })
    })
    .collect()
}

/// `key op value`, or a bare value.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    tree: &'a Tree,
    index: u32,
}

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Token(Token<'a>),
    Block(Block<'a>),
    /// `rgb { }`.
    Tagged(Token<'a>, Block<'a>),
    /// `[[NAME] ... ]`, or with `passed` false, `[[!NAME] ... ]`.
    IfPassed {
        parameter: Token<'a>,
        passed: bool,
        body: Block<'a>,
    },
}

impl<'a> Entry<'a> {
    #[inline]
    pub fn key(self) -> Option<Token<'a>> {
        self.node().key_kind.map(|kind| self.token(kind, self.node().key))
    }

    /// Absent for a bare value and for `word { }`.
    #[inline]
    pub fn op(self) -> Option<Op> {
        self.node().op
    }

    #[inline]
    pub fn value(self) -> Value<'a> {
        let (node, body) = (self.node(), Block { tree: self.tree, index: self.index });
        match node.shape {
            Shape::Token(kind) => Value::Token(self.token(kind, node.value)),
            Shape::Block => Value::Block(body),
            Shape::Tagged => {
                let text = &self.tree.text[node.value.range()];
                let length = text.find(|letter: char| letter.is_whitespace() || "{#;,".contains(letter));
                let end = node.value.start + length.unwrap_or(text.len()) as u32;
                Value::Tagged(self.token(TokenKind::Word, Extent { end, ..node.value }), body)
            }
            Shape::IfPassed { passed } => {
                Value::IfPassed { parameter: self.token(TokenKind::Word, node.key), passed, body }
            }
        }
    }

    /// If true, its key and its token are ASCII, with no constant or parameter in them.
    #[inline]
    pub fn is_plain(self) -> bool {
        self.node().is_plain
    }

    /// The whole entry.
    #[inline]
    pub fn extent(self) -> Extent {
        let node = self.node();
        if node.key_kind.is_some() { node.key.to(node.value) } else { node.value }
    }

    /// How many entries it holds at any depth.
    pub fn descendants(self) -> u32 {
        self.node().end - self.index - 1
    }

    #[inline]
    fn node(self) -> &'a Node {
        &self.tree.nodes[self.index as usize]
    }

    #[inline]
    fn token(self, kind: TokenKind, at: Extent) -> Token<'a> {
        Token { kind, at, raw: &self.tree.text[at.range()], is_plain: self.is_plain() }
    }
}

/// An ordered list of entries.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    tree: &'a Tree,
    index: u32,
}

/// Names a block without borrowing its tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockId(u32);

impl<'a> Block<'a> {
    pub fn id(self) -> BlockId {
        BlockId(self.index)
    }

    pub fn extent(self) -> Extent {
        self.tree.nodes[self.index as usize].value
    }

    #[inline]
    pub fn entries(self) -> Entries<'a> {
        Entries { tree: self.tree, next: self.index + 1, end: self.tree.nodes[self.index as usize].end }
    }
}

#[derive(Clone)]
pub struct Entries<'a> {
    tree: &'a Tree,
    next: u32,
    end: u32,
}

impl<'a> Iterator for Entries<'a> {
    type Item = Entry<'a>;

    #[inline]
    fn next(&mut self) -> Option<Entry<'a>> {
        let entry = (self.next < self.end).then_some(Entry { tree: self.tree, index: self.next })?;
        self.next = entry.node().end;
        Some(entry)
    }
}
