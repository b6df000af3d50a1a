//! Earlier states of a campaign, from which any value can be charted after the fact.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use bsm_content::ir::{Actor, Reading};
use bsm_content::{Span, TableId};
use bsm_core::Fixed;
use bsm_script::Nested;
use bsm_world::{Datum, Row, World};

use super::{Chart, ChartLine, Interface, Scopes};
use crate::simulation::write_local;

/// States that are kept, fewer where they would hold more than `MAX_CELLS` together.
const MAX_STATES: u64 = 128;
const MIN_STATES: u64 = 4;
const MAX_CELLS: u64 = 32_000_000;
/// Values that are remembered for each state.
const MAX_REMEMBERED: usize = 1_000;

/// States at even intervals. When it is full, it drops every other one and doubles the interval.
/// A clone is cheap.
#[derive(Clone, Debug, Default)]
pub struct History {
    states: Vec<Arc<State>>,
    doublings: u32,
}

#[derive(Debug)]
struct State {
    world: World,
    remembered: Mutex<BTreeMap<Question, Option<Fixed>>>,
}

/// A script, its rows, and what `local` held.
type Question = (Span, Vec<(TableId, Row)>, String);

impl History {
    /// Call it after each step.
    pub fn note(&mut self, world: &World) {
        let last = self.states.last().map(|state| state.world.time().step);
        if last.is_some_and(|last| u64::from(world.time().step) < u64::from(last) + (1 << self.doublings)) {
            return;
        }
        self.states.push(Arc::new(State { world: world.clone(), remembered: Mutex::default() }));
        if self.states.len() as u64 > (MAX_CELLS / world.cells().max(1)).clamp(MIN_STATES, MAX_STATES) {
            self.states = self.states.iter().step_by(2).cloned().collect();
            self.doublings += 1;
        }
    }
}

impl Interface {
    /// A chart with its dates, and no lines yet.
    pub(super) fn empty_chart(&self) -> Chart {
        let earlier = self.earlier();
        let times = earlier.iter().map(|state| &state.world).chain([self.world()]).map(World::time);
        let calendar = self.content().settings.calendar;
        let (dates, steps) = times.map(|time| (calendar.civil(time.date).to_string(), time.step)).unzip();
        Chart { dates, steps, lines: Vec::new() }
    }

    pub(super) fn chart_line(
        &mut self,
        actor: &Actor,
        scopes: Scopes,
        reading: &Reading,
        text: String,
    ) -> ChartLine {
        let question = (reading.script.span, scopes.to_vec(), format!("{:?}", self.locals()));
        let mut values = Vec::new();
        for state in self.earlier() {
            let mut remembered = state.remembered.lock().unwrap_or_else(PoisonError::into_inner);
            let known = remembered.get(&question).copied();
            if known.is_none() && !self.is_spent() {
                if remembered.len() >= MAX_REMEMBERED {
                    remembered.clear();
                }
                remembered.insert(question.clone(), self.value_then(&state.world, actor, scopes, reading));
            }
            values.push(remembered.get(&question).copied().flatten());
        }
        values.push(number(self.at(actor, scopes).datum(&reading.script)));
        let values = values.into_iter().map(|value| value.map(|it| it.to_string())).collect();
        ChartLine { text, format: reading.format, row: None, values }
    }

    fn earlier(&self) -> Vec<Arc<State>> {
        let today = self.world().time().step;
        self.history.states.iter().filter(|state| state.world.time().step < today).cloned().collect()
    }

    /// The world is as it was then, and `local` as it is now.
    fn value_then(
        &mut self,
        then: &World,
        actor: &Actor,
        scopes: Scopes,
        reading: &Reading,
    ) -> Option<Fixed> {
        let was_there = |&(table, row): &(TableId, Row)| {
            then.exists(table, row) && self.world().still_exists(table, row, then.now())
        };
        if !scopes.iter().all(was_there) {
            return None;
        }
        let mut world = then.clone();
        for (name, datum) in self.local_data() {
            write_local(&mut world, &name, datum);
        }
        number(Nested { runner: &mut self.runner, world: &world, actor, scopes }.datum(&reading.script))
    }
}

fn number(datum: Datum) -> Option<Fixed> {
    if let Datum::Scalar(value) = datum { Some(value) } else { None }
}
