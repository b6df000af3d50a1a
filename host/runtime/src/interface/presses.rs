//! What buttons ask for, and whether it can be done.

use std::collections::BTreeMap;

use bsm_content::ir::{
    Actor, CommandId, Press, RowName, Slot, WidgetKind, WrittenArgument, WrittenOrder, WrittenOrderKind,
};
use bsm_content::{FieldKind, Name, TableId, Type};
use bsm_script::Runner;
use bsm_world::{Datum, World};

use super::{Address, Cell, Interface, RowId, Scopes};
use crate::step::{Step, arguments};
use crate::{Order, QueryError, Refusal};

/// What a press asks for. The front end sends the order, or keeps the values of `local`.
#[derive(Clone, Debug)]
pub enum Intent {
    Order(Order),
    SetLocal(BTreeMap<Name, Cell>),
}

impl Interface {
    /// `None` for a widget that does nothing.
    pub fn press(&mut self, address: &Address) -> Result<Option<Intent>, QueryError> {
        let game = self.game.clone();
        let (actor, widget, scopes) = self.locate(&game, address)?;
        let press = match &widget.kind {
            WidgetKind::Button(press) => Some(press),
            WidgetKind::Map(map) if scopes.len() > widget.scopes.len() => map.press.as_ref(),
            _ => None,
        };
        Ok(press.map(|press| self.intent(actor, &scopes, press)).transpose()?)
    }

    /// A command from the player's row. An argument that is not given is left at its default.
    pub fn command(&mut self, name: &str, given: &BTreeMap<Name, Cell>) -> Result<Order, QueryError> {
        let game = self.game.clone();
        let found = game.content.rules.commands.get_full(name);
        let (id, _, command) = found.ok_or_else(|| QueryError::Unknown("command", name.into()))?;
        let values = command.arguments.iter().map(|declared| match given.get(&declared.slot.name) {
            Some(cell) => self.datum(cell, declared.slot.of).map_err(|_| self.unfit(&declared.slot)),
            None if declared.required => Err(self.unfit(&declared.slot)),
            None => Ok(self.world.default_of(declared)),
        });
        Ok(self.command_with(CommandId(id as u32), values.collect::<Result<_, _>>()?)?)
    }

    fn unfit(&self, argument: &Slot) -> QueryError {
        let wanted = match argument.of {
            Type::Fixed | Type::Int => "a number, such as 12.5",
            Type::Date => "a date of this calendar, such as 1444.11.30",
            Type::Link(_) => "a row that exists",
            Type::Bool => "yes or no",
            Type::Text | Type::Loc => "text",
        };
        QueryError::Argument(self.caption(&argument.name), wanted)
    }

    /// Answers the oldest of the player's events that offers this option.
    pub fn answer(&self, option: Name) -> Result<Order, Refusal> {
        let (table, row) = self.own_row().ok_or(Refusal::NoRow)?;
        Ok(Order::Send(WrittenOrder {
            by: RowName::Slot(table, row),
            kind: WrittenOrderKind::Choose(option),
            span: None,
        }))
    }

    /// Moves the player to a row, or to none.
    pub fn control(&self, row: Option<&RowId>) -> Result<Order, QueryError> {
        let row = row.map(|row| self.find(row)).transpose()?;
        Ok(Order::Control(self.player, row.map(|(table, row)| RowName::Slot(table, row))))
    }

    /// Shows the world as it will be after orders that wait for the next step, up to the first that depends
    /// on chance, which can't be known. Says how many that were.
    pub fn foresee(&mut self, orders: &[Order]) -> usize {
        let foreseen = orders.iter().take_while(|order| {
            let (mut world, mut runner) =
                (self.world.clone(), Runner::hypothetical(self.game.content.clone()));
            let mut step = Step::new(&self.game, &mut world, &mut runner);
            let has_run = match order {
                Order::Control(player, row) => step.control(*player, *row).is_ok(),
                Order::Send(order) => step.order(order).is_ok(),
            };
            let is_sure = has_run && !runner.has_drawn();
            if is_sure {
                self.world = world;
            }
            is_sure
        });
        let foreseen = foreseen.count();
        self.show_player();
        foreseen
    }

    /// Why an order would be refused now.
    pub fn refusal(&mut self, order: &Order) -> Option<Refusal> {
        match order {
            Order::Control(player, row) => {
                Step::new(&self.game, &mut self.world.clone(), &mut self.runner).control(*player, *row).err()
            }
            Order::Send(WrittenOrder { by, kind: WrittenOrderKind::Command(id, given), .. }) => {
                Step::new(&self.game, &mut self.world, &mut self.runner).allowed(*by, *id, given).err()
            }
            Order::Send(_) => None,
        }
    }

