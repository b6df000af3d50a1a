//! One declaration of a field or argument: `gold = fixed`, or `capital = { link = province }`.

use bsm_core::{Calendar, Fixed};

use crate::diagnostic::Checked;
use crate::read::{Entries, Entry, Reader, Term, Word};
use crate::{Bounds, Code, Diagnostic, FieldKind, Form, TableId, Type};

/// The parts that name records or hold scripts stay as written until there is a checker to read them.
#[derive(Clone, Debug)]
pub(crate) struct Declaration {
    pub kind: FieldKind,
    pub bounds: Bounds,
    pub required: bool,
    pub reverse: Option<Word>,
    pub default: Option<Term>,
    pub base: Option<Term>,
    pub from: Option<Term>,
}

pub(crate) const VALUE_TYPES: [(&str, Type); 6] = [
    ("fixed", Type::Fixed),
    ("int", Type::Int),
    ("bool", Type::Bool),
    ("date", Type::Date),
    ("text", Type::Text),
    ("loc", Type::Loc),
];

/// Finds the table that a word names; the flag says if `global` will do.
pub(crate) type FindTable<'a> = dyn FnMut(&mut Reader, &Word, bool) -> Checked<TableId> + 'a;

const KINDS: [&str; 7] = ["type", "link", "set", "condition", "formula", "effect", "modifier"];

impl Declaration {
    pub fn read(
        reader: &mut Reader,
        entry: &Entry,
        calendar: Calendar,
        find: &mut FindTable,
    ) -> Checked<Self> {
        reader.assignment(entry)?;
        let mut entries = match &entry.value {
            Term::Word(word) => Entries::new(
                vec![Entry { key: Word::new("type", word.span), ..entry.clone() }],
                entry.key.span,
            ),
            _ => reader.open(entry)?,
        };
        let given: Vec<Entry> = KINDS.iter().filter_map(|name| reader.take(&mut entries, name)).collect();
        let [kind] = &given[..] else {
            let message = format!("{} needs exactly one of `{}`", entry.key, KINDS.join("`, `"));
            return reader.fail(Code::MissingSetting, entry.key.span, message);
        };
        let mut kind = read_kind(reader, kind, find)?;
        if let FieldKind::Value(of @ (Type::Fixed | Type::Int | Type::Bool | Type::Date)) = kind
            && let Some(per) = reader.take(&mut entries, "per")
        {
            let key = reader.word(&per.value)?;
            kind = FieldKind::PerKey { key: find(reader, key, false)?, of };
        }
        let whole = matches!(kind, FieldKind::Value(Type::Int) | FieldKind::PerKey { of: Type::Int, .. });
        let bounds = Bounds { whole, ..Bounds::NONE };
        let mut declaration =
            Self { kind, bounds, required: false, reverse: None, default: None, base: None, from: None };
        if declaration.bound_type().is_some() {
            for bound in ["min", "max"].map(|name| reader.take(&mut entries, name)).iter().flatten() {
                _ = declaration.set_bound(reader, &bound.key.text, &bound.value, calendar);
            }
        }
        if let FieldKind::Value(Type::Link(_)) = kind {
            let reverse =
                reader.take(&mut entries, "reverse").and_then(|it| reader.word(&it.value).ok().cloned());
            declaration.reverse = reverse.filter(|name| reader.name(name).is_ok());
        }
        let mut term = |name| reader.take(&mut entries, name).map(|entry| entry.value);
        declaration.default = term("default");
        if kind == FieldKind::Stat {
            (declaration.base, declaration.from) = (term("base"), term("from"));
        } else {
            declaration.required = reader.take_yes_no(&mut entries, "required");
        }
        if let (Some(base), Some(default)) = (&declaration.base, &declaration.default) {
            let both = Diagnostic::new(
                Code::Duplicate,
                base.span(),
                "a stat starts from its `base` or its `default`, not both",
            );
            reader.report(both.with(default.span(), "the default"));
        }
        reader.close(entries, "this kind of field");
        Ok(declaration)
    }

