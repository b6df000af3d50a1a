//! Walks the members of tables, sets, reverses and values per key.

use bsm_content::Span;
use bsm_content::ir::{Collection, Members};
use bsm_world::{Row, World};
use itertools::Itertools;

use super::{Flow, Machine};

/// Shows each member to `visit` in ascending order, until that says to stop. A set or values per key
/// show their retired members too, since they are only found by looking.
#[inline]
pub(crate) fn each_member<E>(
    world: &World,
    members: &Members,
    owner: Option<Row>,
    mut visit: impl FnMut(Row) -> Result<bool, E>,
) -> Result<(), E> {
    #[inline(always)]
    fn walk<E>(
        mut rows: impl Iterator<Item = Row>,
        visit: &mut impl FnMut(Row) -> Result<bool, E>,
    ) -> Result<(), E> {
        rows.find_map(|row| visit(row).map(|more| (!more).then_some(())).transpose()).unwrap_or(Ok(()))
    }
    match (members.collection, owner) {
        (Collection::Table(table), _) => walk(world.rows(table, members.retired).rows(), &mut visit),
        (_, None) => Ok(()),
        (Collection::Set(field), Some(owner)) => walk(world.set(field, owner).rows(), &mut visit),
        (Collection::Keys(field), Some(owner)) => walk(world.keyed(field, owner).rows(), &mut visit),
        (Collection::Reverse(link), Some(owner)) => match world.referrers(link, owner) {
            (active, retired) if members.retired => walk(active.rows().merge(retired.rows()), &mut visit),
            (active, _) => walk(active.rows(), &mut visit),
        },
    }
}

impl Machine<'_> {
    /// Runs `body` on each member that passes the limit, until it says to stop.
    #[inline]
    pub(super) fn each_passing(
        &mut self,
        world: &World,
        members: &Members,
        span: Span,
        mut body: impl FnMut(&mut Self) -> Flow<bool>,
    ) -> Flow {
        let owner = self.this.row.get();
        self.untraced(|machine| {
            machine.among(members.table, |machine| {
                each_member(world, members, owner, |row| {
                    machine.visit(span)?;
                    machine.this.row = Some(row).into();
                    if machine.admits(world, members, row)? { body(machine) } else { Ok(true) }
                })
            })
        })
    }

    /// Whether the current row, a member, is one that the iterator wants.
    #[inline(always)]
    pub(super) fn admits(&mut self, world: &World, members: &Members, row: Row) -> Flow<bool> {
        Ok((members.retired || !world.is_retired(members.table, row))
            && self.passes(world, &members.limit)?)
    }
}
