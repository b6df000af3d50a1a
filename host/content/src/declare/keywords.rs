//! Every keyword: those of the language, and those that tables and fields generate.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::ir::{Clock, Collection, Operator, Reduction, Unary};
use crate::{FieldId, FieldKind, Form, Name, NameMap, Schema, TableId, TableKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keyword {
    // Paths and values.
    This,
    Root,
    Prev,
    Only(TableId),
    OwnRecord,
    Clock(Clock),
    DaysSince,
    YearsSince,
    FlagDaysLeft,
    ModifierDaysLeft,
    IsPlayer,
    IsRetired,
    /// `yes`, `no`, `none`, `scope` and `arg`: kept from fields, with no meaning as a key.
    Reserved,
    Field(FieldId),
    Reverse(FieldId),

    // In every form.
    If,
    ElseIf,
    Else,
    Switch,
    Hidden,
    Desc,

    // Conditions.
    And,
    Or,
    Nor,
    Nand,
    Not,
    Always,
    Exists,
    HasFlag,
    HasModifier,
    Has(FieldId),

    // Formulas.
    Apply(Operator),
    Unary(Unary),
    Pow,

    // Effects.
    While,
    Random,
    RandomList,
    SaveScopeAs,
    SaveValueAs,
    ClearScope,
    Destroy,
    Retire,
    PassControl,
    SetFlag,
    ClearFlag,
    AddModifier,
    RemoveModifier,
    TriggerEvent,
    Raise,
    Log,
    Create(TableId),
    Write(Operator, FieldId),
    Insert(FieldId),
    Remove(FieldId),
    Clear(FieldId),

    Iterate(Iteration, Collection),
    /// It comes from a declaration whose mistake is already reported.
    Broken,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Iteration {
    Any,
    Every,
    Random,
    Ordered,
    Count,
    Reduce(Reduction),
}

/// Whether a keyword keeps fields and named scripts from its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Claim {
    /// It gives way to them.
    Yields,
    Reserves,
    /// The same, and it matches in any ASCII case.
    AnyCase,
}

pub(crate) const BUILT_IN: &[(&str, Keyword, Claim)] = {
    use Claim::{AnyCase, Reserves, Yields};
    use Keyword as K;
    &[
        ("this", K::This, AnyCase),
        ("root", K::Root, AnyCase),
        ("prev", K::Prev, AnyCase),
        ("global", K::Only(TableId::GLOBAL), Reserves),
        ("local", K::Only(TableId::LOCAL), Reserves),
        ("self", K::OwnRecord, Yields),
        ("date", K::Clock(Clock::Date), Reserves),
        ("year", K::Clock(Clock::Year), Reserves),
        ("month", K::Clock(Clock::Month), Reserves),
        ("day", K::Clock(Clock::Day), Reserves),
        ("week", K::Clock(Clock::Week), Reserves),
        ("step", K::Clock(Clock::Step), Reserves),
        ("step_days", K::Clock(Clock::StepDays), Reserves),
        ("days_since", K::DaysSince, Yields),
        ("years_since", K::YearsSince, Yields),
        ("flag_days_left", K::FlagDaysLeft, Yields),
        ("modifier_days_left", K::ModifierDaysLeft, Yields),
        ("is_player", K::IsPlayer, Yields),
        ("is_retired", K::IsRetired, Yields),
        ("yes", K::Reserved, AnyCase),
        ("no", K::Reserved, AnyCase),
        ("none", K::Reserved, Reserves),
        ("scope", K::Reserved, Reserves),
        ("arg", K::Reserved, Reserves),
        ("if", K::If, AnyCase),
        ("else_if", K::ElseIf, AnyCase),
        ("else", K::Else, AnyCase),
        ("trigger_if", K::If, AnyCase),
        ("trigger_else_if", K::ElseIf, AnyCase),
        ("trigger_else", K::Else, AnyCase),
        ("switch", K::Switch, Yields),
        ("hidden", K::Hidden, Yields),
        ("desc", K::Desc, Yields),
        ("AND", K::And, AnyCase),
        ("OR", K::Or, AnyCase),
        ("NOR", K::Nor, AnyCase),
        ("NAND", K::Nand, AnyCase),
        ("NOT", K::Not, AnyCase),
        ("always", K::Always, Reserves),
        ("exists", K::Exists, Reserves),
        ("has_flag", K::HasFlag, Reserves),
        ("has_modifier", K::HasModifier, Reserves),
        ("value", K::Apply(Operator::Set), Yields),
        ("add", K::Apply(Operator::Add), Yields),
        ("subtract", K::Apply(Operator::Subtract), Yields),
        ("multiply", K::Apply(Operator::Multiply), Yields),
        ("divide", K::Apply(Operator::Divide), Yields),
        ("modulo", K::Apply(Operator::Modulo), Yields),
        ("min", K::Apply(Operator::AtLeast), Yields),
        ("max", K::Apply(Operator::AtMost), Yields),
        ("abs", K::Unary(Unary::Abs), Yields),
        ("round", K::Unary(Unary::Round), Yields),
        ("floor", K::Unary(Unary::Floor), Yields),
        ("ceiling", K::Unary(Unary::Ceiling), Yields),
        ("sqrt", K::Unary(Unary::Sqrt), Yields),
        ("pow", K::Pow, Yields),
        ("while", K::While, AnyCase),
        ("random", K::Random, Reserves),
        ("random_list", K::RandomList, Reserves),
        ("save_scope_as", K::SaveScopeAs, Reserves),
        ("save_value_as", K::SaveValueAs, Yields),
        ("clear_scope", K::ClearScope, Yields),
        ("destroy", K::Destroy, Reserves),
        ("retire", K::Retire, Yields),
        ("pass_control", K::PassControl, Yields),
        ("set_flag", K::SetFlag, Reserves),
        ("clear_flag", K::ClearFlag, Reserves),
        ("add_modifier", K::AddModifier, Reserves),
        ("remove_modifier", K::RemoveModifier, Reserves),
        ("trigger_event", K::TriggerEvent, Reserves),
        ("raise", K::Raise, Reserves),
        ("log", K::Log, Reserves),
    ]
};

pub(crate) fn built_in(word: &str) -> Option<(Keyword, Claim)> {
    static BY_NAME: LazyLock<FxHashMap<&str, (Keyword, Claim)>> =
        LazyLock::new(|| BUILT_IN.iter().map(|&(name, keyword, claim)| (name, (keyword, claim))).collect());
    BY_NAME.get(word).copied().or_else(|| {
        let may_be_respelt = word.len() <= "nand".len() || word.bytes().any(|byte| byte.is_ascii_uppercase());
        let mut all = may_be_respelt.then_some(BUILT_IN)?.iter().filter(|it| it.2 == Claim::AnyCase);
        all.find(|it| it.0.eq_ignore_ascii_case(word)).map(|it| (it.1, it.2))
    })
}

impl Keyword {
    /// The one form of script that it belongs in, if there is just one.
    pub fn form(self) -> Option<Form> {
        use Keyword as K;
        match self {
            K::And
            | K::Or
            | K::Nor
            | K::Nand
            | K::Not
            | K::Always
            | K::Exists
            | K::HasFlag
            | K::HasModifier
            | K::Has(_) => Some(Form::Condition),
            K::Iterate(Iteration::Any, _) => Some(Form::Condition),
            K::Apply(_) | K::Unary(_) | K::Pow | K::Iterate(Iteration::Count | Iteration::Reduce(_), _) => {
                Some(Form::Formula)
            }
            K::While
            | K::Random
            | K::RandomList
            | K::SaveScopeAs
            | K::SaveValueAs
            | K::ClearScope
            | K::Destroy
            | K::Retire => Some(Form::Effect),
            K::PassControl
            | K::SetFlag
            | K::ClearFlag
            | K::AddModifier
            | K::RemoveModifier
            | K::TriggerEvent
            | K::Raise => Some(Form::Effect),
            K::Log
            | K::Create(_)
            | K::Write(..)
            | K::Insert(_)
            | K::Remove(_)
            | K::Clear(_)
            | K::Iterate(..) => Some(Form::Effect),
            _ => None,
        }
    }
}

const ITERATIONS: [(&str, Iteration, Claim); 8] = [
    ("any_", Iteration::Any, Claim::Reserves),
    ("every_", Iteration::Every, Claim::Reserves),
    ("random_", Iteration::Random, Claim::Reserves),
    ("ordered_", Iteration::Ordered, Claim::Reserves),
    ("count_", Iteration::Count, Claim::Reserves),
    ("sum_", Iteration::Reduce(Reduction::Sum), Claim::Reserves),
    ("highest_", Iteration::Reduce(Reduction::Highest), Claim::Yields),
    ("lowest_", Iteration::Reduce(Reduction::Lowest), Claim::Yields),
];

const ARITHMETIC: [(&str, Operator); 4] = [
    ("add_", Operator::Add),
    ("subtract_", Operator::Subtract),
    ("multiply_", Operator::Multiply),
    ("divide_", Operator::Divide),
];

/// A keyword that a name generates, by the prefix that it puts before the name.
pub(crate) type Generated = (&'static str, Keyword, Claim);

pub(crate) fn iterators(collection: Collection) -> impl Iterator<Item = Generated> {
    ITERATIONS
        .into_iter()
        .map(move |(prefix, iteration, claim)| (prefix, Keyword::Iterate(iteration, collection), claim))
}

pub(crate) fn of_table(schema: &Schema, table: TableId) -> Vec<Generated> {
    let claim = if schema[table].kind == TableKind::State { Claim::Reserves } else { Claim::Yields };
    iterators(Collection::Table(table)).chain([("create_", Keyword::Create(table), claim)]).collect()
}

/// Where a field can't be written its effects still exist, and yield, so that using one is told why not.
pub(crate) fn of_field(schema: &Schema, id: FieldId) -> Vec<Generated> {
    let field = &schema[id];
    let writable = schema[field.table].kind.is_shared_state() && field.kind.is_stored();
    let write = if writable { Claim::Reserves } else { Claim::Yields };
    let mut keywords = vec![("", Keyword::Field(id), Claim::Reserves)];
    match field.kind {
        FieldKind::Set(_) => {
            keywords.extend([
                ("has_", Keyword::Has(id), Claim::Reserves),
                ("clear_", Keyword::Clear(id), Claim::Yields),
            ]);
            keywords.extend([("add_", Keyword::Insert(id), write), ("remove_", Keyword::Remove(id), write)]);
            keywords.extend(iterators(Collection::Set(id)));
        }
        FieldKind::Script(..) | FieldKind::Modifier(_) => {}
        FieldKind::Value(_) | FieldKind::PerKey { .. } | FieldKind::Stat => {
            let is_number =
                matches!(field.kind, FieldKind::Value(of) | FieldKind::PerKey { of, .. } if of.is_number());
            let arithmetic = if is_number { write } else { Claim::Yields };
            keywords.push(("set_", Keyword::Write(Operator::Set, id), write));
            keywords.extend(
                ARITHMETIC.map(|(prefix, operator)| (prefix, Keyword::Write(operator, id), arithmetic)),
            );
        }
    }
    if let FieldKind::PerKey { .. } = field.kind {
        keywords.extend(iterators(Collection::Keys(id)).chain([(
            "clear_",
            Keyword::Clear(id),
            Claim::Yields,
        )]));
    }
    keywords
}

/// What a name might have generated, had its declaration been right.
pub(crate) fn of_broken() -> Vec<Generated> {
    let prefixes = ["", "set_", "has_", "remove_", "clear_", "create_"].into_iter();
    let prefixes = prefixes.chain(ARITHMETIC.map(|it| it.0)).chain(ITERATIONS.map(|it| it.0));
    prefixes.map(|prefix| (prefix, Keyword::Broken, Claim::Yields)).collect()
}

/// The generated keywords of one game.
#[derive(Debug, Default)]
pub(crate) struct Keywords {
    /// Valid in every scope.
    pub everywhere: NameMap<Owned>,
    /// By table.
    pub on_table: Vec<NameMap<Owned>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Owned {
    pub keyword: Keyword,
    pub claim: Claim,
    /// The name that generates it, and its declaration.
    pub owner: (Name, crate::Span),
}

impl Keywords {
    pub fn generated(&self, table: TableId, word: &str) -> Option<&Owned> {
        let found = [self.on_table[table.index()].get(word), self.everywhere.get(word)];
        found.into_iter().flatten().min_by_key(|owned| owned.claim == Claim::Yields)
    }

    /// What a word means on a table. A generated keyword wins over a built-in one that yields.
    pub fn find(&self, table: TableId, word: &str) -> Option<(Keyword, Claim)> {
        // A keyword that does not yield is the only such one, so the likeliest places are tried first.
        let meaning = |owned: &Owned| (owned.keyword, owned.claim);
        let is_firm =
            |found: Option<(Keyword, Claim)>| found.is_some_and(|(_, claim)| claim != Claim::Yields);
        let own = self.on_table[table.index()].get(word).map(meaning);
        if is_firm(own) {
            return own;
        }
        let built_in = built_in(word);
        if is_firm(built_in) {
            return built_in;
        }
        let everywhere = self.everywhere.get(word).map(meaning);
        if is_firm(everywhere) { everywhere } else { own.or(everywhere).or(built_in) }
    }

    /// Every keyword that is valid on a table.
    pub fn all(&self, table: TableId) -> impl Iterator<Item = (&str, Keyword)> {
        let generated = self.on_table[table.index()].iter().chain(&self.everywhere);
        generated
            .map(|(name, owned)| (name.as_str(), owned.keyword))
            .chain(BUILT_IN.iter().map(|it| (it.0, it.1)))
    }
}
