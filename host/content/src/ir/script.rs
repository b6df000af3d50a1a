//! Checked scripts: every name resolved, every named script expanded at its call.

use std::sync::Arc;

use bsm_core::{Fixed, TimeUnit};

use super::{EventId, HookId, ModifierId, RoutineId};
use crate::{Bounds, FieldId, KeyId, Name, Span, TableId, Text, Type};

/// What one evaluation runs.
#[derive(Clone, Debug)]
pub struct Script<T> {
    pub body: T,
    pub scope: TableId,
    pub span: Span,
    /// Units of `step_work` for each row evaluated, member visited and `while` turn.
    pub weight: u64,
}

/// An entry, with where it was written.
#[derive(Clone, Debug)]
pub struct Node<K> {
    pub kind: K,
    pub span: Span,
}

pub type Condition = Node<Test>;
pub type Step = Node<Calculation>;
pub type Effect = Node<Change>;

/// Leads to one row of `table`, or is empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    pub start: Start,
    pub links: Vec<FieldId>,
    pub table: TableId,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Start {
    /// That many scope changes back: 0 is `this`, and 1 is `prev`.
    Scope(u32),
    /// `global` or `local`.
    OnlyRow,
    Named(TableId, KeyId),
    Variable(Variable),
    None,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Variable {
    /// `scope:name`, by position among the script's saved scopes.
    Saved(u32),
    /// `arg:name`, by position among the arguments of all calls that are under way.
    Argument(u32),
}

/// The name and type of a saved scope or argument.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    pub name: Name,
    pub of: Type,
}

/// A value of any type.
#[derive(Clone, Debug)]
pub enum Value {
    Scalar(Scalar),
    Text(Wording),
    Row(Path),
}

/// A number, date or `bool`. It is empty where a path in it is.
#[derive(Clone, Debug)]
pub enum Scalar {
    Literal(Fixed),
    Field(Path, FieldId),
    Stat(Path, FieldId),
    PerKey(Box<Keyed>),
    Clock(Clock),
    Variable(Variable),
    Formula(Vec<Step>),
    /// Read in another scope.
    On(Path, Box<Scalar>),
    /// Read with more arguments.
    With(Vec<Value>, Box<Scalar>),
    /// A formula field of a record, on the current row.
    Record(Path, FieldId),
    /// Held as a write would hold it.
    Fitted(Bounds, Box<Scalar>),
    /// Whole days or years from a date until today.
    Since(TimeUnit, Box<Scalar>),
    /// A date, moved.
    Shifted(Box<Scalar>, Box<Duration>),
    DaysLeft(Path, Box<MarkName>),
    IsPlayer(Path),
    IsRetired(Path),
}

/// `row.field(key)`.
#[derive(Clone, Debug)]
pub struct Keyed {
    pub row: Path,
    pub field: FieldId,
    pub key: Path,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    Date,
    Year,
    Month,
    Day,
    Week,
    Step,
    StepDays,
}

#[derive(Clone, Debug)]
pub struct Duration {
    pub amount: Scalar,
    pub unit: TimeUnit,
}

/// A text value.
#[derive(Clone, Debug)]
pub enum Wording {
    Literal(Text),
    Field(Path, FieldId),
    Variable(Variable),
    /// A localization key with the values that it shows.
    Composed(Name, Vec<(Slot, Value)>),
}

/// An event or modifier, given by its key or reached through a link.
#[derive(Clone, Debug)]
pub enum Pick<Id> {
    Named(Id),
    Linked(Path),
}

#[derive(Clone, Debug)]
pub enum MarkName {
    Flag(Name),
    Modifier(Pick<ModifierId>),
}

/// What an iterator visits.
#[derive(Clone, Debug)]
pub struct Members {
    pub collection: Collection,
    /// The table of the members.
    pub table: TableId,
    /// Whether retired rows are members too.
    pub retired: bool,
    pub limit: Option<Condition>,
}

