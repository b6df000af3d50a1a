//! What a word stands for, where that is defined, and where it is used.

use bsm_syntax::{Entry, Extent, Value};
use itertools::Itertools;

use super::recheck::write_at;
use super::{Analysis, Deed, Document, Game, Meaning, Mention, Symbol, Write};
use crate::mods::Kind;
use crate::{FileId, Form, Name, Span, TableKind};

impl Analysis {
    /// A word in a named script may stand for one thing on each table that the script is called on.
    pub fn mentions_at(&self, file: FileId, offset: u32) -> Vec<Mention> {
        let Some((game, document)) = self.game.as_ref().and_then(|game| Some((game, game.document(file)?)))
        else {
            return Vec::new();
        };
        let declared = self.declared(game, document).into_iter();
        let declared = declared.map(|(meaning, span)| Mention { span, symbol: Symbol(meaning), scope: None });
        let holds = |it: &Mention| (it.span.extent.start..=it.span.extent.end).contains(&offset);
        let here = document.mentions.iter().cloned().chain(declared).filter(holds).collect_vec();
        let length = |it: &Mention| it.span.extent.range().len();
        let here = here.into_iter().min_set_by_key(length);
        let meant = here.iter().filter(|it| is_meant(it, &here));
        meant
            .unique_by(|it| &it.symbol)
            .map(|it| Mention { symbol: Symbol(game.canonical(&it.symbol.0)), ..it.clone() })
            .collect()
    }

    /// In load order. For a record, each place that defines it whole.
    pub fn definitions(&self, mention: &Mention) -> Vec<Span> {
        let Some(game) = &self.game else { return Vec::new() };
        let schema = &game.context.schema;
        match &mention.symbol.0 {
            meaning @ (Meaning::Record(..) | Meaning::Text(_)) => {
                game.writes(meaning).filter(|it| it.deed == Deed::Defines).map(|it| it.key).collect()
            }
            Meaning::Table(table) => vec![schema[*table].span],
            Meaning::Field(field) => vec![schema[*field].span],
            Meaning::Reverse(link) => {
                game.context.declarations[link.index()].reverse.iter().map(|it| it.span).collect()
            }
            Meaning::Constant(_) => {
                let declared =
                    game.document(mention.span.file).map(|it| self.declared(game, it)).unwrap_or_default();
                declared.into_iter().filter(|it| it.0 == mention.symbol.0).map(|it| it.1).collect()
            }
            Meaning::Variable(word, _) => self.variable_definitions(game, word, mention.span),
            Meaning::Flag(_) => {
                let sets = |span: &Span| {
                    let before = &self.sources().file(span.file).tree.text()[..span.extent.start as usize];
                    let key = before.trim_end().trim_end_matches('=').trim_end();
                    key.ends_with("set_flag") || key.ends_with("flag") && !key.ends_with("_flag")
                };
                self.uses(mention).into_iter().filter(sets).collect()
            }
            Meaning::BuiltIn(_) => Vec::new(),
        }
    }

    /// Every word that stands for the same, in load order. Definitions and patches are among them.
    pub fn occurrences(&self, mention: &Mention) -> Vec<Span> {
        let Some(game) = &self.game else { return Vec::new() };
        let writes = game.writes(&mention.symbol.0).map(|write| write.key);
        let all = self.uses(mention).into_iter().chain(writes).chain(self.definitions(mention));
        all.sorted_by_key(|span| (game.document_of.get(&span.file), span.extent)).dedup().collect()
    }

    fn uses(&self, wanted: &Mention) -> Vec<Span> {
        let Some(game) = &self.game else { return Vec::new() };
        let reach = match wanted.symbol.0 {
            Meaning::Constant(_) => Some(wanted.span.file.at(Extent { start: 0, end: u32::MAX })),
            Meaning::Variable(..) => game.record_around(wanted.span),
            _ => None,
        };
        let in_reach = |span: Span| {
            reach.is_none_or(|it| {
                it.file == span.file && it.extent.range().contains(&span.extent.range().start)
            })
        };
        let in_document = |document: &Document| {
            let same = document.mentions.iter().filter(|it| game.canonical(&it.symbol.0) == wanted.symbol.0);
            let mut same = same.filter(|it| in_reach(it.span)).peekable();
            let by_span =
                same.peek().map(|_| document.mentions.iter().cloned().into_group_map_by(|it| it.span));
            let by_span = by_span.unwrap_or_default();
            same.filter(|it| is_meant(it, &by_span[&it.span])).map(|it| it.span).collect_vec()
        };
        game.documents.iter().flat_map(in_document).collect()
    }

    /// Every table, field, record and text that is not deleted, with the place that first defines it.
    pub fn symbols(&self) -> impl Iterator<Item = Mention> {
        let documents = self.game.iter().flat_map(|game| game.documents.iter().map(move |it| (game, it)));
        let declared = documents.flat_map(|(game, document)| {
            let is_first = move |(meaning, span): &(Meaning, Span)| match meaning {
                Meaning::Record(..) | Meaning::Text(_) => {
                    game.writes(meaning).next().is_some_and(|it| it.key == *span)
                        && game.writes(meaning).next_back().is_some_and(|it| it.deed != Deed::Deletes)
                }
                Meaning::Constant(_) => false,
                _ => true,
            };
            self.declared(game, document).into_iter().filter(is_first)
        });
        declared.map(|(meaning, span)| Mention { span, symbol: Symbol(meaning), scope: None })
    }

