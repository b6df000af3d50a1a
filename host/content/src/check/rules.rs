//! Actions, commands, modifiers, tables' own effects and interface values.

use bsm_core::{Fixed, Pulse};

use super::graph::Target;
use super::library::{NamedScript, Signature};
use super::ordering::Placement;
use super::records::own_record;
use super::{Checker, RecordEnv};
use crate::content::Rules;
use crate::declare::find_table;
use crate::declare::keywords::Keyword;
use crate::diagnostic::{Checked, Reported};
use crate::editing::Meaning;
use crate::ir::{
    Action, Actor, ActorKind, Ai, Attempt, Candidates, Collection, Command, Condition, Effect, Modifier,
    Node, Parameter, Scalar, Schedule, Script, Test,
};
use crate::mods::Kind;
use crate::patch::report_deleted;
use crate::read::{Entries, Entry, Term, Word};
use crate::{Code, Diagnostic, FieldKind, Form, NameSet, TableId, TableKind, Type};

pub(super) fn actor(kind: ActorKind, key: &Word) -> Actor {
    Actor { kind, key: key.text.clone(), span: key.span }
}

impl<'a> Checker<'a> {
    /// Reads what callers need of a record. Its other settings are left for [`Self::reopen`].
    pub(super) fn signature(&mut self, kind: Kind, record: &Entry) -> Checked<Signature> {
        let mut entries = self.reader.open(record)?;
        let scope = match kind {
            Kind::Hook if record.key.text == "on_start" => self.reader.take(&mut entries, "scope").map(Ok),
            _ => Some(self.reader.require(&mut entries, "scope")),
        };
        let scope = scope.map_or(Ok(TableId::GLOBAL), |scope| self.scope_table(&scope?, kind == Kind::Text));
        let scopes = if matches!(kind, Kind::Event | Kind::Hook) {
            self.declared_scopes(&mut entries)
        } else {
            Ok(Vec::new())
        };
        let arguments = if kind == Kind::Command { self.parameters(&mut entries) } else { Ok(Vec::new()) };
        self.reader.rest(entries);
        Ok(Signature { scope: scope?, scopes: scopes?, arguments: arguments?, span: record.key.span })
    }

    /// A record's signature, and the settings that are not part of it.
    pub(super) fn reopen(&mut self, kind: Kind, record: &Entry) -> Checked<(&'a Signature, Entries)> {
        let (signature, mut entries) = (self.signed(kind, &record.key)?.1, self.reader.open(record)?);
        let taken: &[_] = match kind {
            Kind::Event | Kind::Hook => &["scope", "scopes"],
            Kind::Command => &["scope", "args"],
            _ => &["scope"],
        };
        taken.iter().for_each(|name| drop(entries.take_all(name)));
        Ok((signature, entries))
    }

    /// The id and signature of an event, hook, command, modifier or varying text.
    pub(super) fn signed(&mut self, kind: Kind, key: &Word) -> Checked<(u32, &'a Signature)> {
        let (all, what) = (self.library.signatures(kind), kind.name(self.schema));
        match (all.get_full(&key.text), self.library.deleted(kind, &key.text)) {
            (Some((id, _, signature)), _) => {
                self.note(key, || Meaning::Record(kind, key.text.clone()));
                Ok((id as u32, signature.as_ref().map_err(|reported| *reported)?))
            }
            (None, Some(deleted)) => Err(report_deleted(self.reader, what, key, deleted)),
            (None, None) => Err(self.reader.unknown(
                Code::UnknownRecord,
                key,
                format!("there is no {what} {key}"),
                all.keys(),
            )),
        }
    }

    /// The same, for use on a row of `scope`.
    pub(super) fn signed_for(
        &mut self,
        kind: Kind,
        key: &Word,
        scope: TableId,
    ) -> Checked<(u32, &'a Signature)> {
        let (id, signature) = self.signed(kind, key)?;
        if signature.scope != scope {
            let [wanted, here] = [signature.scope, scope].map(|table| &self.schema[table].name);
            let message = format!(
                "the {} {key} is for a `{wanted}`, but here it would be on a `{here}`",
                kind.name(self.schema)
            );
            return self.reader.fail_with(
                Diagnostic::new(Code::WrongScope, key.span, message).with(signature.span, "defined here"),
            );
        }
        Ok((id, signature))
    }

