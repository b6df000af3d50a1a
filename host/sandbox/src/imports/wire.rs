//! The contract's types, and how many bytes each takes to copy.

use bsm_world::Row;
use wasmtime::component::{ComponentType, Lift, Lower};

#[derive(Clone, Copy, Debug, ComponentType, Lift, Lower)]
#[component(record)]
pub(crate) struct Span {
    pub first: Row,
    pub count: u32,
}

#[derive(Clone, Debug, ComponentType, Lift, Lower)]
#[component(variant)]
pub(crate) enum Value {
    #[component(name = "empty")]
    Empty,
    #[component(name = "number")]
    Number(i64),
    #[component(name = "row")]
    Row(Row),
    #[component(name = "text")]
    Text(String),
}

#[derive(Debug, ComponentType, Lower)]
#[component(record)]
pub(crate) struct Groups {
    pub bounds: Vec<u32>,
    pub members: Vec<Row>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ComponentType, Lift)]
#[component(enum)]
#[repr(u8)]
#[allow(dead_code, reason = "Wasmtime makes these from their numbers")]
pub(crate) enum Kind {
    #[component(name = "condition")]
    Condition,
    #[component(name = "formula")]
    Formula,
    #[component(name = "effect")]
    Effect,
    #[component(name = "event")]
    Event,
    #[component(name = "hook")]
    Hook,
}

#[derive(Clone, Copy, Debug, ComponentType, Lower)]
#[component(enum)]
#[repr(u8)]
pub(crate) enum Calendar {
    #[component(name = "days365")]
    Days365,
    #[component(name = "gregorian")]
    Gregorian,
}

#[derive(Debug, ComponentType, Lower)]
#[component(record)]
pub(crate) struct Time {
    pub calendar: Calendar,
    pub start: i32,
    pub previous: i32,
    pub date: i32,
    pub step: u32,
}

/// The size of a value in a guest's memory, which is the same for every build of the host.
pub(crate) trait Bytes {
    fn bytes(&self) -> u64;
}

macro_rules! fixed_sizes {
    ($($type:ty = $bytes:literal),*) => {$(
        impl Bytes for $type {
            #[inline]
            fn bytes(&self) -> u64 {
                $bytes
            }
        }
    )*};
}
fixed_sizes!(() = 0, bool = 1, Kind = 1, u32 = 4, i64 = 8, u64 = 8, Option<Row> = 8, Span = 8, Time = 20);

impl Bytes for String {
    fn bytes(&self) -> u64 {
        8 + self.len() as u64
    }
}

impl Bytes for Value {
    fn bytes(&self) -> u64 {
        16 + if let Self::Text(text) = self { text.len() as u64 } else { 0 }
    }
}

impl Bytes for Groups {
    fn bytes(&self) -> u64 {
        self.bounds.bytes() + self.members.bytes()
    }
}

impl<T: Bytes> Bytes for Vec<T> {
    fn bytes(&self) -> u64 {
        8 + self.iter().map(T::bytes).sum::<u64>()
    }
}

macro_rules! tuple_sizes {
    ($(($($T:ident $at:tt),*))*) => {$(
        impl<$($T: Bytes),*> Bytes for ($($T,)*) {
            fn bytes(&self) -> u64 {
                0 $(+ self.$at.bytes())*
            }
        }
    )*};
}
tuple_sizes!((A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));
