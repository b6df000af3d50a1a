//! The way in: loads the guests of a game, and calls them.

use std::mem;
use std::sync::Arc;

use bsm_content::ir::{Guest, GuestEntry, Role};
use bsm_content::{Code, Content, Diagnostic, Limits, Report};
use bsm_core::Stream;
use bsm_script::Runner;
use bsm_world::{Datum, Row, World};
use wasmtime::component::{ComponentExportIndex, InstancePre, Linker, TypedFunc};
use wasmtime::{Store, error::Context};

use crate::call::{Call, Grant};
use crate::engine::Engine;
use crate::fault::{Fatal, Fault, Outcome};
use crate::fuel::{self, Tank};
use crate::imports::{self, MAX_REQUEST, Value};
use crate::inspect::{Shape, inspect};
use crate::limiter::Limiter;
use crate::rewrite::rewrite;
use crate::{cache, contract};

/// The compiled guests of one game. It holds no state, so any number of worlds and threads can share it.
pub struct Sandbox {
    content: Arc<Content>,
    /// `None` for a game without Wasm.
    engine: Option<Engine>,
    /// By guest.
    guests: Vec<Compiled>,
    /// By entry.
    grants: Vec<Arc<Grant>>,
}

/// What a command or a hook runs on.
#[derive(Clone, Debug)]
pub struct Subject {
    pub row: Row,
    /// Its arguments or scopes, in declared order.
    pub values: Vec<Datum>,
}

struct Compiled {
    instance: InstancePre<Call>,
    run: ComponentExportIndex,
}

type RunFunction<'a> = TypedFunc<(&'a str, &'a [Value]), ()>;

impl Sandbox {
    /// Checks and compiles every guest. None of their code runs.
    pub fn load(content: &Arc<Content>) -> Result<Self, Report> {
        let rules = &content.rules;
        let grants =
            (0..rules.guest_entries.len()).map(|entry| Arc::new(Grant::new(content, entry))).collect();
        let mut sandbox = Self { content: content.clone(), engine: None, guests: Vec::new(), grants };
        let Some(first) = rules.guests.first() else { return Ok(sandbox) };

        let report = |diagnostics| Report { sources: content.sources.clone(), diagnostics };
        let limits = &content.settings.limits;
        let shapes: Vec<_> = rules.guests.iter().map(|guest| inspect(&guest.bytes, limits)).collect();
        let largest_frame = shapes.iter().flatten().flat_map(|shape| &shape.frames).max();
        let (linker, engine) = Engine::new(limits, largest_frame.copied().unwrap_or(0))
            .and_then(|engine| Ok((imports::linker(&engine.wasmtime)?, engine)))
            .map_err(|error| {
                report(vec![refusal(first, &format!("this machine has no room for it: {error:#}"))])
            })?;
        let mut refusals = Vec::new();
        for (guest, shape) in rules.guests.iter().zip(shapes) {
            let shape = shape.map_err(|refusal| refusal.to_string());
            match shape.and_then(|shape| Compiled::new(&linker, &guest.bytes, &shape, limits)) {
                Ok(compiled) => sandbox.guests.push(compiled),
                Err(why) => refusals.push(refusal(guest, &why)),
            }
        }
        sandbox.engine = Some(engine);
        if refusals.is_empty() { Ok(sandbox) } else { Err(report(refusals)) }
    }

