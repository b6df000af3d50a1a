//! Which rows a pulse reaches in a step.

use std::borrow::Cow;
use std::iter::successors;

use bsm_content::TableId;
use bsm_content::ir::Schedule;
use bsm_core::{Date, Pulse};
use bsm_world::{CHUNK, Row, RowMask, World};

/// The rows whose day this step reached or passed; `None` if it is nobody's.
pub fn due_rows(
    world: &World,
    schedule: Schedule,
    table: TableId,
    retired: bool,
) -> Option<Cow<'_, RowMask>> {
    let (calendar, time) = (world.content().settings.calendar, world.time());
    let pulse_day = |date: Date| calendar.period(schedule.pulse, time.start, date).0;
    let (rows, first_day, last_day) = (world.rows(table, retired), time.previous.0 + 1, time.date.0);
    let latest = pulse_day(time.date);
    if !schedule.spread {
        return (latest >= first_day).then_some(Cow::Borrowed(rows));
    }
    // A row's day comes `row % days` after the pulse's own, where `days` is the shortest period.
    let days = match schedule.pulse {
        Pulse::Daily => 1,
        Pulse::Weekly => 7,
        Pulse::Monthly => 28,
        Pulse::Quarterly => 90,
        Pulse::Yearly => 365,
    };
    let pulses = successors(Some(latest), |&day| (day > first_day).then(|| pulse_day(Date(day - 1))));
    let mut due = RowMask::default();
    for delay in pulses.flat_map(|day| (first_day - day).max(0)..(last_day - day + 1).min(days as i32)) {
        for (chunk, present) in rows.chunks() {
            let first = (delay as usize + days - chunk * CHUNK % days) % days;
            for lane in (first..CHUNK).step_by(days).filter(|&lane| present.contains(lane)) {
                due.set((chunk * CHUNK + lane) as Row, true);
            }
        }
    }
    (!due.0.is_empty()).then_some(Cow::Owned(due))
}