    /// The type of its `min` and `max`, if it may have them.
    fn bound_type(&self) -> Option<Type> {
        match self.kind {
            FieldKind::Stat => Some(Type::Fixed),
            FieldKind::Value(of) | FieldKind::PerKey { of, .. } => {
                Some(of).filter(|&of| of.is_number() || of == Type::Date)
            }
            _ => None,
        }
    }

    /// `name` is `min` or `max`.
    pub fn set_bound(
        &mut self,
        reader: &mut Reader,
        name: &str,
        term: &Term,
        calendar: Calendar,
    ) -> Checked<()> {
        let word = reader.word(term)?;
        let value: Fixed = match self.bound_type() {
            Some(Type::Date) => reader.date(word, calendar)?.into(),
            Some(_) => reader.number(word)?,
            None => {
                return reader.fail(
                    Code::UnknownSetting,
                    word.span,
                    format!("only numbers and dates have a `{name}`"),
                );
            }
        };
        let bounds = if name == "min" {
            Bounds { min: value, ..self.bounds }
        } else {
            Bounds { max: value, ..self.bounds }
        };
        if bounds.whole && value != value.trunc() {
            return reader.fail(
                Code::OutOfRange,
                word.span,
                format!("the `{name}` of an `int` is a whole number"),
            );
        }
        if bounds.min > bounds.max {
            return reader.fail(Code::OutOfRange, word.span, "this puts `min` above `max`");
        }
        self.bounds = bounds;
        Ok(())
    }

    /// Whether two mods mean the same field.
    pub fn is_like(&self, other: &Self, reader: &mut Reader) -> bool {
        let mut spelling = |it: &Self| {
            let terms = [&it.default, &it.base, &it.from]
                .map(|term| term.as_ref().map(|term| spelling(reader, term)));
            let [default, base, from] = terms.map(Option::unwrap_or_default);
            let default =
                if matches!(default.as_str(), "0" | "no" | "none" | "{}") { String::new() } else { default };
            (
                it.kind,
                it.bounds,
                it.required,
                it.reverse.as_ref().map(|name| name.text.clone()),
                default,
                base,
                from,
            )
        };
        spelling(self) == spelling(other)
    }
}

/// The same for two terms that differ only in how their numbers are written.
fn spelling(reader: &mut Reader, term: &Term) -> String {
    match term {
        Term::Word(word) => match crate::read::yes_or_no(&word.text) {
            Some(_) => word.text.to_lowercase(),
            None => {
                word.text.parse().map_or_else(|_| word.text.to_string(), |number: Fixed| number.to_string())
            }
        },
        Term::Block(block) => {
            let items = reader.items(block).into_iter();
            let spelt = items.map(|it| {
                format!("{:?}{:?}{} ", it.key.map(|key| key.text), it.op, spelling(reader, &it.value))
            });
            format!("{{{}}}", spelt.collect::<String>())
        }
        _ => String::new(),
    }
}

fn read_kind(reader: &mut Reader, entry: &Entry, find: &mut FindTable) -> Checked<FieldKind> {
    let word = reader.word(&entry.value)?;
    Ok(match entry.key.text.as_str() {
        "type" => {
            let kinds = VALUE_TYPES.map(|(name, of)| (name, FieldKind::Value(of)));
            reader.choice(&entry.value, &[&kinds[..], &[("stat", FieldKind::Stat)]].concat())?
        }
        "link" => FieldKind::Value(Type::Link(find(reader, word, false)?)),
        "set" => FieldKind::Set(find(reader, word, false)?),
        "condition" => FieldKind::Script(Form::Condition, find(reader, word, true)?),
        "formula" => FieldKind::Script(Form::Formula, find(reader, word, true)?),
        "effect" => FieldKind::Script(Form::Effect, find(reader, word, true)?),
        _ => FieldKind::Modifier(find(reader, word, true)?),
    })
}