    /// A command's `title` and `desc`.
    pub fn describe(&mut self, order: &Order) -> [Option<String>; 2] {
        let game = self.game.clone();
        let Order::Send(WrittenOrder { by, kind: WrittenOrderKind::Command(id, given), .. }) = order else {
            return [None, None];
        };
        let addressed = Step::new(&game, &mut self.world, &mut self.runner).addressed(*by, *id);
        let Ok((_, row)) = addressed else { return [None, None] };
        let command = &game.content.rules.commands[id.index()];
        let mut run = self.runner.start_last(&self.world, &command.actor, command.scope, row);
        run.arguments = arguments(&self.world, command, given).unwrap_or_default();
        let [title, desc] = [&command.title, &command.desc]
            .map(|phrase| Some(self.runner.say(&self.world, phrase.as_ref()?, &self.language, &mut run)));
        [title.or_else(|| Some(self.caption(&command.actor.key))), desc]
    }

    pub(super) fn intent(&mut self, actor: &Actor, scopes: Scopes, press: &Press) -> Result<Intent, Refusal> {
        Ok(match press {
            Press::Command(id, values) => {
                let values = values.iter().map(|value| self.at(actor, scopes).datum(value)).collect();
                Intent::Order(self.command_with(*id, values)?)
            }
            Press::Play(path) => {
                let row = self.at(actor, scopes).row(path).ok_or(Refusal::NoRow)?;
                Intent::Order(Order::Control(self.player, Some(RowName::Slot(path.body.table, row))))
            }
            Press::SetLocal(writes) => {
                let game = self.game.clone();
                let cells = writes.iter().filter_map(|(field, value)| {
                    let (field, datum) = (&game.content.schema[*field], self.at(actor, scopes).datum(value));
                    let FieldKind::Value(of) = field.kind else { return None };
                    Some((field.name.clone(), self.cell(datum, of)))
                });
                Intent::SetLocal(cells.collect())
            }
        })
    }

    pub(super) fn is_possible(&mut self, intent: &Intent) -> bool {
        !matches!(intent, Intent::Order(order) if self.refusal(order).is_some())
    }

    pub(super) fn is_done(&mut self, intent: &Intent) -> bool {
        let Intent::SetLocal(wanted) = intent else { return false };
        let held = self.locals();
        wanted.iter().all(|(name, cell)| held.get(name) == Some(cell))
    }

    /// What a button with no `text` says.
    pub(super) fn title_of(&mut self, intent: Option<&Intent>, press: &Press) -> String {
        match (intent, press) {
            (Some(Intent::Order(order)), _) if let [Some(title), _] = self.describe(order) => title,
            (_, Press::Command(id, _)) => self.caption(&self.content().rules.commands[id.index()].actor.key),
            (Some(Intent::SetLocal(cells)), _)
                if let Some(Cell::Row { name, .. }) = cells.values().next() =>
            {
                name.clone()
            }
            (_, Press::SetLocal(_)) => self.caption("choose"),
            (_, Press::Play(_)) => self.caption("play"),
        }
    }

    fn command_with(&self, id: CommandId, values: Vec<Datum>) -> Result<Order, Refusal> {
        let command = &self.content().rules.commands[id.index()];
        let anyone = (command.scope == TableId::GLOBAL).then_some((TableId::GLOBAL, 0));
        let (table, row) = self.own_row().or(anyone).ok_or(Refusal::NoRow)?;
        let declared = command.arguments.iter().map(|it| it.slot.of);
        let values = values.into_iter().zip(declared).map(|(value, of)| written(&self.world, value, of));
        let kind = WrittenOrderKind::Command(id, values.collect());
        Ok(Order::Send(WrittenOrder { by: RowName::Slot(table, row), kind, span: None }))
    }
}

fn written(world: &World, value: Datum, of: Type) -> WrittenArgument {
    match (value, of) {
        (Datum::Scalar(value), _) => WrittenArgument::Scalar(value),
        (Datum::Text(text), _) => WrittenArgument::Text(text),
        (Datum::Row(handle), _) => {
            WrittenArgument::Row(world.resolve(handle).map(|row| RowName::Slot(handle.table, row)))
        }
        (Datum::Empty, Type::Link(_)) => WrittenArgument::Row(None),
        (Datum::Empty, Type::Text | Type::Loc) => WrittenArgument::Text(Default::default()),
        (Datum::Empty, _) => WrittenArgument::Scalar(Default::default()),
    }
}
