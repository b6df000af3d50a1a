//! Which player controls which row.

use bsm_content::TableId;
use serde::{Deserialize, Serialize};

use crate::{Row, World};

/// Commands run in the order of their players.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PlayerId(pub u32);

impl World {
    /// In order of player.
    pub fn players(&self) -> impl Iterator<Item = (PlayerId, TableId, Row)> + '_ {
        self.players.iter().map(|(player, handle)| (*player, handle.table, handle.row))
    }

    pub fn player_of(&self, table: TableId, row: Row) -> Option<PlayerId> {
        self.players()
            .find(|controlled| (controlled.1, controlled.2) == (table, row))
            .map(|(player, ..)| player)
    }

    pub fn row_of(&self, player: PlayerId) -> Option<(TableId, Row)> {
        self.players().find(|controlled| controlled.0 == player).map(|(_, table, row)| (table, row))
    }

    /// Moves a player to a row, or to none. A row has one player at most: false if it is another's.
    pub fn control(&mut self, player: PlayerId, row: Option<(TableId, Row)>) -> bool {
        if row.and_then(|(table, row)| self.player_of(table, row)).is_some_and(|holder| holder != player) {
            return false;
        }
        for (table, _) in self.row_of(player).into_iter().chain(row) {
            self.tables[table.index()].revision += 1;
        }
        self.players.retain(|(other, _)| *other != player);
        if let Some((table, row)) = row {
            let at = self.players.partition_point(|(other, _)| *other < player);
            self.players.insert(at, (player, self.handle(table, row)));
        }
        true
    }
}
