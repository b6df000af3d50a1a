//! Turns conditions and formulas into programs. What has no batch form is left to the interpreter, entry by
//! entry, so this never fails.

use bsm_content::ir::{
    self, Calculation, Collection, Comparison, Condition, MarkName, Members, Operator, Path, Pick, Quantity,
    Scalar, Start, Test, Value, Variable,
};
use bsm_content::{Content, FieldId, FieldKind, TableId, Type};
use bsm_core::{Fixed, TimeUnit};
use bsm_world::Mark;

use super::program::{
    Aggregate, Cell, Check, Interpreted, Iteration, Number, Place, PlaceId, Places, Quantified, Step,
};
use super::shared::Guard;
use super::uses::Uses;
use crate::access::{Analysis, Reach, Reader};

pub(super) struct Lowering<'a> {
    pub content: &'a Content,
    analysis: &'a mut Analysis,
    places: &'a mut Places,
    /// The last is `this`.
    scopes: Vec<(TableId, PlaceId)>,
    /// The outermost of them that was looked at.
    outermost_seen: usize,
    in_members: bool,
    /// The cells of which one test may become the guard.
    pub guardable: Vec<Cell>,
    /// Whose draws these are, if this is sure to be its first run on each row in a step.
    pub drawer: Option<&'a ir::Actor>,
    pub found: Findings,
}

/// What is known of the entries lowered so far.
#[derive(Clone, Debug, Default)]
pub(super) struct Findings {
    pub uses: Uses,
    pub guard: Option<Guard>,
    /// Entries that cost `step_work`, or draw. They must run on exactly the rows that the interpreter runs them on.
    pub counted: u32,
    /// Entries that go lane by lane, and so are best left until few lanes remain.
    pub slow: u32,
    /// It reads what it wrote earlier on the same row.
    pub reads_own_write: bool,
    /// It does so from the world, which does not have that yet.
    pub misses_own_write: bool,
}

impl Findings {
    /// About how many nanoseconds a row takes, in scripts of this weight.
    pub fn effort(&self, weight: u64) -> usize {
        weight as usize + 3 * self.slow as usize + 20 * self.counted as usize
    }
}

impl<'a> Lowering<'a> {
    pub fn new(
        content: &'a Content,
        analysis: &'a mut Analysis,
        places: &'a mut Places,
        table: TableId,
    ) -> Self {
        let scopes = vec![(table, PlaceId::OWN)];
        Self {
            content,
            analysis,
            places,
            scopes,
            outermost_seen: 0,
            in_members: false,
            guardable: Vec::new(),
            drawer: None,
            found: Findings::default(),
        }
    }

    pub fn place(&mut self, path: &Path) -> PlaceId {
        let start = match path.start {
            Start::Scope(back) => {
                let position = self.scopes.len() - 1 - back as usize;
                self.outermost_seen = self.outermost_seen.min(position);
                self.scopes[position].1
            }
            _ => self.places.id(Place::of_start(path)),
        };
        path.links.iter().fold(start, |place, &link| self.places.id(Place::Link(place, link)))
    }

    pub fn this(&self) -> PlaceId {
        self.scopes[self.scopes.len() - 1].1
    }

    fn exists(&mut self, path: &Path) -> Check {
        let place = self.place(path);
        match self.places.get(place) {
            Place::Own | Place::OnlyRow => Check::Always(true),
            // No block is entered on an empty row.
            _ if self.scopes.iter().any(|scope| scope.1 == place) => Check::Always(true),
            Place::Nowhere => Check::Always(false),
            _ => Check::Exists(place),
        }
    }

    /// Lowers a block on a path, and gives the check that the path is not empty.
    pub fn within<T>(&mut self, path: &Path, lower: impl FnOnce(&mut Self) -> T) -> (Check, T) {
        let (exists, place) = (self.exists(path), self.place(path));
        self.scopes.push((path.table, place));
        let lowered = lower(self);
        self.scopes.pop();
        (exists, lowered)
    }

    fn read(&mut self, path: &Path, field: FieldId) -> Cell {
        let place = self.place(path);
        let is_own = place == PlaceId::OWN && !self.in_members;
        self.note_read(field, if is_own { Reach::Own } else { Reach::Any }, !is_own);
        Cell { place, field }
    }

