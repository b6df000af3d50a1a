//! The interface `context`: time, draws and the log.

use bsm_content::limits::MAX_VARIABLES;
use bsm_core::{Calendar, Counter};

use super::wire::{self, Time};
use super::{Interface, Span, Value, shortened};
use crate::call::Call;
use crate::fault::{Fault, Outcome};
use crate::fuel;

pub(super) fn link(mut interface: Interface) -> wasmtime::Result<()> {
    interface.function("now", now)?;
    interface.function("draw", draw)?;
    interface.function("given", given)?;
    interface.procedure("log", log)?;
    interface.procedure("fail", |_, (message,): (String,)| Err(Fault::Reported(shortened(&message))))
}

fn now(call: &mut Call, (): ()) -> Outcome<Time> {
    let time = call.world.time();
    let calendar = match call.content.settings.calendar {
        Calendar::Days365 => wire::Calendar::Days365,
        Calendar::Gregorian => wire::Calendar::Gregorian,
    };
    Ok(Time { calendar, start: time.start.0, previous: time.previous.0, date: time.date.0, step: time.step })
}

fn draw(call: &mut Call, (spans, number): (Vec<Span>, u32)) -> Outcome<Vec<u64>> {
    let (rows, step) = (call.pay_for(&spans, fuel::LOOKUP)?, call.world.time().step);
    let draws = rows.iter().map(|row| call.stream.draw(Counter { step, row, run: 0, number }).0);
    Ok(draws.flat_map(|bits| [(bits >> 64) as u64, bits as u64]).collect())
}

fn given(call: &mut Call, (names,): (Vec<String>,)) -> Outcome<Vec<Value>> {
    if names.len() > MAX_VARIABLES {
        return Err(Fault::BadArgument(format!("nothing is given more than {MAX_VARIABLES} values")));
    }
    let (_, slots) = call.entry().role.subject(&call.content.rules).unzip();
    let value = |name: &String| {
        let found = slots.iter().flatten().zip(&call.given).find(|(slot, _)| slot.name == name);
        found.map_or(Value::Empty, |(_, value)| value.clone())
    };
    Ok(names.iter().map(value).collect())
}

fn log(call: &mut Call, (line,): (String,)) -> Outcome {
    let limit = call.content.settings.limits.guest_log;
    call.logged += line.len() as u64 + 1;
    if call.logged > limit {
        return Err(Fault::Log(limit));
    }
    let mod_id = &call.content.rules.guests[call.entry().guest].mod_id;
    call.runner.journal_mut().log(&call.world, mod_id, &line);
    Ok(())
}
