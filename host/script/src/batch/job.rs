//! Turns a trigger and an effect into jobs, where running them chunk by chunk is as good as row by row.

use bsm_content::ir::{Change, Comparison, Condition, Effect, Operator, Script};
use bsm_content::{Bounds, FieldId, FieldKind, Span, Type};
use bsm_core::Fixed;

use super::lower::{Findings, Lowering, compare};
use super::program::{Cell, Check, Number, PlaceId, Statement};
use super::shared::Guard;
use super::uses::Uses;

/// What a sweep does to each batch.
#[derive(Clone, Debug)]
pub(super) struct Job {
    pub rows: Selection,
    /// Units of `step_work` for each selected row, and for each member visited from one.
    pub row_weight: u64,
    pub visit_weight: u64,
    pub statements: Vec<Statement>,
    pub guard: Option<Guard>,
    /// Whether a second job finishes its effect.
    pub hands_on: bool,
    pub uses: Uses,
    /// See [`Findings::effort`].
    pub effort: usize,
}

impl Job {
    pub fn shared_fields(&self) -> impl Iterator<Item = FieldId> {
        self.uses.0.iter().filter(|(_, used)| used.shares).map(|(field, _)| *field)
    }
}

#[derive(Clone, Debug)]
pub(super) enum Selection {
    /// With its weight.
    Trigger(Check, u64),
    /// The rows and the guard's answers of the action's first job.
    HandedOn,
}

/// Why an effect runs row by row.
#[derive(Clone, Copy, Debug)]
pub struct Unbatched {
    pub span: Span,
    pub why: &'static str,
}

/// One job, or two where additions to shared cells can be split off. Those go row by row in the end, and
/// splitting them off lets the rest of many effects share a sweep.
pub(super) fn jobs(
    mut lowering: Lowering,
    trigger: Option<&Script<Condition>>,
    effect: &Script<Vec<Effect>>,
) -> Result<Vec<Job>, Unbatched> {
    let refuse = |why| Err(Unbatched { span: effect.span, why });
    let mut shared = Vec::new();
    shared_cells(&lowering.statements(&effect.body)?, &mut shared);
    lowering.found = Findings::default();
    let rows = trigger.map_or(Selection::Trigger(Check::Always(true), 0), |it| {
        Selection::Trigger(lowering.check(&it.body), it.weight)
    });

    let counted_in_trigger = lowering.found.counted;
    lowering.guardable.clone_from(&shared);
    let statements = lowering.statements(&effect.body)?;
    let effort = lowering.found.effort(effect.weight + trigger.map_or(0, |it| it.weight));
    let Findings { mut uses, guard, counted, reads_own_write, misses_own_write, .. } = lowering.found;
    for cell in &shared {
        let (used, is_bounded) =
            (uses.of(cell.field), lowering.content.schema[cell.field].bounds != Bounds::NONE);
        used.in_order = is_bounded || guard.as_ref().is_some_and(|guard| guard.cell == *cell);
        let is_alone = shared.iter().filter(|other| other.field == cell.field).count() == 1;
        if used.reads
            || used.writes
            || used.in_order && !is_alone
            || is_bounded && most_additions(&statements, *cell) > 1
        {
            return refuse("a row's result depends on what earlier rows add to a cell that they share");
        }
    }
    if misses_own_write || uses.0.values().any(|used| used.writes && used.reads_others) {
        return refuse("it writes a field that it also reads through a link, an iterator or a stat");
    }

    let whole = Job {
        rows,
        row_weight: effect.weight,
        visit_weight: effect.weight,
        statements,
        guard,
        hands_on: false,
        uses,
        effort,
    };
    let can_split = counted == counted_in_trigger && !reads_own_write;
    let mut jobs = match whole.guard.as_ref().map(|guard| guard.cell).or(shared.first().copied()) {
        Some(cell) if can_split => split(whole, cell),
        _ if whole.guard.is_some() => {
            return refuse(
                "it tests a cell that earlier rows add to, and also iterates, draws or reads its own writes",
            );
        }
        _ => vec![whole],
    };
    jobs.iter_mut().flat_map(|job| &mut job.statements).for_each(merge_branches);
    Ok(jobs)
}

/// Makes one change of an `if` with an `else`, where each branch only changes the same cell in the same way.
fn merge_branches(statement: &mut Statement) {
    let Statement::If(branches) = statement else { return };
    branches.iter_mut().flat_map(|(_, body)| body).for_each(merge_branches);
    let (mut merged, mut choices) = (None, Vec::new());
    for (limit, body) in &*branches {
        let (cell, bounds, operator, value) = match &body[..] {
            [Statement::Write(field, bounds, operator, value)] => {
                (Cell { place: PlaceId::OWN, field: *field }, *bounds, *operator, value)
            }
            [Statement::Share(cell, operator, value)] => (*cell, Bounds::NONE, *operator, value),
            _ => return,
        };
        let (operator, value) = match (operator, value) {
            (Operator::Subtract, &Number::Literal(it)) if it != Fixed::MIN => {
                (Operator::Add, Number::Literal(-it))
            }
            _ => (operator, value.clone()),
        };
        if *merged.get_or_insert((cell, bounds, operator)) != (cell, bounds, operator) {
            return;
        }
        choices.push((limit.clone(), value));
    }
    if let (Some((cell, bounds, operator)), Some((Check::Always(true), _))) = (merged, choices.last()) {
        *statement = match cell.place {
            PlaceId::OWN => Statement::Write(cell.field, bounds, operator, Number::Choice(choices)),
            _ => Statement::Share(cell, operator, Number::Choice(choices)),
        };
    }
}

