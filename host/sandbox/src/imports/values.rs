//! Turns what a guest passes into values that the world may hold, and back.

use bsm_content::ir::Slot;
use bsm_content::{Bounds, Name, TableId, Text, Type};
use bsm_core::{Date, Fixed};
use bsm_world::{Datum, Row, World};

use super::{Span, Value};
use crate::call::Call;
use crate::fault::{Fault, Outcome};
use crate::fuel;

impl Value {
    pub fn of(datum: &Datum, world: &World) -> Self {
        match datum {
            Datum::Empty => Self::Empty,
            Datum::Scalar(number) => Self::Number(number.raw()),
            Datum::Text(text) => Self::Text(text.words.to_string()),
            Datum::Row(handle) => world.resolve(*handle).map_or(Self::Empty, Self::Row),
        }
    }
}

pub(super) fn text(of: Type, words: String) -> Text {
    if of == Type::Loc { Text::key(words) } else { Text::plain(words) }
}

impl Call {
    /// A number as a value of that type. A date must be in the calendar.
    pub(super) fn scalar(&self, of: Type, raw: i64) -> Outcome<Fixed> {
        let number = Fixed::from_raw(raw);
        match of {
            Type::Bool => Ok((raw != 0).into()),
            Type::Int => Ok(number.trunc()),
            Type::Date => {
                let date = Date::from(number);
                let in_calendar = date <= self.content.settings.calendar.last_day() || date == Date::NEVER;
                if in_calendar && Fixed::from(date) == number {
                    return Ok(number);
                }
                Err(Fault::BadArgument(format!("day {number} is not in the calendar")))
            }
            _ => Ok(number),
        }
    }

    /// For a handle that has been checked.
    pub(super) fn script_name(&self, handle: u32) -> &str {
        &self.entry().calls[handle as usize].name
    }

    /// The value for each argument or scope that a script declares; `None` where the guest does not know of it.
    pub(super) fn data(
        &self,
        handle: u32,
        slots: &[(&Slot, Bounds)],
        values: Vec<Value>,
    ) -> Outcome<Vec<Option<Datum>>> {
        let (script, names) = (self.script_name(handle), self.passed.get(&handle));
        let (given, wanted) = (values.len(), names.map_or(slots.len(), Vec::len));
        if given != wanted {
            return Err(Fault::BadArgument(format!(
                "it passed {given} values to `{script}`, which takes {wanted}"
            )));
        }
        let mut data = vec![None; slots.len()];
        for (position, value) in values.into_iter().enumerate() {
            let name = names.map_or_else(|| &slots[position].0.name, |names| &names[position]);
            let at = slots.iter().position(|(slot, _)| slot.name == *name);
            let at = at.ok_or_else(|| Fault::BadArgument(format!("`{script}` no longer takes `{name}`")))?;
            data[at] = Some(self.datum(slots[at].0, slots[at].1, value)?);
        }
        Ok(data)
    }

    fn datum(&self, slot: &Slot, bounds: Bounds, value: Value) -> Outcome<Datum> {
        Ok(match (slot.of, value) {
            (_, Value::Empty) => Datum::Empty,
            (Type::Link(table), Value::Row(row)) => {
                Datum::Row(self.world.handle(table, self.target(table, row)?))
            }
            (Type::Text | Type::Loc, Value::Text(words)) => Datum::Text(text(slot.of, words)),
            (Type::Fixed | Type::Int | Type::Bool | Type::Date, Value::Number(raw)) => {
                Datum::Scalar(bounds.fit(self.scalar(slot.of, raw)?))
            }
            _ => {
                let wanted = self.content.schema.describe(slot.of);
                return Err(Fault::BadArgument(format!("`{}` must be {wanted}", slot.name)));
            }
        })
    }

    /// A text for each row.
    pub(super) fn texts(
        &mut self,
        table: TableId,
        spans: &[Span],
        read: impl Fn(&World, Row) -> Name,
    ) -> Outcome<Vec<String>> {
        let rows = self.rows(table, spans, fuel::LOOKUP)?;
        self.room_for(rows.iter().map(|row| 8 + read(&self.world, row).len() as u64).sum())?;
        Ok(rows.iter().map(|row| read(&self.world, row).into()).collect())
    }
}
