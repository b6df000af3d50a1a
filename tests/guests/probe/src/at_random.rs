//! Calls the untyped contract at random, with arguments that are mostly right.

use bsm_guest::wit::scripts::Kind;
use bsm_guest::wit::types::{Span, Value};
use bsm_guest::wit::{context, fields, scripts, tables};

use crate::game::{GLOBAL, Global, Row};

struct Dice(u32);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 += 1;
        GLOBAL.draw(self.0).below(bound as u64) as usize
    }

    fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// The right value, and now and then one at an edge.
    fn mostly(&mut self, right: u32) -> u32 {
        if self.below(40) > 0 { right } else { self.one_of(&[0, 1, 2, 5, 12, 64, 1_024, 1 << 31, u32::MAX]) }
    }

    fn list<T>(&mut self, length: u32, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.mostly(length).min(300)).map(|_| item(self)).collect()
    }

    fn row(&mut self) -> u32 {
        let low = self.below(2) as u32;
        self.mostly(low)
    }

    fn number(&mut self) -> i64 {
        self.one_of(&[0, 1, -1, 100_000, 250_000, 50_000_000_000, i64::MAX, i64::MIN])
    }

    fn text(&mut self) -> String {
        self.one_of(&["", "a", "ş", "[amount", "\0\u{1b}"]).repeat(self.one_of(&[1, 1, 1, 999]))
    }

    fn field(&mut self, names: &[&str]) -> u32 {
        let right = fields::open(&format!("thing.{}", self.one_of(names)));
        self.mostly(right)
    }

    fn script(&mut self, kind: Kind, name: &str) -> u32 {
        self.mostly(scripts::open(kind, &format!("thing.{name}")))
    }

    /// For `kinds`, which has an `n` for each number and an `r` for each row.
    fn values(&mut self, kinds: &str) -> Vec<Value> {
        let value = |kind| match (self.below(20), kind) {
            (0, _) => Value::Text(self.text()),
            (1, _) => Value::Empty,
            (2, _) | (_, 'r') => Value::Row(self.row()),
            _ => Value::Number(self.number()),
        };
        kinds.chars().map(value).collect()
    }

    /// Stretches of the rows that there are, in any order.
    fn rows(&mut self, table: u32) -> Vec<Span> {
        let (all, stretches) = (tables::all(table, self.below(2) == 0), self.one_of(&[0, 1, 1, 1, 3]));
        let stretch = |dice: &mut Self| {
            let Span { first, count } = dice.one_of(&all);
            let skipped = dice.below(count as usize) as u32;
            Span { first: dice.mostly(first + skipped), count: dice.mostly(count - skipped) }
        };
        if all.is_empty() { all } else { self.list(stretches, stretch) }
    }
}

pub fn act_at_random(_: Global) {
    let mut dice = Dice(0);
    for _ in 0..3 {
        act(&mut dice);
    }
}

fn act(dice: &mut Dice) {
    const NUMBERS: [&str; 5] = ["amount", "pieces", "ready", "since", "might"];
    const TEXTS: [&str; 2] = ["label", "heading"];
    const KEYED: [&str; 2] = ["stock", "opinion"];
    const MEMBERS: [&str; 3] = ["tag", "stock", "opinion"];

    let table = dice.mostly(tables::open("thing"));
    let rows = &dice.rows(table);
    let count = rows.iter().fold(0, |sum: u32, span| sum.wrapping_add(span.count));
    let (numbers, targets) = (&dice.list(count, Dice::number), &dice.list(count, Dice::row));
    match dice.below(25) {
        0 => _ = tables::find(table, &dice.text()),
        1 => _ = tables::keys(table, rows),
        2 => _ = tables::are_retired(table, rows),
        3 => _ = tables::create(table, dice.mostly(60)),
        4 => tables::retire(table, rows),
        5 => tables::destroy(table, rows),
        6 => _ = fields::read_numbers(dice.field(&NUMBERS), rows),
        7 => fields::write_numbers(dice.field(&NUMBERS), rows, numbers),
        8 => _ = fields::read_links(dice.field(&["parent"]), rows),
        9 => fields::write_links(dice.field(&["parent"]), rows, targets),
        10 => _ = fields::read_reverses(dice.field(&["parent"]), rows),
        11 => _ = fields::read_texts(dice.field(&TEXTS), rows),
        12 => fields::write_texts(dice.field(&TEXTS), rows, &dice.list(count, Dice::text)),
        13 => _ = fields::read_members(dice.field(&MEMBERS), rows),
        14 => fields::insert(dice.field(&["tag"]), rows, targets),
        15 => fields::remove(dice.field(&MEMBERS), rows, targets),
        16 => fields::clear(dice.field(&MEMBERS), rows),
        17 => _ = fields::read_keyed(dice.field(&KEYED), rows, targets),
        18 => fields::write_keyed(dice.field(&KEYED), rows, targets, numbers),
        19 => _ = scripts::test(dice.script(Kind::Condition, "is_big"), rows, &[]),
        20 => _ = scripts::evaluate(dice.script(Kind::Formula, "scaled"), rows, &dice.values("nr")),
        21 => scripts::execute(dice.script(Kind::Effect, "give"), rows, &dice.values("n")),
        22 => scripts::trigger(dice.script(Kind::Event, "gift"), rows, &dice.values("n"), dice.mostly(3)),
        23 => scripts::raise(dice.script(Kind::Hook, "on_gift"), rows, &dice.values("rn")),
        _ => _ = context::draw(rows, dice.mostly(0)),
    }
}
