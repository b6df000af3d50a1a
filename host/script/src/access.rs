//! What a script reads. This decides when a cached stat is stale, and what may run in batches.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bsm_content::ir::{
    Bonus, Branch, Calculation, Collection, Condition, Hop, Keyed, MarkName, Members, Path, Pick, Quantity,
    RecordField, Routine, RoutineId, Scalar, SourceEnd, Start, Step, Test, Value, Wording,
};
use bsm_content::{Content, FieldId, TableId};
use rustc_hash::FxHashMap;

/// Which rows of a field a script touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    /// Only the row that the script began on.
    Own,
    Any,
}

/// Something that each row has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stored {
    Field(FieldId),
    /// Flags and modifiers.
    Marks(TableId),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Reads {
    pub stored: BTreeMap<Stored, Reach>,
    /// The tables whose rows, marks or players matter.
    pub tables: BTreeSet<TableId>,
    /// Whether it does work that is counted, beyond the one evaluation.
    pub iterates: bool,
    /// Whether it looks at a scope outside the one that it began in, or at a variable.
    pub looks_out: bool,
}

impl Reads {
    pub fn fields(&self) -> impl Iterator<Item = (FieldId, Reach)> {
        self.stored.iter().filter_map(|(stored, &reach)| {
            if let Stored::Field(field) = stored { Some((*field, reach)) } else { None }
        })
    }

    pub fn note(&mut self, stored: Stored, reach: Reach) {
        let known = self.stored.entry(stored).or_insert(reach);
        *known = reach.max(*known);
    }
}

/// Remembers what each stat and script field reads, so that no script is walked once for every caller.
#[derive(Debug, Default)]
pub(crate) struct Analysis(FxHashMap<FieldId, Arc<Reads>>);

impl Analysis {
    /// Starts a walk on a row.
    pub fn reader<'a>(&'a mut self, content: &'a Content) -> Reader<'a> {
        Reader { content, analysis: self, scopes: vec![Reach::Own], reads: Reads::default() }
    }

    /// What computing a stat, or any record's script or modifier in this field, may read.
    pub fn of_field(&mut self, content: &Content, field: FieldId) -> Arc<Reads> {
        if let Some(known) = self.0.get(&field) {
            return known.clone();
        }
        let mut reader = self.reader(content);
        reader.definition(field);
        let reads = Arc::new(reader.reads);
        self.0.insert(field, reads.clone());
        reads
    }
}

pub(crate) struct Reader<'a> {
    content: &'a Content,
    analysis: &'a mut Analysis,
    scopes: Vec<Reach>,
    pub reads: Reads,
}

