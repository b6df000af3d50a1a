//! Random scripts, each written both in `.bsm` and in Lua.

use std::convert::identity;

use bsm_core::{Counter, Stream};
use itertools::Itertools;

pub const NUMBERS: u64 = 8;
pub const BOOLS: u64 = 4;

pub struct Twin {
    pub bsm: String,
    pub lua: String,
}

/// A province, as each language reaches it.
#[derive(Clone, Copy)]
pub struct Place {
    /// Empty, or a path with a dot after it.
    pub bsm: &'static str,
    pub lua: &'static str,
}

pub struct Writer {
    stream: Stream,
    drawn: u32,
}

macro_rules! twin {
    ($bsm:literal, $lua:literal) => {
        Twin { bsm: format!($bsm), lua: format!($lua) }
    };
}

impl Writer {
    pub fn new(seed: u64) -> Self {
        Self { stream: Stream(seed), drawn: 0 }
    }

    pub fn below(&mut self, bound: u64) -> u64 {
        self.drawn += 1;
        self.stream.draw(Counter { number: self.drawn, ..Counter::default() }).below(bound)
    }

    /// It holds more often than not, so that a list of them is often read to its end.
    fn comparison(&mut self, bsm: &str, lua: &str) -> Twin {
        let (field, flag, bound) = (self.below(NUMBERS), self.below(BOOLS), 5 + self.below(40));
        let upper = 100 - bound;
        match self.below(5) {
            0 => twin!("{bsm}b{flag} = yes", "{lua}.b{flag}"),
            1 | 2 => twin!("{bsm}n{field} > {bound}", "{lua}.n{field} > {bound}"),
            _ => twin!("{bsm}n{field} <= {upper}", "{lua}.n{field} <= {upper}"),
        }
    }

    fn test(&mut self, at: Place) -> Twin {
        let [Twin { bsm: a, lua: lua_a }, Twin { bsm: b, lua: lua_b }] =
            [(); 2].map(|()| self.comparison(at.bsm, at.lua));
        match self.below(6) {
            0 => twin!("OR = {{ {a} {b} }}", "({lua_a} or {lua_b})"),
            1 => twin!("NAND = {{ {a} {b} }}", "not ({lua_a} and {lua_b})"),
            2 => self.comparison(&format!("{}owner.", at.bsm), &format!("{}.owner", at.lua)),
            _ => Twin { bsm: a, lua: lua_a },
        }
    }

    pub fn condition(&mut self, at: Place, most: u64) -> Twin {
        let tests = (0..=self.below(most)).map(|_| self.test(at)).collect_vec();
        joined(&tests, " and ")
    }

    /// Steps on Lua's variable `v`. `shown` wraps each step that a breakdown has a line for.
    pub fn steps(&mut self, at: Place, count: u64, shown: fn(Twin) -> Twin) -> Twin {
        let Place { bsm, lua } = at;
        let step = |_| {
            let (field, amount) = (self.below(NUMBERS), 2 + self.below(28));
            let (factor, most) = (amount as f64 / 20.0, amount * 20);
            let step = shown(match self.below(8) {
                0 => twin!("multiply = {factor}", "v = v * {factor}"),
                1 => twin!("divide = {factor}", "v = v / {factor}"),
                2 => twin!("max = {most}", "if v > {most} then v = {most} end"),
                3 => twin!("add = {bsm}owner.n{field}", "v = v + {lua}.owner.n{field}"),
                4 => twin!("add = {amount}", "v = v + {amount}"),
                _ => twin!("add = {bsm}n{field}", "v = v + {lua}.n{field}"),
            });
            if self.below(4) == 0 { self.sometimes(at, step) } else { step }
        };
        joined(&(0..count).map(step).collect_vec(), " ")
    }

    fn sometimes(&mut self, at: Place, Twin { bsm, lua }: Twin) -> Twin {
        let Twin { bsm: limit, lua: lua_limit } = self.condition(at, 2);
        twin!("if = {{ limit = {{ {limit} }} {bsm} }}", "if {lua_limit} then {lua} end")
    }

    /// On the current province. Only `out` takes inexact results, and no condition reads it.
    pub fn effects(&mut self, at: Place) -> Twin {
        let (lua, count) = (at.lua, 1 + self.below(3));
        let effect = |_| {
            let (field, amount) = (self.below(NUMBERS), 1 + self.below(9));
            let Twin { bsm: steps, lua: lua_steps } = self.steps(at, 3, identity);
            let effect = match self.below(4) {
                0 => twin!(
                    "set_n{field} = {{ value = n{field} add = {amount} modulo = 100 }}",
                    "{lua}.n{field} = ({lua}.n{field} + {amount}) % 100"
                ),
                1 => twin!(
                    "add_out = {{ {steps} }}",
                    "do local v = 0 {lua_steps} {lua}.out = {lua}.out + v end"
                ),
                2 => twin!(
                    "owner = {{ add_out = {amount} }}",
                    "do local o = {lua}.owner o.out = o.out + {amount} end"
                ),
                _ => twin!("add_out = n{field}", "{lua}.out = {lua}.out + {lua}.n{field}"),
            };
            if self.below(3) == 0 { self.sometimes(at, effect) } else { effect }
        };
        joined(&(0..count).map(effect).collect_vec(), " ")
    }
}

fn joined(parts: &[Twin], in_lua: &str) -> Twin {
    Twin { bsm: parts.iter().map(|it| &it.bsm).join(" "), lua: parts.iter().map(|it| &it.lua).join(in_lua) }
}
