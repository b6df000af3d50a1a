//! What is attached to rows: marks, queued events and hooks, open choices, and players.

use bsm_content::ir::{EventId, HookId, ModifierId, Slot};
use bsm_content::{Name, NameMap, TableId, Type};
use bsm_core::{Date, Fixed};

use super::Opening;
use crate::save::QUEUES;
use crate::save::format::{MarkKind, Scope, Waiting};
use crate::save::wire::WireText;
use crate::{Datum, Full, Mark, Marked, Pending, PlayerId, Queue};

impl Opening<'_> {
    pub(super) fn marks(&mut self, at: usize, id: TableId) -> Result<(), Full> {
        let (table, rules) = (&self.save.tables[at], &self.content.rules);
        let fitting = (0..).map(ModifierId).zip(&rules.modifiers).filter(|(_, it)| it.scope == id);
        let modifiers: NameMap<_> = fitting.map(|(id, modifier)| (modifier.key.clone(), id)).collect();
        let find = |(kind, key): &(MarkKind, Name)| match kind {
            MarkKind::Flag => Some(Mark::Flag(self.renamed_key("flag", key))),
            MarkKind::Modifier => {
                modifiers.get(&self.renamed_key("modifier", key)).copied().map(Mark::Modifier)
            }
            MarkKind::Cooldown => {
                let (index, _, event) = rules.events.get_full(&self.renamed_key("event", key))?;
                (event.scope == id).then_some(Mark::Cooldown(EventId(index as u32)))
            }
        };
        let found: Vec<Option<Mark>> = table.marks.names.iter().map(find).collect();
        let (mut lost, mut merged) = (vec![0; found.len()], 0);
        for on_row in table.marks.marks.chunk_by(|a, b| a.row == b.row) {
            let mut marks = Vec::with_capacity(on_row.len());
            for saved in on_row {
                let (ends, multiplier) = (Date(saved.ends), Fixed::from_raw(saved.multiplier));
                match found[saved.name as usize].clone() {
                    Some(mark) => marks.push(Marked { mark, ends, multiplier }),
                    None => lost[saved.name as usize] += 1,
                }
            }
            // In order, each goes to the end of the row's list.
            marks.sort_by(|a, b| a.mark.cmp(&b.mark));
            merged += marks.windows(2).filter(|it| it[0].mark == it[1].mark && it[0] != it[1]).count();
            marks.into_iter().try_for_each(|marked| self.world.set_mark(id, on_row[0].row, marked))?;
        }
        let owner = &table.shape.name;
        self.lose(format!("a mark on a `{owner}` that a migration merges into another"), merged);
        for ((kind, key), count) in table.marks.names.iter().zip(lost).filter(|it| it.1 > 0) {
            self.lose(
                format!("the {} `{key}` on a `{owner}`, for which it no longer exists", kind.name()),
                count,
            );
        }
        Ok(())
    }

    pub(super) fn queues(&mut self) -> Result<(), Full> {
        for ((queue, _), all) in QUEUES.into_iter().zip(&self.save.queues) {
            for waiting in all {
                match self.pending(queue, waiting) {
                    Some(pending) => self.world.enqueue(queue, Date(waiting.due), pending)?,
                    None => {
                        let (key, owner) =
                            (&waiting.key, &self.save.tables[waiting.on.table as usize].shape.name);
                        let what = match queue {
                            Queue::Events => "queued event",
                            Queue::Hooks => "raised hook",
                            Queue::Choices => "open event",
                        };
                        self.lose(
                            format!("the {what} `{key}` on a `{owner}`, for which it no longer exists"),
                            1,
                        );
                    }
                }
            }
        }
        Ok(())
    }

    fn pending(&mut self, queue: Queue, waiting: &Waiting) -> Option<Pending> {
        let (rules, on) = (&self.content.rules, self.handle(waiting.on)?);
        if queue == Queue::Hooks {
            let found = rules.hooks.get_full(&self.renamed_key("hook", &waiting.key));
            let (id, _, hook) = found.filter(|found| found.2.scope == on.table)?;
            return Some(Pending::hook(HookId(id as u32), on, self.scopes(waiting, &hook.scopes)));
        }
        let found = rules.events.get_full(&self.renamed_key("event", &waiting.key));
        let (id, _, event) = found.filter(|found| found.2.scope == on.table)?;
        // An open event also keeps what its own scripts have saved.
        let slots = if queue == Queue::Choices { &event.saved } else { &event.saved[..event.passed] };
        let mut pending = Pending::event(EventId(id as u32), on, self.scopes(waiting, slots));
        pending.recipient = waiting.recipient.and_then(|recipient| self.handle(recipient));
        Some(pending)
    }

    fn scopes(&mut self, waiting: &Waiting, slots: &[Slot]) -> Vec<Datum> {
        let mut scopes = vec![Datum::Empty; slots.len()];
        for (name, scope) in &waiting.scopes {
            let typed = match scope {
                &Scope::Scalar(of, raw) => Some((of.into(), Datum::Scalar(Fixed::from_raw(raw)))),
                Scope::Text(WireText(text)) => Some((Type::Text, Datum::Text(text.clone()))),
                &Scope::Row(place) => self.handle(place).map(|row| (Type::Link(row.table), Datum::Row(row))),
            };
            match typed.zip(slots.iter().position(|slot| slot.name == *name)) {
                Some(((of, datum), at)) if slots[at].of.fits(of) => scopes[at] = datum,
                _ => self.lose(
                    format!("`scope:{name}` of `{}`, which waits and can no longer take it", waiting.key),
                    1,
                ),
            }
        }
        scopes
    }

    /// The players of a table that is gone are among that table's losses.
    pub(super) fn players(&mut self) {
        let players =
            self.save.players.iter().filter_map(|&(player, row)| Some((PlayerId(player), self.handle(row)?)));
        self.world.players = players.collect();
    }
}
