//! Random scripts that are well typed. `depth` says how many more blocks may nest.

use itertools::Itertools;

use super::GOODS;
use super::dice::Dice;

#[derive(Clone, Copy, PartialEq)]
pub enum Table {
    Realm,
    Land,
    Global,
}

impl Table {
    pub const BOTH: [Self; 2] = [Self::Realm, Self::Land];

    pub fn name(self) -> &'static str {
        ["realm", "land", "global"][self as usize]
    }

    pub fn other(self) -> Self {
        if self == Self::Realm { Self::Land } else { Self::Realm }
    }
}

#[derive(Clone, Copy)]
pub struct Scripts<'a> {
    dice: &'a Dice,
    this: Table,
    prev: Option<Table>,
    root: Table,
    in_iterator: bool,
    /// Inside a record's script, which may not lead back to one.
    is_plain: bool,
}

const NUMBERS: [&str; 10] = ["n0", "n0", "n1", "n1", "n2", "n3", "n4", "level", "held", "big"];
const OPERATORS: [&str; 6] = ["<", "<=", ">", ">=", "=", "!="];

impl<'a> Scripts<'a> {
    pub fn new(dice: &'a Dice, table: Table) -> Self {
        Self { dice, this: table, prev: None, root: table, in_iterator: false, is_plain: false }
    }

    pub fn plain(self) -> Self {
        Self { is_plain: true, in_iterator: true, ..self }
    }

    fn inside(self, table: Table) -> Self {
        Self { this: table, prev: Some(self.this), ..self }
    }

    fn some(self, most: usize, entry: impl Fn() -> String) -> String {
        (0..=self.dice.below(most)).map(|_| entry()).join(" ")
    }

    /// A path to another row, and the scripts that run there.
    fn elsewhere(self) -> (&'static str, Self) {
        let (path, table) = match (self.dice.below(10), self.prev) {
            (0, _) => ("global", Table::Global),
            (1, Some(prev)) => ("prev", prev),
            (2, _) => ("root", self.root),
            (3, _) => ("realm:realm0", Table::Realm),
            _ if self.this == Table::Global => ("land:land0", Table::Land),
            (4, _) => ("peer", self.this),
            (5, _) => ("peer.other", self.this.other()),
            _ => ("other", self.this.other()),
        };
        (path, self.inside(table))
    }

    /// What an iterator visits, its settings, and the scripts that run on a member.
    fn members(self, depth: u32) -> (&'static str, String, Self) {
        let (name, table) = match self.dice.below(8) {
            _ if self.this == Table::Global => ("land", Table::Land),
            0 if !self.in_iterator => ("realm", Table::Realm),
            1 => ("fan", self.this),
            2 => ("friends", self.this.other()),
            3 => ("opinion", self.this),
            _ => ("member", self.this.other()),
        };
        let member = Self { in_iterator: true, ..self.inside(table) };
        let limit =
            if self.dice.one_in(3) { format!("limit = {{ {} }}", member.test(depth)) } else { String::new() };
        (name, format!("{limit} {}", if self.dice.one_in(6) { "retired = yes" } else { "" }), member)
    }

    fn can_iterate(self) -> bool {
        self.this != Table::Global || !self.in_iterator
    }

    fn field(self) -> String {
        let field = self.dice.pick(&NUMBERS);
        if self.dice.one_in(4) { format!("{}.{field}", self.elsewhere().0) } else { field.into() }
    }

    fn branches(self, depth: u32, body: impl Fn() -> String) -> String {
        let keys = self.dice.pick(&[&["if"][..], &["if"], &["if", "else"], &["if", "else_if", "else"]]);
        let limit =
            |key| if key == "else" { String::new() } else { format!("limit = {{ {} }}", self.test(depth)) };
        keys.iter().map(|&key| format!("{key} = {{ {} {} }}", limit(key), body())).join(" ")
    }

    pub fn value(self, depth: u32) -> String {
        let (dice, is_row) = (self.dice, self.this != Table::Global);
        match dice.below(32) {
            0..=8 => dice.number(),
            9..=13 if depth > 0 => self.formula(depth - 1),
            14 if depth > 0 => {
                let (path, there) = self.elsewhere();
                format!("{{ on = {path} value = {} }}", there.value(depth - 1))
            }
            15 => dice.pick(&["step", "day", "years_since(born)", "days_since(born)", "lead(n1)"]).into(),
            16 if is_row => dice
                .pick(&[
                    "stock(kind)",
                    "stock(iron)",
                    "opinion(peer)",
                    "kind.price",
                    "flag_days_left(marked)",
                    "years_since(peer.born)",
                ])
                .into(),
            17 if is_row && !self.is_plain => dice.pick(&["power", "other.power"]).into(),
            18 if self.this == Table::Land && !self.is_plain => "kind.cost".into(),
            19 if dice.one_in(4) => dice.giant(),
            _ => self.field(),
        }
    }

