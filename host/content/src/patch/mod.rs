//! Lays each mod's records over those before it.

mod conflict;
mod edit;

use std::collections::BTreeMap;

use bsm_syntax::Op;
pub use conflict::{Conflict, ConflictKind};
use conflict::{History, Write};

use crate::declare::Declaration;
use crate::diagnostic::{Checked, Reported};
use crate::limits::MAX_SEARCHED_ENTRIES;
use crate::mods::{Kind, OpenMod};
use crate::read::{Block, Entry, Reader, Term, Word};
use crate::{Code, Diagnostic, Name, NameMap, Schema, Span};

/// The records of one kind, in id order.
#[derive(Debug, Default)]
pub(crate) struct Records {
    /// A deleted record leaves `None` until the end.
    slots: Vec<Option<Entry>>,
    live: NameMap<usize>,
    /// Where each record that is gone was deleted.
    pub deleted: NameMap<Span>,
}

impl Records {
    pub fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.slots.iter().flatten()
    }
}

/// All records, as the last mod left them.
#[derive(Default)]
pub(crate) struct Patched {
    pub records: BTreeMap<Kind, Records>,
    pub conflicts: Vec<Conflict>,
    /// By mod: the game's records that it writes, as `type:key`.
    pub changes: Vec<Vec<String>>,
}

impl Patched {
    pub fn get(&self, kind: Kind, key: &str) -> Option<&Entry> {
        let records = self.records.get(&kind)?;
        records.slots[*records.live.get(key)?].as_ref()
    }

    pub fn of(&self, kind: Kind) -> impl Iterator<Item = &Entry> {
        self.records.get(&kind).into_iter().flat_map(Records::iter)
    }
}

pub(crate) fn apply(
    reader: &mut Reader,
    schema: &Schema,
    declarations: &[Declaration],
    mods: &[OpenMod],
) -> Patched {
    let mut patcher = Patcher {
        reader,
        schema,
        declarations,
        patched: Patched::default(),
        history: History::default(),
        is_game: true,
        searched: 0,
    };
    for open in mods {
        for &(file, kind) in open.files.iter().filter(|file| file.1 != Kind::Localization) {
            let root = Block::of_file(&patcher.reader.sources, file);
            let items = patcher.reader.raw(&root);
            for entry in patcher.reader.entries_of(items) {
                _ = patcher.write_within_limit(kind, entry);
            }
        }
        patcher.is_game = false;
    }
    let Patcher { reader, mut patched, history, .. } = patcher;
    patched.changes =
        mods.iter().map(|open| history.changes_to_game(schema, &open.manifest.id.text)).collect();
    patched.conflicts = history.conflicts(reader, schema);
    patched
}

struct Patcher<'a> {
    reader: &'a mut Reader,
    schema: &'a Schema,
    declarations: &'a [Declaration],
    patched: Patched,
    history: History,
    is_game: bool,
    /// Toward [`MAX_SEARCHED_ENTRIES`].
    searched: u64,
}

/// Splits `harvest.0001.title` into the record's key and the path inside it.
pub(crate) fn split_key(text: &str) -> (&str, Option<&str>) {
    let starts_name = |at: &usize| {
        let part = text[at + 1..].split('.').next().unwrap_or_default();
        part.is_empty() || !part.bytes().all(|byte| byte.is_ascii_digit())
    };
    text.match_indices('.')
        .map(|(at, _)| at)
        .find(starts_name)
        .map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
}

