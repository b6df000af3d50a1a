//! A manifest's `systems` and `handles`: what its guest may touch and call.

use super::ordering::Placement;
use super::{Checker, RecordEnv};
use crate::declare::find_table;
use crate::diagnostic::{Checked, Reported};
use crate::editing::Meaning;
use crate::ir::{Actor, ActorKind, CallTarget, CommandId, EventId, GuestCall, GuestEntry, HookId, Role};
use crate::mods::{Kind, Manifest};
use crate::patch::report_deleted;
use crate::read::{Entry, Word};
use crate::{Code, FieldId, Form, NameMap, TableId, TableKind};

impl Checker<'_> {
    /// Systems in running order, and then handlers in mod order.
    pub(super) fn guest_entries<'m>(
        &mut self,
        manifests: impl Iterator<Item = &'m Manifest>,
    ) -> Vec<GuestEntry> {
        let (mut systems, mut handlers) = (Vec::new(), Vec::new());
        for (guest, manifest) in manifests.filter(|manifest| manifest.wasm.is_some()).enumerate() {
            systems.extend(self.each_once(&manifest.systems, |checker, entry| {
                checker.guest_entry(guest, manifest, entry, true)
            }));
            handlers.extend(self.each_once(&manifest.handles, |checker, entry| {
                checker.guest_entry(guest, manifest, entry, false)
            }));
        }
        // A system is named alone, or as `mod/system` where two mods use one name.
        let mut names = NameMap::default();
        for (index, (system, _)) in systems.iter().enumerate() {
            names.entry(system.name.clone()).or_insert(index);
            names.insert(system.actor.key.clone(), index);
        }
        self.place("system", &names, systems)
            .into_iter()
            .chain(handlers.into_iter().map(|(handler, _)| handler))
            .collect()
    }

    fn guest_entry(
        &mut self,
        guest: usize,
        manifest: &Manifest,
        entry: &Entry,
        is_system: bool,
    ) -> Checked<(GuestEntry, Placement)> {
        let (name, mut entries) = (&entry.key, self.reader.open(entry)?);
        let (kind, role, placement) = if is_system {
            let pulse = self.reader.require(&mut entries, "pulse").and_then(|pulse| self.pulse(&pulse));
            (
                ActorKind::System,
                self.reader.name(name).and(pulse).map(Role::System),
                self.placement(&mut entries),
            )
        } else {
            (ActorKind::Handler, self.handled(name), Placement::default())
        };
        let [read, written, called] = ["reads", "writes", "calls"].map(|name| {
            self.reader
                .take(&mut entries, name)
                .map(|entry| self.reader.words(&entry.value))
                .unwrap_or_default()
        });
        self.reader.close(entries, if is_system { "a system" } else { "a handler" });
        let (mut owns, mut reads) = (Vec::new(), Vec::new());
        let mut writes: Vec<FieldId> = written
            .iter()
            .flat_map(|word| self.written_fields(word, &mut owns, &mut reads))
            .flatten()
            .collect();
        reads.extend(read.iter().flat_map(|word| self.fields_named(word)).flat_map(|it| it.1));
        for fields in [&mut reads, &mut writes] {
            fields.sort_unstable();
            fields.dedup();
        }
        let calls = called.iter().flat_map(|word| self.guest_calls(word)).flatten().collect();
        let actor =
            Actor { kind, key: format!("{}/{}", manifest.id.text, name.text).into(), span: name.span };
        Ok((
            GuestEntry { guest, name: name.text.clone(), actor, role: role?, reads, writes, owns, calls },
            placement,
        ))
    }

    fn handled(&mut self, name: &Word) -> Checked<Role> {
        let library = self.library;
        if name.text == "world_generation" {
            Ok(Role::WorldGeneration)
        } else if library.commands.contains_key(&name.text) {
            Ok(Role::Command(CommandId(self.signed(Kind::Command, name)?.0)))
        } else if library.hooks.contains_key(&name.text) {
            Ok(Role::Hook(HookId(self.signed(Kind::Hook, name)?.0)))
        } else {
            self.refuse_deleted([Kind::Command, Kind::Hook], name)?;
            let names = library
                .commands
                .keys()
                .chain(library.hooks.keys())
                .map(|it| it.as_str())
                .chain(["world_generation"]);
            Err(self.reader.unknown(
                Code::UnknownRecord,
                name,
                format!("{name} is not a command, a hook or `world_generation`"),
                names,
            ))
        }
    }

    fn refuse_deleted(&mut self, kinds: impl IntoIterator<Item = Kind>, name: &Word) -> Checked<()> {
        match kinds.into_iter().find_map(|kind| Some((kind, self.library.deleted(kind, &name.text)?))) {
            Some((kind, deleted)) => Err(report_deleted(self.reader, kind.name(self.schema), name, deleted)),
            None => Ok(()),
        }
    }

    /// `country.gold`, or `country` for all its fields.
    fn fields_named(&mut self, word: &Word) -> Checked<(TableId, Vec<FieldId>)> {
        let (table, field) =
            word.text.split_once('.').map_or((&*word.text, None), |(table, field)| (table, Some(field)));
        if table == "local" {
            return self.fail(
                Code::WrongContext,
                word.span,
                "a guest is part of the simulation, which can't reach `local`",
            );
        }
        let table =
            find_table(self.reader, self.schema, &word.part(table, &self.reader.sources.clone()), true)?;
        let fields = &self.schema[table].fields;
        let Some(name) = field.map(|field| word.part(field, &self.reader.sources)) else {
            return Ok((table, fields.values().copied().collect()));
        };
        match fields.get(&name.text).or(self.schema[table].reverses.get(&name.text)) {
            Some(&field) => {
                let is_own = fields.contains_key(&name.text);
                self.note(&name, || if is_own { Meaning::Field(field) } else { Meaning::Reverse(field) });
                Ok((table, vec![field]))
            }
            None if self.keyword(table, &name) == Some(crate::declare::keywords::Keyword::Broken) => {
                Err(Reported)
            }
            None => Err(self.reader.unknown(
                Code::UnknownName,
                &name,
                format!("`{}` has no field {name}", self.schema[table].name),
                fields.keys(),
            )),
        }
    }

    fn written_fields(
        &mut self,
        word: &Word,
        owns: &mut Vec<TableId>,
        reads: &mut Vec<FieldId>,
    ) -> Checked<Vec<FieldId>> {
        let ((table, mut fields), is_whole) = (self.fields_named(word)?, !word.text.contains('.'));
        reads.extend(&fields);
        fields.retain(|&field| self.schema[field].kind.is_stored() && self.schema[field].table == table);
        if !self.schema[table].kind.is_shared_state() || fields.is_empty() && !is_whole {
            return self.fail(Code::ReadOnly, word.span, format!("{word} can't be written"));
        }
        owns.extend((is_whole && self.schema[table].kind == TableKind::State).then_some(table));
        Ok(fields)
    }

    /// A named script on each table that it is valid on, or on one (`country.income`); or an event or hook.
    fn guest_calls(&mut self, word: &Word) -> Checked<Vec<GuestCall>> {
        let library = self.library;
        let (table, name) =
            match word.text.split_once('.').and_then(|(table, name)| Some((self.schema.table(table)?, name)))
            {
                Some((table, name)) => (Some(table), word.part(name, &self.reader.sources)),
                None => (None, word.clone()),
            };
        let mut targets = Vec::new();
        for kind in [Kind::Event, Kind::Hook]
            .into_iter()
            .filter(|&kind| library.signatures(kind).contains_key(&name.text))
        {
            let (id, signature) = self.signed(kind, &name)?;
            self.usage.scopes.set.extend(signature.scopes.iter().map(|slot| slot.name.clone()));
            targets.push(if kind == Kind::Event {
                CallTarget::Event(EventId(id))
            } else {
                CallTarget::Hook(HookId(id))
            });
        }
        for (form, script) in
            Form::ALL.into_iter().filter_map(|form| Some((form, library.scripts(form).get(&name.text)?)))
        {
            let script = script.as_ref().map_err(|reported| *reported)?;
            self.usage.called.insert((form, name.text.clone()));
            self.note(&name, || Meaning::Record(Kind::Script(form), name.text.clone()));
            self.reader.calls.push(crate::read::Call {
                name: name.text.clone(),
                site: name.span,
                callee: script.key.span,
                parameters: Vec::new(),
            });
            let tables =
                self.tables_for(script).into_iter().filter(|&it| table.is_none_or(|table| table == it));
            let mut trials: Vec<_> =
                tables.map(|table| self.trial(form, script, table, RecordEnv::default())).collect();
            self.reader.calls.pop();
            trials.sort_by_key(|(routine, diagnostics)| (routine.is_none(), diagnostics.len()));
            let Some((best, diagnostics)) = trials.first() else {
                return self.fail(Code::WrongScope, word.span, format!("{name} is pinned to another table"));
            };
            diagnostics.iter().for_each(|diagnostic| self.reader.sink.push(diagnostic.clone()));
            best.as_ref().ok_or(Reported)?;
            targets.extend(
                trials
                    .into_iter()
                    .filter_map(|it| it.0)
                    .map(|routine| CallTarget::Script(routine, script.arguments.clone())),
            );
        }
        if targets.is_empty() {
            self.refuse_deleted(
                Form::ALL.map(Kind::Script).into_iter().chain([Kind::Event, Kind::Hook]),
                &name,
            )?;
            let names = library
                .scripts
                .iter()
                .flat_map(|all| all.keys())
                .chain(library.events.keys())
                .chain(library.hooks.keys());
            return Err(self.reader.unknown(
                Code::UnknownName,
                &name,
                format!("{name} is not a named script, an event or a hook"),
                names,
            ));
        }
        Ok(targets.into_iter().map(|target| GuestCall { name: name.text.clone(), target }).collect())
    }
}
