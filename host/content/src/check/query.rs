//! Checks what is written after loading: a formula on the command line, a file of commands, a translation.

use std::path::Path;

use bsm_syntax::{Op, Tree};

use super::{Checker, RecordEnv, Usage};
use crate::diagnostic::{Checked, Reported};
use crate::ir::{Phrase, Piece, Routine, RowName, Script, Value, WrittenOrder};
use crate::read::{Block, Entry, Item, Reader, Term, Word};
use crate::{Code, Content, Form, Name, Report, TableId, Type, loader, mods};

impl Content {
    /// A condition or formula, which may read `local`, or an effect. `label` names the text in its errors.
    pub fn compile(&self, form: Form, on: TableId, label: &str, text: &str) -> Result<Routine, Report> {
        self.query(label, text.as_bytes(), |checker, file| {
            let body = match checker.bare(file) {
                // A script's name alone is a call.
                Term::Word(name) if form != Form::Formula => {
                    let call = Item::assign(name.clone(), Term::Word(Word::new("yes", name.span)), name.span);
                    Term::Block(Block::edited(vec![call], name.span))
                }
                body => body,
            };
            let record = RecordEnv { is_local: form != Form::Effect, ..RecordEnv::default() };
            checker.in_record(record, |checker| checker.routine(form, on, &body, &[]))
        })
    }

    /// A formula, or a path to a value of any type.
    pub fn compile_value(
        &self,
        on: TableId,
        label: &str,
        text: &str,
    ) -> Result<(Script<Value>, Type), Report> {
        self.query(label, text.as_bytes(), |checker, file| {
            let (body, mut of) = (checker.bare(file), Type::Fixed);
            checker.record.is_local = true;
            let script = checker.script(on, file.span, |checker| {
                checker.any_value(&body).map(|typed| (of = typed.1, typed.0).1)
            })?;
            Ok((script, of))
        })
    }

    /// `country:france`, `country:#7` or `global`.
    pub fn row_name(&self, label: &str, text: &str) -> Result<RowName, Report> {
        self.query(label, format!("\"{}\"", text.replace('"', "\\\"")).as_bytes(), |checker, file| {
            let name = checker.bare(file);
            checker.reader.word(&name).and_then(|word| checker.row_name(word, None))
        })
    }

    /// `name = build by = a args = { amount = 5 }`, or `by = a option = NAME`.
    pub fn order(&self, label: &str, text: &str) -> Result<WrittenOrder, Report> {
        self.query(label, text.as_bytes(), |checker, file| {
            let (key, value) = (Word::new("order", file.span), Term::Block(file.clone()));
            checker.either_order(&Entry { key, op: Op::Assign, value, span: file.span })
        })
    }

    /// A file of `5 = { name = build by = a }`: each order with its step, in written order.
    pub fn orders(&self, path: &Path) -> Result<Vec<(u32, WrittenOrder)>, Report> {
        let bytes = loader::read_limited(path)
            .map_err(|error| loader::unreadable(path, "the commands in", &error))?;
        self.query(&path.to_string_lossy(), &bytes, |checker, file| {
            let entries = checker.reader.entries(file);
            let order = |entry: &Entry| -> Checked<_> {
                let step = checker.reader.whole(&Term::Word(entry.key.clone()), 1..=u32::MAX.into());
                let order = checker.either_order(entry);
                Ok((step? as u32, order?))
            };
            Ok(entries.iter().flat_map(order).collect())
        })
    }

    /// The first is the reference.
    pub fn languages(&self) -> impl Iterator<Item = &Name> {
        self.library.localization.languages()
    }

    /// A phrase's text in a language. Text that does not fit where it is shown, as when a script has copied
    /// a key to another table, is given as written.
    pub fn pieces(&self, phrase: &Phrase, language: &str) -> Vec<Piece> {
        let Some(text) = self.library.localization.text(language, &phrase.key) else {
            return vec![Piece::Words(phrase.key.to_string())];
        };
        let (mut reader, mut usage) = (self.reader(), Usage::default());
        let mut checker = Checker::new(&mut reader, &self.schema, &self.settings, &self.library, &mut usage);
        checker
            .quietly(|checker| checker.pieces(text, phrase))
            .unwrap_or_else(|| vec![Piece::Words(text.text.to_string())])
    }

    fn reader(&self) -> Reader {
        Reader {
            constants: self.library.constants.clone(),
            present: self.library.present.clone(),
            ..Reader::new(self.sources.clone())
        }
    }

    fn query<T>(
        &self,
        label: &str,
        text: &[u8],
        check: impl FnOnce(&mut Checker, &Block) -> Checked<T>,
    ) -> Result<T, Report> {
        let (mut reader, mut usage) = (self.reader(), Usage::default());
        let file = mods::add_file(&mut reader, "", label, Tree::parse(text));
        let file = Block::of_file(&self.sources, file);
        let mut checked = check(
            &mut Checker::new(&mut reader, &self.schema, &self.settings, &self.library, &mut usage),
            &file,
        );
        if let Some(span) = usage.expansion_stopped {
            checked = reader.fail(Code::LoadLimit, span, "the calls in this expand past the limit");
        }
        if checked.is_err() && !reader.sink.has_errors() {
            checked = reader.fail(Code::Malformed, file.span, "this can't be read");
        }
        let report = reader.sink.finish();
        checked
            .and_then(|checked| if report.errors() == 0 { Ok(checked) } else { Err(Reported) })
            .map_err(|_| report)
    }
}

impl Checker<'_> {
    fn either_order(&mut self, entry: &Entry) -> Checked<WrittenOrder> {
        let is_choice = matches!(&entry.value, Term::Block(block) if self.reader.raw(block).iter().any(|it| it.has_key("option")));
        self.order(entry, is_choice)
    }

    /// The one bare value or block that a text holds, or else the text as a block.
    fn bare(&mut self, file: &Block) -> Term {
        match &self.reader.items(file)[..] {
            [Item { key: None, value, .. }] => value.clone(),
            _ => Term::Block(file.clone()),
        }
    }
}
