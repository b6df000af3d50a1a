//! What players send: the only input of a running game.

use bsm_content::TableId;
use bsm_content::ir::{RowName, WrittenOrder, WrittenOrderKind};
use bsm_world::{PlayerId, Row};
use serde::{Deserialize, Serialize};

use crate::Simulation;
use crate::step::{Step, find_row};

#[derive(Clone, Debug)]
pub enum Order {
    /// The built-in command that moves a player to a row, or to none.
    Control(PlayerId, Option<RowName>),
    /// A command, or an answer to an open event. See [`Content::order`](bsm_content::Content::order).
    Send(WrittenOrder),
}

/// Why an order changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Refusal {
    #[error("its row does not exist")]
    NoRow,
    #[error("its row is retired")]
    Retired,
    #[error("another player controls that row")]
    Taken,
    #[error("it does not fit this game's commands")]
    Malformed,
    #[error("it is not allowed")]
    NotAllowed,
    #[error("no open event offers that option")]
    NotOffered,
    /// Only in a networked game: see [`Simulation::rights`].
    #[error("its sender does not control that row")]
    NotYours,
}

impl Simulation {
    /// The row that a name stands for today.
    pub fn find_row(&self, name: RowName) -> Option<Row> {
        find_row(&self.world, name)
    }

    pub fn row_of(&self, player: PlayerId) -> Option<RowName> {
        self.world.row_of(player).map(|(table, row)| RowName::Slot(table, row))
    }

    /// Whether each player may give that order in the next step, if these are all its orders.
    ///
    /// A player moves only themselves, and acts only as the row that they control once the step's changes of
    /// control are made. While nobody controls `global`, anyone may send a command that names no sender.
    pub fn rights<'a>(&mut self, orders: impl Iterator<Item = (PlayerId, &'a Order)> + Clone) -> Vec<bool> {
        let mut changed = None;
        for (sender, order) in orders.clone() {
            if let Order::Control(player, row) = *order
                && player == sender
            {
                let world = changed.get_or_insert_with(|| self.world.clone());
                _ = Step::new(&self.game, world, &mut self.runner).control(player, row);
            }
        }
        let world = changed.as_ref().unwrap_or(&self.world);
        let has_right = |(sender, order): (PlayerId, &Order)| match order {
            Order::Control(player, _) => *player == sender,
            Order::Send(WrittenOrder { by, kind, .. }) => {
                match find_row(world, *by).and_then(|row| world.player_of(by.table(), row)) {
                    Some(holder) => holder == sender,
                    None => by.table() == TableId::GLOBAL && matches!(kind, WrittenOrderKind::Command(..)),
                }
            }
        };
        orders.map(has_right).collect()
    }
}
