//! How two saves differ. They may be of different content, so all is matched by name.

use std::collections::BTreeMap;
use std::fmt::Display;

use bsm_content::Name;
use bsm_core::Fixed;
use itertools::{EitherOrBoth, Itertools};

use super::format::{Holds, Waiting};
use super::show::{Field, Label};
use super::{QUEUES, Save, SavedTable};
use crate::{CellChange, Data, Queue, Row, Shown};

/// A field's name, and its value in each save.
type Difference = (String, Shown, Shown);

impl Save {
    /// Of the seed, the calendar, the dates and the step, as fields of `global`.
    pub fn clock_changes_to(&self, other: &Self) -> Vec<CellChange> {
        let [from, to] = [self, other].map(|save| {
            let text = |value: &dyn Display| Shown::Text(value.to_string());
            [
                ("seed", text(&save.seed)),
                ("calendar", text(&save.calendar)),
                ("start_date", save.show_date(save.time.start.0)),
                ("previous_date", save.show_date(save.time.previous.0)),
                ("date", save.show_date(save.time.date.0)),
                ("step", text(&save.time.step)),
            ]
        });
        let pairs = from.into_iter().zip(to);
        pairs
            .filter_map(|((name, from), (_, to))| change("global", "global", (name.into(), from, to)))
            .collect()
    }

    /// Of all else: rows and their fields, and then marks, what waits, and players.
    pub fn changes_to<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = CellChange> + 'a {
        let tables = |save: &'a Self| save.state_tables().map(|table| (&table.shape.name, table));
        let cells = paired(tables(self), tables(other)).flat_map(move |(name, a, b)| {
            let fields = |save: &'a Self, table: Option<&'a SavedTable>| {
                table.into_iter().flat_map(|it| save.fields(it)).map(|field| (field.name, field))
            };
            let fields: Vec<_> = paired(fields(self, a), fields(other, b)).collect();
            paired_rows(a, b).flat_map(move |(label, a, b)| {
                in_row(&fields, a, b)
                    .into_iter()
                    .filter_map(move |difference| change(name, label, difference))
            })
        });
        let attached = paired(self.attached().into_iter(), other.attached().into_iter());
        let attached = attached.filter_map(|((table, row, field), from, to)| {
            let [from, to] = [from, to].map(|all| match all.map(<[String; 1]>::try_from) {
                None => Shown::None,
                Some(Ok([one])) => Shown::Text(one),
                Some(Err(several)) => Shown::List(several),
            });
            change(table, row, (field, from, to))
        });
        cells.chain(attached).chain(self.reordered(other))
    }

    /// By table, row, and a name such as `flag:x`, `event:x` or `player`.
    fn attached(&self) -> BTreeMap<(&Name, Label<'_>, String), Vec<String>> {
        let mut all = BTreeMap::<_, Vec<_>>::new();
        let mut add = |(table, row), name, value| all.entry((table, row, name)).or_default().push(value);
        for table in self.state_tables() {
            for mark in &table.marks.marks {
                let shown = Shown::mark(self.show_date(mark.ends), Fixed::from_raw(mark.multiplier));
                add((&table.shape.name, table.label(mark.row)), table.mark_name(mark), shown.to_string());
            }
        }
        for ((queue, _), waiting) in QUEUES.into_iter().zip(&self.queues) {
            waiting
                .iter()
                .for_each(|it| add(self.locate(it.on), waiting_name(queue, it), self.show_waiting(it)));
        }
        self.players
            .iter()
            .for_each(|&(player, row)| add(self.locate(row), "player".into(), player.to_string()));
        all
    }

    /// The first place in each queue that differs, if both hold the same things in another order.
    fn reordered<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = CellChange> + 'a {
        QUEUES.into_iter().enumerate().filter_map(move |(at, (queue, name))| {
            let [from, to] = [self, other].map(|save| {
                let shown = |it: &Waiting| {
                    format!("{} on {}", waiting_name(queue, it), save.named(it.on.table, it.on.row))
                };
                save.queues[at]
                    .iter()
                    .map(|it| format!("{}, {}", shown(it), save.show_waiting(it)))
                    .collect_vec()
            });
            let (place, (a, b)) = from.iter().zip(&to).find_position(|(a, b)| a != b)?;
            let difference =
                (format!("{name}({})", place + 1), Shown::Text(a.clone()), Shown::Text(b.clone()));
            change("global", "global", difference).filter(|_| from.iter().sorted().eq(to.iter().sorted()))
        })
    }
}

fn waiting_name(queue: Queue, waiting: &Waiting) -> String {
    let kind = match queue {
        Queue::Events => "event",
        Queue::Hooks => "hook",
        Queue::Choices => "choice",
    };
    format!("{kind}:{}", waiting.key)
}

