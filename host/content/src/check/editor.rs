//! The checker at an editor's service: it checks single records again, and says what may stand at the cursor.

use super::library::Library;
use super::{Checker, Usage};
use crate::content::Rules;
use crate::declare::Declaration;
use crate::declare::keywords::{Claim, Keyword};
use crate::editing::{Meaning, Offer, Symbol};
use crate::mods::Kind;
use crate::read::{Entry, Reader, Word};
use crate::{FieldKind, Form, Name, Schema, Settings, TableId, TableKind, Type};

/// What a whole check leaves behind, and a record is checked against.
pub(crate) struct Context {
    pub settings: Settings,
    pub schema: Schema,
    pub library: Library,
    pub declarations: Vec<Declaration>,
}

impl Context {
    fn checker<T>(&self, reader: &mut Reader, check: impl FnOnce(&mut Checker) -> T) -> T {
        check(&mut Checker::new(reader, &self.schema, &self.settings, &self.library, &mut Usage::default()))
    }

    /// Lets others see a record as it is now, or see that it is gone. Ids shift, but nothing here runs.
    pub fn redefine(&mut self, reader: &mut Reader, kind: Kind, key: &Name, record: Option<&Entry>) {
        match kind {
            Kind::Rows(table) if table != TableId::GLOBAL => {
                let keys = &mut self.schema.tables[table.index()].keys;
                _ = if record.is_some() { keys.insert(key.clone()) } else { keys.swap_remove(key) };
            }
            Kind::Script(form) => {
                let script = record.map(|record| self.checker(reader, |it| it.named_script(record)));
                put(&mut self.library.scripts[form as usize], key, script);
            }
            Kind::Interface => {
                let value =
                    record.and_then(|record| self.checker(reader, |it| it.interface_value(record)).ok());
                for (form, scripts) in Form::ALL.into_iter().zip(&mut self.library.scripts) {
                    if scripts.get(key).is_some_and(|it| it.as_ref().is_ok_and(|script| script.is_local)) {
                        put(scripts, key, None);
                    }
                    if let Some((_, script)) = value.as_ref().filter(|it| it.0 == form) {
                        scripts.entry(key.clone()).or_insert(Ok(script.clone()));
                    }
                }
            }
            Kind::Event | Kind::Hook | Kind::Command | Kind::Modifier | Kind::Text => {
                let signature = record.map(|record| self.checker(reader, |it| it.signature(kind, record)));
                put(self.library.signatures_mut(kind), key, signature);
                if let (Kind::Event, Some(event)) = (kind, record) {
                    let options = self.checker(reader, |it| it.option_names(event));
                    self.library.options.extend(options);
                }
            }
            _ => {}
        }
    }

    /// Named scripts come last, since one that another record calls is checked at that call. `is_used` says
    /// whether anything else in the game calls one.
    pub fn check(&self, reader: &mut Reader, records: &[(Kind, &Entry)], is_used: impl Fn(Meaning) -> bool) {
        self.checker(reader, |checker| {
            let mut rules = Rules {
                record_fields: vec![Default::default(); self.schema.fields.len()],
                lifecycles: vec![Default::default(); self.schema.tables.len()],
                ..Rules::default()
            };
            for same in records.chunk_by(|a, b| a.0 == b.0) {
                match same[0].0 {
                    Kind::Rows(table) => {
                        let unchecked = checker.table_rows(table, same.iter().map(|it| it.1)).1;
                        if !unchecked.is_empty() {
                            checker.record_scripts(table, unchecked, &self.declarations, &mut rules);
                        }
                    }
                    kind => same.iter().for_each(|(_, record)| checker.any_record(kind, record, &mut rules)),
                }
            }
            for &(kind, record) in records {
                let Kind::Script(form) = kind else { continue };
                let Some(Ok(script)) = self.library.scripts(form).get(&record.key.text) else { continue };
                if checker.usage.called.insert((form, record.key.text.clone())) {
                    checker.uncalled(form, script, is_used(Meaning::Record(kind, record.key.text.clone())));
                }
            }
        });
    }

    /// The table that a record runs on, if it says.
    pub fn scope_of(&self, kind: Kind, key: &str) -> Option<TableId> {
        match kind {
            Kind::Script(form) => self.library.scripts(form).get(key)?.as_ref().ok()?.scope,
            Kind::Event | Kind::Hook | Kind::Command | Kind::Modifier | Kind::Text => {
                Some(self.library.signatures(kind).get(key)?.as_ref().ok()?.scope)
            }
            _ => None,
        }
    }

