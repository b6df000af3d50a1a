//! Builds the schema from the manifests of all mods.

mod field;
pub(crate) mod keywords;

use bsm_core::Calendar;
pub(crate) use field::{Declaration, VALUE_TYPES};
use keywords::{Claim, Generated, Keyword, Keywords, Owned};
use unicode_normalization::UnicodeNormalization;

use crate::diagnostic::{Checked, Reported};
use crate::editing::Meaning;
use crate::ir::Collection;
use crate::limits::{MAX_FIELDS, MAX_TABLES};
use crate::mods::{BUILT_IN_FOLDERS, Folders, Kind, Manifest};
use crate::read::{Entry, Reader, Term, Word};
use crate::{Code, Diagnostic, Field, FieldId, FieldKind, Name, Schema, Span, Table, TableId, TableKind};

pub(crate) struct Declared {
    pub schema: Schema,
    pub keywords: Keywords,
    pub folders: Folders,
    /// By field.
    pub declarations: Vec<Declaration>,
}

/// It fails only if a table's fields or folder can't be read, since each use of them would be an error too.
pub(crate) fn declare(reader: &mut Reader, manifests: &[&Manifest], calendar: Calendar) -> Checked<Declared> {
    let (schema, keywords, folders) = Default::default();
    let mut declarer = Declarer {
        reader,
        calendar,
        has_lost_fields: false,
        made: Declared { schema, keywords, folders, declarations: Vec::new() },
    };
    for (name, kind) in [("global", TableKind::Global), ("local", TableKind::Local)] {
        add_table(&mut declarer.made, &Word::new(name, manifests[0].file.start()), kind);
    }
    // Every table first, since a field may link to one that is declared later.
    let mut fields = Vec::new();
    for manifest in manifests {
        fields
            .extend([(TableId::GLOBAL, manifest.globals.clone()), (TableId::LOCAL, manifest.local.clone())]);
        let mut seen = crate::NameMap::default();
        for (entries, kind) in [(&manifest.tables, TableKind::State), (&manifest.types, TableKind::Content)] {
            for entry in entries {
                match seen.insert(entry.key.text.clone(), entry.key.span) {
                    Some(first) => drop(declarer.reader.twice(&entry.key, first)),
                    None => fields.extend(declarer.table(entry, kind)),
                }
            }
        }
    }
    for (table, entries) in fields {
        entries.iter().for_each(|entry| _ = declarer.field(table, entry));
    }
    if declarer.has_lost_fields { Err(Reported) } else { Ok(declarer.made) }
}

/// The table or content type that a word names.
pub(crate) fn find_table(
    reader: &mut Reader,
    schema: &Schema,
    word: &Word,
    global_too: bool,
) -> Checked<TableId> {
    let fits = |table: &TableId| *table != TableId::LOCAL && (global_too || *table != TableId::GLOBAL);
    let found = schema.table(&word.text).filter(fits);
    found.inspect(|&table| reader.note(word, None, || Meaning::Table(table))).ok_or_else(|| {
        let names = schema.table_ids().filter(fits).map(|table| &schema[table].name);
        reader.unknown(Code::UnknownName, word, format!("{word} is not a table or a content type"), names)
    })
}

fn add_table(made: &mut Declared, name: &Word, kind: TableKind) -> TableId {
    let id = TableId(made.schema.tables.len() as u32);
    let (fields, reverses, mut keys) = <(_, _, crate::NameSet)>::default();
    if matches!(kind, TableKind::Global | TableKind::Local) {
        keys.insert(name.text.clone());
    }
    made.schema.tables.push(Table { name: name.text.clone(), kind, span: name.span, fields, reverses, keys });
    made.schema.by_name.insert(name.text.clone(), id);
    made.keywords.on_table.push(Default::default());
    if kind.is_shared_state() {
        made.folders.0.insert(format!("setup/{}", name.text), Kind::Rows(id));
    }
    id
}

struct Declarer<'a> {
    reader: &'a mut Reader,
    calendar: Calendar,
    made: Declared,
    has_lost_fields: bool,
}

