//! Builds the tree from tokens, without recursion, and recovers from every mistake.

use crate::lexer::{Lexeme, Lexer};
use crate::tree::{Node, Shape};
use crate::{Error, ErrorKind, Extent, MAX_NESTING, Op, TokenKind};

pub(crate) struct Parsed {
    pub nodes: Vec<Node>,
    pub allow_comments: Vec<Extent>,
    pub errors: Vec<Error>,
}

pub(crate) fn parse(text: &str, malformed: bool) -> Parsed {
    let parsed = Parser::new(text, malformed, false).run();
    // Braces alone blame a missing `}` on the end of the file. The indentation knows better.
    let unclosed = |error: &Error| matches!(error.kind, ErrorKind::UnclosedBlock);
    if parsed.errors.iter().any(unclosed) { Parser::new(text, malformed, true).run() } else { parsed }
}

struct Parser<'a> {
    text: &'a str,
    lexer: Lexer<'a>,
    ahead: (Lexeme, Extent),
    nodes: Vec<Node>,
    /// The open blocks, as positions in `nodes`.
    open: Vec<usize>,
    /// Where the last key at the very start of a line began, outside all blocks.
    record_start: u32,
    /// Whether a key at the very start of a line closes every open block.
    trust_margin: bool,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, malformed: bool, trust_margin: bool) -> Self {
        let mut lexer = Lexer::new(text, malformed);
        let (ahead, nodes) = (lexer.next(), Vec::with_capacity(text.len() / 24 + 1));
        Self { text, lexer, ahead, nodes, open: Vec::new(), record_start: 0, trust_margin }
    }

    fn run(mut self) -> Parsed {
        let whole = Extent::new(0, self.text.len());
        self.push(None, None, Shape::Block, whole);
        loop {
            let (lexeme, at) = self.advance();
            match lexeme {
                Lexeme::Token(kind) => self.entry((kind, at)),
                Lexeme::OpenBrace => self.push(None, None, Shape::Block, at),
                Lexeme::OpenIfPassed => self.if_passed(at),
                Lexeme::CloseBrace | Lexeme::CloseBracket => self.close(lexeme == Lexeme::CloseBracket, at),
                Lexeme::Op(_) => self.missing_key(at),
                Lexeme::End => break,
            }
            if self.open.len() > MAX_NESTING + 1 {
                self.error(ErrorKind::TooDeep, at, Extent { start: self.record_start, ..whole });
                while self.open.len() > 1 {
                    self.pop(whole.end);
                }
                break;
            }
        }
        self.abandon_open_blocks(whole.end);
        self.pop(whole.end);
        let Lexer { mut errors, allow_comments, .. } = self.lexer;
        match errors.first() {
            Some(first) if first.kind == ErrorKind::NotUtf8 => errors.truncate(1),
            _ => errors.sort_by_key(|error| error.at),
        }
        Parsed { nodes: self.nodes, allow_comments, errors }
    }

    #[inline(always)]
    fn advance(&mut self) -> (Lexeme, Extent) {
        std::mem::replace(&mut self.ahead, self.lexer.next())
    }

    #[inline]
    fn entry(&mut self, mut key: (TokenKind, Extent)) {
        while let (Lexeme::Op(op), op_at) = self.ahead {
            self.note_margin(key.1);
            self.advance();
            match self.ahead {
                (Lexeme::OpenBrace, at) => {
                    self.advance();
                    return self.push(Some(key), Some(op), Shape::Block, at);
                }
                (Lexeme::Token(kind), at) => {
                    self.advance();
                    if !matches!(self.ahead.0, Lexeme::Op(_)) {
                        let shape =
                            if self.block_follows(kind, at) { Shape::Tagged } else { Shape::Token(kind) };
                        return self.push(Some(key), Some(op), shape, at);
                    }
                    // What looked like the value is the next key.
                    self.missing_value(key, op, op_at);
                    key = (kind, at);
                }
                (Lexeme::Op(_), _) => {
                    // `=>` and the like: one error, and the entry still takes its value.
                    self.error(ErrorKind::MissingValue, op_at, key.1.to(self.ahead.1));
                }
                _ => return self.missing_value(key, op, op_at),
            }
        }
        let brace = self.ahead.1;
        if self.block_follows(key.0, key.1) {
            self.push(Some(key), None, Shape::Block, brace);
        } else {
            self.push(None, None, Shape::Token(key.0), key.1);
        }
    }

    /// Takes the `{` that follows a name. After a number or text, a block stands alone.
    #[inline(always)]
    fn block_follows(&mut self, kind: TokenKind, at: Extent) -> bool {
        let is_number =
            || self.text[at.range()].bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-' | b'+'));
        let follows = self.ahead.0 == Lexeme::OpenBrace && kind == TokenKind::Word && !is_number();
        if follows {
            self.advance();
        }
        follows
    }

    #[inline]
    fn note_margin(&mut self, key: Extent) {
        let at_margin = || matches!(self.text.as_bytes()[..key.start as usize], [] | [.., b'\r' | b'\n']);
        if (self.open.len() == 1 || self.trust_margin) && at_margin() {
            self.abandon_open_blocks(key.start);
            self.record_start = key.start;
        }
    }

    /// Keeps the entry with an empty value, so that its key is still defined.
    fn missing_value(&mut self, key: (TokenKind, Extent), op: Op, op_at: Extent) {
        self.error(ErrorKind::MissingValue, op_at, key.1.to(op_at));
        self.push(Some(key), Some(op), Shape::Token(TokenKind::Word), Extent { start: op_at.end, ..op_at });
    }

    fn missing_key(&mut self, at: Extent) {
        self.error(ErrorKind::MissingKey, at, at.to(self.ahead.1));
    }

    fn if_passed(&mut self, at: Extent) {
        let inside = self.text[at.start as usize + 2..at.end as usize].trim_end_matches(']').trim_end();
        let name = inside.trim_start_matches(|letter: char| letter == '!' || letter.is_whitespace());
        let end = at.start as usize + 2 + inside.len();
        self.push(None, None, Shape::IfPassed { passed: !inside.trim_start().starts_with('!') }, at);
        let node = self.nodes.len() - 1;
        self.nodes[node].key = Extent::new(end - name.len(), end);
    }

    #[inline]
    fn push(&mut self, key: Option<(TokenKind, Extent)>, op: Option<Op>, shape: Shape, value: Extent) {
        let index = self.nodes.len();
        let (key_kind, key) = key.unzip();
        self.nodes.push(Node {
            key: key.unwrap_or_default(),
            value,
            end: index as u32 + 1,
            key_kind,
            op,
            shape,
            is_plain: self.lexer.unusual_until <= key.unwrap_or(value).start,
        });
        if !matches!(shape, Shape::Token(_)) {
            self.open.push(index);
        }
    }

    #[inline]
    fn pop(&mut self, end: u32) {
        if let Some(index) = self.open.pop() {
            self.nodes[index].end = self.nodes.len() as u32;
            self.nodes[index].value.end = end;
        }
    }

    fn close(&mut self, bracket: bool, at: Extent) {
        let matches = |&index: &usize| matches!(self.nodes[index].shape, Shape::IfPassed { .. }) == bracket;
        match self.open[1..].iter().rposition(matches) {
            Some(depth) => {
                self.abandon_blocks_above(depth + 2, at.start);
                self.pop(at.end);
            }
            // Its `[[` was already reported as unclosed.
            None if bracket => {}
            None => self.stray_brace(at),
        }
    }

    /// After an operator with no value in the same record, the one mistake is a dropped `{`.
    fn stray_brace(&mut self, at: Extent) {
        let damage = Extent { start: self.record_start, ..at };
        let lacks_block = |error: &&mut Error| {
            // The damage of `=>` goes on past its first sign.
            error.kind == ErrorKind::MissingValue
                && error.damage.end == error.at.end
                && error.at.start >= damage.start
        };
        match self.lexer.errors.last_mut().filter(lacks_block) {
            Some(error) => (error.kind, error.damage) = (ErrorKind::MissingBrace, damage),
            None => self.error(ErrorKind::StrayBrace, at, damage),
        }
    }

    fn abandon_open_blocks(&mut self, end: u32) {
        self.abandon_blocks_above(1, end);
    }

    /// Closes blocks until `kept` are open, with one error, at the outermost of them.
    fn abandon_blocks_above(&mut self, kept: usize, end: u32) {
        let Some(&outermost) = self.open.get(kept) else { return };
        let Node { shape, key, key_kind, value, .. } = self.nodes[outermost];
        let in_brackets = matches!(shape, Shape::IfPassed { .. });
        let kind = if in_brackets { ErrorKind::UnclosedBracket } else { ErrorKind::UnclosedBlock };
        let start = if key_kind.is_some() { key.start } else { value.start };
        // The next record starts at `end`, and is whole.
        self.error(kind, value, Extent { start, end: end.saturating_sub(1).max(start) });
        while self.open.len() > kept {
            self.pop(end);
        }
    }

    fn error(&mut self, kind: ErrorKind, at: Extent, damage: Extent) {
        self.lexer.errors.push(Error { kind, at, damage });
    }
}
