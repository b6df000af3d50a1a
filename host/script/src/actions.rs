//! Runs the actions that are due. Those that the batch engine can take go to it many at a time.

use std::borrow::Cow;

use bsm_content::ir::{Action, Schedule};
use bsm_content::{Content, TableId};
use bsm_world::{RowMask, World};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::batch::{Arrangement, Portions, Prepared};
use crate::row::Shared;
use crate::writes::disturbs_trigger;
use crate::{Engine, Run, Runner, Unbatched, due_rows};

/// Arranging takes time with the square of this.
const LONGEST_GROUP: usize = 512;
/// Pulses and empty tables make some dozens of different groups; past this, all are forgotten.
const REMEMBERED_GROUPS: usize = 256;

/// What is worked out once about a game's actions.
#[derive(Debug)]
pub(crate) struct Plans {
    by_action: Vec<Plan>,
    audiences: IndexSet<Audience, FxBuildHasher>,
    /// By the positions of a group's actions.
    arrangements: FxHashMap<Vec<usize>, Arrangement>,
}

#[derive(Debug)]
struct Plan {
    audience: usize,
    /// Whether the trigger is tested again at each row's turn, which counts as work.
    retests: bool,
    /// `None` on the reference engine.
    batched: Option<Result<Prepared, Unbatched>>,
}

/// Actions that agree on this are due on the same rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Audience {
    schedule: Schedule,
    table: TableId,
    retired: bool,
}

/// Actions that wait to run in batches. No row comes or goes meanwhile.
struct Group {
    actions: Vec<usize>,
    /// By audience, once it has been asked for.
    due: Vec<Portions>,
    counts: Vec<Option<usize>>,
}

impl Audience {
    fn due(self, world: &World) -> Option<Cow<'_, RowMask>> {
        due_rows(world, self.schedule, self.table, self.retired)
    }
}

impl Group {
    fn due_count(&mut self, world: &World, plans: &Plans, audience: usize) -> usize {
        *self.counts[audience].get_or_insert_with(|| {
            let due = plans.audiences[audience].due(world).unwrap_or_default();
            self.due[audience] = (&*due).into();
            due.count()
        })
    }
}

impl Runner {
    /// Runs the actions that are due, in order.
    pub fn run_actions(&mut self, world: &mut World) {
        let content = self.content.clone();
        let mut plans = self.plans.take().unwrap_or_else(|| self.plan(&content));
        let audiences = plans.audiences.len();
        let mut group = Group {
            actions: Vec::new(),
            due: (0..audiences).map(|_| Portions::default()).collect(),
            counts: vec![None; audiences],
        };
        for position in 0..plans.by_action.len() {
            let plan = &plans.by_action[position];
            let is_batched = match &plan.batched {
                Some(Ok(prepared)) => match group.due_count(world, &plans, plan.audience) {
                    0 => continue,
                    count => prepared.pays_on(world, count),
                },
                _ if group.counts[plan.audience] == Some(0) => continue,
                _ => false,
            };
            if !is_batched || group.actions.len() == LONGEST_GROUP {
                self.run_group(world, &mut plans, &mut group);
            }
            if is_batched {
                group.actions.push(position);
            } else if self.run_by_row(world, &plans, position) {
                group.counts.fill(None);
            }
        }
        self.run_group(world, &mut plans, &mut group);
        self.plans = Some(plans);
    }

    fn plan(&mut self, content: &Content) -> Plans {
        let mut audiences = IndexSet::default();
        let plan = |action: &Action| {
            let audience =
                Audience { schedule: action.schedule, table: action.effect.scope, retired: action.retired };
            let retests = disturbs_trigger(content, &mut self.shared.analysis, action);
            let batched = self.batcher(&[]).map(|(batcher, _)| {
                let disturbed = Unbatched {
                    span: action.trigger.span,
                    why: "its effect changes what its trigger reads on other rows",
                };
                batcher
                    .prepare(content, Some(action), &action.effect)
                    .and_then(|it| if retests { Err(disturbed) } else { Ok(it) })
            });
            Plan { audience: audiences.insert_full(audience).0, retests, batched }
        };
        let by_action = content.rules.actions.iter().map(plan).collect();
        Plans { by_action, audiences, arrangements: FxHashMap::default() }
    }

