//! The records that the step runs: actions, events, hooks, commands, modifiers and guests' systems.

use std::sync::Arc;

use bsm_core::{Fixed, Pulse};

use super::{Condition, Duration, Effect, Members, Path, Phrase, Routine, Scalar, Script, Slot, Value};
use crate::schema::id;
use crate::{Bounds, FieldId, Form, KeyId, Literal, Name, Rules, Span, TableId};

id!(EventId, HookId, CommandId, ModifierId, RoutineId);

/// Who is running: the source of a stream of draws, and who is charged for the work.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Actor {
    pub kind: ActorKind,
    /// For a guest, its mod's id, a `/`, and the name in its manifest.
    pub key: Name,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ActorKind {
    Action,
    Event,
    Hook,
    Command,
    /// A command's `ai`.
    Ai,
    System,
    /// A guest's world generation, or its handler of a command or hook.
    Handler,
    /// A named effect that a guest calls.
    GuestEffect,
    Migration,
    Test,
    /// A question from outside the simulation.
    Query,
}

impl ActorKind {
    /// Hashed into the key of its draws, so changing one changes every game.
    pub fn name(self) -> &'static str {
        match self {
            Self::Action => "action",
            Self::Event => "event",
            Self::Hook => "hook",
            Self::Command => "command",
            Self::Ai => "ai",
            Self::System => "system",
            Self::Handler => "handler",
            Self::GuestEffect => "effect",
            Self::Migration => "migration",
            Self::Test => "test",
            Self::Query => "query",
        }
    }
}

/// When a script runs by itself, and on which rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Schedule {
    pub pulse: Pulse,
    /// Each row has its own day in the period.
    pub spread: bool,
}

#[derive(Debug)]
pub struct Action {
    pub actor: Actor,
    pub schedule: Schedule,
    /// Whether it runs on retired rows too.
    pub retired: bool,
    pub trigger: Script<Condition>,
    pub effect: Script<Vec<Effect>>,
}

#[derive(Debug)]
pub struct Event {
    pub actor: Actor,
    pub scope: TableId,
    pub schedule: Option<Schedule>,
    pub retired: bool,
    /// What a caller may pass, and then what its own scripts save.
    pub saved: Vec<Slot>,
    /// How many of `saved` a caller may pass.
    pub passed: usize,
    pub trigger: Script<Condition>,
    pub chance: Option<Script<Scalar>>,
    pub cooldown: Option<Cooldown>,
    pub recipient: Script<Path>,
    /// How long a player has to answer.
    pub timeout: Script<Duration>,
    pub title: Option<Arc<Phrase>>,
    pub desc: Option<Arc<Phrase>>,
    pub immediate: Script<Vec<Effect>>,
    pub options: Vec<EventOption>,
    pub after: Script<Vec<Effect>>,
    pub on_dropped: Script<Vec<Effect>>,
    /// The scripts that queue it.
    pub queued_by: Vec<Actor>,
}

#[derive(Debug)]
pub enum Cooldown {
    Once,
    For(Script<Duration>),
}

#[derive(Debug)]
pub struct EventOption {
    pub name: Option<Arc<Phrase>>,
    pub trigger: Script<Condition>,
    pub ai_chance: Script<Scalar>,
    pub effect: Script<Vec<Effect>>,
    /// Offered only when no other option is, and taken when a player's time runs out.
    pub fallback: bool,
}

#[derive(Debug)]
pub struct Hook {
    pub actor: Actor,
    pub scope: TableId,
    /// What a caller may pass.
    pub scopes: Vec<Slot>,
    pub effect: Script<Vec<Effect>>,
    pub events: Vec<EventId>,
    /// One of these is queued as well, by weight.
    pub random_events: Vec<(Fixed, Option<EventId>)>,
}

#[derive(Debug)]
pub struct Command {
    pub actor: Actor,
    pub scope: TableId,
    pub title: Option<Arc<Phrase>>,
    pub desc: Option<Arc<Phrase>>,
    pub arguments: Vec<Parameter>,
    pub allowed: Script<Condition>,
    pub effect: Script<Vec<Effect>>,
    pub ai: Option<Ai>,
}

/// How a row with no player comes to send a command.
#[derive(Debug)]
pub struct Ai {
    pub actor: Actor,
    pub schedule: Schedule,
    pub trigger: Script<Condition>,
    pub attempt: Script<Attempt>,
}

/// Picks one allowed set of arguments by `weight`, and sends it with a `chance`.
#[derive(Debug)]
pub struct Attempt {
    /// For each argument, in order. Each may read those before it.
    pub candidates: Vec<Candidates>,
    pub weight: Scalar,
    pub chance: Scalar,
}

#[derive(Debug)]
pub enum Candidates {
    One(Value),
    /// The members of a collection of the row that the path leads to.
    Each(Path, Members),
}

/// An argument that a command or named script takes.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub slot: Slot,
    pub bounds: Bounds,
    pub default: Literal,
    pub required: bool,
    pub span: Span,
}

#[derive(Debug)]
pub struct Modifier {
    pub key: Name,
    pub scope: TableId,
    pub bonus: Bonus,
}

