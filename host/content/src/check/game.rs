//! Checks a whole game, in an order that lets any record refer to any other.

use super::library::Library;
use super::{Checker, Context, Marks, RecordEnv, Usage};
use crate::content::Rules;
use crate::declare::{Declaration, Declared};
use crate::diagnostic::Checked;
use crate::limits::MAX_EXPANDED_ENTRIES;
use crate::localization::Localization;
use crate::mods::{Kind, OpenMod};
use crate::patch::Patched;
use crate::read::{Entry, Reader, Term};
use crate::{Code, Diagnostic, FieldKind, Form, Name, NameMap, Settings, TableKind, Type};

pub(crate) fn check_all(
    reader: &mut Reader,
    settings: &Settings,
    declared: Declared,
    localization: Localization,
    patched: &Patched,
    mods: &[OpenMod],
) -> (Context, Rules) {
    let Declared { mut schema, keywords, declarations, .. } = declared;
    for (id, table) in schema.table_ids().zip(&mut schema.tables) {
        let kind = match table.kind {
            TableKind::State | TableKind::Content => Kind::Rows(id),
            TableKind::Events(_) => Kind::Event,
            TableKind::Modifiers(_) => Kind::Modifier,
            TableKind::Global | TableKind::Local => continue,
        };
        table.keys.extend(patched.of(kind).map(|record| record.key.text.clone()));
    }
    let deleted = patched.records.iter().map(|(kind, records)| (*kind, records.deleted.clone())).collect();
    let (constants, present) = (reader.constants.clone(), reader.present.clone());
    let mut library = Library { keywords, localization, deleted, constants, present, ..Library::default() };
    let mut usage = Usage::default();

    // What a caller needs to know comes first: signatures, then named scripts, then defaults.
    let mut checker = Checker::new(reader, &schema, settings, &library, &mut usage);
    let kinds = [Kind::Event, Kind::Hook, Kind::Command, Kind::Modifier, Kind::Text];
    let signatures =
        kinds.map(|kind| checker.by_key(patched, kind, |it, record| it.signature(kind, record)).collect());
    let mut scripts: [NameMap<_>; 3] = Form::ALL.map(|form| {
        checker.by_key(patched, Kind::Script(form), |it, record| it.named_script(record)).collect()
    });
    let interface: Vec<_> = patched.of(Kind::Interface).flat_map(|it| checker.interface_value(it)).collect();
    for (form, value) in &interface {
        scripts[*form as usize].entry(value.key.text.clone()).or_insert_with(|| Ok(value.clone()));
    }
    let options = checker
        .by_key(patched, Kind::Event, |it, event| it.option_names(event))
        .flat_map(|it| it.1)
        .collect();
    [library.events, library.hooks, library.commands, library.modifiers, library.texts] = signatures;
    (library.scripts, library.interface, library.options) = (scripts, interface, options);

    let mut checker = Checker::new(reader, &schema, settings, &library, &mut usage);
    let defaults: Vec<_> = schema
        .field_ids()
        .zip(&declarations)
        .map(|(field, declared)| checker.field_default(field, declared))
        .collect();
    schema.fields.iter_mut().zip(defaults).for_each(|(field, default)| field.default = default);

    let mut checker = Checker::new(reader, &schema, settings, &library, &mut usage);
    let mut rules = checker.data(patched, &declarations);
    checker.behaviour(patched, mods, &mut rules);
    checker.check_uncalled();
    checker.whole_game_checks(&mut rules);
    (Context { settings: settings.clone(), schema, library, declarations }, rules)
}

/// What can be checked of the declarations with no other file: the defaults that name nothing.
pub(crate) fn check_plain_defaults(reader: &mut Reader, settings: &Settings, declared: Declared) {
    let Declared { schema, keywords, declarations, .. } = declared;
    let (library, mut usage) = (Library { keywords, ..Library::default() }, Usage::default());
    let mut checker = Checker::new(reader, &schema, settings, &library, &mut usage);
    for (field, declared) in schema.field_ids().zip(&declarations) {
        if let FieldKind::Value(Type::Fixed | Type::Int | Type::Bool | Type::Date)
        | FieldKind::PerKey { .. }
        | FieldKind::Stat = declared.kind
        {
            checker.field_default(field, declared);
        }
    }
}

/// Without the records that failed. Their ids are then wrong, but a game with an error never runs.
fn checked<T>(records: impl Iterator<Item = (Name, Checked<T>)>) -> NameMap<T> {
    let mut passed =
        NameMap::with_capacity_and_hasher(records.size_hint().1.unwrap_or(0), Default::default());
    passed.extend(records.filter_map(|(key, record)| Some((key, record.ok()?))));
    passed
}