    fn note_read(&mut self, field: FieldId, reach: Reach, stored: bool) {
        let used = self.found.uses.of(field);
        used.reads = true;
        used.reads_stored |= stored;
        used.reads_others |= reach == Reach::Any;
        let written = used.writes;
        self.found.reads_own_write |= written;
        self.found.misses_own_write |= written && stored;
    }

    fn interpreted<T: Clone>(&mut self, entry: &T, walk: impl FnOnce(&mut Reader)) -> Box<Interpreted<T>> {
        let mut reader = self.analysis.reader(self.content);
        walk(&mut reader);
        let reads = reader.reads;
        let on = if self.this() == PlaceId::OWN && !self.in_members { Reach::Own } else { Reach::Any };
        reads.fields().for_each(|(field, reach)| self.note_read(field, reach.max(on), true));
        let first = if reads.looks_out { 0 } else { self.scopes.len() - 1 };
        self.outermost_seen = self.outermost_seen.min(first);
        self.found.counted += 1;
        Box::new(Interpreted { entry: entry.clone(), scopes: self.scopes[first..].to_vec() })
    }

    pub fn check(&mut self, condition: &Condition) -> Check {
        let lowered = match &condition.kind {
            Test::Always(answer) => Some(Check::Always(*answer)),
            Test::All(parts) => Some(Check::all(self.cheapest_first(parts))),
            Test::Any(parts) => Some(Check::Any(self.cheapest_first(parts))),
            Test::Not(inner) => Some(Check::Not(Box::new(self.check(inner)))),
            Test::Labelled(_, inner) => Some(self.check(inner)),
            Test::Compare(left, comparison, right, of) => self.comparison(left, *comparison, right, *of),
            Test::Same(sides, wanted) if let (Value::Row(left), Value::Row(right)) = &**sides => {
                Some(Check::SameRow([self.place(left), self.place(right)], *wanted))
            }
            Test::Exists(Value::Row(path)) => Some(self.exists(path)),
            Test::Contains(it) => {
                self.found.slow += 1;
                Some(Check::Contains(self.read(&it.row, it.field), self.place(&it.key)))
            }
            Test::HasMark(path, MarkName::Flag(flag)) => Some(self.has_mark(path, Mark::Flag(flag.clone()))),
            Test::HasMark(path, MarkName::Modifier(Pick::Named(id))) => {
                Some(self.has_mark(path, Mark::Modifier(*id)))
            }
            Test::In(path, inner) => {
                Some(Check::all(<[Check; 2]>::from(self.within(path, |it| it.check(inner)))))
            }
            Test::If(branches) => Some(Check::If(self.branches(branches, Self::check))),
            Test::Quantified(any) => self.quantified(any),
            Test::Same(..) | Test::Exists(_) | Test::HasMark(..) | Test::With(..) | Test::Record(..) => None,
        };
        lowered.unwrap_or_else(|| {
            Check::Interpreted(self.interpreted(condition, |reader| reader.condition(condition)))
        })
    }

    fn has_mark(&mut self, path: &Path, mark: Mark) -> Check {
        self.found.slow += 1;
        Check::HasMark(self.place(path), path.table, mark)
    }

    /// Between two counted entries the order is free.
    fn cheapest_first(&mut self, parts: &[Condition]) -> Vec<Check> {
        let (mut ordered, mut slow) = (Vec::new(), Vec::new());
        for part in parts {
            let before = (self.found.counted, self.found.slow);
            let check = self.check(part);
            if self.found.counted != before.0 {
                ordered.extend(slow.drain(..).chain([check]));
            } else {
                if self.found.slow != before.1 { &mut slow } else { &mut ordered }.push(check);
            }
        }
        ordered.extend(slow);
        ordered
    }

    pub fn branches<T, L>(
        &mut self,
        branches: &[ir::Branch<T>],
        mut body: impl FnMut(&mut Self, &T) -> L,
    ) -> Vec<(Check, L)> {
        branches.iter().map(|branch| (self.limit(&branch.limit), body(self, &branch.body))).collect()
    }

    fn limit(&mut self, limit: &Option<Condition>) -> Check {
        limit.as_ref().map_or(Check::Always(true), |limit| self.check(limit))
    }