/// What a modifier does to stats.
#[derive(Clone, Debug, Default)]
pub struct Bonus {
    /// Sorted by stat.
    pub changes: Vec<StatChange>,
    /// A formula on the row that has the stat. It multiplies every change.
    pub scale: Option<RoutineId>,
}

#[derive(Clone, Copy, Debug)]
pub struct StatChange {
    pub stat: FieldId,
    pub add: Fixed,
    pub percent: Fixed,
}

/// `(base + sum of add) * (1 + (sum of percent) / 100)`, within the field's bounds.
#[derive(Debug)]
pub struct Stat {
    pub base: Script<Scalar>,
    /// Where modifiers come from, beside those on the row itself.
    pub sources: Vec<Source>,
}

/// One entry of a stat's `from`.
#[derive(Debug)]
pub struct Source {
    pub hops: Vec<Hop>,
    pub end: SourceEnd,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Hop {
    Link(FieldId),
    Each(Box<Members>),
}

#[derive(Clone, Copy, Debug)]
pub enum SourceEnd {
    /// A record's modifier field.
    Bonus(FieldId),
    /// Whatever the stat of the same name gathers on that row.
    Stat(FieldId),
}

/// What runs in place before a row of a table is retired or destroyed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lifecycle {
    pub on_retire: Option<RoutineId>,
    pub on_destroy: Option<RoutineId>,
}

/// Written-out rows of one table: its records, or a setup.
#[derive(Clone, Debug)]
pub struct Rows {
    pub table: TableId,
    /// In the order that they are made. An id past the table's own keys is known to one test alone.
    pub keys: Vec<(KeyId, Name)>,
    pub cells: Vec<(KeyId, FieldId, Literal)>,
}

/// A mod's Wasm, and what its manifest says that it does.
#[derive(Debug)]
pub struct Guest {
    pub mod_id: Name,
    pub bytes: Vec<u8>,
    /// The manifest's `wasm` entry.
    pub span: Span,
}

/// One entry of a manifest's `systems` or `handles`.
#[derive(Debug)]
pub struct GuestEntry {
    /// A position in `Content::guests`.
    pub guest: usize,
    pub name: Name,
    pub actor: Actor,
    pub role: Role,
    /// Sorted, and with all of `writes`.
    pub reads: Vec<FieldId>,
    /// Sorted.
    pub writes: Vec<FieldId>,
    /// The tables that `writes` names whole: it may make, retire and destroy their rows.
    pub owns: Vec<TableId>,
    pub calls: Vec<GuestCall>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    System(Pulse),
    WorldGeneration,
    /// Runs after the command's own effect.
    Command(CommandId),
    /// Runs after the hook's own effect.
    Hook(HookId),
}

/// One meaning of a name in `calls`. A named script has one for each table that it is valid on.
#[derive(Debug)]
pub struct GuestCall {
    pub name: Name,
    pub target: CallTarget,
}

#[derive(Debug)]
pub enum CallTarget {
    Script(Routine, Vec<Parameter>),
    Event(EventId),
    Hook(HookId),
}

impl CallTarget {
    /// The table that it runs on.
    pub fn scope(&self, rules: &Rules) -> TableId {
        match self {
            Self::Script(routine, _) => routine.scope(),
            Self::Event(event) => rules.events[event.index()].scope,
            Self::Hook(hook) => rules.hooks[hook.index()].scope,
        }
    }

    /// The arguments or scopes that a caller passes.
    pub fn slots<'a>(&'a self, rules: &'a Rules) -> Vec<&'a Slot> {
        match self {
            Self::Script(_, parameters) => parameters.iter().map(|it| &it.slot).collect(),
            Self::Event(event) => {
                let event = &rules.events[event.index()];
                event.saved[..event.passed].iter().collect()
            }
            Self::Hook(hook) => rules.hooks[hook.index()].scopes.iter().collect(),
        }
    }
}

impl Role {
    /// For a handler of a command or a hook: the table that it runs on, and the values that it is given.
    pub fn subject(self, rules: &Rules) -> Option<(TableId, Vec<&Slot>)> {
        match self {
            Self::System(_) | Self::WorldGeneration => None,
            Self::Command(command) => {
                let command = &rules.commands[command.index()];
                Some((command.scope, command.arguments.iter().map(|it| &it.slot).collect()))
            }
            Self::Hook(hook) => {
                let hook = &rules.hooks[hook.index()];
                Some((hook.scope, hook.scopes.iter().collect()))
            }
        }
    }
}

impl Routine {
    pub fn form(&self) -> Form {
        match self {
            Self::Condition(_) => Form::Condition,
            Self::Formula(_) => Form::Formula,
            Self::Effect(_) => Form::Effect,
        }
    }

    pub fn span(&self) -> Span {
        match self {
            Self::Condition(script) => script.span,
            Self::Formula(script) => script.span,
            Self::Effect(script) => script.span,
        }
    }

    pub fn scope(&self) -> TableId {
        match self {
            Self::Condition(script) => script.scope,
            Self::Formula(script) => script.scope,
            Self::Effect(script) => script.scope,
        }
    }
}