fn change(table: &str, row: impl Display, (field, from, to): Difference) -> Option<CellChange> {
    (from != to).then(|| CellChange { table: table.into(), row: row.to_string(), field, from, to })
}

/// Each name once, with what each side has for it: first those of `a` in their order, then the rest.
fn paired<K: Ord, V>(
    a: impl Iterator<Item = (K, V)>,
    b: impl Iterator<Item = (K, V)>,
) -> impl Iterator<Item = (K, Option<V>, Option<V>)> {
    let mut b: BTreeMap<K, V> = b.collect();
    let mut both = Vec::new();
    for (name, value) in a {
        let other = b.remove(&name);
        both.push((name, Some(value), other));
    }
    both.into_iter().chain(b.into_iter().map(|(name, value)| (name, None, Some(value))))
}

type InTable<'a> = Option<(&'a SavedTable, Row)>;

/// The rows with keys, and then the others by slot.
fn paired_rows<'a>(
    a: Option<&'a SavedTable>,
    b: Option<&'a SavedTable>,
) -> impl Iterator<Item = (Label<'a>, InTable<'a>, InTable<'a>)> {
    let rows = |table: Option<&'a SavedTable>, named: bool| {
        let all = table
            .into_iter()
            .flat_map(|table| table.existing.rows().map(move |row| (table.label(row), (table, row))));
        all.filter(move |(label, _)| matches!(label, Label::Key(_)) == named)
    };
    let unnamed = rows(a, false).merge_join_by(rows(b, false), |a, b| a.0.cmp(&b.0)).map(|pair| match pair {
        EitherOrBoth::Both(a, b) => (a.0, Some(a.1), Some(b.1)),
        EitherOrBoth::Left(a) => (a.0, Some(a.1), None),
        EitherOrBoth::Right(b) => (b.0, None, Some(b.1)),
    });
    paired(rows(a, true), rows(b, true)).chain(unnamed)
}

/// A row that only one save has is one difference, not one for each field.
fn in_row(fields: &[(&Name, Option<Field>, Option<Field>)], a: InTable, b: InTable) -> Vec<Difference> {
    let (Some((table_a, a)), Some((table_b, b))) = (a, b) else {
        return vec![("exists".into(), Shown::Bool(a.is_some()), Shown::Bool(b.is_some()))];
    };
    let mut found = Vec::new();
    if a != b {
        found.push(("slot".into(), Shown::Text(a.to_string()), Shown::Text(b.to_string())));
    }
    if table_a.is_retired(a) != table_b.is_retired(b) {
        found.push((
            "retired".into(),
            Shown::Bool(table_a.is_retired(a)),
            Shown::Bool(table_b.is_retired(b)),
        ));
    }
    for (name, from, to) in fields {
        match (from, to) {
            (Some(from), Some(to)) if is_same(from, a, to, b) => {}
            (
                Some(from @ Field { holds: Holds::PerKey(..), .. }),
                Some(to @ Field { holds: Holds::PerKey(..), .. }),
            ) => {
                found.push((
                    format!("{name}(*)"),
                    from.show_number(from.default),
                    to.show_number(to.default),
                ));
                found.extend(paired(from.entries(a), to.entries(b)).map(|(key, before, after)| {
                    let (before, after) = (before.unwrap_or(from.default), after.unwrap_or(to.default));
                    (format!("{name}({key})"), from.show_number(before), to.show_number(after))
                }));
            }
            _ => found.push((
                name.to_string(),
                from.map_or(Shown::None, |field| field.show(a)),
                to.map_or(Shown::None, |field| field.show(b)),
            )),
        }
    }
    found
}

/// Spares showing the values that are equal, as nearly all are.
fn is_same(from: &Field, a: Row, to: &Field, b: Row) -> bool {
    match (from.data, to.data) {
        (Data::Numbers(x), Data::Numbers(y)) => from.holds == to.holds && x.value(a) == y.value(b),
        (Data::Bools(x), Data::Bools(y)) => x.value(a) == y.value(b),
        (Data::Links(x), Data::Links(y)) => {
            x.value(a).get().map(|it| from.label(it)) == y.value(b).get().map(|it| to.label(it))
        }
        (Data::Texts(x), Data::Texts(y)) => x.get(a) == y.get(b),
        (Data::Sets(_), Data::Sets(_)) => {
            from.members(a).eq(to.members(b)) || from.members(a).sorted().eq(to.members(b).sorted())
        }
        (Data::Keyed(_), Data::Keyed(_)) => from.default == to.default && from.entries(a).eq(to.entries(b)),
        _ => false,
    }
}