    fn comparison(
        &mut self,
        left: &Scalar,
        comparison: Comparison,
        right: &Scalar,
        of: Type,
    ) -> Option<Check> {
        let present = [self.presence(left)?, self.presence(right)?];
        let compared =
            self.guard(left, comparison, right).or_else(|| self.guard(right, comparison.mirrored(), left));
        let compared = compared.unwrap_or_else(|| match (left, right) {
            (Scalar::Field(path, field), Scalar::Literal(value)) if of == Type::Bool => {
                Check::Flag(self.read(path, *field), comparison.holds(Fixed::ONE, *value))
            }
            _ => compare(self.number(left), comparison, self.number(right)),
        });
        // An empty side reads as zero, so where zero fails there is no need to look.
        Some(match compared {
            Check::Flag(_, true) => compared,
            Check::Against(_, comparison, value)
                if !comparison.holds(Fixed::ZERO, value)
                    && matches!(right, Scalar::Literal(_))
                    && matches!(left, Scalar::Field(..)) =>
            {
                compared
            }
            _ => Check::all([compared].into_iter().chain(present)),
        })
    }

    fn guard(&mut self, cell: &Scalar, comparison: Comparison, threshold: &Scalar) -> Option<Check> {
        let Scalar::Field(path, field) = cell else { return None };
        let cell = Cell { place: self.place(path), field: *field };
        let is_first =
            self.found.guard.is_none() && !self.found.uses.0.get(field).is_some_and(|used| used.shares);
        let is_ordering = !matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        if !(is_first && is_ordering && !self.in_members && self.guardable.contains(&cell)) {
            return None;
        }
        // No test inside the threshold can be the guard.
        self.guardable.clear();
        self.found.guard = Some(Guard { cell, comparison, threshold: self.number(threshold) });
        Some(Check::Guard)
    }

    /// Where a value is not empty; `None` if only evaluating it can tell.
    fn presence(&mut self, scalar: &Scalar) -> Option<Check> {
        Some(match scalar {
            Scalar::Literal(_) | Scalar::Clock(_) | Scalar::Formula(_) => Check::Always(true),
            Scalar::Field(path, _)
            | Scalar::Stat(path, _)
            | Scalar::Record(path, _)
            | Scalar::IsPlayer(path)
            | Scalar::IsRetired(path) => self.exists(path),
            Scalar::PerKey(it) => Check::all([self.exists(&it.row), self.exists(&it.key)]),
            Scalar::Variable(Variable::Saved(_)) => Check::Always(false),
            Scalar::Variable(Variable::Argument(position)) => Check::Given(*position),
            Scalar::On(path, inner) => {
                let (exists, inner) = self.within(path, |it| it.presence(inner));
                Check::all([exists, inner?])
            }
            Scalar::Fitted(_, inner) | Scalar::Since(_, inner) | Scalar::Shifted(inner, _) => {
                self.presence(inner)?
            }
            Scalar::With(_, inner) if matches!(**inner, Scalar::Formula(_)) => Check::Always(true),
            Scalar::With(..) | Scalar::DaysLeft(..) => return None,
        })
    }

    pub fn number(&mut self, scalar: &Scalar) -> Number {
        match scalar {
            Scalar::Literal(value) => Number::Literal(*value),
            Scalar::Clock(clock) => Number::Clock(*clock),
            Scalar::Variable(Variable::Saved(_)) => Number::Literal(Fixed::ZERO),
            Scalar::Variable(Variable::Argument(position)) => Number::Argument(*position),
            Scalar::Field(path, field)
                if self.content.schema[*field].kind == FieldKind::Value(Type::Bool) =>
            {
                Number::Literal(Fixed::ONE).only_if(Check::Flag(self.read(path, *field), true))
            }
            Scalar::Field(path, field) => Number::Cell(self.read(path, *field)),
            Scalar::PerKey(it) => {
                self.found.slow += 1;
                Number::PerKey(self.read(&it.row, it.field), self.place(&it.key))
            }
            Scalar::Formula(steps) => match &steps[..] {
                [ir::Node { kind: Calculation::Apply(Operator::Set | Operator::Add, only), .. }] => {
                    self.number(only)
                }
                _ => Number::Steps(self.steps(steps)),
            },
            Scalar::On(path, inner) => {
                let (exists, inner) = self.within(path, |it| it.number(inner));
                inner.only_if(exists)
            }
            Scalar::Since(unit, date) if let Scalar::Field(path, _) = &**date => {
                let since = if *unit == TimeUnit::Years {
                    self.found.slow += 1;
                    Number::YearsSince(Box::new(self.number(date)))
                } else {
                    let today = Step::Apply(Operator::Set, Number::Clock(ir::Clock::Date));
                    Number::Steps(vec![today, Step::Apply(Operator::Subtract, self.number(date))])
                };
                since.only_if(self.exists(path))
            }
            _ => Number::Interpreted(self.interpreted(scalar, |reader| reader.scalar(scalar))),
        }
    }