impl Reader<'_> {
    pub fn within<T>(&mut self, reach: Reach, walk: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.push(reach);
        let walked = walk(self);
        self.scopes.pop();
        walked
    }

    pub fn this(&self) -> Reach {
        self.scopes.last().copied().unwrap_or(Reach::Any)
    }

    fn field(&mut self, field: FieldId, reach: Reach) {
        self.reads.note(Stored::Field(field), reach);
        self.reads.tables.insert(self.content.schema[field].table);
    }

    /// Gives how far the path's end reaches.
    pub fn path(&mut self, path: &Path) -> Reach {
        let scope = match path.start {
            Start::Scope(back) => self.scopes.iter().rev().nth(back as usize).copied(),
            Start::Variable(_) => None,
            Start::OnlyRow | Start::Named(..) | Start::None => Some(Reach::Any),
        };
        self.reads.looks_out |= scope.is_none();
        self.reads.tables.insert(path.table);
        path.links.iter().fold(scope.unwrap_or(Reach::Any), |reach, &link| {
            self.field(link, reach);
            Reach::Any
        })
    }

    fn field_of(&mut self, path: &Path, field: FieldId) {
        let reach = self.path(path);
        self.field(field, reach);
    }

    fn keyed(&mut self, keyed: &Keyed) {
        self.field_of(&keyed.row, keyed.field);
        self.path(&keyed.key);
    }

    fn mark(&mut self, row: &Path, mark: &MarkName) {
        let reach = self.path(row);
        self.reads.note(Stored::Marks(row.table), reach);
        if let MarkName::Modifier(Pick::Linked(modifier)) = mark {
            self.path(modifier);
        }
    }

    pub fn value(&mut self, value: &Value) {
        match value {
            Value::Scalar(scalar) => self.scalar(scalar),
            Value::Row(path) => drop(self.path(path)),
            Value::Text(Wording::Literal(_)) => {}
            Value::Text(Wording::Field(path, field)) => self.field_of(path, *field),
            Value::Text(Wording::Variable(_)) => self.reads.looks_out = true,
            Value::Text(Wording::Composed(_, inserts)) => {
                inserts.iter().for_each(|(_, value)| self.value(value))
            }
        }
    }

    pub fn scalar(&mut self, scalar: &Scalar) {
        match scalar {
            Scalar::Literal(_) | Scalar::Clock(_) => {}
            Scalar::Field(path, field) => self.field_of(path, *field),
            Scalar::Stat(path, stat) => {
                let reach = self.path(path);
                self.include(*stat, reach);
            }
            Scalar::PerKey(keyed) => self.keyed(keyed),
            Scalar::Variable(_) => self.reads.looks_out = true,
            Scalar::Formula(steps) => self.steps(steps),
            Scalar::On(path, inner) => {
                let reach = self.path(path);
                self.within(reach, |reader| reader.scalar(inner));
            }
            Scalar::With(arguments, inner) => {
                arguments.iter().for_each(|argument| self.value(argument));
                self.scalar(inner);
            }
            Scalar::Record(record, field) => {
                self.path(record);
                self.include(*field, self.this());
            }
            Scalar::Fitted(_, inner) | Scalar::Since(_, inner) => self.scalar(inner),
            Scalar::Shifted(date, by) => [date, &by.amount].into_iter().for_each(|it| self.scalar(it)),
            Scalar::DaysLeft(path, mark) => self.mark(path, mark),
            Scalar::IsPlayer(path) | Scalar::IsRetired(path) => drop(self.path(path)),
        }
    }

    fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            match &step.kind {
                Calculation::Apply(_, operand) => self.scalar(operand),
                Calculation::Unary(_) => {}
                Calculation::If(branches) => self.branches(branches, |reader, steps| reader.steps(steps)),
                Calculation::Aggregate(it) => self.members(&it.members, |reader| reader.scalar(&it.value)),
                Calculation::Labelled(_, steps) => self.steps(steps),
            }
        }
    }

    pub fn condition(&mut self, condition: &Condition) {
        match &condition.kind {
            Test::Always(_) => {}
            Test::All(parts) | Test::Any(parts) => parts.iter().for_each(|part| self.condition(part)),
            Test::Not(inner) | Test::Labelled(_, inner) => self.condition(inner),
            Test::Compare(left, _, right, _) => [left, right].into_iter().for_each(|side| self.scalar(side)),
            Test::Same(sides, _) => [&sides.0, &sides.1].into_iter().for_each(|side| self.value(side)),
            Test::Exists(value) => self.value(value),
            Test::Contains(keyed) => self.keyed(keyed),
            Test::HasMark(path, mark) => self.mark(path, mark),
            Test::In(path, inner) => {
                let reach = self.path(path);
                self.within(reach, |reader| reader.condition(inner));
            }
            Test::Quantified(any) => {
                if let Quantity::Count(_, wanted) | Quantity::Percent(_, wanted) = &any.quantity {
                    self.scalar(wanted);
                }
                self.members(&any.members, |reader| reader.condition(&any.body));
            }
            Test::If(branches) => self.branches(branches, Self::condition),
            Test::With(arguments, inner) => {
                arguments.iter().for_each(|argument| self.value(argument));
                self.condition(inner);
            }
            Test::Record(record, field, _) => {
                self.path(record);
                self.include(*field, self.this());
            }
        }
    }

    fn branches<T>(&mut self, branches: &[Branch<T>], body: impl Fn(&mut Self, &T)) {
        for branch in branches {
            branch.limit.iter().for_each(|limit| self.condition(limit));
            body(self, &branch.body);
        }
    }

    fn members(&mut self, members: &Members, body: impl FnOnce(&mut Self)) {
        self.reads.iterates = true;
        self.reads.tables.insert(members.table);
        match members.collection {
            Collection::Table(_) => {}
            Collection::Set(field) | Collection::Keys(field) => self.field(field, self.this()),
            Collection::Reverse(link) => self.field(link, Reach::Any),
        }
        self.within(Reach::Any, |reader| {
            members.limit.iter().for_each(|limit| reader.condition(limit));
            body(reader);
        });
    }

    /// Adds what a stat or script field reads, when it runs on a row with that reach.
    fn include(&mut self, field: FieldId, on: Reach) {
        let inner = self.analysis.of_field(self.content, field);
        inner.stored.iter().for_each(|(&stored, &reach)| self.reads.note(stored, reach.max(on)));
        self.reads.tables.extend(&inner.tables);
        self.reads.iterates |= inner.iterates;
    }

    fn definition(&mut self, field: FieldId) {
        let rules = &self.content.rules;
        match &rules.record_fields[field.index()] {
            RecordField::Scripts(scripts) => scripts.iter().flatten().for_each(|&id| self.routine(id)),
            RecordField::Modifiers(bonuses) => bonuses.iter().for_each(|bonus| self.bonus(bonus)),
            RecordField::None => {}
        }
        let Some(stat) = &rules.stats[field.index()] else { return };
        self.reads.iterates = true;
        self.reads.tables.insert(stat.base.scope);
        self.reads.note(Stored::Marks(stat.base.scope), Reach::Own);
        self.scalar(&stat.base.body);
        let changes_it = |bonus: &&Bonus| bonus.changes.iter().any(|change| change.stat == field);
        rules
            .modifiers
            .iter()
            .map(|modifier| &modifier.bonus)
            .filter(changes_it)
            .for_each(|bonus| self.bonus(bonus));
        for source in &stat.sources {
            self.within(Reach::Any, |reader| {
                for hop in &source.hops {
                    match hop {
                        Hop::Link(link) => reader.field(*link, Reach::Any),
                        Hop::Each(members) => reader.members(members, |_| {}),
                    }
                }
            });
            match source.end {
                SourceEnd::Stat(other) => self.include(other, Reach::Any),
                SourceEnd::Bonus(bonuses) => {
                    if let RecordField::Modifiers(bonuses) = &rules.record_fields[bonuses.index()] {
                        bonuses.iter().filter(changes_it).for_each(|bonus| self.bonus(bonus));
                    }
                }
            }
        }
    }

    fn bonus(&mut self, bonus: &Bonus) {
        bonus.scale.inspect(|&scale| self.routine(scale));
    }

    fn routine(&mut self, id: RoutineId) {
        match &self.content.rules.routines[id.index()] {
            Routine::Condition(script) => self.condition(&script.body),
            Routine::Formula(script) => self.scalar(&script.body),
            // No condition or formula can call one.
            Routine::Effect(_) => {}
        }
    }
}
