//! One line on each keyword.

use crate::declare::keywords::{Iteration, Keyword};
use crate::ir::{Clock, Operator, Reduction, Unary};

/// A generated keyword's line speaks of "it": the field or table that generates it.
pub(super) fn help(keyword: Keyword) -> &'static str {
    use Keyword as K;
    match keyword {
        K::This => "The current row.",
        K::Root => "The row that the outermost script began on.",
        K::Prev => "The scope before the last change of scope. `prev.prev` goes further back.",
        K::Only(crate::TableId::GLOBAL) => "The one row that holds the game's `globals`.",
        K::Only(_) => "This machine's own state. Only `interface/` and texts can read it.",
        K::OwnRecord => "The record whose field holds this script.",
        K::Clock(Clock::Date) => "Today's date.",
        K::Clock(Clock::Year) => "The year of today's date.",
        K::Clock(Clock::Month) => "The month of today's date, from 1.",
        K::Clock(Clock::Day) => "The day of the month, from 1.",
        K::Clock(Clock::Week) => "Whole weeks since the start date.",
        K::Clock(Clock::Step) => "How many steps were taken: 0 before the first.",
        K::Clock(Clock::StepDays) => "How many days this step covers.",
        K::DaysSince => "`days_since(DATE)`: the days from that date to today.",
        K::YearsSince => "`years_since(DATE)`: the whole years from that date to today.",
        K::FlagDaysLeft => "`flag_days_left(FLAG)`: the days until that flag ends.",
        K::ModifierDaysLeft => "`modifier_days_left(MODIFIER)`: the days until that modifier ends.",
        K::IsPlayer => "Whether a player controls the row.",
        K::IsRetired => "Whether the row is retired.",
        K::Reserved | K::Broken => "",
        K::Field(_) => "Reads it.",
        K::Reverse(_) => "The rows whose link points here.",

        K::If => "`if = { limit = { CONDITIONS } ... }`: the rest counts only if `limit` holds.",
        K::ElseIf => "`else_if = { limit = { CONDITIONS } ... }`: tried if no branch before it was chosen.",
        K::Else => "Chosen if no branch before it was.",
        K::Switch => {
            "`switch = { trigger = KEY VALUE = { } fallback = { } }`: the first case where `KEY = VALUE` holds."
        }
        K::Hidden => "Its entries count as usual, and no tooltip shows them.",
        K::Desc => "`desc = KEY`: a tooltip shows this text in place of the block.",

        K::And => "Holds if all its entries do.",
        K::Or => "Holds if at least one of its entries does.",
        K::Nor => "Holds if none of its entries does.",
        K::Nand => "Holds unless all its entries do.",
        K::Not => "Holds if its one entry does not.",
        K::Always => "`always = yes` holds, and `always = no` never does.",
        K::Exists => "`exists = PATH`: holds if the path is not empty.",
        K::HasFlag => "`has_flag = FLAG`: holds if the row has that flag.",
        K::HasModifier => "`has_modifier = MODIFIER`: holds if the row has that modifier.",
        K::Has(_) => "Holds if the set has that member.",

        K::Apply(Operator::Set) => "Sets the result so far.",
        K::Apply(Operator::Add) => "Adds to the result so far.",
        K::Apply(Operator::Subtract) => "Subtracts from the result so far.",
        K::Apply(Operator::Multiply) => "Multiplies the result so far.",
        K::Apply(Operator::Divide) => "Divides the result so far. Dividing by 0 gives 0.",
        K::Apply(Operator::Modulo) => "Takes the remainder, with the sign of the result so far.",
        K::Apply(Operator::AtLeast) => "A floor: the result is at least this.",
        K::Apply(Operator::AtMost) => "A ceiling: the result is at most this.",
        K::Unary(Unary::Abs) => "`abs = yes`: drops the sign.",
        K::Unary(Unary::Round) => "`round = yes`: to the nearest whole number, halves away from zero.",
        K::Unary(Unary::Floor) => "`floor = yes`: down to a whole number.",
        K::Unary(Unary::Ceiling) => "`ceiling = yes`: up to a whole number.",
        K::Unary(Unary::Sqrt) => "`sqrt = yes`: takes the square root.",
        K::Pow | K::Unary(Unary::Pow(_)) => "`pow = N`: raises the result so far to a whole power.",

        K::While => {
            "`while = { limit = { } count = N ... }`: repeats while `limit` holds, at most `count` times."
        }
        K::Random => {
            "`random = { chance = N ... }` runs with that chance in 100. `random = { name = X min = A max = B }` draws `scope:X`."
        }
        K::RandomList => "`random_list = { 10 = { ... } 5 = { ... } }`: runs one branch, drawn by weight.",
        K::SaveScopeAs => "`save_scope_as = X`: names the current row `scope:X` for the rest of this run.",
        K::SaveValueAs => {
            "`save_value_as = { name = X value = V }`: keeps a value as `scope:X` for the rest of this run."
        }
        K::ClearScope => "`clear_scope = X`: empties `scope:X`.",
        K::Destroy => "`destroy = yes`: removes the row, and empties every link to it.",
        K::Retire => {
            "`retire = yes`: pulses and iterators skip the row from now on, and links still reach it."
        }
        K::PassControl => "`pass_control = ROW`: this row's player goes on as that row.",
        K::SetFlag => "`set_flag = X` or `{ flag = X days = N }`: marks the row.",
        K::ClearFlag => "`clear_flag = X`: takes a mark off the row.",
        K::AddModifier => {
            "`add_modifier = X` or `{ modifier = X years = N }`: adding it again replaces its end."
        }
        K::RemoveModifier => "`remove_modifier = X`: takes a modifier off the row.",
        K::TriggerEvent => {
            "`trigger_event = E` or `{ id = E days = N scopes = { } }`: queues an event on the row."
        }
        K::Raise => "`raise = H` or `{ hook = H scopes = { } }`: queues a hook on the row.",
        K::Log => "`log = \"TEXT\"`: writes a line in the log.",
        K::Create(_) => "Makes a row with defaults, and runs the block on it.",
        K::Write(Operator::Add, _) => "Adds to it.",
        K::Write(Operator::Subtract, _) => "Subtracts from it.",
        K::Write(Operator::Multiply, _) => "Multiplies it.",
        K::Write(Operator::Divide, _) => "Divides it.",
        K::Write(..) => "Sets it.",
        K::Insert(_) => "Puts a member in the set.",
        K::Remove(_) => "Takes a member out of the set.",
        K::Clear(_) => "Empties it.",

        K::Iterate(Iteration::Any, _) => {
            "Holds if some member passes, or as many as `count` or `percent` says."
        }
        K::Iterate(Iteration::Every, _) => "Runs the block on each member that passes `limit`.",
        K::Iterate(Iteration::Random, _) => {
            "Runs the block on one member that passes `limit`, drawn by `weight`."
        }
        K::Iterate(Iteration::Ordered, _) => {
            "Runs the block on the `max` members with the highest `order_by`."
        }
        K::Iterate(Iteration::Count, _) => "Adds how many members pass.",
        K::Iterate(Iteration::Reduce(Reduction::Sum), _) => "Adds the total of a formula over the members.",
        K::Iterate(Iteration::Reduce(Reduction::Highest), _) => {
            "Adds the highest value of a formula among the members."
        }
        K::Iterate(Iteration::Reduce(Reduction::Lowest), _) => {
            "Adds the lowest value of a formula among the members."
        }
    }
}