    pub fn formula(self, depth: u32) -> String {
        format!("{{ value = {} {} }}", self.value(0), self.some(4, || self.step(depth)))
    }

    fn step(self, depth: u32) -> String {
        let dice = self.dice;
        match dice.below(12) {
            0 => dice
                .pick(&["abs = yes", "round = yes", "floor = yes", "ceiling = yes", "sqrt = yes", "pow = 2"])
                .into(),
            1 | 2 if depth > 0 => self.branches(depth - 1, || self.some(2, || self.step(depth - 1))),
            3 if depth > 0 && self.can_iterate() => {
                let (name, settings, member) = self.members(depth - 1);
                match dice.pick(&["sum", "sum", "highest", "lowest", "count"]) {
                    "count" => format!("count_{name} = {{ {} }}", member.condition(depth - 1)),
                    kind => format!("{kind}_{name} = {{ {settings} value = {} }}", member.value(depth)),
                }
            }
            _ => {
                let operator = dice.pick(&[
                    "add", "add", "subtract", "multiply", "multiply", "divide", "modulo", "min", "max",
                ]);
                format!("{operator} = {}", self.value(depth))
            }
        }
    }

    pub fn condition(self, depth: u32) -> String {
        self.some(2, || self.test(depth))
    }

    fn test(self, depth: u32) -> String {
        let (dice, is_row) = (self.dice, self.this != Table::Global);
        let operator = dice.pick(&OPERATORS[..if dice.one_in(3) { 6 } else { 4 }]);
        match dice.below(20) {
            0 | 1 if depth > 0 => format!(
                "{} = {{ {} {} }}",
                dice.pick(&["OR", "OR", "NOR", "NAND"]),
                self.test(depth - 1),
                self.test(depth - 1)
            ),
            2 if depth > 0 => format!("NOT = {{ AND = {{ {} }} }}", self.condition(depth - 1)),
            3 if depth > 0 => format!("AND = {{ {} }}", self.branches(depth - 1, || self.test(depth - 1))),
            4 if depth > 0 => {
                let (path, there) = self.elsewhere();
                format!("{path} = {{ {} }}", there.condition(depth - 1))
            }
            5 | 6 if depth > 0 && self.can_iterate() => {
                let (name, settings, member) = self.members(depth - 1);
                let quantity =
                    dice.pick(&["", "", "", "count = all", "count >= 2", "count < level", "percent > 40"]);
                format!("any_{name} = {{ {quantity} {settings} {} }}", member.condition(depth - 1))
            }
            7 | 8 => format!("{} = {}", dice.pick(&["f0", "f1", "global.f0"]), dice.pick(&["yes", "no"])),
            9 if is_row => {
                let tests = [
                    "exists = peer",
                    "other.f0 = no",
                    "f0 = f1",
                    "peer != this",
                    "peer.other = other",
                    "has_tech = kind",
                    "has_tech = iron",
                    "has_friends = other",
                ];
                dice.pick(&tests).into()
            }
            10 if is_row => match dice.below(6) {
                0 => "has_flag = marked".into(),
                1 => format!("has_modifier = {}_boom", self.this.name()),
                2 if self.this == Table::Land && !self.is_plain => "kind.allowed = yes".into(),
                _ => dice
                    .pick(&[
                        "other.is_retired = no",
                        "born < 1570.1.1",
                        "kind = salt",
                        "label != \"new\"",
                        "is_player = no",
                    ])
                    .into(),
            },
            11..=13 => format!("{} {operator} {}", self.field(), self.value(depth)),
            _ => format!("{} {operator} {}", self.field(), dice.number()),
        }
    }

    fn write(self, depth: u32) -> String {
        let dice = self.dice;
        match dice.below(10) {
            0 => {
                format!("set_{} = {}", dice.pick(&["f0", "f1"]), dice.pick(&["yes", "no", "f1", "global.f1"]))
            }
            1 if dice.one_in(3) => "set_born = { date = born days = level }".into(),
            _ => format!(
                "{}_{} = {}",
                dice.pick(&["set", "add", "add", "subtract", "multiply", "divide"]),
                dice.pick(&NUMBERS),
                self.value(depth)
            ),
        }
    }

    /// Effects of the kind that the batch engine may take.
    pub fn arithmetic(self, depth: u32) -> String {
        self.some(3, || match self.dice.below(10) {
            0 | 1 if depth > 0 => self.branches(depth - 1, || self.arithmetic(depth - 1)),
            2 => {
                let (path, there) = self.elsewhere();
                format!(
                    "{path} = {{ {}_{} = {} }}",
                    self.dice.pick(&["add", "subtract"]),
                    self.dice.pick(&NUMBERS),
                    there.value(0)
                )
            }
            3 if depth > 0 => {
                format!("random = {{ chance = {} {} }}", self.value(0), self.arithmetic(depth - 1))
            }
            4 if self.dice.one_in(3) => format!("grant = {{ amount = {} }}", self.value(0)),
            _ => self.write(depth),
        })
    }