    /// Runs one of this game's `guest_entries` on a fresh instance.
    ///
    /// If the guest fails, the world is as it was, and the error is in the runner's journal.
    pub fn call(
        &self,
        entry: &GuestEntry,
        world: &mut World,
        runner: &mut Runner,
        subject: Option<Subject>,
    ) -> Result<(), Fatal> {
        let (rules, limits) = (&self.content.rules, &self.content.settings.limits);
        let (Some(engine), Some(position)) = (&self.engine, rules.guest_entries.element_offset(entry)) else {
            panic!("`{}` is an entry of other content", entry.actor.key);
        };
        if runner.exhausted() {
            return Ok(());
        }
        let values = subject.iter().flat_map(|it| {
            std::iter::once(Value::Row(it.row)).chain(it.values.iter().map(|datum| Value::of(datum, world)))
        });
        let values: Vec<Value> = values.collect();
        let call = Call {
            content: self.content.clone(),
            grant: self.grants[position].clone(),
            stream: stream(entry, world, runner, subject.map(|it| it.row)),
            tank: Tank::new(limits.guest_fuel, runner),
            limiter: Limiter::new(limits.guest_memory),
            given: values.iter().skip(1).cloned().collect(),
            passed: Default::default(),
            logged: 0,
            // The guest works on the original, which the runner's caches know, and the copy stays behind.
            world: mem::replace(world, world.clone()),
            runner: mem::replace(runner, Runner::new(self.content.clone(), Default::default())),
        };
        let guest = &rules.guests[entry.guest];
        let (outcome, mut call) = engine.enter(|| {
            let mut store = Store::new(&engine.wasmtime, call);
            (self.guests[entry.guest].run(&mut store, guest, &entry.name, &values), store.into_data())
        });
        *runner = call.runner;

        match &outcome {
            Err(fault) if !fault.has_exact_fuel() => call.tank.forfeit(runner, &entry.actor),
            _ => call.tank.settle(runner, &entry.actor),
        }
        match outcome {
            Ok(()) => *world = call.world,
            Err(Fault::Machine(cause)) => return Err(Fatal { mod_id: guest.mod_id.to_string(), cause }),
            // The step tells of that once, when it ends.
            Err(Fault::Fuel) if runner.exhausted() => {}
            Err(fault) => {
                let role = if matches!(entry.role, Role::System(_)) { "system" } else { "handler" };
                let message =
                    format!("{role} `{}` of mod `{}` was rolled back: {fault}", entry.name, guest.mod_id);
                runner
                    .journal_mut()
                    .varying_error(world, Diagnostic::new(Code::GuestFailed, entry.actor.span, message));
            }
        }
        Ok(())
    }
}

impl std::fmt::Debug for Sandbox {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Sandbox").field("guests", &self.guests.len()).finish_non_exhaustive()
    }
}

fn refusal(guest: &Guest, why: &str) -> Diagnostic {
    Diagnostic::new(
        Code::BadGuest,
        guest.span,
        format!("the Wasm of mod `{}` is refused: {why}", guest.mod_id),
    )
}

/// A handler may run many times in a step, so each run has a stream of its own, which it draws.
fn stream(entry: &GuestEntry, world: &World, runner: &mut Runner, row: Option<Row>) -> Stream {
    let Some(((table, _), row)) = entry.role.subject(&world.content().rules).zip(row) else {
        return runner.stream(world, &entry.actor);
    };
    let mut run = runner.start(world, &entry.actor, table, row);
    Stream(runner.draw(world, &mut run).0 as u64)
}

impl Compiled {
    fn new(linker: &Linker<Call>, module: &[u8], shape: &Shape, limits: &Limits) -> Result<Self, String> {
        let module = rewrite(module, shape, limits.guest_stack).map_err(|error| error.to_string())?;
        let component = contract::component(module)?;
        let compile = || {
            let component = cache::compile(linker.engine(), &component)?;
            let entry = component.get_export_index(None, contract::interface("entry"));
            let run = component.get_export_index(entry.as_ref(), "run").context("it has no `run`")?;
            wasmtime::error::Ok(Self { instance: linker.instantiate_pre(&component)?, run })
        };
        compile().map_err(|error| format!("it could not be compiled: {error:#}"))
    }

    fn run(&self, store: &mut Store<Call>, guest: &Guest, name: &str, subject: &[Value]) -> Outcome {
        let call = store.data_mut();
        call.tank.burn(fuel::INSTANCE + guest.bytes.len() as u64 / fuel::BYTES_HELD)?;
        let run = self.instantiate(store).map_err(|error| match error.is::<wasmtime::Trap>() {
            true => Fault::from(error),
            false => Fault::Machine(format!("{error:#}")),
        })?;
        store.set_fuel(store.data().tank.left)?;
        run.call(&mut *store, (name, subject))?;
        let left = store.get_fuel()?;
        store.data_mut().take_fuel(left)
    }

    fn instantiate<'a>(&self, store: &mut Store<Call>) -> wasmtime::Result<RunFunction<'a>> {
        store.limiter(|call| &mut call.limiter);
        // Wasmtime counts a request in the host's own sizes, so its limit must lie above the exact one.
        store.set_hostcall_fuel(4 * MAX_REQUEST as usize);
        // What this uses differs between machines, so it is not counted. None of the guest's code runs.
        store.set_fuel(u64::MAX)?;
        self.instance.instantiate(&mut *store)?.get_typed_func(store, self.run)
    }
}