impl Declarer<'_> {
    /// Declares a table or type, or finds it; gives its field declarations.
    fn table(&mut self, entry: &Entry, kind: TableKind) -> Checked<(TableId, Vec<Entry>)> {
        let name = &entry.key;
        self.refuse_if_mod(name)?;
        _ = self.reader.assignment(entry);
        self.reader.name(name)?;
        let known = self.made.schema.table(&name.text);
        let table = match known {
            Some(table) if self.made.schema[table].kind == kind => table,
            Some(table) => {
                let clash = Diagnostic::new(
                    Code::FieldClash,
                    name.span,
                    format!("{name} is already another kind of table"),
                );
                return self.reader.fail_with(clash.with(self.made.schema[table].span, "declared here"));
            }
            None if self.made.schema.tables.len() >= MAX_TABLES => {
                return self.reader.fail(
                    Code::LoadLimit,
                    name.span,
                    format!("a game has at most {MAX_TABLES} tables and types"),
                );
            }
            None if matches!(name.text.as_str(), "scope" | "arg") => {
                return self.reader.fail(
                    Code::BadName,
                    name.span,
                    format!("{name} starts a built-in path, so no table can take it"),
                );
            }
            None => {
                let table = add_table(&mut self.made, name, kind);
                _ = self.generate(None, name, keywords::of_table(&self.made.schema, table));
                table
            }
        };
        self.reader.note(name, None, || Meaning::Table(table));
        let mut entries = self.reader.open(entry).inspect_err(|_| self.has_lost_fields = true)?;
        if kind == TableKind::State {
            return Ok((table, entries.rest));
        }
        let folder = if known.is_some() {
            self.reader.take(&mut entries, "folder")
        } else {
            self.reader.require(&mut entries, "folder").ok()
        };
        self.has_lost_fields |= folder.as_ref().is_some_and(|it| matches!(it.value, Term::Broken(_)));
        folder.inspect(|folder| _ = self.folder(table, folder, known.is_some()));
        let fields =
            self.reader.take(&mut entries, "fields").and_then(|fields| self.reader.open(&fields).ok());
        self.has_lost_fields |=
            fields.is_none() && entries.rest.iter().any(|it| matches!(it.value, Term::Block(_)));
        self.reader.close(entries, "a content type");
        Ok((table, fields.map(|fields| fields.rest).unwrap_or_default()))
    }

    /// Which mods count as present depends on what the manifests declare.
    fn refuse_if_mod(&mut self, name: &Word) -> Checked<()> {
        if name.text != "if_mod" {
            return Ok(());
        }
        let refusal = Diagnostic::new(Code::Malformed, name.span, "a manifest can't use `if_mod`");
        self.reader.fail_with(refusal.help("put this in a small mod of its own that `requires` both"))
    }

    fn folder(&mut self, table: TableId, entry: &Entry, declared_before: bool) -> Checked<()> {
        let word = self.reader.word(&entry.value)?;
        let folder: String =
            word.text.replace('\\', "/").trim_start_matches("./").trim_end_matches('/').nfc().collect();
        let inside = |outer: &str| {
            folder.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let unhashed = BUILT_IN_FOLDERS.iter().find(|it| !it.1.is_simulation() && inside(it.0));
        let problem = match (self.made.folders.0.get(&folder), unhashed) {
            (Some(&kind), _) if kind == Kind::Rows(table) => return Ok(()),
            (_, Some((outer, ..))) => {
                format!("no type's folder may lie in `{outer}`, which the digest leaves out")
            }
            (Some(kind), _) => format!("{word} already holds every `{}`", kind.name(&self.made.schema)),
            _ if declared_before => "an earlier mod gave this type another folder".into(),
            _ if folder.split('/').any(|part| part.is_empty() || crate::mods::is_hidden(part.as_ref()))
                || inside("target") =>
            {
                format!("{word} is not a folder that a mod's files are read from")
            }
            _ => {
                self.made.folders.0.insert(folder, Kind::Rows(table));
                return Ok(());
            }
        };
        self.reader.fail(Code::BadName, word.span, problem)
    }

    fn field(&mut self, table: TableId, entry: &Entry) -> Checked<()> {
        let name = &entry.key;
        if let Some((field, setting)) = name.text.split_once('.') {
            return self.patch_field(table, entry, field, setting);
        }
        self.refuse_if_mod(name)?;
        self.reader.name(name)?;
        let read = Declaration::read(self.reader, entry, self.calendar, &mut |reader, word, global_too| {
            link_target(reader, &mut self.made, word, global_too)
        });
        let lacks_reverse = read.as_ref().is_ok_and(|it| it.reverse.is_none());
        let added = read.and_then(|declaration| match self.made.schema[table].fields.get(&name.text) {
            Some(&earlier) => self.share_field(earlier, name, &declaration),
            None => self.add_field(table, name, declaration),
        });
        if lacks_reverse && self.reader.sink.has_errors() {
            self.poison_reverses(entry);
        }
        added.inspect_err(|_| self.poison(table, entry))
    }

    /// Keeps every use of a field that could not be declared from being an error too.
    fn poison(&mut self, table: TableId, entry: &Entry) {
        if self.made.schema.fields.len() < MAX_FIELDS {
            _ = self.generate(Some(table), &entry.key, keywords::of_broken());
            self.poison_reverses(entry);
        }
    }

    /// The same for what follows `reverse`, however that is spelt.
    fn poison_reverses(&mut self, entry: &Entry) {
        let (mut reverse_follows, mut reverses) = (false, Vec::new());
        self.reader.each_word(&entry.value, &mut |word| {
            let is_reverse = word.len() < 10 && strsim::osa_distance(word, "reverse") <= 1;
            if std::mem::replace(&mut reverse_follows, is_reverse) {
                reverses.push(Word::new(word, entry.span));
            }
        });
        reverses.iter().for_each(|reverse| _ = self.generate(None, reverse, keywords::of_broken()));
    }

    fn share_field(&mut self, earlier: FieldId, name: &Word, declaration: &Declaration) -> Checked<()> {
        self.reader.note(name, None, || Meaning::Field(earlier));
        let first = self.made.schema[earlier].span;
        let [theirs, ours] = [first, name.span].map(|span| self.reader.sources.owner(span).clone());
        let field = self.made.schema.qualified(earlier);
        if theirs == ours {
            return Err(self.reader.twice(name, first));
        }
        let diagnostic = if declaration.is_like(&self.made.declarations[earlier.index()], self.reader) {
            Diagnostic::new(
                Code::SharedField,
                name.span,
                format!("`{theirs}` and `{ours}` both declare `{field}`, and now share it"),
            )
        } else {
            Diagnostic::new(
                Code::FieldClash,
                name.span,
                format!("`{theirs}` and `{ours}` declare `{field}` differently"),
            )
        };
        self.reader.report(diagnostic.with(first, "declared first here"));
        Ok(())
    }

    fn add_field(&mut self, table: TableId, name: &Word, declaration: Declaration) -> Checked<()> {
        self.check_fit(table, name, &declaration)?;
        let (id, Declaration { kind, bounds, required, reverse, .. }) =
            (FieldId(self.made.schema.fields.len() as u32), declaration.clone());
        let reverse_name = reverse.as_ref().map(|reverse| reverse.text.clone());
        let field = Field {
            name: name.text.clone(),
            table,
            kind,
            bounds,
            default: None,
            required,
            reverse: reverse_name,
            span: name.span,
        };
        self.made.schema.fields.push(field);
        self.made.declarations.push(declaration);
        self.made.schema.tables[table.index()].fields.insert(name.text.clone(), id);
        _ = self.generate(Some(table), name, keywords::of_field(&self.made.schema, id));
        if let (Some(reverse), Some(target)) = (reverse, kind.target()) {
            let own = ("", Keyword::Reverse(id), Claim::Reserves);
            _ = self.generate(
                Some(target),
                &reverse,
                [own].into_iter().chain(keywords::iterators(Collection::Reverse(id))).collect(),
            );
            self.made.schema.tables[target.index()].reverses.insert(reverse.text, id);
        }
        Ok(())
    }

    /// Whether this kind of table can have this kind of field.
    fn check_fit(&mut self, table: TableId, name: &Word, declaration: &Declaration) -> Checked<()> {
        let (schema, host) = (&self.made.schema, self.made.schema[table].kind);
        if schema.fields.len() >= MAX_FIELDS {
            return self.reader.fail(
                Code::LoadLimit,
                name.span,
                format!("a game has at most {MAX_FIELDS} fields"),
            );
        }
        let problem = match declaration.kind {
            FieldKind::Stat if !host.is_shared_state() => "only tables and `globals` have stats",
            FieldKind::Script(..) | FieldKind::Modifier(_) if host != TableKind::Content => {
                "only content types hold scripts and modifiers"
            }
            FieldKind::Modifier(on) if !schema[on].kind.is_shared_state() => {
                "a modifier is for a table or `global`"
            }
            _ if declaration.reverse.is_some() && host == TableKind::Local => {
                "a `reverse` would let the simulation see `local`"
            }
            _ => "",
        };
        if !problem.is_empty() {
            return self.reader.fail(Code::WrongType, name.span, problem);
        }
        let is_collection = matches!(declaration.kind, FieldKind::Set(_) | FieldKind::PerKey { .. });
        for collection in is_collection.then_some(name).into_iter().chain(&declaration.reverse) {
            if let Some(other) = schema.table(&collection.text) {
                let message = format!(
                    "{collection} is also a table or type, so `every_{}` would mean two things",
                    collection.text
                );
                return self.reader.fail_with(
                    Diagnostic::new(Code::BadName, collection.span, message)
                        .with(schema[other].span, "declared here"),
                );
            }
        }
        Ok(())
    }

    /// `gold.default = 5`.
    fn patch_field(&mut self, table: TableId, entry: &Entry, name: &str, setting: &str) -> Checked<()> {
        self.reader.assignment(entry)?;
        let Table { fields, name: table_name, .. } = &self.made.schema[table];
        let Some(&field) = fields.get(name) else {
            let name = entry.key.part(name, &self.reader.sources);
            return Err(self.reader.unknown(
                Code::BadPatch,
                &name,
                format!("`{table_name}` has no field {name} to patch"),
                fields.keys(),
            ));
        };
        self.reader.note(&entry.key.part(name, &self.reader.sources), None, || Meaning::Field(field));
        let declaration = &mut self.made.declarations[field.index()];
        match setting {
            "default" => (declaration.default, declaration.base) = (Some(entry.value.clone()), None),
            "min" | "max" => declaration.set_bound(self.reader, setting, &entry.value, self.calendar)?,
            _ => {
                return self.reader.fail(
                    Code::BadPatch,
                    entry.key.span,
                    "only a field's `default`, `min` and `max` can be patched",
                );
            }
        }
        self.made.schema.fields[field.index()].bounds = declaration.bounds;
        Ok(())
    }

    /// Adds the keywords of a name, on one table or everywhere. The first that is taken is an error.
    fn generate(&mut self, table: Option<TableId>, name: &Word, generated: Vec<Generated>) -> Checked<()> {
        let mut outcome = Ok(());
        for (prefix, keyword, claim) in generated {
            let (word, all) = (Name::from(format!("{prefix}{}", name.text)), &mut self.made.keywords);
            let holder = table.map_or(all.everywhere.get(&word), |table| all.generated(table, &word));
            let holder =
                holder.filter(|holder| holder.claim != Claim::Yields).map(|holder| holder.owner.clone());
            let built_in = keywords::built_in(&word).is_some_and(|(_, claim)| claim != Claim::Yields);
            let place = table.map_or(&mut all.everywhere, |table| &mut all.on_table[table.index()]);
            if claim != Claim::Yields && (built_in || holder.is_some()) {
                outcome = outcome.and_then(|()| Err(report_taken(self.reader, name, &word, holder)));
            } else if claim != Claim::Yields || !place.contains_key(&word) {
                place.insert(word, Owned { keyword, claim, owner: (name.text.clone(), name.span) });
            }
        }
        outcome
    }
}