    pub fn name(&self, symbol: &Symbol) -> Name {
        let schema = self.schema();
        match &symbol.0 {
            Meaning::Table(table) => schema.map(|schema| schema[*table].name.clone()).unwrap_or_default(),
            Meaning::Field(field) => schema.map(|schema| schema[*field].name.clone()).unwrap_or_default(),
            Meaning::Reverse(link) => {
                schema.and_then(|schema| schema[*link].reverse.clone()).unwrap_or_default()
            }
            Meaning::Variable(word, _) => word.split_once(':').unwrap_or_default().1.into(),
            Meaning::Record(_, name) | Meaning::Text(name) | Meaning::Flag(name) => name.clone(),
            Meaning::Constant(name) | Meaning::BuiltIn(name) => name.clone(),
        }
    }

    /// The keys by which a document defines or patches something.
    fn declared(&self, game: &Game, document: &Document) -> Vec<(Meaning, Span)> {
        let mut declared =
            document.writes.iter().map(|write| (write.meaning.clone(), write.key)).collect_vec();
        if document.kind.is_none() {
            let (schema, declarations) = (&game.context.schema, &game.context.declarations);
            let tables = schema
                .table_ids()
                .filter(|&it| matches!(schema[it].kind, TableKind::State | TableKind::Content));
            declared.extend(tables.map(|table| (Meaning::Table(table), schema[table].span)));
            for field in schema.field_ids() {
                declared.push((Meaning::Field(field), schema[field].span));
                declared.extend(
                    declarations[field.index()].reverse.iter().map(|it| (Meaning::Reverse(field), it.span)),
                );
            }
            declared.retain(|(_, span)| span.file == document.file);
        }
        let tree = &self.sources().file(document.file).tree;
        if tree.text().contains('@') {
            let keys = tree
                .all_entries()
                .filter(|it| it.op() == Some(bsm_syntax::Op::Assign))
                .filter_map(Entry::key);
            declared.extend(keys.filter_map(|key| {
                Some((Meaning::Constant(key.raw.strip_prefix('@')?.into()), document.file.at(key.at)))
            }));
        }
        declared
    }

    /// Where the record around `used` declares or saves `scope:name` or `arg:name`.
    fn variable_definitions(&self, game: &Game, word: &str, used: Span) -> Vec<Span> {
        let (Some(record), Some((prefix, name))) = (game.record_around(used), word.split_once(':')) else {
            return Vec::new();
        };
        let tree = &self.sources().file(used.file).tree;
        let entries =
            tree.all_entries().filter(|it| record.extent.range().contains(&it.extent().range().start));
        let named = |entry: Entry| match (prefix, entry.key()?.raw, entry.value()) {
            ("scope", "save_scope_as" | "name", Value::Token(saved)) => {
                (saved.text() == name).then_some(saved.at)
            }
            ("scope", "scopes", Value::Block(block)) | ("arg", "args", Value::Block(block)) => {
                block.entries().filter_map(Entry::key).find(|key| key.text() == name).map(|key| key.at)
            }
            _ => None,
        };
        entries.filter_map(named).map(|extent| used.file.at(extent)).collect()
    }
}

/// The checker tries a word as a keyword first, so any other meaning that it finds is the right one.
fn is_meant(mention: &Mention, same_place: &[Mention]) -> bool {
    let rank = |it: &Mention| match it.symbol.0 {
        // Its value has a meaning of its own.
        Meaning::Constant(_) => None,
        Meaning::BuiltIn(_) => Some(0),
        Meaning::Table(_) | Meaning::Field(_) | Meaning::Reverse(_) => Some(1),
        _ => Some(2),
    };
    rank(mention).is_none() || same_place.iter().all(|other| rank(other) <= rank(mention))
}

impl Game {
    fn document(&self, file: FileId) -> Option<&Document> {
        Some(&self.documents[*self.document_of.get(&file)?])
    }

    pub(super) fn writes(&self, meaning: &Meaning) -> impl DoubleEndedIterator<Item = &Write> + use<'_> {
        let writers = self.writers.get(meaning).into_iter().flatten();
        writers.map(|&(document, position)| &self.documents[document].writes[position])
    }

    fn record_around(&self, span: Span) -> Option<Span> {
        write_at(&self.document(span.file)?.writes, span.extent.start).map(|write| write.entry)
    }

    /// A value of `interface/` is called like a named script.
    pub(super) fn canonical(&self, meaning: &Meaning) -> Meaning {
        match meaning {
            Meaning::Record(Kind::Script(Form::Condition | Form::Formula), key)
                if !self.writers.contains_key(meaning) =>
            {
                Meaning::Record(Kind::Interface, key.clone())
            }
            _ => meaning.clone(),
        }
    }
}