/// All but `Table` belong to the current row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collection {
    Table(TableId),
    Set(FieldId),
    /// The rows whose link points at the current row.
    Reverse(FieldId),
    /// The keys that have a value other than the default.
    Keys(FieldId),
}

/// One arm of `if`, `else_if` and `else`. The first whose limit holds is taken; `else` has none.
#[derive(Clone, Debug)]
pub struct Branch<T> {
    pub limit: Option<Condition>,
    pub body: T,
}

/// How a block shows in a tooltip.
#[derive(Clone, Debug)]
pub enum Label {
    /// Entry by entry.
    Plain,
    Hidden,
    Text(Arc<Phrase>),
}

/// A localization key, with what its text may refer to where it is used.
#[derive(Clone, Debug)]
pub struct Phrase {
    pub key: Name,
    /// From `root` to `this`.
    pub scopes: Vec<TableId>,
    pub saved: Vec<Slot>,
    pub arguments: Vec<Slot>,
}

#[derive(Clone, Debug)]
pub enum Test {
    Always(bool),
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Not(Box<Condition>),
    /// The type says how to show the two sides.
    Compare(Scalar, Comparison, Scalar, Type),
    /// Rows or texts: equal, or with `false`, different. Neither holds if a side is empty.
    Same(Box<(Value, Value)>, bool),
    Exists(Value),
    Contains(Box<Keyed>),
    HasMark(Path, MarkName),
    In(Path, Box<Condition>),
    Quantified(Box<Quantified>),
    If(Vec<Branch<Condition>>),
    With(Vec<Value>, Box<Condition>),
    /// A condition field of a record, on the current row, and the answer that is wanted.
    Record(Path, FieldId, bool),
    Labelled(Label, Box<Condition>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    #[inline]
    pub fn holds<T: Ord>(self, left: T, right: T) -> bool {
        // Which of less, equal and greater pass, as bits: a test with no branch to mispredict.
        let passing: u8 = match self {
            Self::Equal => 0b010,
            Self::NotEqual => 0b101,
            Self::Less => 0b001,
            Self::LessOrEqual => 0b011,
            Self::Greater => 0b100,
            Self::GreaterOrEqual => 0b110,
        };
        passing >> (left.cmp(&right) as i8 + 1) & 1 == 1
    }

    /// The same test with its sides swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            Self::Equal | Self::NotEqual => self,
        }
    }
}

/// `any_X`.
#[derive(Clone, Debug)]
pub struct Quantified {
    pub members: Members,
    pub quantity: Quantity,
    pub body: Condition,
}

#[derive(Clone, Debug)]
pub enum Quantity {
    Any,
    All,
    Count(Comparison, Scalar),
    /// From 0 to 100; 0 with no members.
    Percent(Comparison, Scalar),
}

#[derive(Clone, Debug)]
pub enum Calculation {
    Apply(Operator, Scalar),
    Unary(Unary),
    If(Vec<Branch<Vec<Step>>>),
    Aggregate(Box<Aggregate>),
    /// Steps on the same accumulator.
    Labelled(Label, Vec<Step>),
}

/// What a formula's step does to its accumulator, and an effect to a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Set,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    /// `min`.
    AtLeast,
    /// `max`.
    AtMost,
}