/// `holder` is the name that generates `keyword`; without one it is built in.
pub(crate) fn report_taken(
    reader: &mut Reader,
    name: &Word,
    keyword: &str,
    holder: Option<(Name, Span)>,
) -> Reported {
    let subject = if name.text == keyword {
        name.to_string()
    } else {
        format!("{name} gives the keyword `{keyword}`, which")
    };
    reader.report(match holder {
        Some((holder, span)) => {
            Diagnostic::new(Code::BadName, name.span, format!("{subject} is already taken by `{holder}`"))
                .with(span, "declared here")
        }
        None => Diagnostic::new(Code::BadName, name.span, format!("{subject} is a word of the language")),
    })
}

/// Also finds `event(T)` and `modifier(T)`, which become tables when a link first needs them.
fn link_target(reader: &mut Reader, made: &mut Declared, word: &Word, global_too: bool) -> Checked<TableId> {
    let call = word.text.strip_suffix(')').and_then(|text| text.split_once('('));
    match call.filter(|_| made.schema.table(&word.text).is_none()) {
        Some((what @ ("event" | "modifier"), scope)) if !global_too => {
            let scope = word.part(scope, &reader.sources);
            let scope = find_table(reader, &made.schema, &scope, true)?;
            Ok(add_table(
                made,
                word,
                if what == "event" { TableKind::Events(scope) } else { TableKind::Modifiers(scope) },
            ))
        }
        _ if matches!(word.text.as_str(), "event" | "modifier")
            && made.schema.table(&word.text).is_none() =>
        {
            reader.fail(
                Code::UnknownName,
                word.span,
                format!("say which table it is for, as in `{}(country)`", word.text),
            )
        }
        _ => find_table(reader, &made.schema, word, global_too),
    }
}