fn split(whole: Job, cell: Cell) -> Vec<Job> {
    let is_shared = |statement: &Statement| matches!(statement, Statement::Share(to, ..) if *to == cell);
    let rest = only(&whole.statements, &|statement| !is_shared(statement));
    if rest.is_empty() {
        return vec![whole];
    }
    let mut first = Job { statements: only(&whole.statements, &is_shared), hands_on: true, ..whole.clone() };
    let mut second = Job { rows: Selection::HandedOn, row_weight: 0, statements: rest, guard: None, ..whole };
    let mut others = Vec::new();
    shared_cells(&second.statements, &mut others);
    if !others.iter().any(|other| other.field == cell.field) {
        second.uses.0.remove(&cell.field);
    }
    first.uses.0.retain(|&field, used| used.reads || field == cell.field);
    first.uses.0.values_mut().for_each(|used| used.writes = false);
    vec![first, second]
}

fn only(statements: &[Statement], wanted: &impl Fn(&Statement) -> bool) -> Vec<Statement> {
    let kept = statements.iter().filter_map(|statement| match statement {
        Statement::If(branches) => {
            let branches: Vec<_> =
                branches.iter().map(|(limit, body)| (limit.clone(), only(body, wanted))).collect();
            branches.iter().any(|(_, body)| !body.is_empty()).then_some(Statement::If(branches))
        }
        _ => wanted(statement).then(|| statement.clone()),
    });
    kept.collect()
}

fn shared_cells(statements: &[Statement], cells: &mut Vec<Cell>) {
    for statement in statements {
        match statement {
            Statement::Share(cell, ..) if !cells.contains(cell) => cells.push(*cell),
            Statement::If(branches) => branches.iter().for_each(|(_, body)| shared_cells(body, cells)),
            _ => {}
        }
    }
}

/// How often one row can add to the cell.
fn most_additions(statements: &[Statement], cell: Cell) -> usize {
    let additions = statements.iter().map(|statement| match statement {
        Statement::Share(to, ..) => (*to == cell).into(),
        Statement::If(branches) => {
            branches.iter().map(|(_, body)| most_additions(body, cell)).max().unwrap_or(0)
        }
        _ => 0,
    });
    additions.sum()
}

impl Lowering<'_> {
    fn statements(&mut self, effects: &[Effect]) -> Result<Vec<Statement>, Unbatched> {
        let mut lowered = Vec::new();
        for effect in effects {
            let refuse = |why| Err(Unbatched { span: effect.span, why });
            match &effect.kind {
                Change::Write(field, operator, value) => {
                    let (value, place, declared) =
                        (self.number(value), self.this(), &self.content.schema[*field]);
                    let used = self.found.uses.of(*field);
                    if place == PlaceId::OWN {
                        used.writes = true;
                        lowered.push(match declared.kind {
                            FieldKind::Value(Type::Bool) => Statement::SetFlag(
                                *field,
                                compare(value, Comparison::NotEqual, Number::Literal(Fixed::ZERO)),
                            ),
                            _ => Statement::Write(*field, declared.bounds, *operator, value),
                        });
                    } else if matches!(operator, Operator::Add | Operator::Subtract) {
                        used.shares = true;
                        lowered.push(Statement::Share(Cell { place, field: *field }, *operator, value));
                    } else {
                        return refuse("it changes another row by more than adding or subtracting");
                    }
                }
                Change::In(path, body) => {
                    let counted = self.found.counted;
                    let (exists, (place, body)) = self.within(path, |it| (it.this(), it.statements(body)));
                    let body = body?;
                    // What is added to an empty place is lost anyway.
                    let only_adds =
                        body.iter().all(|it| matches!(it, Statement::Share(cell, ..) if cell.place == place));
                    if matches!(exists, Check::Always(true)) || only_adds && self.found.counted == counted {
                        lowered.extend(body);
                    } else {
                        lowered.push(Statement::If(vec![(exists, body)]));
                    }
                }
                Change::If(branches) => {
                    let branches = self.branches(branches, |it, body| it.statements(body));
                    let branches = branches.into_iter().map(|(limit, body)| Ok((limit, body?)));
                    lowered.push(Statement::If(branches.collect::<Result<_, _>>()?));
                }
                Change::Labelled(_, body) => lowered.extend(self.statements(body)?),
                Change::Visit(_) | Change::While(_) => return refuse("it loops"),
                Change::Chance(chance, body) if let Some(actor) = self.drawer => {
                    self.found.counted += 1;
                    let drawn = Check::Chance(Box::new((actor.clone(), self.number(chance))));
                    lowered.push(Statement::If(vec![(drawn, self.statements(body)?)]));
                }
                Change::Chance(..) | Change::RandomList(_) | Change::SaveDrawn(..) => {
                    return refuse("it draws");
                }
                Change::With(..) | Change::Record(..) => {
                    return refuse("it calls an effect with `args`, or a record's");
                }
                _ => return refuse("it changes more than numbers, dates and `bool`s"),
            }
        }
        Ok(lowered)
    }
}
