//! The one style. It changes nothing but the white space between tokens.
//!
//! A block that is written on one line stays there if it fits. Any other has an entry on each line.

use crate::lexer::{Lexeme, Lexer};
use crate::{Tree, Value};

const INDENT: &str = "    ";
/// In characters.
const WIDTH: usize = 120;

impl Tree {
    /// `None` if it has syntax errors. Lines end in CRLF if its first does, and else in LF.
    pub fn formatted(&self) -> Option<String> {
        if !self.errors().is_empty() {
            return None;
        }
        let first_end = self.text().find(['\r', '\n']).map_or("", |end| &self.text()[end..]);
        Some(lay_out(&pieces(self), if first_end.starts_with("\r\n") { "\r\n" } else { "\n" }))
    }
}

/// Formats a file's bytes, and keeps a byte-order mark and any bytes in comments that are not UTF-8.
pub fn format(bytes: &[u8]) -> Option<Vec<u8>> {
    let text = Tree::parse(bytes).formatted()?;
    let mut formatted = Vec::with_capacity(text.len() + 3);
    match encoding_rs::Encoding::for_bom(bytes) {
        Some((encoding, length)) if encoding == encoding_rs::UTF_8 => formatted.extend(&bytes[..length]),
        Some(_) => return Some(text.into_bytes()),
        None => {}
    }
    // Decoding put U+FFFD for each invalid sequence, and they are still in their order.
    let mut originals = bytes.utf8_chunks().flat_map(|chunk| {
        let written = chunk.valid().matches(char::REPLACEMENT_CHARACTER).map(str::as_bytes);
        written.chain(Some(chunk.invalid()).filter(|invalid| !invalid.is_empty()))
    });
    for part in text.split(char::REPLACEMENT_CHARACTER) {
        formatted.extend(part.as_bytes());
        formatted.extend(originals.next().unwrap_or_default());
    }
    Some(formatted)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Comment,
    Open,
    Close,
    Other,
}

/// A token or a comment.
struct Piece<'a> {
    text: &'a str,
    role: Role,
    /// Whether it starts an entry, and if so whether that is a bare word.
    starts_bare: Option<bool>,
    line_ends_before: usize,
    /// Its line ends in `# allow(...)`, which covers that line, so the line stays whole.
    is_pinned: bool,
    /// For an `Open`: the position of its `Close`, and its width if it is on one line.
    close: usize,
    flat_width: Option<usize>,
}

fn pieces(tree: &Tree) -> Vec<Piece<'_>> {
    let (text, mut pieces) = (tree.text(), Vec::new());
    let piece = |text, role, starts_bare, line_ends_before| Piece {
        text,
        role,
        starts_bare,
        line_ends_before,
        is_pinned: false,
        close: 0,
        flat_width: None,
    };
    let (mut lexer, mut entries, mut end) = (Lexer::new(text, false), tree.all_entries().peekable(), 0);
    loop {
        let (lexeme, at) = lexer.next();
        let mut gap = &text[end..at.start as usize];
        while let Some(hash) = gap.find('#') {
            let length = gap[hash..].find(['\r', '\n']).unwrap_or(gap.len() - hash);
            pieces.push(piece(
                gap[hash..hash + length].trim_end(),
                Role::Comment,
                None,
                line_ends(&gap[..hash]),
            ));
            gap = &gap[hash + length..];
        }
        let role = match lexeme {
            Lexeme::End => break,
            Lexeme::OpenBrace | Lexeme::OpenIfPassed => Role::Open,
            Lexeme::CloseBrace | Lexeme::CloseBracket => Role::Close,
            Lexeme::Token(_) | Lexeme::Op(_) => Role::Other,
        };
        let entry = entries.next_if(|entry| entry.extent().start == at.start);
        let starts_bare = entry.map(|it| it.key().is_none() && matches!(it.value(), Value::Token(_)));
        pieces.push(piece(&text[at.range()], role, starts_bare, line_ends(gap)));
        end = at.end as usize;
    }
    pin(&mut pieces);
    measure(&mut pieces);
    pieces
}

fn line_ends(text: &str) -> usize {
    text.matches(['\r', '\n']).count() - text.matches("\r\n").count()
}

fn pin(pieces: &mut [Piece]) {
    let mut is_pinned = false;
    for piece in pieces.iter_mut().rev() {
        is_pinned |= piece.role == Role::Comment && piece.text[1..].trim_start().starts_with("allow(");
        piece.is_pinned = is_pinned;
        is_pinned &= piece.line_ends_before == 0;
    }
}

fn measure(pieces: &mut [Piece]) {
    let (mut open, mut column, mut line) = (Vec::new(), 0, 0);
    for index in 0..pieces.len() {
        let Piece { text, role, line_ends_before, .. } = pieces[index];
        line += line_ends_before;
        if role == Role::Open {
            open.push((index, column, line));
        }
        (column, line) = (column + text.chars().count() + 1, line + line_ends(text));
        if let Some((start, first_column, first_line)) = open.pop_if(|_| role == Role::Close) {
            pieces[start].close = index;
            pieces[start].flat_width = (line == first_line).then_some(column - first_column - 1);
        }
    }
}

fn lay_out(pieces: &[Piece], line_end: &str) -> String {
    // For each open block, whether it has an entry on each line.
    let (mut out, mut spread, mut column, mut after_bare) = (String::new(), Vec::<bool>::new(), 0, false);
    for (index, piece) in pieces.iter().enumerate() {
        let (is_spread, width) = (spread.last().copied().unwrap_or(true), piece.text.chars().count());
        spread.pop_if(|_| piece.role == Role::Close);
        if let Some(previous) = index.checked_sub(1).map(|previous| pieces[previous].role) {
            let was_apart = piece.line_ends_before > 0;
            let starts_line = match (piece.role, piece.starts_bare) {
                _ if previous == Role::Comment => true,
                (Role::Comment, _) => was_apart,
                _ if !is_spread || piece.is_pinned && !was_apart => false,
                (_, Some(true)) if after_bare => was_apart || column + 1 + width > WIDTH,
                (role, starts_bare) => role == Role::Close || starts_bare.is_some(),
            };
            if starts_line {
                let is_paragraph =
                    piece.line_ends_before > 1 && previous != Role::Open && piece.role != Role::Close;
                out.extend(std::iter::repeat_n(line_end, 1 + usize::from(is_paragraph)));
                out.extend(std::iter::repeat_n(INDENT, spread.len()));
                column = INDENT.len() * spread.len();
            } else {
                out.push(' ');
                column += 1;
            }
        }
        if piece.role == Role::Open {
            // Spreading it would take a comment away from the key that it is about.
            let has_comment = pieces
                .get(piece.close + 1)
                .is_some_and(|it| it.role == Role::Comment && it.line_ends_before == 0);
            let fits =
                piece.flat_width.is_some_and(|flat| column + flat <= WIDTH || has_comment || piece.is_pinned);
            spread.push(is_spread && !fits && piece.close > index + 1);
        }
        out.push_str(piece.text);
        (column, after_bare) = (column + width, piece.starts_bare == Some(true));
    }
    if !out.is_empty() {
        out.push_str(line_end);
    }
    out
}