    /// What a call of a record may pass, with the type of each that has one.
    pub fn inputs_of(&self, kind: Kind, key: &str) -> Vec<(String, Option<Type>)> {
        let typed = |prefix, slot: &crate::ir::Slot| (format!("{prefix}:{}", slot.name), Some(slot.of));
        match kind {
            Kind::Script(form) if let Some(Ok(script)) = self.library.scripts(form).get(key) => {
                let pasted = script.parameters.iter().map(|name| (format!("${name}$"), None));
                script.arguments.iter().map(|it| typed("arg", &it.slot)).chain(pasted).collect()
            }
            Kind::Event | Kind::Hook | Kind::Command
                if let Some(Ok(signature)) = self.library.signatures(kind).get(key) =>
            {
                let scopes = signature.scopes.iter().map(|slot| typed("scope", slot));
                scopes.chain(signature.arguments.iter().map(|it| typed("arg", &it.slot))).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn keyword(&self, table: TableId, word: &str) -> Option<Keyword> {
        self.library.keywords.find(table, word).map(|it| it.0)
    }

    /// Each word that can be the key of an entry in that form of script on a table, or without a form, a value.
    pub fn words(&self, table: TableId, form: Option<Form>) -> impl Iterator<Item = (&str, Keyword)> {
        words(&self.schema, &self.library, table, form)
    }
}

fn put<T>(all: &mut crate::NameMap<T>, key: &Name, value: Option<T>) {
    match value {
        Some(value) => all.insert(key.clone(), value),
        None => all.swap_remove(key),
    };
}

fn words<'a>(
    schema: &'a Schema,
    library: &'a Library,
    table: TableId,
    form: Option<Form>,
) -> impl Iterator<Item = (&'a str, Keyword)> {
    library.keywords.all(table).filter(move |&(word, keyword)| {
        let Some((meant, claim)) = library.keywords.find(table, word) else { return false };
        let is_step = form == Some(Form::Formula) && keyword.form() == form;
        (meant == keyword || is_step) && fits(schema, table, (keyword, claim), form)
    })
}

/// Some keywords exist only so that their use can be refused with a reason.
fn fits(schema: &Schema, table: TableId, (keyword, claim): (Keyword, Claim), form: Option<Form>) -> bool {
    use Keyword as K;
    let (kind, is_read) = (schema[table].kind, matches!(form, None | Some(Form::Condition)));
    let is_row = form != Some(Form::Formula);
    match keyword {
        K::Broken | K::Reserved | K::Reverse(_) => false,
        K::Write(..) | K::Insert(_) | K::Remove(_) | K::Create(_) if claim == Claim::Yields => false,
        K::Destroy | K::Retire | K::PassControl if kind != TableKind::State => false,
        K::Clear(_)
        | K::SetFlag
        | K::ClearFlag
        | K::AddModifier
        | K::RemoveModifier
        | K::HasFlag
        | K::HasModifier
            if !kind.is_shared_state() =>
        {
            false
        }
        K::TriggerEvent | K::Raise if !kind.is_shared_state() => false,
        _ if keyword.form().is_some() => keyword.form() == form,
        K::If | K::ElseIf | K::Else | K::Switch | K::Hidden | K::Desc => form.is_some(),
        K::This | K::Root | K::Prev | K::Only(_) | K::OwnRecord => is_row,
        K::Field(field) => match schema[field].kind {
            FieldKind::Value(Type::Link(_)) => is_row,
            FieldKind::Script(Form::Formula, _) => is_read,
            FieldKind::Script(own, _) => form == Some(own),
            FieldKind::Set(_) | FieldKind::Modifier(_) => false,
            _ => is_read,
        },
        _ => is_read,
    }
}

impl Checker<'_> {
    #[inline]
    pub(super) fn note(&self, word: &Word, meaning: impl FnOnce() -> Meaning) {
        self.reader.note(word, self.env.scopes.last().map(|scope| scope.table), meaning);
    }

    #[inline]
    pub(super) fn note_keyword(&self, table: TableId, word: &Word, keyword: Keyword) {
        self.reader.note(word, Some(table), || Meaning::of(&word.text, keyword));
    }

    fn any_record(&mut self, kind: Kind, record: &Entry, rules: &mut Rules) {
        match kind {
            Kind::Action => drop(self.action(record)),
            Kind::Event => drop(self.event(record)),
            Kind::Hook => drop(self.hook(record)),
            Kind::Command => drop(self.command(record)),
            Kind::Modifier => drop(self.modifier_record(record, rules)),
            Kind::Lifecycle => drop(self.lifecycle(record, rules)),
            Kind::Text => drop(self.varying_text(record)),
            Kind::Test => drop(self.content_test(record)),
            Kind::Interface if self.is_panel(record) => drop(self.panel(record)),
            Kind::Interface => {
                let scripts = Form::ALL.map(|form| (form, self.library.scripts(form).get(&record.key.text)));
                for (form, script) in scripts {
                    if let Some(Ok(script)) = script.filter(|it| it.as_ref().is_ok_and(|it| it.is_local)) {
                        self.check_on_best_table(form, script);
                    }
                }
            }
            _ => {}
        }
    }

    /// What depends on a caller can't be blamed without one, but its words can still be looked up.
    fn uncalled(&mut self, form: Form, script: &super::library::NamedScript, has_callers: bool) {
        let reported = self.reader.sink.mark();
        self.check_on_best_table(form, script);
        if has_callers || !script.parameters.is_empty() {
            self.reader.sink.take_since(reported);
        }
    }

    /// If `word` is the cursor, offers all that may stand there on `table`, and gives true.
    pub(super) fn offer_words(&self, table: TableId, word: &Word, form: Option<Form>) -> bool {
        if self.reader.sink.notebook.before_cursor(&word.text) != Some("") {
            return false;
        }
        let before = &self.reader.sources.file(word.span.file).tree.text()[..word.span.extent.start as usize];
        let starts_path = !before.ends_with('.');
        let keywords = words(self.schema, self.library, table, form).filter(|&(_, keyword)| match keyword {
            Keyword::Only(TableId::LOCAL) if !self.record.is_local => false,
            Keyword::OwnRecord if self.record.arguments.first().is_none_or(|it| it.name != "self") => false,
            Keyword::Field(_) | Keyword::Has(_) | Keyword::HasFlag | Keyword::HasModifier => true,
            Keyword::IsPlayer | Keyword::IsRetired | Keyword::FlagDaysLeft | Keyword::ModifierDaysLeft => {
                true
            }
            _ => starts_path,
        });
        let mut offers: Vec<(Name, Meaning)> =
            keywords.map(|(word, keyword)| (word.into(), Meaning::of(word, keyword))).collect();
        if starts_path && form != Some(Form::Formula) {
            offers.extend(self.variables().filter(|it| form != Some(Form::Effect) || is_row(&it.1)));
        }
        if starts_path && form.is_none() {
            offers.extend(["yes", "no"].map(|word| (word.into(), Meaning::BuiltIn(word.into()))));
        }
        // Named scripts may be thousands, and must not crowd out the rest.
        self.reader.sink.notebook.write(|notes| {
            let closest = notes.wish.closest(self.callable(table, form), |(_, key)| key);
            let named =
                |(own, key): (Form, &Name)| (key.clone(), Meaning::Record(Kind::Script(own), key.clone()));
            offers.extend(closest.into_iter().map(named));
        });
        self.offer(offers);
        true
    }

    /// The named scripts that can be called there, each with its own form.
    fn callable(&self, table: TableId, form: Option<Form>) -> impl Iterator<Item = (Form, &Name)> {
        let fits =
            move |own: &Form| Some(*own) == form || *own == Form::Formula && form != Some(Form::Effect);
        Form::ALL.into_iter().filter(fits).flat_map(move |own| {
            let in_reach = self.library.scripts(own).values().flatten().filter(move |script| {
                script.scope.is_none_or(|pinned| pinned == table)
                    && (self.record.is_local || !script.is_local)
            });
            in_reach.map(move |script| (own, &script.key.text))
        })
    }

    /// If `word` is the cursor, offers the short paths to a row of `table`.
    pub(super) fn offer_rows(&self, table: TableId, word: &Word) {
        if self.reader.sink.notebook.before_cursor(&word.text) == Some("") {
            let scopes = &self.env.scopes;
            let near =
                [("this", scopes.last()), ("prev", scopes.iter().nth_back(1)), ("root", scopes.first())];
            let near = near.into_iter().filter(|it| it.1.is_some_and(|scope| scope.table == table));
            let variables = self
                .variables()
                .filter(|it| matches!(it.1, Meaning::Variable(_, of) if of == Type::Link(table)));
            self.offer(
                near.map(|(word, _)| (word.into(), Meaning::BuiltIn(word.into()))).chain(variables).collect(),
            );
        }
    }

    fn variables(&self) -> impl Iterator<Item = (Name, Meaning)> {
        let slots = [("scope", &self.record.saved), ("arg", &self.record.arguments)].into_iter();
        slots.flat_map(|(prefix, slots)| {
            slots.iter().filter(|slot| !matches!(&*slot.name, "" | "self")).map(move |slot| {
                let word = Name::from(format!("{prefix}:{}", slot.name));
                (word.clone(), Meaning::Variable(word, slot.of))
            })
        })
    }

    fn offer(&self, offers: Vec<(Name, Meaning)>) {
        let offers = offers.into_iter().map(|(word, meaning)| Offer { word, symbol: Some(Symbol(meaning)) });
        self.reader.sink.notebook.write(|notes| notes.offers.extend(offers));
    }
}

fn is_row(meaning: &Meaning) -> bool {
    matches!(meaning, Meaning::Variable(_, Type::Link(_)))
}

impl Meaning {
    /// A generated keyword stands for what generates it.
    pub(crate) fn of(word: &str, keyword: Keyword) -> Self {
        use Keyword as K;

        use crate::ir::Collection as C;
        match keyword {
            K::Field(field) | K::Has(field) | K::Write(_, field) | K::Insert(field) | K::Remove(field) => {
                Self::Field(field)
            }
            K::Clear(field) | K::Iterate(_, C::Set(field) | C::Keys(field)) => Self::Field(field),
            K::Reverse(link) | K::Iterate(_, C::Reverse(link)) => Self::Reverse(link),
            K::Create(table) | K::Iterate(_, C::Table(table)) => Self::Table(table),
            _ => Self::BuiltIn(word.into()),
        }
    }
}