impl Patcher<'_> {
    /// Past the limit only definitions are taken, so that no error follows from a missing record.
    fn write_within_limit(&mut self, kind: Kind, entry: Entry) -> Checked<()> {
        if entry.op == Op::Assign && split_key(&entry.key.text).1.is_none() {
            return self.write(kind, entry);
        }
        if self.searched > MAX_SEARCHED_ENTRIES {
            return Err(Reported);
        }
        let (before, span) = (self.reader.items_read, entry.key.span);
        let written = self.write(kind, entry);
        self.searched += self.reader.items_read - before;
        if self.searched <= MAX_SEARCHED_ENTRIES {
            return written;
        }
        let message = format!("patches look through more than the limit of {MAX_SEARCHED_ENTRIES} entries");
        let help = "write many changes to one block as a single patch, or replace the block";
        self.reader.fail_with(Diagnostic::new(Code::LoadLimit, span, message).help(help))
    }

    fn write(&mut self, kind: Kind, entry: Entry) -> Checked<()> {
        if !matches!(entry.op, Op::Assign | Op::Append | Op::Remove) {
            return self.reader.assignment(&entry);
        }
        let (key, path) = split_key(&entry.key.text);
        let key = entry.key.part(key, &self.reader.sources);
        let records = self.patched.records.entry(kind).or_default();
        let is_definition = path.is_none() && entry.op == Op::Assign && !entry.value.is("delete");
        let slot = match records.live.get(&key.text) {
            Some(&slot) => slot,
            None if is_definition => return self.define(kind, entry),
            // Every table has its effects from the start, so that any mod can append to them.
            None if kind == Kind::Lifecycle && path.is_some() => {
                let empty = Term::Block(Block::edited(Vec::new(), key.span));
                records.live.insert(key.text.clone(), records.slots.len());
                records.slots.push(Some(Entry {
                    key: key.clone(),
                    op: Op::Assign,
                    value: empty,
                    span: key.span,
                }));
                records.slots.len() - 1
            }
            None => return self.missing(kind, &key),
        };
        let Some(mut record) = records.slots[slot].take() else { return Ok(()) };
        let of_game = self.reader.sources.owner(record.key.span)
            == self.reader.sources.owner(self.schema[crate::TableId::GLOBAL].span);
        let displaced = match path {
            Some(path) => self.edit(kind, &mut record.value, path, &entry).map(Displaced::Parts),
            None if is_definition => self.replace(kind, &mut record, &entry),
            None if entry.op == Op::Assign => Ok(Displaced::Everything),
            None => edit::combine(self.reader, &mut record.value, &entry).map(Displaced::Parts),
        };
        let records = self.patched.records.entry(kind).or_default();
        if path.is_none() && entry.op == Op::Assign && !is_definition {
            records.live.swap_remove(&key.text);
            records.deleted.insert(key.text.clone(), entry.span);
        } else {
            records.slots[slot] = Some(record);
        }
        self.note(kind, &key.text, &entry, of_game, displaced?);
        Ok(())
    }

    fn define(&mut self, kind: Kind, entry: Entry) -> Checked<()> {
        let stem = entry.key.text.split('.').next().unwrap_or_default();
        // A key may be a number, unlike any other name, since it is never read as a value.
        if !stem.bytes().all(|byte| byte.is_ascii_digit()) || stem.is_empty() {
            self.reader.name(&Word::new(stem, entry.key.span))?;
        }
        self.note(kind, &entry.key.text, &entry, false, Displaced::Everything);
        let records = self.patched.records.entry(kind).or_default();
        records.deleted.swap_remove(&entry.key.text);
        records.live.insert(entry.key.text.clone(), records.slots.len());
        records.slots.push(Some(entry));
        Ok(())
    }

    fn replace(&mut self, kind: Kind, record: &mut Entry, entry: &Entry) -> Checked<Displaced> {
        if self.reader.sources.owner(record.key.span) == self.reader.sources.owner(entry.span) {
            let twice = Diagnostic::new(
                Code::Duplicate,
                entry.key.span,
                format!("{} is defined twice in this mod", entry.key),
            );
            return self.reader.fail_with(twice.with(record.key.span, "first defined here"));
        }
        let extended = match kind {
            Kind::Script(_) => {
                edit::extend_script(self.reader, &entry.value, &record.value).map(|it| (it, Vec::new()))
            }
            _ => {
                let default = |name: &Word| default_of(self.schema, self.declarations, kind, name);
                edit::extend_record(self.reader, &entry.value, &record.value, &default)
            }
        };
        let (value, displaced) = match extended {
            Some((value, lost)) => (value, Displaced::Parts(lost)),
            None => (entry.value.clone(), Displaced::Everything),
        };
        *record = Entry { value, ..entry.clone() };
        Ok(displaced)
    }

    fn edit(&mut self, kind: Kind, record: &mut Term, path: &str, entry: &Entry) -> Checked<Vec<Span>> {
        if let Kind::Script(_) = kind {
            return self.reader.fail(
                Code::BadPatch,
                entry.key.span,
                "a named script has no fields: replace it, or append with `+=`",
            );
        }
        let default = default_of(self.schema, self.declarations, kind, &Word::new(path, entry.key.span));
        edit::at_path(self.reader, record, path, entry, default.as_ref())
    }

    fn missing(&mut self, kind: Kind, key: &Word) -> Checked<()> {
        let (records, what) = (&self.patched.records[&kind], kind.name(self.schema));
        Err(match records.deleted.get(&key.text) {
            Some(&deleted) => report_deleted(self.reader, what, key, deleted),
            None => self.reader.unknown(
                Code::BadPatch,
                key,
                format!("there is no {what} {key} to patch"),
                records.live.keys(),
            ),
        })
    }

    fn note(&mut self, kind: Kind, key: &Name, entry: &Entry, of_game: bool, displaced: Displaced) {
        if !self.is_game {
            let by = self.reader.sources.owner(entry.span).clone();
            let displaced = match displaced {
                Displaced::Everything => None,
                Displaced::Parts(spans) => {
                    Some(spans.iter().map(|&span| self.reader.sources.owner(span).clone()).collect())
                }
            };
            self.history.add(kind, key, of_game, Write { by, span: entry.key.span, displaced });
        }
    }
}

/// What a record holds at a path that it leaves out.
fn default_of(schema: &Schema, declarations: &[Declaration], kind: Kind, path: &Word) -> Option<Term> {
    match kind {
        Kind::Rows(table) => {
            let field = *schema[table].fields.get(&path.text)?;
            let is_keyed = matches!(schema[field].kind, crate::FieldKind::PerKey { .. });
            declarations[field.index()].default.clone().filter(|_| !is_keyed)
        }
        Kind::Event | Kind::Command => edit::default_of_setting(path),
        _ => None,
    }
}

/// What a write took away.
enum Displaced {
    Everything,
    Parts(Vec<Span>),
}

pub(crate) fn report_deleted(reader: &mut Reader, what: &str, key: &Word, deleted: Span) -> Reported {
    let message = format!("the {what} {key} was deleted by mod `{}`", reader.sources.owner(deleted));
    reader.report(Diagnostic::new(Code::Deleted, key.span, message).with(deleted, "deleted here"))
}
