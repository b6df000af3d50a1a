//! Scripts in the form that a batch runs: scopes are resolved to places, and nothing is ever empty.

use bsm_content::ir::{self, Clock, Comparison, Operator, Path, Quantity, Reduction, Unary};
use bsm_content::{Bounds, FieldId, TableId};
use bsm_core::Fixed;
use bsm_world::Mark;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// A row for each lane, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Place {
    /// The batch's own rows.
    Own,
    /// `global`.
    OnlyRow,
    Named(TableId, bsm_content::KeyId),
    Argument(u32),
    Nowhere,
    Link(PlaceId, FieldId),
    /// In a batch of members, a place of the batch that they were taken for.
    Outer(PlaceId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct PlaceId(u32);

impl PlaceId {
    pub const OWN: Self = Self(0);
}

/// Gives equal places one id, so that scripts share what is looked up for them.
#[derive(Debug)]
pub(super) struct Places(IndexSet<Place, FxBuildHasher>);

impl Default for Places {
    fn default() -> Self {
        Self([Place::Own].into_iter().collect())
    }
}

impl Places {
    pub fn id(&mut self, place: Place) -> PlaceId {
        PlaceId(self.0.insert_full(place).0 as u32)
    }

    pub fn known(&self, place: Place) -> Option<PlaceId> {
        self.0.get_index_of(&place).map(|index| PlaceId(index as u32))
    }

    #[inline]
    pub fn get(&self, id: PlaceId) -> Place {
        self.0[id.0 as usize]
    }
}

/// A field at a place: zero where there is no row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Cell {
    pub place: PlaceId,
    pub field: FieldId,
}

#[derive(Clone, Debug)]
pub(super) enum Check {
    Always(bool),
    All(Vec<Check>),
    Any(Vec<Check>),
    Not(Box<Check>),
    Exists(PlaceId),
    /// An argument is not empty.
    Given(u32),
    /// A `bool` field has this value.
    Flag(Cell, bool),
    Against(Cell, Comparison, Fixed),
    Compare(Box<(Number, Comparison, Number)>),
    SameRow([PlaceId; 2], bool),
    Contains(Cell, PlaceId),
    HasMark(PlaceId, TableId, Mark),
    If(Vec<(Check, Check)>),
    Quantified(Box<Quantified>),
    /// The one test of a cell that earlier rows write: see `shared`.
    Guard,
    /// The next draw of this actor's on each lane, against a chance from 0 to 100.
    Chance(Box<(ir::Actor, Number)>),
    Interpreted(Box<Interpreted<ir::Condition>>),
}

#[derive(Clone, Debug)]
pub(super) enum Number {
    Literal(Fixed),
    Clock(Clock),
    Argument(u32),
    Cell(Cell),
    PerKey(Cell, PlaceId),
    /// Whole years from a date until today.
    YearsSince(Box<Number>),
    Steps(Vec<Step>),
    /// That of the first check that holds. The last always does.
    Choice(Vec<(Check, Number)>),
    Aggregate(Box<Aggregate>),
    Interpreted(Box<Interpreted<ir::Scalar>>),
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Apply(Operator, Number),
    Unary(Unary),
    If(Vec<(Check, Vec<Step>)>),
}

#[derive(Clone, Debug)]
pub(super) struct Iteration {
    /// Its `limit` is lowered below.
    pub members: ir::Members,
    /// Whose members they are.
    pub owner: PlaceId,
    /// What [`Place::Outer`] may name inside it.
    pub outer: Vec<PlaceId>,
    pub limit: Check,
    /// Whether every lane gets the same answer, so that one is enough.
    pub is_uniform: bool,
    /// Whether a member's value is the same for any owner, and costs no work.
    pub is_plain: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Quantified {
    pub iteration: Iteration,
    pub quantity: Quantity,
    /// The right side of `count` or `percent`, and where it is not empty.
    pub wanted: (Number, Check),
    pub body: Check,
}

#[derive(Clone, Debug)]
pub(super) struct Aggregate {
    pub iteration: Iteration,
    pub reduction: Reduction,
    pub value: Number,
}

/// An entry that the row interpreter evaluates, lane by lane.
#[derive(Clone, Debug)]
pub(super) struct Interpreted<T> {
    pub entry: T,
    /// The scopes that it may look at. The last is `this`.
    pub scopes: Vec<(TableId, PlaceId)>,
}

#[derive(Clone, Debug)]
pub(super) enum Statement {
    /// To a number or date of the batch's own rows.
    Write(FieldId, Bounds, Operator, Number),
    SetFlag(FieldId, Check),
    /// Adds to, or subtracts from, a cell that other lanes may reach too.
    Share(Cell, Operator, Number),
    If(Vec<(Check, Vec<Statement>)>),
}

impl Place {
    pub fn of_start(path: &Path) -> Self {
        match path.start {
            ir::Start::OnlyRow => Self::OnlyRow,
            ir::Start::Named(table, key) => Self::Named(table, key),
            ir::Start::Variable(ir::Variable::Argument(position)) => Self::Argument(position),
            // A pass begins with no saved scope, and an effect that saves one is not run in batches.
            ir::Start::Variable(ir::Variable::Saved(_)) | ir::Start::None | ir::Start::Scope(_) => {
                Self::Nowhere
            }
        }
    }
}

impl Check {
    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut flat = Vec::new();
        for part in parts {
            match part {
                Self::Always(true) => {}
                Self::All(inner) => flat.extend(inner),
                part => flat.push(part),
            }
        }
        match flat.len() {
            0 => Self::Always(true),
            1 => flat.swap_remove(0),
            _ => Self::All(flat),
        }
    }
}

impl Number {
    /// This where the check holds, and zero elsewhere.
    pub fn only_if(self, check: Check) -> Self {
        match check {
            Check::Always(true) => self,
            check => Self::Choice(vec![(check, self), (Check::Always(true), Self::Literal(Fixed::ZERO))]),
        }
    }
}
