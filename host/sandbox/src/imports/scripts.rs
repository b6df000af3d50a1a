//! The interface `scripts`: runs named scripts, and queues events and hooks.
//!
//! Rows in ascending order go to the runner as one pass, and any others one by one, to the same result.

use bsm_content::ir::{
    Actor, ActorKind, CallTarget, GuestCall, GuestEntry, Parameter, Routine, Scalar, Script, Slot,
};
use bsm_content::limits::{MAX_VARIABLES, MAX_WORD_SIZE};
use bsm_content::{Bounds, Content, Name, TableId, Text};
use bsm_core::TimeUnit;
use bsm_script::{Run, Runner};
use bsm_world::{Datum, Handle, Pending, Queue, Row, World};

use super::wire::Kind;
use super::{Interface, Rows, Span, Value, handled, opened};
use crate::call::Call;
use crate::fault::{Fault, Outcome};
use crate::fuel;

pub(super) fn link(mut interface: Interface) -> wasmtime::Result<()> {
    interface.function("open", open)?;
    interface.function("test", test)?;
    interface.function("evaluate", evaluate)?;
    interface.procedure("execute", execute)?;
    interface.procedure("trigger", trigger)?;
    interface.procedure("raise", raise)
}

type Request = (u32, Vec<Span>, Vec<Value>);

fn open(call: &mut Call, (kind, name): (Kind, String)) -> Outcome<u32> {
    let (content, calls) = (&call.content, &call.grant.entry(&call.content).calls);
    call.tank.burn(calls.len() as u64 * fuel::ROW)?;
    let (name, passed) = name
        .strip_suffix(')')
        .and_then(|it| it.split_once('('))
        .map_or((&*name, None), |it| (it.0, Some(it.1)));
    let find = |(table, name): (&str, &str)| {
        let table = content.schema.table(table)?;
        calls
            .iter()
            .position(|it| it.name == name && kind_of(it) == kind && it.target.scope(&content.rules) == table)
    };
    let handle = opened(name.split_once('.').and_then(find), name, "calls")?;
    if let Some(passed) = passed {
        let names = passed.split_terminator(',').take(MAX_VARIABLES + 1);
        call.passed
            .insert(handle, names.map(|it| it[..it.floor_char_boundary(MAX_WORD_SIZE)].into()).collect());
    }
    Ok(handle)
}

fn kind_of(callee: &GuestCall) -> Kind {
    match callee.target {
        CallTarget::Script(Routine::Condition(_), _) => Kind::Condition,
        CallTarget::Script(Routine::Formula(_), _) => Kind::Formula,
        CallTarget::Script(Routine::Effect(_), _) => Kind::Effect,
        CallTarget::Event(_) => Kind::Event,
        CallTarget::Hook(_) => Kind::Hook,
    }
}

fn callee<'a>(call: &Call, content: &'a Content, handle: u32) -> Outcome<&'a GuestCall> {
    handled(&call.grant.entry(content).calls, handle, "script")
}

fn mistaken<T>(callee: &GuestCall, wanted: &str) -> Outcome<T> {
    Err(Fault::BadArgument(format!("`{}` is not {wanted}", callee.name)))
}

fn arguments(call: &Call, handle: u32, parameters: &[Parameter], values: Vec<Value>) -> Outcome<Vec<Datum>> {
    let slots = Vec::from_iter(parameters.iter().map(|it| (&it.slot, it.bounds)));
    let or_default = |(datum, parameter): (Option<Datum>, &Parameter)| match datum {
        None if parameter.required => {
            let script = call.script_name(handle);
            Err(Fault::BadArgument(format!("`{script}` now needs `{}` too", parameter.slot.name)))
        }
        _ => Ok(datum.unwrap_or_else(|| call.world.default_of(parameter))),
    };
    call.data(handle, &slots, values)?.into_iter().zip(parameters).map(or_default).collect()
}

fn given(mut run: Run, arguments: &[Datum]) -> Run {
    run.arguments = arguments.to_vec();
    run
}

/// Effects draw from streams of their own, apart from the guest's and from one another's.
pub(super) fn effects_actor(entry: &GuestEntry, effect: &str) -> Actor {
    let key = Name::from(format!("{}/{effect}", entry.actor.key));
    Actor { kind: ActorKind::GuestEffect, key, span: entry.actor.span }
}

fn test(call: &mut Call, (handle, spans, values): Request) -> Outcome<Vec<bool>> {
    let content = call.content.clone();
    let callee = callee(call, &content, handle)?;
    let CallTarget::Script(Routine::Condition(script), parameters) = &callee.target else {
        return mistaken(callee, "a condition");
    };
    let (rows, arguments) =
        (call.rows(script.scope, &spans, 0)?, arguments(call, handle, parameters, values)?);
    call.with_runner(|runner, world, entry| {
        if let Some(mask) = rows.as_mask() {
            let passing = runner.select(world, &entry.actor, script, &arguments, &mask);
            return rows.iter().map(|row| passing.contains(row)).collect();
        }
        let holds = |row| {
            let mut run = given(runner.start_last(world, &entry.actor, script.scope, row), &arguments);
            runner.holds(world, script, &mut run)
        };
        rows.iter().map(holds).collect()
    })
}

