//! Events and hooks, and the effects that queue them.

use bsm_core::{Fixed, TimeUnit};

use super::library::Signature;
use super::rules::actor;
use super::{Checker, RecordEnv};
use crate::diagnostic::{Checked, Reported};
use crate::ir::{
    ActorKind, Change, Cooldown, Duration, Event, EventId, EventOption, Hook, HookId, Path, Pick, Scalar,
    Slot, TriggerEvent, Value,
};
use crate::mods::Kind;
use crate::read::{Entries, Entry, Term, Word};
use crate::{Code, TableId};

/// How long a player has to answer an event that does not say.
const DAYS_TO_ANSWER: i64 = 30;

impl Checker<'_> {
    fn record_env(kind: ActorKind, record: &Entry, signature: &Signature) -> RecordEnv {
        RecordEnv {
            actor: Some(actor(kind, &record.key)),
            saved: signature.scopes.clone(),
            passed: signature.scopes.len(),
            ..RecordEnv::default()
        }
    }

    pub(super) fn event(&mut self, record: &Entry) -> Checked<Event> {
        let signature = self.signed(Kind::Event, &record.key)?.1;
        self.in_record(Self::record_env(ActorKind::Event, record, signature), |checker| {
            let (mut entries, scope) = (checker.reopen(Kind::Event, record)?.1, signature.scope);
            let entries_of = &mut entries;
            let schedule = checker
                .reader
                .take(entries_of, "pulse")
                .map(|pulse| checker.schedule(Ok(pulse), entries_of, scope))
                .transpose();
            let retired = checker.reader.take_yes_no(entries_of, "retired");
            let trigger = checker.take_trigger(entries_of, "trigger", scope);
            let chance = checker
                .reader
                .take(entries_of, "chance")
                .map(|it| checker.script(scope, it.key.span, |checker| checker.number(&it.value)));
            let cooldown = checker.cooldown(entries_of, scope);
            let [immediate, after, on_dropped] =
                ["immediate", "after", "on_dropped"].map(|name| checker.take_effect(entries_of, name, scope));
            let recipient =
                checker.take_script(entries_of, ("recipient", scope), Path::this(scope), |checker, term| {
                    checker.reader.word(term).and_then(|word| checker.any_row(word))
                });
            let default =
                Duration { amount: Scalar::Literal(Fixed::from_int(DAYS_TO_ANSWER)), unit: TimeUnit::Days };
            let timeout = checker.take_script(entries_of, ("timeout", scope), default, Self::whole_duration);
            let options: Vec<_> =
                entries_of.take_all("option").iter().map(|option| checker.option(option, scope)).collect();
            let [title, desc] = ["title", "desc"].map(|name| checker.take_phrase(entries_of, name, scope));
            checker.reader.close(entries, "an event");
            Ok(Event {
                actor: actor(ActorKind::Event, &record.key),
                scope,
                schedule: schedule?,
                retired,
                saved: checker.record.saved.clone(),
                passed: signature.scopes.len(),
                trigger: trigger?,
                chance: chance.transpose()?,
                cooldown: cooldown?,
                recipient: recipient?,
                timeout: timeout?,
                title: title?,
                desc: desc?,
                immediate: immediate?,
                options: options.into_iter().collect::<Checked<_>>()?,
                after: after?,
                on_dropped: on_dropped?,
                queued_by: Vec::new(),
            })
        })
    }

    /// A block that holds a duration and nothing else.
    fn whole_duration(&mut self, term: &Term) -> Checked<Duration> {
        let mut entries = self.reader.open_term(term, term.span())?;
        let (duration, is_empty) = (self.duration(&mut entries), entries.rest.is_empty());
        self.reader.close(entries, "a duration");
        match duration? {
            Some(duration) => Ok(duration),
            None if is_empty => {
                self.fail(Code::MissingSetting, term.span(), "this needs `days`, `months` or `years`")
            }
            None => Err(Reported),
        }
    }

    fn cooldown(&mut self, entries: &mut Entries, scope: TableId) -> Checked<Option<Cooldown>> {
        match (self.reader.take_yes_no(entries, "once"), self.reader.take(entries, "cooldown")) {
            (true, Some(cooldown)) => {
                self.fail(Code::Duplicate, cooldown.key.span, "give `once` or `cooldown`, not both")
            }
            (once, None) => Ok(once.then_some(Cooldown::Once)),
            (_, Some(it)) => self
                .script(scope, it.key.span, |checker| checker.whole_duration(&it.value))
                .map(|it| Some(Cooldown::For(it))),
        }
    }

    fn option(&mut self, entry: &Entry, scope: TableId) -> Checked<EventOption> {
        let mut entries = self.open(entry)?;
        let trigger = self.take_trigger(&mut entries, "trigger", scope);
        let ai_chance =
            self.take_script(&mut entries, ("ai_chance", scope), Scalar::Literal(Fixed::ONE), Self::number);
        let (effect, name) =
            (self.take_effect(&mut entries, "effect", scope), self.take_phrase(&mut entries, "name", scope));
        let fallback = self.reader.take_yes_no(&mut entries, "fallback");
        self.reader.close(entries, "an option");
        Ok(EventOption { name: name?, trigger: trigger?, ai_chance: ai_chance?, effect: effect?, fallback })
    }

    pub(super) fn hook(&mut self, record: &Entry) -> Checked<Hook> {
        let signature = self.signed(Kind::Hook, &record.key)?.1;
        if record.key.text == "on_start" && signature.scope != TableId::GLOBAL {
            return self.fail(
                Code::WrongScope,
                record.key.span,
                "`on_start` runs once, so its `scope` is `global`",
            );
        }
        self.in_record(Self::record_env(ActorKind::Hook, record, signature), |checker| {
            let (mut entries, scope) = (checker.reopen(Kind::Hook, record)?.1, signature.scope);
            let effect = checker.take_effect(&mut entries, "effect", scope);
            let events = checker
                .reader
                .take(&mut entries, "events")
                .map(|it| checker.reader.words(&it.value))
                .unwrap_or_default();
            let events = events.iter().flat_map(|key| checker.hooked_event(key, signature)).collect();
            let weighted = checker
                .reader
                .take(&mut entries, "random_events")
                .and_then(|it| checker.reader.open(&it).ok());
            let random_events = weighted.iter().flat_map(|it| &it.rest).flat_map(|entry| -> Checked<_> {
                let (weight, key) = (
                    checker.reader.number(&entry.key)?,
                    checker.reader.assignment(entry).and(checker.reader.word(&entry.value))?,
                );
                Ok((
                    weight,
                    if key.text == "none" { None } else { Some(checker.hooked_event(key, signature)?) },
                ))
            });
            let random_events = random_events.collect();
            checker.reader.close(entries, "a hook");
            Ok(Hook {
                actor: actor(ActorKind::Hook, &record.key),
                scope,
                scopes: signature.scopes.clone(),
                effect: effect?,
                events,
                random_events,
            })
        })
    }

    fn hooked_event(&mut self, key: &Word, hook: &Signature) -> Checked<EventId> {
        let (id, event) = self.signed_for(Kind::Event, key, hook.scope)?;
        let differs =
            |slot: &&Slot| hook.scopes.iter().any(|own| own.name == slot.name && !own.of.fits(slot.of));
        if let Some(slot) = event.scopes.iter().find(differs) {
            return self.fail(
                Code::WrongType,
                key.span,
                format!("this hook and {key} declare `scope:{}` as different things", slot.name),
            );
        }
        Ok(self.queues(EventId(id)))
    }

    fn queues(&mut self, event: EventId) -> EventId {
        self.usage
            .queuers
            .extend(self.record.actor.clone().filter(|_| !self.is_test()).map(|actor| (event, actor)));
        event
    }

    pub(super) fn trigger_event(&mut self, entry: &Entry) -> Checked<Change> {
        let ((id, mut entries), here) = (self.short_or_long(entry, "id")?, self.here());
        let event = id.and_then(|id| self.pick(Kind::Event, here, &id, EventId));
        let all = self.library.signatures(Kind::Event);
        let receivers: Checked<Vec<&Signature>> =
            event.as_ref().map_err(|reported| *reported).map(|event| match event {
                Pick::Named(id) => all[self.queues(*id).index()].iter().collect(),
                Pick::Linked(_) => {
                    all.values().flatten().filter(|it| it.scope == here && !it.scopes.is_empty()).collect()
                }
            });
        let (delay, scopes) = (self.duration(&mut entries), self.passed_scopes(&mut entries, receivers));
        self.reader.close(entries, "`trigger_event`");
        Ok(Change::TriggerEvent(Box::new(TriggerEvent { event: event?, delay: delay?, scopes })))
    }

    pub(super) fn raise(&mut self, entry: &Entry) -> Checked<Change> {
        let (key, mut entries) = self.short_or_long(entry, "hook")?;
        let hook = key.and_then(|key| {
            self.reader.word(&key).and_then(|key| self.signed_for(Kind::Hook, key, self.here()))
        });
        let scopes = self.passed_scopes(&mut entries, hook.map(|hook| vec![hook.1]));
        self.reader.close(entries, "`raise`");
        Ok(Change::Raise(HookId(hook?.0), scopes))
    }

    /// Takes `scopes = { giver = root }`. Each must be declared by one of the `receivers`.
    fn passed_scopes(
        &mut self,
        entries: &mut Entries,
        receivers: Checked<Vec<&Signature>>,
    ) -> Vec<(Slot, Value)> {
        let given = self
            .reader
            .take(entries, "scopes")
            .and_then(|it| self.reader.open(&it).ok())
            .map(|it| it.rest)
            .unwrap_or_default();
        self.usage.scopes.set.extend(given.iter().map(|entry| entry.key.text.clone()));
        self.each_once(&given, |checker, entry| {
            let declared = || receivers.iter().flatten().flat_map(|receiver| &receiver.scopes);
            let Some(slot) = declared().find(|slot| slot.name == entry.key.text) else {
                receivers.as_ref().map_err(|reported| *reported)?;
                let message = format!("{} is not in the `scopes` of what this queues", entry.key);
                return Err(checker.reader.unknown(
                    Code::UnknownName,
                    &entry.key,
                    message,
                    declared().map(|slot| &slot.name),
                ));
            };
            Ok((slot.clone(), checker.assigned(&entry.value, slot.of)?))
        })
    }
}
