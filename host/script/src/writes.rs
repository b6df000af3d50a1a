//! What an effect changes, which says if a trigger has to be tested again at each row's turn.

use std::collections::BTreeMap;

use bsm_content::Content;
use bsm_content::ir::{Action, Change, Effect};

use crate::access::{Analysis, Reach, Reader, Reads, Stored};

#[derive(Default)]
struct Writes {
    stored: BTreeMap<Stored, Reach>,
    /// Rows come, retire or go, or it runs scripts that only the data names.
    anything: bool,
}

/// Whether the effect on one row might change the trigger's answer on another.
pub(crate) fn disturbs_trigger(content: &Content, analysis: &mut Analysis, action: &Action) -> bool {
    let (mut reader, mut writes) = (analysis.reader(content), Writes::default());
    reader.condition(&action.trigger.body);
    let reads = std::mem::take(&mut reader.reads);
    writes.walk(&mut reader, action.effect.scope, &action.effect.body);
    writes.disturb(&reads)
}

impl Writes {
    fn disturb(&self, reads: &Reads) -> bool {
        let crosses = |(stored, written): (&Stored, &Reach)| {
            reads.stored.get(stored).is_some_and(|read| read.max(written) == &Reach::Any)
        };
        self.anything && !reads.tables.is_empty() || self.stored.iter().any(crosses)
    }

    fn note(&mut self, stored: Stored, reach: Reach) {
        self.stored.entry(stored).and_modify(|known| *known = reach.max(*known)).or_insert(reach);
    }

    fn walk(&mut self, reader: &mut Reader, table: bsm_content::TableId, effects: &[Effect]) {
        for effect in effects {
            match &effect.kind {
                Change::Write(field, ..)
                | Change::SetLink(field, _)
                | Change::SetText(field, _)
                | Change::Insert(field, _)
                | Change::Remove(field, _)
                | Change::Clear(field) => self.note(Stored::Field(*field), reader.this()),
                Change::WriteKeyed(keyed, ..) => self.note(Stored::Field(keyed.field), reader.this()),
                Change::SetMark(_) | Change::ClearMark(_) => self.note(Stored::Marks(table), reader.this()),
                Change::In(path, body) => {
                    let reach = reader.path(path);
                    reader.within(reach, |reader| self.walk(reader, path.table, body));
                }
                Change::Visit(it) => {
                    reader.within(Reach::Any, |reader| self.walk(reader, it.members.table, &it.body))
                }
                Change::If(branches) => branches.iter().for_each(|it| self.walk(reader, table, &it.body)),
                Change::RandomList(outcomes) => {
                    outcomes.iter().for_each(|it| self.walk(reader, table, &it.body))
                }
                Change::While(it) => self.walk(reader, table, &it.body),
                Change::Chance(_, body) | Change::With(_, body) | Change::Labelled(_, body) => {
                    self.walk(reader, table, body)
                }
                Change::Create(..)
                | Change::Destroy
                | Change::Retire
                | Change::PassControl(_)
                | Change::Record(..) => self.anything = true,
                Change::Save(..)
                | Change::SaveDrawn(..)
                | Change::TriggerEvent(_)
                | Change::Raise(..)
                | Change::Log(_) => {}
            }
        }
    }
}