    fn steps(&mut self, steps: &[ir::Step]) -> Vec<Step> {
        let mut lowered = Vec::new();
        for step in steps {
            match &step.kind {
                Calculation::Apply(operator, operand) => {
                    lowered.push(Step::Apply(*operator, self.number(operand)))
                }
                Calculation::Unary(unary) => lowered.push(Step::Unary(*unary)),
                Calculation::If(branches) => {
                    lowered.push(Step::If(self.branches(branches, |it, steps| it.steps(steps))))
                }
                Calculation::Labelled(_, steps) => lowered.extend(self.steps(steps)),
                Calculation::Aggregate(aggregate) => {
                    let (iteration, value) =
                        self.iteration(&aggregate.members, |it| it.number(&aggregate.value));
                    let aggregate = Aggregate { iteration, reduction: aggregate.reduction, value };
                    lowered.push(Step::Apply(Operator::Add, Number::Aggregate(Box::new(aggregate))));
                }
            }
        }
        lowered
    }

    fn quantified(&mut self, any: &ir::Quantified) -> Option<Check> {
        let (stops_early, wanted) = match &any.quantity {
            Quantity::Any | Quantity::All => (true, (Number::Literal(Fixed::ZERO), Check::Always(true))),
            Quantity::Count(_, wanted) | Quantity::Percent(_, wanted) => {
                let present = self.presence(wanted)?;
                (false, (self.number(wanted), present))
            }
        };
        let before = self.found.counted;
        let (iteration, body) = self.iteration(&any.members, |it| it.check(&any.body));
        // A batch looks past the member that decides, so it can't count the work inside those before it.
        let quantified = Quantified { iteration, quantity: any.quantity.clone(), wanted, body };
        (!stops_early || self.found.counted == before + 1).then(|| Check::Quantified(Box::new(quantified)))
    }

    fn iteration<T>(&mut self, members: &Members, body: impl FnOnce(&mut Self) -> T) -> (Iteration, T) {
        let (owner, depth) = (self.this(), self.scopes.len());
        let mut inner: Vec<_> =
            self.scopes.iter().map(|&(table, place)| (table, self.places.id(Place::Outer(place)))).collect();
        inner.push((members.table, PlaceId::OWN));
        let scopes = std::mem::replace(&mut self.scopes, inner);
        let (seen, in_members) = (self.outermost_seen, self.in_members);
        (self.outermost_seen, self.in_members) = (depth, true);

        let counted = self.found.counted;
        let (limit, body) = (self.limit(&members.limit), body(self));
        let looks_out = self.outermost_seen < depth;
        let is_plain = !looks_out && self.found.counted == counted;
        let is_whole_table = matches!(members.collection, Collection::Table(_));
        self.outermost_seen =
            seen.min(self.outermost_seen).min(if is_whole_table { depth } else { depth - 1 });
        (self.scopes, self.in_members) = (scopes, in_members);
        self.found.counted += 1;

        let outer = self.scopes.iter().filter(|_| looks_out).map(|scope| scope.1).collect();
        let members = Members { limit: None, ..*members };
        (Iteration { members, owner, outer, limit, is_uniform: is_whole_table && !looks_out, is_plain }, body)
    }
}

pub(super) fn compare(left: Number, comparison: Comparison, right: Number) -> Check {
    match (left, right) {
        (Number::Literal(left), Number::Literal(right)) => Check::Always(comparison.holds(left, right)),
        (Number::Cell(cell), Number::Literal(value)) => Check::Against(cell, comparison, value),
        (left, right) => Check::Compare(Box::new((left, comparison, right))),
    }
}
