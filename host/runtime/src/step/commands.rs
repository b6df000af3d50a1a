//! Orders from players, and the commands that rows without a player send.

use bsm_content::ir::{
    Command, CommandId, Parameter, Role, RowName, WrittenArgument, WrittenOrder, WrittenOrderKind,
};
use bsm_content::{TableId, TableKind, Type};
use bsm_core::{Date, Fixed};
use bsm_sandbox::Fatal;
use bsm_script::due_rows;
use bsm_world::{Datum, PlayerId, Row, World};

use super::Step;
use crate::{Order, Refusal};

/// The row that a name stands for today.
pub(crate) fn find_row(world: &World, name: RowName) -> Option<Row> {
    world.content().schema.tables.get(name.table().index())?;
    match name {
        RowName::Key(table, key) => world.named(table, key),
        RowName::Slot(table, row) => world.exists(table, row).then_some(row),
    }
}

/// An order may come from anywhere, so each value is held to its declaration here.
pub(crate) fn arguments(
    world: &World,
    command: &Command,
    given: &[WrittenArgument],
) -> Result<Vec<Datum>, Refusal> {
    let calendar = world.content().settings.calendar;
    let fitted = |(given, declared): (&WrittenArgument, &Parameter)| match (given, declared.slot.of) {
        (&WrittenArgument::Scalar(value), Type::Fixed | Type::Int) => {
            Some(Datum::Scalar(declared.bounds.fit(value)))
        }
        (&WrittenArgument::Scalar(value), Type::Bool) => Some(Datum::Scalar((value != Fixed::ZERO).into())),
        (&WrittenArgument::Scalar(value), Type::Date) => {
            let date = value.clamp(Date(0).into(), calendar.last_day().into());
            Some(Datum::Scalar(date.trunc()))
        }
        (WrittenArgument::Text(text), Type::Text | Type::Loc) => Some(Datum::Text(text.clone())),
        (WrittenArgument::Row(name), Type::Link(table)) if name.is_none_or(|name| name.table() == table) => {
            let row = name.and_then(|name| find_row(world, name));
            Some(row.map_or(Datum::Empty, |row| Datum::Row(world.handle(table, row))))
        }
        _ => None,
    };
    if given.len() != command.arguments.len() {
        return Err(Refusal::Malformed);
    }
    let mut values = Vec::with_capacity(given.len());
    for pair in given.iter().zip(&command.arguments) {
        values.push(fitted(pair).ok_or(Refusal::Malformed)?);
    }
    Ok(values)
}

impl<'a> Step<'a> {
    /// Changes of control come first. Then each player's orders in turn, and last those of no player.
    pub(super) fn orders(&mut self, orders: &[Order]) -> Result<Vec<Result<(), Refusal>>, Fatal> {
        let (mut outcomes, mut sent) = (vec![Ok(()); orders.len()], Vec::new());
        for (position, order) in orders.iter().enumerate() {
            match order {
                Order::Control(player, row) => outcomes[position] = self.control(*player, *row),
                Order::Send(order) => sent.push((position, order)),
            }
        }
        let player = |by: RowName| self.world.player_of(by.table(), find_row(self.world, by)?);
        sent.sort_by_cached_key(|(_, order)| player(order.by).map_or(u64::MAX, |player| player.0.into()));
        for (position, order) in sent {
            outcomes[position] = self.order(order)?;
        }
        Ok(outcomes)
    }

    pub fn control(&mut self, player: PlayerId, name: Option<RowName>) -> Result<(), Refusal> {
        let row = name.map(|name| self.sender(name)).transpose()?;
        self.world.control(player, row).then_some(()).ok_or(Refusal::Taken)
    }

    fn sender(&self, name: RowName) -> Result<(TableId, Row), Refusal> {
        let (table, row) = (name.table(), find_row(self.world, name).ok_or(Refusal::NoRow)?);
        match self.world.content().schema[table].kind {
            TableKind::State if self.world.is_retired(table, row) => Err(Refusal::Retired),
            TableKind::State | TableKind::Global => Ok((table, row)),
            _ => Err(Refusal::Malformed),
        }
    }

    pub fn order(&mut self, order: &WrittenOrder) -> Result<Result<(), Refusal>, Fatal> {
        match &order.kind {
            // A retired row may still answer what was put to it.
            WrittenOrderKind::Choose(option) => {
                let row = find_row(self.world, order.by).ok_or(Refusal::NoRow);
                Ok(row.and_then(|row| self.answer(order.by.table(), row, option)))
            }
            WrittenOrderKind::Command(id, given) => match self.allowed(order.by, *id, given) {
                Ok((row, arguments)) => self.carry_out(*id, row, arguments).map(Ok),
                Err(refusal) => Ok(Err(refusal)),
            },
        }
    }

    /// The command, and the row that it runs on when this row sends it.
    pub fn addressed(&self, by: RowName, id: CommandId) -> Result<(&'a Command, Row), Refusal> {
        let (_, command) = self.rules.commands.get_index(id.index()).ok_or(Refusal::Malformed)?;
        match (self.sender(by)?, command.scope) {
            (_, TableId::GLOBAL) => Ok((command, 0)),
            ((table, row), scope) if table == scope => Ok((command, row)),
            _ => Err(Refusal::Malformed),
        }
    }

    pub fn allowed(
        &mut self,
        by: RowName,
        id: CommandId,
        given: &[WrittenArgument],
    ) -> Result<(Row, Vec<Datum>), Refusal> {
        let (command, row) = self.addressed(by, id)?;
        let mut run = self.runner.start_test(self.world, &command.actor, command.scope, row);
        run.arguments = arguments(self.world, command, given)?;
        let allowed = self.runner.holds(self.world, &command.allowed, &mut run);
        allowed.then_some((row, run.arguments)).ok_or(Refusal::NotAllowed)
    }

    fn carry_out(&mut self, id: CommandId, row: Row, arguments: Vec<Datum>) -> Result<(), Fatal> {
        let command = &self.rules.commands[id.index()];
        let on = self.world.handle(command.scope, row);
        let mut run = self.runner.start(self.world, &command.actor, command.scope, row);
        run.arguments = arguments;
        self.runner.execute(self.world, &command.effect, &mut run);
        self.call_handlers(Role::Command(id), on, &run.arguments)
    }

    pub(super) fn ai_commands(&mut self) -> Result<(), Fatal> {
        for (id, command) in (0..).map(CommandId).zip(self.rules.commands.values()) {
            let (Some(ai), table) = (&command.ai, command.scope) else { continue };
            let Some(due) = due_rows(self.world, ai.schedule, table, false) else { continue };
            let selected = self.runner.select(self.world, &ai.actor, &ai.trigger, &[], &due);
            let (taken, mut any_sent) = (self.world.now(), false);
            for row in selected.rows() {
                if self.runner.exhausted() {
                    return Ok(());
                }
                let world = &*self.world;
                if !world.still_exists(table, row, taken)
                    || world.is_retired(table, row)
                    || world.player_of(table, row).is_some()
                {
                    continue;
                }
                let mut run = self.runner.start_last(world, &ai.actor, table, row);
                if (!any_sent || self.runner.holds(world, &ai.trigger, &mut run))
                    && let Some(arguments) = self.runner.attempt(world, command, &ai.attempt, &mut run)
                {
                    self.carry_out(id, row, arguments)?;
                    any_sent = true;
                }
            }
        }
        Ok(())
    }
}
