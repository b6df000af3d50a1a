//! `@name = value`, and arithmetic in `@[ ... ]`.

use std::iter::Peekable;
use std::sync::Arc;

use bsm_core::Fixed;
use bsm_syntax::{Op, Symbol, Token, TokenKind};
use rustc_hash::FxHashMap;

use super::{Item, Reader, Word, looks_numeric};
use crate::diagnostic::Checked;
use crate::editing::Meaning;
use crate::limits::MAX_NESTING;
use crate::{Code, FileId, NameMap};

/// For each file and name, its definitions in order: where each begins to hold, and its value.
#[derive(Clone, Debug, Default)]
pub(crate) struct Constants(FxHashMap<FileId, NameMap<Vec<Definition>>>);

type Definition = (u32, Checked<Word>);

/// `@limit > 5` is a comparison, and only `=` defines.
#[inline]
pub(super) fn is_defined_by(entry: bsm_syntax::Entry, key: Token) -> bool {
    key.raw.starts_with('@') && key.kind == TokenKind::Word && entry.op() == Some(Op::Assign)
}

impl Reader {
    /// Works out a file's constants once, in order, so that a chain of them costs no more than its length.
    pub fn define_constants(&mut self, file: FileId) {
        let sources = self.sources.clone();
        let tree = &sources.file(file).tree;
        if !tree.text().contains('@') {
            return;
        }
        for entry in tree.all_entries() {
            let Some(key) = entry.key().filter(|&key| is_defined_by(entry, key)) else { continue };
            let value = self.expanded(Item::of(entry, file).value);
            let definition = (entry.extent().end, self.word(&value).cloned());
            let in_file = Arc::make_mut(&mut self.constants).0.entry(file).or_default();
            in_file.entry(key.text()[1..].into()).or_default().push(definition);
        }
    }

    pub(super) fn constant(&mut self, name: &str, used: &Word) -> Checked<Word> {
        let constants = self.constants.clone();
        let in_file = constants.0.get(&used.span.file);
        let definitions = in_file.and_then(|all| all.get(name)).map_or(&[][..], Vec::as_slice);
        match definitions[..definitions.partition_point(|it| it.0 <= used.span.extent.start)].last() {
            Some((_, value)) => {
                self.note(used, None, || Meaning::Constant(name.into()));
                value.clone().map(|value| Word { span: used.span, ..value })
            }
            None => {
                let wrong = Word::new(format!("@{name}"), used.span);
                let message =
                    format!("{wrong} is not defined above in this file, and constants do not cross files");
                let names = in_file.into_iter().flat_map(|all| all.keys()).map(|name| format!("@{name}"));
                Err(self.unknown(Code::UnknownConstant, &wrong, message, names))
            }
        }
    }

    pub(super) fn compute(&mut self, expression: &Word) -> Checked<Fixed> {
        let symbols = bsm_syntax::symbols(&expression.text).peekable();
        let mut calculator = Calculator { reader: self, expression, symbols, depth: 0 };
        let value = calculator.sum()?;
        if calculator.symbols.peek().is_some() { calculator.malformed() } else { Ok(value) }
    }
}

struct Calculator<'a, I: Iterator> {
    reader: &'a mut Reader,
    expression: &'a Word,
    symbols: Peekable<I>,
    depth: usize,
}

impl<'a, I: Iterator<Item = Symbol<'a>>> Calculator<'a, I> {
    fn sign(&mut self, signs: &str) -> Option<char> {
        match self.symbols.next_if(|next| matches!(next, Symbol::Sign(sign) if signs.contains(*sign)))? {
            Symbol::Sign(sign) => Some(sign),
            Symbol::Name(_) => None,
        }
    }

    fn sum(&mut self) -> Checked<Fixed> {
        let mut total = self.product()?;
        while let Some(sign) = self.sign("+-") {
            let term = self.product()?;
            total = if sign == '+' { total + term } else { total - term };
        }
        Ok(total)
    }

    fn product(&mut self) -> Checked<Fixed> {
        let mut total = self.factor()?;
        while let Some(sign) = self.sign("*/%") {
            let written_out = matches!(self.symbols.peek(), Some(Symbol::Name(_)));
            total = match (sign, self.factor()?) {
                ('*', factor) => total * factor,
                (_, Fixed::ZERO) if written_out => {
                    return self.reader.fail(Code::ZeroDivisor, self.expression.span, "this divides by zero");
                }
                ('/', divisor) => total / divisor,
                (_, divisor) => total % divisor,
            };
        }
        Ok(total)
    }

    fn factor(&mut self) -> Checked<Fixed> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return self.reader.fail(
                Code::LoadLimit,
                self.expression.span,
                format!("this nests deeper than the limit of {MAX_NESTING}"),
            );
        }
        let value = match self.symbols.next() {
            Some(Symbol::Sign('-')) => -self.factor()?,
            Some(Symbol::Sign('+')) => self.factor()?,
            Some(Symbol::Sign('(')) => {
                let value = self.sum()?;
                if self.sign(")").is_none() { self.malformed()? } else { value }
            }
            Some(Symbol::Name(name)) => {
                let bare_constant = !looks_numeric(name) && !name.starts_with(['@', '$']);
                let word = Word::new(
                    if bare_constant { format!("@{name}") } else { name.into() },
                    self.expression.span,
                );
                let word = self.reader.expand_word(word)?;
                self.reader.number(&word)?
            }
            Some(Symbol::Sign(_)) | None => self.malformed()?,
        };
        self.depth -= 1;
        Ok(value)
    }

    fn malformed(&mut self) -> Checked<Fixed> {
        let message =
            "`@[ ]` takes numbers, constants and parameters, joined by `+ - * / %` and round brackets";
        self.reader.fail(Code::Malformed, self.expression.span, message)
    }
}