impl Checker<'_> {
    /// What `check` gives for each record of a kind, with its key.
    fn by_key<'p, T: Send, F: Fn(&mut Checker, &Entry) -> T + Sync>(
        &mut self,
        patched: &'p Patched,
        kind: Kind,
        check: F,
    ) -> impl Iterator<Item = (Name, T)> + use<'p, T, F> {
        let records: Vec<&Entry> = patched.of(kind).collect();
        let mut all = self.each(&records, |checker, record| check(checker, record));
        records
            .into_iter()
            .map(move |record| (record.key.text.clone(), all.next().expect("one for each record")))
    }

    pub(super) fn option_names(&mut self, event: &Entry) -> Vec<Name> {
        let mut named = |term: &Term, key: &str| -> Vec<Term> {
            let items = self
                .quietly(|checker| checker.reader.block(term).map(|block| checker.reader.items(block)))
                .unwrap_or_default();
            items.into_iter().filter(|item| item.has_key(key)).map(|item| item.value).collect()
        };
        let names: Vec<Term> =
            named(&event.value, "option").iter().flat_map(|option| named(option, "name")).collect();
        names
            .into_iter()
            .filter_map(|name| if let Term::Word(word) = name { Some(word.text) } else { None })
            .collect()
    }

    /// Records, the setup and stats.
    fn data(&mut self, patched: &Patched, declarations: &[Declaration]) -> Rules {
        let schema = self.schema;
        let mut rules =
            Rules { record_fields: vec![Default::default(); schema.fields.len()], ..Rules::default() };
        rules.lifecycles = vec![Default::default(); schema.tables.len()];
        let (mut state_cells, mut content_cells) = (0, 0);
        for id in schema.table_ids() {
            let (mut rows, unchecked) = self.table_rows(id, patched.of(Kind::Rows(id)));
            let last = patched.of(Kind::Rows(id)).last().map_or(schema[id].span, |record| record.key.span);
            if schema[id].kind.is_shared_state() {
                self.check_size(&rows, &mut state_cells, last);
                rules.setup.push(rows);
            } else {
                rows.keys = (0..).map(crate::KeyId).zip(schema[id].keys.iter().cloned()).collect();
                self.check_size(&rows, &mut content_cells, last);
                self.record_scripts(id, unchecked, declarations, &mut rules);
                rules.records.push(rows);
            }
        }
        let stat = |(id, declared): (_, &Declaration)| {
            (declared.kind == FieldKind::Stat).then(|| self.stat(id, declared).ok()).flatten()
        };
        rules.stats = schema.field_ids().zip(declarations).map(stat).collect();
        rules
    }

    /// Everything that holds scripts.
    fn behaviour(&mut self, patched: &Patched, mods: &[OpenMod], rules: &mut Rules) {
        let actions: NameMap<_> =
            self.by_key(patched, Kind::Action, |it, record| it.action(record)).collect();
        let names = actions.keys().cloned().zip(0..).collect();
        let actions = actions.into_values().map(|action| {
            action.map_or_else(|_| Default::default(), |(action, place)| (Some(action), place))
        });
        rules.actions = self.place("action", &names, actions.collect()).into_iter().flatten().collect();
        rules.events = checked(self.by_key(patched, Kind::Event, |it, record| it.event(record)));
        rules.hooks = checked(self.by_key(patched, Kind::Hook, |it, record| it.hook(record)));
        rules.commands = checked(self.by_key(patched, Kind::Command, |it, record| it.command(record)));
        rules.modifiers =
            patched.of(Kind::Modifier).flat_map(|record| self.modifier_record(record, rules)).collect();
        patched.of(Kind::Lifecycle).for_each(|record| _ = self.lifecycle(record, rules));
        rules.guest_entries = self.guest_entries(mods.iter().map(|open| &open.manifest));
        rules.migrations = self.migrations(mods.iter().map(|open| &open.manifest));
        rules.texts = patched.of(Kind::Text).flat_map(|record| self.varying_text(record)).collect();
        for (form, value) in &self.library.interface {
            let local = RecordEnv { is_local: true, ..RecordEnv::default() };
            let routine = value.scope.and_then(|scope| self.standing_alone(*form, value, scope, local).ok());
            rules.interface.extend(routine.map(|routine| (value.key.text.clone(), routine)));
        }
        let panels: Vec<_> = patched.of(Kind::Interface).filter(|record| self.is_panel(record)).collect();
        rules.panels =
            checked(panels.into_iter().map(|record| (record.key.text.clone(), self.panel(record))));
        rules.tests = patched.of(Kind::Test).flat_map(|record| self.content_test(record)).collect();
    }

    fn whole_game_checks(&mut self, rules: &mut Rules) {
        let usage = std::mem::take(self.usage);
        if let Some(span) = usage.expansion_stopped {
            let message = format!(
                "with this, the calls of all scripts expand to more than the limit of {MAX_EXPANDED_ENTRIES} entries"
            );
            self.reader.report(Diagnostic::new(Code::LoadLimit, span, message));
        }
        usage.graph.check(self.reader, self.schema);
        // Where a script failed, what it sets is not known.
        if self.reader.sink.has_errors() {
            return;
        }
        for (what, Marks { read, set }) in [("the flag ", &usage.flags), ("the scope ", &usage.scopes)] {
            for (name, &span) in read.iter().filter(|(name, _)| !set.contains(*name)) {
                let warning = Diagnostic::new(
                    Code::NeverSet,
                    span,
                    format!("{what}`{name}` is read, but nothing ever sets it"),
                );
                let warning = self.reader.sink.suggest(warning, name, set);
                self.reader.warn(warning);
            }
        }
        for (event, actor) in usage.queuers {
            let queued_by = &mut rules.events[event.index()].queued_by;
            if queued_by.len() < crate::limits::MAX_RELATED_SHOWN && !queued_by.contains(&actor) {
                queued_by.push(actor);
            }
        }
    }
}