impl Operator {
    #[inline]
    pub fn apply(self, left: Fixed, right: Fixed) -> Fixed {
        match self {
            Self::Set => right,
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
            Self::Modulo => left % right,
            Self::AtLeast => left.max(right),
            Self::AtMost => left.min(right),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Abs,
    Round,
    Floor,
    Ceiling,
    Sqrt,
    Pow(u8),
}

impl Unary {
    #[inline]
    pub fn apply(self, value: Fixed) -> Fixed {
        match self {
            Self::Abs => value.abs(),
            Self::Round => value.round(),
            Self::Floor => value.floor(),
            Self::Ceiling => value.ceiling(),
            Self::Sqrt => value.sqrt(),
            Self::Pow(exponent) => value.pow(exponent),
        }
    }
}

/// Adds one number made from the members. `count_X` is a sum of ones.
#[derive(Clone, Debug)]
pub struct Aggregate {
    pub members: Members,
    pub reduction: Reduction,
    pub value: Scalar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Sum,
    Highest,
    Lowest,
}

/// What an effect does. All but the blocks act on the current row, and do nothing if it is empty.
#[derive(Clone, Debug)]
pub enum Change {
    Write(FieldId, Operator, Scalar),
    WriteKeyed(Box<Keyed>, Operator, Scalar),
    SetLink(FieldId, Path),
    SetText(FieldId, Wording),
    Insert(FieldId, Path),
    Remove(FieldId, Path),
    /// Empties a set, or puts every key back to its default.
    Clear(FieldId),
    In(Path, Vec<Effect>),
    If(Vec<Branch<Vec<Effect>>>),
    Visit(Box<Visit>),
    While(Box<While>),
    Chance(Scalar, Vec<Effect>),
    RandomList(Vec<Outcome>),
    /// Sets a saved scope; `None` clears it.
    Save(u32, Option<Value>),
    /// Draws a number from `[min, max, step]` into a saved scope.
    SaveDrawn(u32, Box<[Scalar; 3]>),
    Create(TableId, Vec<Effect>),
    Destroy,
    Retire,
    PassControl(Path),
    SetMark(Box<SetMark>),
    ClearMark(MarkName),
    TriggerEvent(Box<TriggerEvent>),
    Raise(HookId, Vec<(Slot, Value)>),
    Log(Name),
    With(Vec<Value>, Vec<Effect>),
    /// An effect field of a record, on the current row.
    Record(Path, FieldId),
    Labelled(Label, Vec<Effect>),
}

/// `every_X`, `random_X` or `ordered_X`.
#[derive(Clone, Debug)]
pub struct Visit {
    pub members: Members,
    pub which: Which,
    pub body: Vec<Effect>,
}

#[derive(Clone, Debug)]
pub enum Which {
    Every,
    Random { weight: Scalar },
    Ordered { by: Scalar, max: Scalar },
}

#[derive(Clone, Debug)]
pub struct While {
    pub limit: Option<Condition>,
    pub count: Option<Scalar>,
    pub body: Vec<Effect>,
}

/// One branch of `random_list`.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub trigger: Option<Condition>,
    pub weight: Scalar,
    pub body: Vec<Effect>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct SetMark {
    pub mark: MarkName,
    /// Without one it never ends.
    pub duration: Option<Duration>,
    pub multiplier: Scalar,
}

#[derive(Clone, Debug)]
pub struct TriggerEvent {
    pub event: Pick<EventId>,
    pub delay: Option<Duration>,
    pub scopes: Vec<(Slot, Value)>,
}

/// A script that is reached through data rather than by name: a record's script field, a table's
/// `on_retire` or `on_destroy`, or a modifier's `scale`. Its first argument is its record, if it has one.
#[derive(Clone, Debug)]
pub enum Routine {
    Condition(Script<Condition>),
    Formula(Script<Scalar>),
    Effect(Script<Vec<Effect>>),
}

/// What each record has in one script or modifier field, by row. `None` is true, 0 or nothing.
#[derive(Clone, Debug, Default)]
pub enum RecordField {
    #[default]
    None,
    Scripts(Vec<Option<RoutineId>>),
    Modifiers(Vec<super::Bonus>),
}

impl Path {
    pub fn this(table: TableId) -> Self {
        Self::starting(Start::Scope(0), table)
    }

    pub fn starting(start: Start, table: TableId) -> Self {
        Self { start, links: Vec::new(), table }
    }

    #[inline]
    pub fn is_this(&self) -> bool {
        self.start == Start::Scope(0) && self.links.is_empty()
    }
}