    pub(super) fn pulse(&mut self, entry: &Entry) -> Checked<Pulse> {
        use Pulse::{Daily, Monthly, Quarterly, Weekly, Yearly};
        self.reader.choice(
            &entry.value,
            &[
                ("daily", Daily),
                ("weekly", Weekly),
                ("monthly", Monthly),
                ("quarterly", Quarterly),
                ("yearly", Yearly),
            ],
        )
    }

    /// Takes `spread`, and notes whether the record's scripts run so often that iterators are costly.
    pub(super) fn schedule(
        &mut self,
        pulse: Checked<Entry>,
        entries: &mut Entries,
        scope: TableId,
    ) -> Checked<Schedule> {
        let spread = self.reader.take_yes_no(entries, "spread");
        let pulse = self.pulse(&pulse?)?;
        self.record.is_hot =
            matches!(pulse, Pulse::Daily | Pulse::Weekly) && self.schema[scope].kind == TableKind::State;
        Ok(Schedule { pulse, spread })
    }

    /// Takes a setting that holds a script. One that is left out is `absent`.
    pub(super) fn take_script<T>(
        &mut self,
        entries: &mut Entries,
        (name, scope): (&'static str, TableId),
        absent: T,
        check: impl FnOnce(&mut Self, &Term) -> Checked<T>,
    ) -> Checked<Script<T>> {
        match self.reader.take(entries, name) {
            Some(entry) => self.script(scope, entry.key.span, |checker| check(checker, &entry.value)),
            None => Ok(Script { body: absent, scope, span: entries.owner, weight: 1 }),
        }
    }

    pub(super) fn take_trigger(
        &mut self,
        entries: &mut Entries,
        name: &'static str,
        scope: TableId,
    ) -> Checked<Script<Condition>> {
        self.take_script(
            entries,
            (name, scope),
            Node { kind: Test::Always(true), span: entries.owner },
            Self::condition,
        )
    }

    pub(super) fn take_effect(
        &mut self,
        entries: &mut Entries,
        name: &'static str,
        scope: TableId,
    ) -> Checked<Script<Vec<Effect>>> {
        self.take_script(entries, (name, scope), Vec::new(), Self::block_of)
    }

    pub(super) fn action(&mut self, record: &Entry) -> Checked<(Action, Placement)> {
        let actor = actor(ActorKind::Action, &record.key);
        self.in_record(RecordEnv { actor: Some(actor.clone()), ..RecordEnv::default() }, |checker| {
            let mut entries = checker.reader.open(record)?;
            let scope = checker
                .reader
                .require(&mut entries, "scope")
                .and_then(|scope| checker.scope_table(&scope, true));
            let pulse = checker.reader.require(&mut entries, "pulse");
            let Ok(scope) = scope else {
                checker.reader.rest(entries);
                return Err(Reported);
            };
            let schedule = checker.schedule(pulse, &mut entries, scope);
            let (retired, placement) =
                (checker.reader.take_yes_no(&mut entries, "retired"), checker.placement(&mut entries));
            let (trigger, effect) = (
                checker.take_trigger(&mut entries, "trigger", scope),
                checker.take_effect(&mut entries, "effect", scope),
            );
            checker.reader.close(entries, "an action");
            Ok((
                Action {
                    actor: actor.clone(),
                    schedule: schedule?,
                    retired,
                    trigger: trigger?,
                    effect: effect?,
                },
                placement,
            ))
        })
    }

    pub(super) fn command(&mut self, record: &Entry) -> Checked<Command> {
        let (actor, signature) =
            (actor(ActorKind::Command, &record.key), self.signed(Kind::Command, &record.key)?.1);
        let (scope, arguments) =
            (signature.scope, signature.arguments.iter().map(|it| it.slot.clone()).collect());
        self.in_record(
            RecordEnv { actor: Some(actor.clone()), arguments, ..RecordEnv::default() },
            |checker| {
                let mut entries = checker.reopen(Kind::Command, record)?.1;
                let (allowed, effect) = (
                    checker.take_trigger(&mut entries, "allowed", scope),
                    checker.take_effect(&mut entries, "effect", scope),
                );
                let [title, desc] =
                    ["title", "desc"].map(|name| checker.take_phrase(&mut entries, name, scope));
                let ai = checker
                    .reader
                    .take(&mut entries, "ai")
                    .map(|ai| checker.ai(&record.key, &ai, signature))
                    .transpose();
                checker.reader.close(entries, "a command");
                let arguments = signature.arguments.clone();
                Ok(Command {
                    actor: actor.clone(),
                    scope,
                    title: title?,
                    desc: desc?,
                    arguments,
                    allowed: allowed?,
                    effect: effect?,
                    ai: ai?,
                })
            },
        )
    }

    fn ai(&mut self, command: &Word, entry: &Entry, signature: &Signature) -> Checked<Ai> {
        self.in_record(RecordEnv::default(), |checker| {
            let (mut entries, scope) = (checker.reader.open(entry)?, signature.scope);
            let pulse = checker.reader.require(&mut entries, "pulse");
            let schedule = checker.schedule(pulse, &mut entries, scope);
            let trigger = checker.take_trigger(&mut entries, "trigger", scope);
            let attempt = checker.script(scope, entry.key.span, |checker| {
                let given = checker.given_arguments(&mut entries, &signature.arguments);
                let candidates: Vec<_> = signature
                    .arguments
                    .iter()
                    .zip(given)
                    .map(|(declared, given)| checker.candidates(declared, given, entry))
                    .collect();
                let weight = checker.take_number(&mut entries, "weight", Scalar::Literal(Fixed::ONE));
                let chance = checker.take_number(&mut entries, "chance", Scalar::Literal(Fixed::HUNDRED));
                Ok(Attempt {
                    candidates: candidates.into_iter().collect::<Checked<_>>()?,
                    weight: weight?,
                    chance: chance?,
                })
            });
            checker.reader.close(entries, "`ai`");
            Ok(Ai {
                actor: actor(ActorKind::Ai, command),
                schedule: schedule?,
                trigger: trigger?,
                attempt: attempt?,
            })
        })
    }

    /// Takes `args`, and gives what it has for each declared argument.
    pub(super) fn given_arguments(
        &mut self,
        entries: &mut Entries,
        declared: &[Parameter],
    ) -> Vec<Option<Term>> {
        let given = self
            .reader
            .take(entries, "args")
            .and_then(|args| self.reader.open(&args).ok())
            .map(|it| it.rest)
            .unwrap_or_default();
        let mut terms = vec![None; declared.len()];
        self.each_once(&given, |checker, entry| {
            match declared.iter().position(|it| it.slot.name == entry.key.text) {
                Some(at) => {
                    terms[at] = Some(entry.value.clone());
                    Ok(())
                }
                None => {
                    let names = declared.iter().map(|it| &it.slot.name);
                    Err(checker.reader.unknown(
                        Code::BadParameter,
                        &entry.key,
                        format!("the command has no argument {}", entry.key),
                        names,
                    ))
                }
            }
        });
        terms
    }

    /// A table, set or reverse gives each of its members; anything else is one value.
    fn candidates(&mut self, declared: &Parameter, given: Option<Term>, ai: &Entry) -> Checked<Candidates> {
        let each = match (&given, declared.slot.of) {
            (Some(Term::Word(word)), Type::Link(_)) => {
                self.quietly(|checker| checker.collection(word)).map(|each| (each, word))
            }
            _ => None,
        };
        let candidates = match (each, &given) {
            (Some(((owner, collection), word)), _) => {
                let members = self.members_of(collection);
                self.note_iterator(word.span, collection, false)?;
                match Type::Link(members.table) {
                    found if found == declared.slot.of => Ok(Candidates::Each(owner, members)),
                    found => self.mismatch(word, declared.slot.of, found),
                }
            }
            (None, Some(term)) => self.argument_value(declared, term).map(Candidates::One),
            (None, None) => self.default_value(declared, ai.key.span).map(Candidates::One),
        };
        self.record.arguments.push(declared.slot.clone());
        candidates
    }

    pub(super) fn collection(&mut self, word: &Word) -> Checked<(crate::ir::Path, Collection)> {
        let located = self.locate(word)?;
        let (owner, name) = (self.row_of(&located), &located.rest.as_ref().ok_or(Reported)?.name);
        let collection = match self.keyword(owner.table, name) {
            Some(Keyword::Reverse(link)) => Collection::Reverse(link),
            Some(Keyword::Field(field)) if matches!(self.schema[field].kind, FieldKind::Set(_)) => {
                Collection::Set(field)
            }
            Some(Keyword::Field(field)) if matches!(self.schema[field].kind, FieldKind::PerKey { .. }) => {
                Collection::Keys(field)
            }
            _ => Collection::Table(find_table(self.reader, self.schema, word, false)?),
        };
        Ok((owner, collection))
    }

    pub(super) fn modifier_record(&mut self, record: &Entry, rules: &mut Rules) -> Checked<Modifier> {
        let (signature, entries) = self.reopen(Kind::Modifier, record)?;
        Ok(Modifier {
            key: record.key.text.clone(),
            scope: signature.scope,
            bonus: self.bonus(entries, signature.scope, None, rules),
        })
    }

    /// A record of `common/tables`.
    pub(super) fn lifecycle(&mut self, record: &Entry, rules: &mut Rules) -> Checked<()> {
        let table = find_table(self.reader, self.schema, &record.key, false)?;
        if self.schema[table].kind != TableKind::State {
            return self.fail(
                Code::WrongScope,
                record.key.span,
                format!("{} is content, which is never retired or destroyed", record.key),
            );
        }
        let mut entries = self.reader.open(record)?;
        let [on_retire, on_destroy] =
            [("on_retire", Target::Retire(table)), ("on_destroy", Target::Destroy(table))].map(
                |(name, target)| {
                    let effect = self.reader.take(&mut entries, name)?;
                    let routine = self.in_record(own_record(None), |checker| {
                        checker.routine(Form::Effect, table, &effect.value, &[target])
                    });
                    Some(rules.add_routine(routine.ok()?))
                },
            );
        rules.lifecycles[table.index()] = crate::ir::Lifecycle { on_retire, on_destroy };
        self.reader.close(entries, "a table");
        Ok(())
    }

    /// A record of `interface/`, as a named script that may read `local`. A panel is none, and is checked apart.
    pub(super) fn interface_value(&mut self, record: &Entry) -> Checked<(Form, NamedScript)> {
        if self.is_panel(record) {
            return Err(Reported);
        }
        let mut entries = self.reader.open(record)?;
        let scope =
            self.reader.require(&mut entries, "scope").and_then(|scope| self.scope_table(&scope, true));
        let given = [Form::Condition, Form::Formula]
            .map(|form| self.reader.take(&mut entries, form.name()).map(|it| (form, it.value)));
        let is_whole = entries.rest.is_empty();
        self.reader.close(entries, "an interface value");
        let (form, body) = match given {
            [Some(only), None] | [None, Some(only)] => only,
            [None, None] if !is_whole => return Err(Reported),
            _ => {
                return self.fail(
                    Code::MissingSetting,
                    record.key.span,
                    format!("{} needs one of `condition`, `formula` and `panel`", record.key),
                );
            }
        };
        let script = NamedScript {
            key: record.key.clone(),
            body,
            scope: Some(scope?),
            arguments: Vec::new(),
            parameters: NameSet::default(),
            is_local: true,
        };
        Ok((form, script))
    }
}