fn evaluate(call: &mut Call, (handle, spans, given): Request) -> Outcome<Vec<i64>> {
    let content = call.content.clone();
    let callee = callee(call, &content, handle)?;
    let CallTarget::Script(Routine::Formula(script), parameters) = &callee.target else {
        return mistaken(callee, "a formula");
    };
    let (rows, arguments) =
        (call.rows(script.scope, &spans, 0)?, arguments(call, handle, parameters, given)?);
    values(call, script, &arguments, rows)
}

pub(super) fn values(
    call: &mut Call,
    script: &Script<Scalar>,
    arguments: &[Datum],
    rows: Rows,
) -> Outcome<Vec<i64>> {
    call.with_runner(|runner, world, entry| {
        if let Some(mask) = rows.as_mask() {
            let values = runner.values(world, &entry.actor, script, arguments, &mask);
            return values.into_iter().map(|value| value.raw()).collect();
        }
        let value = |row| {
            let mut run = given(runner.start_last(world, &entry.actor, script.scope, row), arguments);
            runner.value(world, script, &mut run).raw()
        };
        rows.iter().map(value).collect()
    })
}

fn execute(call: &mut Call, (handle, spans, values): Request) -> Outcome {
    let content = call.content.clone();
    let callee = callee(call, &content, handle)?;
    let CallTarget::Script(Routine::Effect(script), parameters) = &callee.target else {
        return mistaken(callee, "an effect");
    };
    let (rows, arguments) =
        (call.rows(script.scope, &spans, 0)?, arguments(call, handle, parameters, values)?);
    call.with_runner(|runner, world, entry| {
        let actor = effects_actor(entry, &callee.name);
        match rows.as_mask() {
            Some(mask) => runner.execute_on(world, &actor, script, &arguments, &mask),
            None => in_turn(runner, world, &actor, script.scope, rows, |runner, world, run| {
                runner.execute(world, script, &mut given(run, &arguments))
            }),
        }
    })
}

/// Starts a run on each row that still exists at its turn.
pub(super) fn in_turn(
    runner: &mut Runner,
    world: &mut World,
    actor: &Actor,
    table: TableId,
    rows: Rows,
    change: impl Fn(&mut Runner, &mut World, Run),
) {
    let taken = world.now();
    for row in rows.iter() {
        if world.still_exists(table, row, taken) {
            let run = runner.start(world, actor, table, row);
            change(runner, world, run);
        }
    }
}

fn trigger(call: &mut Call, (handle, spans, values, days): (u32, Vec<Span>, Vec<Value>, u32)) -> Outcome {
    let content = call.content.clone();
    let callee = callee(call, &content, handle)?;
    let CallTarget::Event(id) = callee.target else { return mistaken(callee, "an event") };
    let event = &content.rules.events[id.index()];
    let scopes = scopes(call, handle, &event.saved[..event.passed], values)?;
    enqueue(call, (Queue::Events, days), event.scope, &spans, |on| Pending::event(id, on, scopes.clone()))
}

fn raise(call: &mut Call, (handle, spans, values): Request) -> Outcome {
    let content = call.content.clone();
    let callee = callee(call, &content, handle)?;
    let CallTarget::Hook(id) = callee.target else { return mistaken(callee, "a hook") };
    let hook = &content.rules.hooks[id.index()];
    let scopes = scopes(call, handle, &hook.scopes, values)?;
    enqueue(call, (Queue::Hooks, 0), hook.scope, &spans, |on| Pending::hook(id, on, scopes.clone()))
}

/// What waits in a queue is outside `limits.cells`, so its text is held as short as a script's.
fn scopes(call: &Call, handle: u32, slots: &[Slot], values: Vec<Value>) -> Outcome<Vec<Datum>> {
    let slots = Vec::from_iter(slots.iter().map(|slot| (slot, Bounds::NONE)));
    let scopes =
        Vec::from_iter(call.data(handle, &slots, values)?.into_iter().map(Option::unwrap_or_default));
    if scopes
        .iter()
        .any(|scope| matches!(scope, Datum::Text(text) if text.cells() > Text::MAX_COMPOSED_CELLS))
    {
        let most = Text::MAX_COMPOSED_CELLS * 8;
        return Err(Fault::BadArgument(format!("it passed a text of more than {most} bytes as a scope")));
    }
    Ok(scopes)
}

fn enqueue(
    call: &mut Call,
    (queue, days): (Queue, u32),
    table: TableId,
    spans: &[Span],
    pending: impl Fn(Handle) -> Pending,
) -> Outcome {
    let due = call.content.settings.calendar.add(call.world.time().date, days.into(), TimeUnit::Days);
    let add = |row: Row, world: &mut World| world.enqueue(queue, due, pending(world.handle(table, row)));
    Ok(call.rows(table, spans, fuel::RESHAPING)?.iter().try_for_each(|row| add(row, &mut call.world))?)
}