    /// If they can't run together, each is tried alone, so that one troublesome action slows only itself.
    fn run_group(&mut self, world: &mut World, plans: &mut Plans, group: &mut Group) {
        if !group.actions.is_empty() && !self.run_batched(world, plans, &group.actions, &group.due) {
            for &position in &group.actions {
                if group.actions.len() == 1 || !self.run_batched(world, plans, &[position], &group.due) {
                    self.run_by_row(world, plans, position);
                    let actor = &self.content.rules.actions[position].actor;
                    let why = "it came near a limit, or added too much to a shared cell";
                    self.shared.ledger.note_unbatched(actor, Unbatched { span: actor.span, why });
                }
            }
        }
        group.actions.clear();
    }

    fn run_batched(
        &mut self,
        world: &mut World,
        plans: &mut Plans,
        positions: &[usize],
        due: &[Portions],
    ) -> bool {
        self.shared.ledger.restart_stopwatch();
        let Some((batcher, terms)) = self.batcher(&[]) else { return false };
        let Plans { by_action, arrangements, .. } = plans;
        let outcome = match arrangements.get(positions) {
            Some(arrangement) => batcher.run(world, arrangement, due, terms),
            None => {
                let plans = positions.iter().map(|&position| &by_action[position]);
                let prepared: Vec<_> = plans
                    .filter_map(|plan| Some((plan.audience, plan.batched.as_ref()?.as_ref().ok()?)))
                    .collect();
                if arrangements.len() == REMEMBERED_GROUPS {
                    arrangements.clear();
                }
                let arrangement =
                    arrangements.entry(positions.to_vec()).or_insert(Arrangement::new(prepared.into_iter()));
                batcher.run(world, arrangement, due, terms)
            }
        };
        let Ok(costs) = outcome else { return false };
        for (&position, cost) in positions.iter().zip(costs) {
            self.shared.ledger.charge_batch(&self.content.rules.actions[position].actor, cost);
        }
        true
    }

    /// Says whether its effect ran.
    fn run_by_row(&mut self, world: &mut World, plans: &Plans, position: usize) -> bool {
        let content = self.content.clone();
        let (action, plan) = (&content.rules.actions[position], &plans.by_action[position]);
        let Some(due) = plans.audiences[plan.audience]
            .due(world)
            .filter(|due| !self.exhausted() && due.chunks().next().is_some())
        else {
            return false;
        };
        let selected = self.select(world, &action.actor, &action.trigger, &[], &due);
        if let Some(Err(why)) = plan.batched {
            self.shared.ledger.note_unbatched(&action.actor, why);
        }
        let (table, taken, mut has_run) = (action.effect.scope, world.now(), false);
        for row in selected.rows() {
            if self.exhausted() {
                break;
            }
            if world.still_exists(table, row, taken) && (action.retired || !world.is_retired(table, row)) {
                let mut run = self.start_last(world, &action.actor, table, row);
                let still_passes = match self.engine {
                    _ if plan.retests => !has_run || self.holds(world, &action.trigger, &mut run),
                    Engine::Interpreter => self.holds_for_free(world, action, &mut run),
                    Engine::Batch | Engine::Portable => true,
                };
                if still_passes {
                    self.execute(world, &action.effect, &mut run);
                    has_run = true;
                }
            }
        }
        has_run
    }

    /// The reference tests every row again, as the language says. Where that is known to give the same answer
    /// it counts no work and no error, so if that knowledge were wrong, the engines would be seen to differ.
    fn holds_for_free(&mut self, world: &World, action: &Action, run: &mut Run) -> bool {
        let Shared { ledger, journal, .. } = &mut self.shared;
        let kept = (ledger.meter, std::mem::take(journal));
        ledger.meter.left = u64::MAX;
        let holds = self.holds(world, &action.trigger, run);
        (self.shared.ledger.meter, self.shared.journal) = kept;
        holds
    }
}
