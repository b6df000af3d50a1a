//! What generated bindings are made of: the conversions between Rust's types and the contract's.

use crate::wit::fields::{self, Field};
use crate::wit::types::{Span, Value};
use crate::{Date, Fixed, Groups, Row, Rows};

const NO_ROW: u32 = u32::MAX;

/// Passes a panic's message and place to the host.
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map_or(String::new(), |place| format!(" at {place}"));
        let message = panic.payload_as_str().unwrap_or("no message");
        crate::wit::context::fail(&format!("it panicked{place}: {message}"));
    }));
}

pub fn spans<R>(rows: &Rows<R>) -> &[Span] {
    &rows.spans
}

pub fn slots<R: Row>(rows: &[R]) -> Vec<u32> {
    rows.iter().map(|row| row.slot()).collect()
}

/// What a method gives for many rows.
pub trait Answers {
    type One;

    /// The answer, where only one row was asked about.
    fn only(self) -> Self::One;
}

impl<T> Answers for Vec<T> {
    type One = T;

    fn only(mut self) -> T {
        self.swap_remove(0)
    }
}

impl<R: Row> Answers for Groups<R> {
    type One = Rows<R>;

    fn only(self) -> Rows<R> {
        self[0].iter().copied().collect()
    }
}

/// A type that crosses as a `fixed`.
pub trait Number: Copy {
    fn from_fixed(number: Fixed) -> Self;
    fn to_fixed(self) -> Fixed;

    fn from_raw_list(raw: Vec<i64>) -> Vec<Self> {
        raw.into_iter().map(|raw| Self::from_fixed(Fixed::from_raw(raw))).collect()
    }

    fn to_raw_list(numbers: &[Self]) -> impl AsRef<[i64]> {
        numbers.iter().map(|number| number.to_fixed().raw()).collect::<Vec<_>>()
    }
}

/// Its lists cross as they are.
impl Number for Fixed {
    fn from_fixed(number: Fixed) -> Self {
        number
    }

    fn to_fixed(self) -> Fixed {
        self
    }

    fn from_raw_list(raw: Vec<i64>) -> Vec<Self> {
        bytemuck::cast_vec(raw)
    }

    fn to_raw_list(numbers: &[Self]) -> impl AsRef<[i64]> {
        bytemuck::cast_slice(numbers)
    }
}

impl Number for i64 {
    fn from_fixed(number: Fixed) -> Self {
        number.to_int()
    }

    fn to_fixed(self) -> Fixed {
        Fixed::from_int(self)
    }
}

impl Number for bool {
    fn from_fixed(number: Fixed) -> Self {
        number != Fixed::ZERO
    }

    fn to_fixed(self) -> Fixed {
        self.into()
    }
}

impl Number for Date {
    fn from_fixed(number: Fixed) -> Self {
        number.into()
    }

    fn to_fixed(self) -> Fixed {
        self.into()
    }
}

/// A type that a field holds.
pub trait Cell: Sized {
    fn read(field: Field, rows: &[Span]) -> Vec<Self>;
    fn write(field: Field, rows: &[Span], values: &[Self]);
}

impl<N: Number> Cell for N {
    fn read(field: Field, rows: &[Span]) -> Vec<Self> {
        N::from_raw_list(fields::read_numbers(field, rows))
    }

    fn write(field: Field, rows: &[Span], values: &[Self]) {
        fields::write_numbers(field, rows, N::to_raw_list(values).as_ref());
    }
}

impl<R: Row> Cell for Option<R> {
    fn read(field: Field, rows: &[Span]) -> Vec<Self> {
        fields::read_links(field, rows)
            .into_iter()
            .map(|slot| (slot != NO_ROW).then(|| R::from_slot(slot)))
            .collect()
    }

    fn write(field: Field, rows: &[Span], values: &[Self]) {
        let slots: Vec<_> = values.iter().map(|link| link.map_or(NO_ROW, R::slot)).collect();
        fields::write_links(field, rows, &slots);
    }
}

impl Cell for String {
    fn read(field: Field, rows: &[Span]) -> Vec<Self> {
        fields::read_texts(field, rows)
    }

    fn write(field: Field, rows: &[Span], values: &[Self]) {
        fields::write_texts(field, rows, values);
    }
}

/// A type that an argument or a scope has.
pub trait Argument: Sized {
    /// `None` if it is empty.
    fn from_value(value: Value) -> Option<Self>;
    fn into_value(self) -> Value;
}

macro_rules! number_arguments {
    ($($type:ty),*) => {$(
        impl Argument for $type {
            fn from_value(value: Value) -> Option<Self> {
                if let Value::Number(raw) = value { Some(Self::from_fixed(Fixed::from_raw(raw))) } else { None }
            }

            fn into_value(self) -> Value {
                Value::Number(self.to_fixed().raw())
            }
        }
    )*};
}
number_arguments!(Fixed, i64, bool, Date);

impl Argument for String {
    fn from_value(value: Value) -> Option<Self> {
        if let Value::Text(text) = value { Some(text) } else { None }
    }

    fn into_value(self) -> Value {
        Value::Text(self)
    }
}

impl<R: Row> Argument for R {
    fn from_value(value: Value) -> Option<Self> {
        if let Value::Row(slot) = value { Some(R::from_slot(slot)) } else { None }
    }

    fn into_value(self) -> Value {
        Value::Row(self.slot())
    }
}

impl<A: Argument> Argument for Option<A> {
    fn from_value(value: Value) -> Option<Self> {
        Some(A::from_value(value))
    }

    fn into_value(self) -> Value {
        self.map_or(Value::Empty, A::into_value)
    }
}

/// The next value of a handler's subject.
pub fn next<A: Argument>(subject: &mut impl Iterator<Item = Value>) -> Option<A> {
    subject.next().and_then(A::from_value)
}

/// A handler's argument or scope.
pub fn given<A: Argument>(name: &str) -> Option<A> {
    next(&mut crate::wit::context::given(&[name.into()]).into_iter())
}