    /// Rows that only add to their owner, by what other such actions have added there; or a total of all lands.
    pub fn tribute(self) -> String {
        let [to, from] = self.dice.pick(&[["n0", "n1"], ["n1", "n0"]]);
        match self.this {
            Table::Global => format!("add_{to} = {{ sum_land = {{ value = {from} }} }}"),
            _ => format!("other = {{ add_{to} = {{ value = {from} modulo = 7 }} }}"),
        }
    }

    /// Rows that test a cell which earlier rows have changed.
    pub fn transfer(self) -> String {
        let (dice, field) = (self.dice, self.dice.pick(&NUMBERS));
        let path = dice.pick(&["other", "other", "other", "global", "peer"]);
        let amount = || if dice.one_in(2) { dice.number() } else { format!("prev.{}", dice.pick(&NUMBERS)) };
        let [take, give] = ["subtract", "add"]
            .map(|verb| format!("{path} = {{ {verb}_{field} = {} }} {}", amount(), self.write(0)));
        let also = if dice.one_in(3) { self.test(1) } else { String::new() };
        let test = format!("{path}.{field} {} {}", dice.pick(&OPERATORS[..5]), self.value(0));
        format!(
            "if = {{ limit = {{ {also} {test} }} {take} }} else = {{ {} }}",
            if dice.one_in(3) { self.write(0) } else { give }
        )
    }

    pub fn effects(self, depth: u32) -> String {
        self.some(3, || self.effect(depth))
    }

    fn effect(self, depth: u32) -> String {
        let (dice, name) = (self.dice, self.this.name());
        let inner = |scripts: Self| scripts.effects(depth.saturating_sub(1));
        let rarely = |effect: &str| format!("random = {{ chance = {} {effect} }}", dice.pick(&[1, 5, 30]));
        match dice.below(20) {
            0 if depth > 0 => self.branches(depth - 1, || inner(self)),
            1 if depth > 0 => {
                let (path, there) = self.elsewhere();
                format!("{path} = {{ {} }}", inner(there))
            }
            2..=5 if depth > 0 && self.can_iterate() => {
                let (name, settings, member) = self.members(depth - 1);
                match dice.below(4) {
                    0 => format!(
                        "random_{name} = {{ {settings} weight = {} {} }}",
                        member.value(0),
                        inner(member)
                    ),
                    1 => format!(
                        "ordered_{name} = {{ {settings} order_by = {} max = 2 {} }}",
                        member.value(0),
                        inner(member)
                    ),
                    2 => format!("every_{name} = {{ {settings} {} }}", member.arithmetic(depth - 1)),
                    _ => format!("every_{name} = {{ {settings} {} }}", inner(member)),
                }
            }
            6 if depth > 0 => {
                format!("while = {{ count = 3 limit = {{ {} }} {} }}", self.test(0), inner(self))
            }
            7 if depth > 0 => format!(
                "random_list = {{ 3 = {{ {} }} 1 = {{ trigger = {{ {} }} {} }} }}",
                inner(self),
                self.test(0),
                inner(self)
            ),
            8 => "random = { name = drawn min = 1 max = 9 } add_n1 = scope:drawn".into(),
            _ if self.this == Table::Global => self.write(depth),
            9 => rarely(dice.pick(&["destroy = yes", "retire = yes"])),
            10 => rarely(&format!(
                "create_{name} = {{ set_peer = prev set_other = prev.other set_n0 = {} }}",
                dice.number()
            )),
            11 => dice
                .pick(&[
                    "set_other = peer.other",
                    "set_peer = peer.peer",
                    "set_peer = none",
                    "set_label = \"new\"",
                    "set_kind = peer.kind",
                ])
                .into(),
            12 => dice
                .pick(&[
                    "add_friends = other",
                    "remove_friends = other",
                    "clear_friends = yes",
                    "add_tech = kind",
                    "clear_stock = yes",
                ])
                .into(),
            13 => format!(
                "{} = {}",
                dice.pick(&[
                    "add_opinion(peer)",
                    "add_stock(kind)",
                    &format!("set_stock({})", dice.pick(&GOODS))
                ]),
                self.value(0)
            ),
            14 => dice
                .pick(&["set_flag = marked", "set_flag = { flag = marked days = 2 }", "clear_flag = marked"])
                .into(),
            15 => {
                format!("add_modifier = {{ modifier = {name}_boom days = 3 multiplier = {} }}", self.value(0))
            }
            16 => rarely(&format!("trigger_event = {{ id = {name}_news days = {} }}", dice.below(4))),
            17 => rarely(&format!("raise = on_{name}")),
            _ => self.write(depth),
        }
    }
}
