//! Splits text into tokens.

mod stops;

use self::stops::Stops;
use crate::{Error, ErrorKind, Extent, Op, TokenKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lexeme {
    Token(TokenKind),
    Op(Op),
    OpenBrace,
    CloseBrace,
    /// `[[NAME]` or `[[!NAME]`.
    OpenIfPassed,
    CloseBracket,
    End,
}

pub(crate) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    past_space: Stops,
    past_plain: Stops,
    /// Decoding replaced invalid bytes, so U+FFFD is not the author's.
    malformed: bool,
    /// How many `[[NAME]` are open. Outside them `]` is part of a word.
    open_brackets: u32,
    /// The end of the last line that was searched in vain for a closing quote, so that it is searched once.
    unclosed_until: usize,
    /// The end of the last token that holds `$`, `@` or anything but ASCII.
    pub unusual_until: u32,
    pub errors: Vec<Error>,
    pub allow_comments: Vec<Extent>,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, malformed: bool) -> Self {
        let past_space = Stops::new(text.as_bytes(), |byte| !is_space(byte));
        let past_plain = Stops::new(text.as_bytes(), needs_a_look);
        Self {
            text,
            at: 0,
            past_space,
            past_plain,
            malformed,
            open_brackets: 0,
            unclosed_until: 0,
            unusual_until: 0,
            errors: Vec::new(),
            allow_comments: Vec::new(),
        }
    }

    /// Each caller gets its own copy of the common cases, so that the processor predicts each apart.
    #[inline(always)]
    pub fn next(&mut self) -> (Lexeme, Extent) {
        let bytes = self.text.as_bytes();
        let mut start = match bytes[self.at..] {
            [b' ', b'!'..=u8::MAX, ..] => self.at + 1,
            _ => self.past_space.next(self.at),
        };
        let (lexeme, end) = match bytes[start..] {
            [b'=', b' ', ..] => (Lexeme::Op(Op::Assign), start + 1),
            [b'{', ..] => (Lexeme::OpenBrace, start + 1),
            [b'}', ..] => (Lexeme::CloseBrace, start + 1),
            _ => match self.past_plain.next(start) {
                end if matches!(bytes.get(end), Some(b' ' | b'\t'..=b'\r')) => {
                    (Lexeme::Token(TokenKind::Word), end)
                }
                _ => {
                    start = self.skip_blanks(start);
                    (self.any_lexeme(), self.at)
                }
            },
        };
        self.at = end;
        (lexeme, Extent::new(start, end))
    }

    #[inline(never)]
    fn any_lexeme(&mut self) -> Lexeme {
        let start = self.at;
        let mut take = |length, lexeme| {
            self.at += length;
            lexeme
        };
        let lexeme = match self.text.as_bytes()[start..] {
            [] => Lexeme::End,
            [b'{', ..] => take(1, Lexeme::OpenBrace),
            [b'}', ..] => take(1, Lexeme::CloseBrace),
            [b'=', b'=', ..] => take(2, Lexeme::Op(Op::Equal)),
            [b'=', b'!', b' ' | b'\t', ..] => {
                self.at += 2;
                self.error(ErrorKind::SwappedSigns, start);
                Lexeme::Op(Op::NotEqual)
            }
            [b'=', ..] => take(1, Lexeme::Op(Op::Assign)),
            [b'<', b'=', ..] => take(2, Lexeme::Op(Op::LessOrEqual)),
            [b'<', ..] => take(1, Lexeme::Op(Op::Less)),
            [b'>', b'=', ..] => take(2, Lexeme::Op(Op::GreaterOrEqual)),
            [b'>', ..] => take(1, Lexeme::Op(Op::Greater)),
            [b'!', b'=', ..] => take(2, Lexeme::Op(Op::NotEqual)),
            [b'?', b'=', ..] => take(2, Lexeme::Op(Op::IfExists)),
            [b'+', b'=', ..] => take(2, Lexeme::Op(Op::Append)),
            [b'-', b'=', ..] => take(2, Lexeme::Op(Op::Remove)),
            [b'"', ..] => self.quoted(),
            [b'@', b'[', ..] | [b'@', b'\\', b'[', ..] => {
                self.bracketed(Lexeme::Token(TokenKind::Expression))
            }
            [b'[', b'[', ..] => {
                self.open_brackets += 1;
                self.bracketed(Lexeme::OpenIfPassed)
            }
            [b']', ..] if self.open_brackets > 0 => {
                self.open_brackets -= 1;
                take(1, Lexeme::CloseBracket)
            }
            [0xE2, ..] if matches!(self.letter(), '“' | '„') => self.curly_quoted(),
            _ => self.word(),
        };
        if self.text.as_bytes()[start..self.at].iter().any(|byte| matches!(byte, b'$' | b'@' | 0x80..)) {
            self.unusual_until = self.at as u32;
        }
        if self.malformed
            && let Some(offset) = self.text[start..self.at].find(char::REPLACEMENT_CHARACTER)
        {
            self.not_utf8(start + offset, char::REPLACEMENT_CHARACTER);
        }
        lexeme
    }

    /// Gives where the next token starts.
    #[inline(never)]
    fn skip_blanks(&mut self, from: usize) -> usize {
        self.at = from;
        while let Some(byte) = self.text.as_bytes().get(self.at) {
            match byte {
                b' ' | b'\t'..=b'\r' => self.at = self.past_space.next(self.at),
                b';' | b',' => self.at += 1,
                b'#' => self.comment(),
                0x80.. if is_blank(self.letter()) => self.at += self.letter().len_utf8(),
                _ => break,
            }
        }
        self.at
    }

    fn comment(&mut self) {
        let start = self.at;
        self.at = self.find(start, b"\r\n");
        if self.text[start + 1..self.at].trim_start().starts_with("allow(") {
            self.allow_comments.push(Extent::new(start, self.at));
        }
    }

    #[inline]
    fn word(&mut self) -> Lexeme {
        let (bytes, start, mut has_comma) = (self.text.as_bytes(), self.at, false);
        loop {
            self.at = self.past_plain.next(self.at);
            match bytes[self.at..] {
                [] | [b' ' | b'\t'..=b'\r' | b'{' | b'}' | b'=' | b'<' | b'>' | b'#' | b'"' | b';', ..] => {
                    break;
                }
                [b'!' | b'?' | b'+' | b'-', b'=', ..] => break,
                [b']', ..] if self.open_brackets > 0 => break,
                [b',', b'0'..=b'9', ..] if bytes[self.at - 1].is_ascii_digit() => has_comma = true,
                [b',', ..] => break,
                // UTF-16 without its byte-order mark looks like this.
                [0, ..] => self.not_utf8(self.at, '\0'),
                _ if is_blank(self.letter()) => break,
                _ => {}
            }
            self.at += self.letter().len_utf8();
        }
        if has_comma {
            self.error(ErrorKind::DecimalComma, start);
        }
        Lexeme::Token(TokenKind::Word)
    }

    fn quoted(&mut self) -> Lexeme {
        let start = self.at;
        if let Some(end) = self.end_of_text(start) {
            self.at = end;
        } else {
            // Leave the line's braces to the parser, or one mistake would become two.
            self.at = self.find(start, b"{}\r\n");
            // This may be the closing quote, of a text that began after the last sign.
            let from = self.text[..start].rfind(['=', '{', '}', '"', '\r', '\n']).map_or(0, |at| at + 1);
            let (at, damage) = (Extent::new(start, self.at), Extent::new(from, self.at));
            self.errors.push(Error { kind: ErrorKind::UnclosedText, at, damage });
        }
        Lexeme::Token(TokenKind::Text)
    }

    /// Just past the quote that closes the one at `start`, if its line has one.
    fn end_of_text(&mut self, start: usize) -> Option<usize> {
        if start < self.unclosed_until {
            return None;
        }
        let mut end = start + 1;
        loop {
            end = self.find(end, b"\"\\\r\n");
            match self.text.as_bytes()[end..] {
                [b'\\', b'"' | b'\\', ..] => end += 2,
                [b'\\', ..] => end += 1,
                [b'"', ..] => return Some(end + 1),
                _ => {
                    self.unclosed_until = end;
                    return None;
                }
            }
        }
    }

    /// Word processors put these for `"`. All that they enclose is one token, and so one mistake.
    fn curly_quoted(&mut self) -> Lexeme {
        let start = self.at;
        self.at += self.letter().len_utf8();
        let rest = &self.text[self.at..];
        self.at += rest.find(['”', '“', '"', '{', '}', '\r', '\n']).unwrap_or(rest.len());
        if matches!(self.letter(), '”' | '“' | '"') {
            self.at += self.letter().len_utf8();
        }
        self.error(ErrorKind::CurlyQuote, start);
        Lexeme::Token(TokenKind::Word)
    }

    fn bracketed(&mut self, lexeme: Lexeme) -> Lexeme {
        let start = self.at;
        self.at = self.find(start, b"]{}=#\"");
        if self.text[self.at..].starts_with(']') {
            self.at += 1;
        } else {
            self.at = start + self.text[start..self.at].find(['\r', '\n']).unwrap_or(self.at - start);
            self.error(ErrorKind::UnclosedBracket, start);
        }
        lexeme
    }

    /// The first of `stops` at or after `from`, else the end.
    #[inline]
    fn find<const N: usize>(&self, from: usize, stops: &[u8; N]) -> usize {
        let rest = &self.text.as_bytes()[from..];
        from + rest.iter().position(|byte| stops.iter().any(|stop| stop == byte)).unwrap_or(rest.len())
    }

    fn letter(&self) -> char {
        self.text[self.at..].chars().next().unwrap_or_default()
    }

    fn error(&mut self, kind: ErrorKind, start: usize) {
        let at = Extent::new(start, self.at);
        self.errors.push(Error { kind, at, damage: at });
    }

    /// The wrong encoding is one mistake, however many bytes show it.
    fn not_utf8(&mut self, at: usize, letter: char) {
        if self.errors.first().is_none_or(|first| first.kind != ErrorKind::NotUtf8) {
            let (at, damage) = (Extent::new(at, at + letter.len_utf8()), Extent::new(0, self.text.len()));
            self.errors.insert(0, Error { kind: ErrorKind::NotUtf8, at, damage });
        }
    }
}

#[inline(always)]
fn is_space(byte: u8) -> bool {
    (byte == b' ') | (byte.wrapping_sub(b'\t') <= b'\r' - b'\t')
}

/// True of all but letters, digits and ``. / : ^ _ ` ~``, which surely continue a word.
#[inline(always)]
fn needs_a_look(byte: u8) -> bool {
    let within = |byte: u8, first: u8, last: u8| byte.wrapping_sub(first) <= last - first;
    ((byte as i8) < b'.' as i8) | within(byte, b';', b'@') | within(byte | 0x20, b'{', b'}')
}

/// A byte-order mark is left in the middle of files that were joined.
fn is_blank(letter: char) -> bool {
    letter.is_whitespace() || letter == '\u{FEFF}'
}
