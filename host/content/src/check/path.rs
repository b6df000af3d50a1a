//! Paths: `owner.capital`, `prev.prev`, `scope:x`, `country:france`.

use super::Checker;
use crate::declare::keywords::Keyword;
use crate::diagnostic::{Checked, Reported};
use crate::editing::Meaning;
use crate::ir::{Path, Start, Variable};
use crate::limits::MAX_PATH_LENGTH;
use crate::mods::Kind;
use crate::patch::report_deleted;
use crate::read::{Term, Word};
use crate::{Code, Diagnostic, FieldKind, Form, KeyId, TableId, TableKind, Type};

/// One part of a dotted word, with what it has in round brackets: `stock(grain)`, `distance(a|b)`.
#[derive(Clone, Debug)]
pub(super) struct Segment {
    pub name: Word,
    pub arguments: Vec<Word>,
}

/// A dotted word, followed for as long as it leads from row to row.
pub(super) struct Located {
    /// `None` if the word starts in the current scope without saying so.
    pub row: Option<Path>,
    /// The last part, if that is not a row.
    pub rest: Option<Segment>,
}

impl Checker<'_> {
    pub(super) fn keyword(&self, table: TableId, word: &Word) -> Option<Keyword> {
        let (keyword, _) = self.library.keywords.find(table, &word.text)?;
        self.note_keyword(table, word, keyword);
        Some(keyword)
    }

    /// The row that the last part of a word is read on.
    pub(super) fn row_of(&self, located: &Located) -> Path {
        located.row.clone().unwrap_or_else(|| Path::this(self.here()))
    }

    pub(super) fn segments(&mut self, word: &Word) -> Checked<Vec<Segment>> {
        let text = word.text.as_str();
        if is_one_part(word) {
            return Ok(vec![Segment { name: word.clone(), arguments: Vec::new() }]);
        }
        // The digits after a dot belong to a key, as in `event:harvest.0001`.
        let is_digits = |rest: &str| {
            rest.split('.')
                .next()
                .is_some_and(|it| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_digit()))
        };
        let parts =
            split_outside_brackets(text, |at| text[at..].starts_with('.') && !is_digits(&text[at + 1..]));
        if parts.len() > MAX_PATH_LENGTH {
            return self.fail(
                Code::LoadLimit,
                word.span,
                format!("a path has at most {MAX_PATH_LENGTH} parts"),
            );
        }
        let sources = &self.reader.sources;
        let segment = |part: &str| {
            let (name, inside) = match part.split_once('(') {
                Some((name, inside)) => (name, Some(inside.strip_suffix(')')?)),
                None => (part, None),
            };
            let arguments = inside
                .map(|inside| split_outside_brackets(inside, |at| inside[at..].starts_with('|')))
                .unwrap_or_default();
            let whole = arguments.iter().chain([&name]).all(|part| !part.is_empty());
            whole.then(|| Segment {
                name: word.part(name, sources),
                arguments: arguments.iter().map(|it| word.part(it, sources)).collect(),
            })
        };
        match parts.into_iter().map(segment).collect() {
            Some(segments) => Ok(segments),
            None => self.fail(
                Code::Malformed,
                word.span,
                format!("{word} is not a path: write it like `owner.stock(grain)`, with no spaces"),
            ),
        }
    }

    pub(super) fn locate(&mut self, word: &Word) -> Checked<Located> {
        if is_one_part(word) {
            let row = self.step_to(&None, word)?;
            let rest = row.is_none().then(|| Segment { name: word.clone(), arguments: Vec::new() });
            return Ok(Located { row, rest });
        }
        let (mut row, mut segments) = (None::<Path>, self.segments(word)?.into_iter().peekable());
        while let Some(segment) = segments.next() {
            let next = if segment.arguments.is_empty() { self.step_to(&row, &segment.name)? } else { None };
            match next {
                Some(next) => row = Some(next),
                None if segments.peek().is_none() => return Ok(Located { row, rest: Some(segment) }),
                None => {
                    let table = row.map_or(self.here(), |row| row.table);
                    return match self.keyword(table, &segment.name) {
                        Some(Keyword::Broken) => Err(Reported),
                        None if !segment.name.text.contains(':') => {
                            Err(self.unknown_word(table, &segment.name, None))
                        }
                        _ => self.fail(
                            Code::WrongType,
                            segment.name.span,
                            format!("{} is not a link, so the path can't go on from it", segment.name),
                        ),
                    };
                }
            }
        }
        Ok(Located { row, rest: None })
    }

    /// The path with one more part, if that part is a row.
    fn step_to(&mut self, so_far: &Option<Path>, name: &Word) -> Checked<Option<Path>> {
        if so_far.is_none() && name.text.contains(':') {
            return self.prefixed(name);
        }
        let path = so_far.clone().unwrap_or_else(|| Path::this(self.here()));
        let back = match (self.keyword(path.table, name), &path) {
            (Some(Keyword::Field(link)), _)
                if let FieldKind::Value(Type::Link(table)) = self.schema[link].kind =>
            {
                self.warn_if_destroyed(&path, name);
                return Ok(Some(Path { links: [&path.links[..], &[link]].concat(), table, ..path }));
            }
            (Some(Keyword::Prev), Path { start: Start::Scope(back), links, .. }) if links.is_empty() => {
                *back as usize + 1
            }
            (Some(Keyword::This | Keyword::Root | Keyword::Prev | Keyword::Only(_)), _)
                if so_far.is_some() =>
            {
                return self.fail(Code::WrongScope, name.span, format!("{name} can only start a path"));
            }
            (Some(Keyword::This), _) => 0,
            (Some(Keyword::Root), _) => self.env.scopes.len() - 1,
            (Some(Keyword::Only(TableId::LOCAL)), _) if !self.record.is_local => {
                let message = "the simulation can't read `local`, which differs from machine to machine";
                return self.reader.fail_with(
                    Diagnostic::new(Code::WrongContext, name.span, message)
                        .help("only `interface/` and texts can"),
                );
            }
            (Some(Keyword::Only(table)), _) => return Ok(Some(Path::starting(Start::OnlyRow, table))),
            (Some(Keyword::OwnRecord), _) if so_far.is_none() => {
                return match self
                    .record
                    .arguments
                    .first()
                    .filter(|slot| slot.name == "self")
                    .map(|slot| slot.of)
                {
                    Some(Type::Link(table)) => {
                        Ok(Some(Path::starting(Start::Variable(Variable::Argument(0)), table)))
                    }
                    _ => self.fail(
                        Code::WrongScope,
                        name.span,
                        "only a script in a record's field has a `self`",
                    ),
                };
            }
            _ => return Ok(None),
        };
        match self.env.scopes.iter().rev().nth(back) {
            Some(scope) => Ok(Some(Path::starting(Start::Scope(back as u32), scope.table))),
            None => {
                self.fail(Code::WrongScope, name.span, "there is no earlier scope here for `prev` to name")
            }
        }
    }

    /// `scope:name`, `arg:name` or `table:key`.
    fn prefixed(&mut self, word: &Word) -> Checked<Option<Path>> {
        if let Some((variable, of)) = self.variable(word)? {
            return Ok(if let Type::Link(table) = of {
                Some(Path::starting(Start::Variable(variable), table))
            } else {
                None
            });
        }
        let (table, key) = word.text.split_once(':').unwrap_or_default();
        let (table, key) = (word.part(table, &self.reader.sources), word.part(key, &self.reader.sources));
        let table = crate::declare::find_table(self.reader, self.schema, &table, false)?;
        Ok(Some(Path::starting(Start::Named(table, self.key(table, &key)?), table)))
    }

    /// `None` if the word is neither `scope:name` nor `arg:name`.
    pub(super) fn variable(&mut self, word: &Word) -> Checked<Option<(Variable, Type)>> {
        let (slots, prefix, name) = match word.text.split_once(':') {
            Some(("scope", name)) => (&self.record.saved, "scope", name),
            Some(("arg", name)) => (&self.record.arguments, "arg", name),
            _ => return Ok(None),
        };
        let Some(at) = slots.iter().rposition(|slot| slot.name == name) else {
            if prefix == "scope" && self.record.lost.iter().any(|lost| lost == name) {
                self.record.missed_saved = true;
                return Err(Reported);
            }
            let names: Vec<String> = slots.iter().map(|slot| format!("{prefix}:{}", slot.name)).collect();
            self.record.missed_saved |= prefix == "scope";
            let why = if prefix == "scope" {
                "is neither saved in this script nor declared in its `scopes`"
            } else {
                "is not declared in `args`"
            };
            return Err(self.reader.unknown(Code::UnknownName, word, format!("{word} {why}"), names));
        };
        let of = slots[at].of;
        self.note(word, || Meaning::Variable(word.text.clone(), of));
        if prefix == "scope" && at < self.record.passed {
            let site = self.site(word.span);
            self.usage.scopes.read.entry(name.into()).or_insert(site);
        }
        Ok(Some((
            if prefix == "scope" { Variable::Saved(at as u32) } else { Variable::Argument(at as u32) },
            of,
        )))
    }

    pub(super) fn known_key(&self, table: TableId, word: &Word) -> Option<KeyId> {
        self.schema[table]
            .key(&word.text)
            .inspect(|_| self.note(word, || Meaning::Record(Kind::Rows(table), word.text.clone())))
            .or_else(|| self.record.test_keys.get(&(table, word.text.clone())).copied())
    }

    /// A record, or a row of the setup.
    pub(super) fn key(&mut self, table: TableId, word: &Word) -> Checked<KeyId> {
        match self.schema[table].kind {
            TableKind::Events(scope) => {
                return self.signed_for(Kind::Event, word, scope).map(|it| KeyId(it.0));
            }
            TableKind::Modifiers(scope) => {
                return self.signed_for(Kind::Modifier, word, scope).map(|it| KeyId(it.0));
            }
            _ => {}
        }
        self.known_key(table, word).ok_or_else(|| {
            let what = &self.schema[table].name;
            if let Some(deleted) = self.library.deleted(Kind::Rows(table), &word.text) {
                return report_deleted(self.reader, what, word, deleted);
            }
            let links = self.schema[self.here()]
                .fields
                .iter()
                .filter(|(_, field)| self.schema[**field].kind == FieldKind::Value(Type::Link(table)));
            let before =
                &self.reader.sources.file(word.span.file).tree.text()[..word.span.extent.start as usize];
            let may_be_link = !self.env.scopes.is_empty() && !before.ends_with(':');
            let names = links.map(|(name, _)| name).filter(|_| may_be_link).chain(&self.schema[table].keys);
            self.reader.unknown(Code::UnknownRecord, word, format!("there is no {what} {word}"), names)
        })
    }

    /// A path that ends at a row of any table.
    pub(super) fn any_row(&mut self, word: &Word) -> Checked<Path> {
        match self.locate(word)? {
            Located { row: Some(row), rest: None } => Ok(row),
            located => {
                let of = self.read(located)?.1;
                self.fail(
                    Code::WrongType,
                    word.span,
                    format!("expected a row, but {word} is {}", self.schema.describe(of)),
                )
            }
        }
    }

    /// A row of `table`. A bare word is a path if that has the right type, and else a key.
    pub(super) fn row(&mut self, term: &Term, table: TableId) -> Checked<Path> {
        let word = self.reader.word(term)?;
        self.offer_rows(table, word);
        let is_bare = matches!(&self.segments(word)?[..], [only] if only.arguments.is_empty() && !only.name.text.contains(':'));
        let may_be_path = !is_bare || self.keyword(self.here(), word).is_some();
        let as_path = may_be_path.then(|| self.quietly(|checker| checker.any_row(word))).flatten();
        if let Some(path) = as_path.filter(|path| path.table == table) {
            return Ok(path);
        }
        if is_bare && (!may_be_path || self.known_key(table, word).is_some()) {
            return Ok(Path::starting(Start::Named(table, self.key(table, word)?), table));
        }
        if word.text == "none" {
            let misuse =
                Diagnostic::new(Code::WrongType, word.span, "`none` is only written to clear a link");
            return self.reader.fail_with(misuse.help("test a link with `exists = ...`"));
        }
        let found = self.value(word)?.1;
        self.mismatch(word, Type::Link(table), found)
    }

    pub(super) fn mismatch<T>(&mut self, word: &Word, wanted: Type, found: Type) -> Checked<T> {
        let [wanted, found] = [wanted, found].map(|of| self.schema.describe(of));
        self.fail(Code::WrongType, word.span, format!("expected {wanted}, but {word} is {found}"))
    }

    /// Says as much as can be said of a word that means nothing on a table.
    pub(super) fn unknown_word(&mut self, table: TableId, word: &Word, form: Option<Form>) -> Reported {
        let (library, schema) = (self.library, self.schema);
        if self.reader.quiet || self.offer_words(table, word, form) {
            return Reported;
        }
        let forms = || Form::ALL.into_iter();
        if let Some((form, at)) =
            forms().find_map(|form| Some((form, library.deleted(Kind::Script(form), &word.text)?)))
        {
            return report_deleted(self.reader, form.name(), word, at);
        }
        if word.text == "super" {
            let message = "`super = yes` calls what a patch replaces, and this replaces nothing";
            return self.reader.report(Diagnostic::new(Code::BadPatch, word.span, message));
        }
        let here = &schema[table].name;
        if let Some((other, script)) =
            forms().find_map(|form| Some((form, library.scripts(form).get(&word.text)?)))
        {
            return match script {
                Ok(script) if script.is_local && !self.record.is_local => {
                    self.reader.report(Diagnostic::new(
                        Code::WrongContext,
                        word.span,
                        format!("{word} is in `interface/`, which the simulation can't call"),
                    ))
                }
                Ok(_) => self.wrong_form(word, other, form.unwrap_or(Form::Formula)),
                Err(reported) => *reported,
            };
        }
        let elsewhere = schema.table_ids().find(|&other| {
            other != table && library.keywords.on_table[other.index()].contains_key(&word.text)
        });
        if let Some(other) = elsewhere {
            let message =
                format!("{word} belongs to `{}`, but the scope here is `{here}`", schema[other].name);
            let help = if other == TableId::GLOBAL {
                "reach it through `global`"
            } else {
                "reach it through a link or an iterator"
            };
            return self.reader.report(Diagnostic::new(Code::WrongScope, word.span, message).help(help));
        }
        let keywords = library
            .keywords
            .all(table)
            .filter(|(_, keyword)| keyword.form().is_none() || keyword.form() == form);
        let scripts = forms()
            .filter(|&it| Some(it) == form || it == Form::Formula)
            .flat_map(|form| library.scripts(form).keys());
        let what =
            form.map_or(
                "field or formula",
                |form| if form == Form::Formula { "formula step" } else { form.name() },
            );
        let names = keywords.map(|(name, _)| name).chain(scripts.map(|name| name.as_str()));
        let what = if form == Some(Form::Condition) { "field or condition" } else { what };
        self.reader.unknown(Code::UnknownName, word, format!("`{here}` has no {what} {word}"), names)
    }

    pub(super) fn wrong_form(&mut self, word: &Word, is: Form, wanted: Form) -> Reported {
        let described = |form| match form {
            Form::Condition => "a condition",
            Form::Formula => "a formula",
            Form::Effect => "an effect",
        };
        let help = match (is, wanted) {
            (Form::Effect, _) => "only effects change the game or draw at random",
            (Form::Condition, _) => "a condition goes in the `limit` of an `if`",
            (Form::Formula, _) => "a formula goes where a number does, as in `{ value = ... }`",
        };
        let message = format!("{word} belongs in {}, and this is {}", described(is), described(wanted));
        self.reader.report(Diagnostic::new(Code::WrongForm, word.span, message).help(help))
    }

    pub(super) fn warn_if_destroyed(&mut self, row: &Path, used: &Word) {
        let (Start::Scope(back), true) = (row.start, row.links.is_empty() && !self.is_test()) else { return };
        if let Some(destroyed) =
            self.env.scopes.iter().rev().nth(back as usize).and_then(|scope| scope.destroyed)
        {
            let warning = Diagnostic::new(
                Code::AfterDestroy,
                self.site(used.span),
                format!("{used} is on a row that is destroyed by now"),
            );
            self.reader.warn(warning.with(destroyed, "destroyed here"));
        }
    }
}

fn is_one_part(word: &Word) -> bool {
    !word.text.bytes().any(|byte| matches!(byte, b'.' | b'(' | b')'))
}

fn split_outside_brackets(text: &str, is_separator: impl Fn(usize) -> bool) -> Vec<&str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, letter) in text.char_indices() {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        if depth == 0 && is_separator(at) {
            parts.push(&text[start..at]);
            start = at + 1;
        }
    }
    parts.push(&text[start..]);
    parts
}
