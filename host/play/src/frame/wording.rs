//! Puts an explanation in the player's words: captions for the names in a script, and names for rows.

use bsm::content::{FieldKind, TableId, Type};
use bsm::interface::{Cell, Interface};
use bsm::{CellChange, Explanation, Reason, Shown, Verdict};
use itertools::Itertools;
use serde::Serialize;

/// Lines in one block, the last of which counts the rest.
const MAX_LINES: usize = 14;
const MAX_DEPTH: usize = 4;
/// Steps of a formula that the page has a sign or a word for.
const OPERATIONS: [&str; 8] = ["value", "add", "subtract", "multiply", "divide", "modulo", "min", "max"];

#[derive(Serialize)]
pub struct Line {
    text: String,
    #[serde(flatten)]
    kind: Kind,
    inner: Vec<Line>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Kind {
    Condition { holds: bool, values: Vec<Cell> },
    Step { operation: Option<String>, before: String, after: String },
    Change { row: String, from: Cell, to: Cell },
    Odds { chance: String },
    Words,
    More { count: usize },
}

pub fn lines(interface: &mut Interface, explanation: &Explanation) -> Vec<Line> {
    block(interface, explanation, 0)
}

fn block(interface: &mut Interface, explanation: &Explanation, depth: usize) -> Vec<Line> {
    let (mut lines, mut left_out) = (Vec::new(), 0);
    for reason in explanation.0.iter().filter(|_| depth < MAX_DEPTH) {
        let room = MAX_LINES - lines.len();
        match &reason.verdict {
            Verdict::Effect { changes } if reason.is_quoted => {
                lines.extend(changes.iter().take(room).map(|it| change(interface, it)));
                left_out += changes.len().saturating_sub(room);
            }
            _ if room == 0 => left_out += 1,
            _ => lines.push(line(interface, reason, depth)),
        }
    }
    lines.extend((left_out > 0).then(|| Line {
        text: String::new(),
        kind: Kind::More { count: left_out },
        inner: Vec::new(),
    }));
    lines
}

fn line(interface: &mut Interface, reason: &Reason, depth: usize) -> Line {
    let mut source = reason.text.as_str();
    let kind = match &reason.verdict {
        Verdict::Condition { holds, values } => Kind::Condition {
            holds: *holds,
            values: values.iter().filter(|it| !it.to_string().starts_with('#')).map(guessed).collect(),
        },
        Verdict::Step { before, after } => {
            let (head, operand) = source.split_once('=').unwrap_or((source, ""));
            let operation = Some(head.trim()).filter(|head| reason.is_quoted && OPERATIONS.contains(head));
            source = operation.map_or(head, |_| operand);
            Kind::Step { operation: operation.map(Into::into), before: before.clone(), after: after.clone() }
        }
        Verdict::Effect { .. } => Kind::Words,
        Verdict::Odds { chance } => {
            source = "";
            Kind::Odds { chance: chance.clone() }
        }
    };
    let text =
        if reason.is_quoted || source == "base" { in_words(interface, source) } else { reason.text.clone() };
    let mut inner = block(interface, &reason.inner, depth + 1);
    // A call through a path has the call itself as its only line.
    if let [only] = &mut inner[..]
        && !only.text.is_empty()
        && text.ends_with(&only.text)
    {
        inner = std::mem::take(&mut only.inner);
    }
    Line { text, kind, inner }
}

/// `gold >= arg:where.cost` becomes "Gold ≥ Where › Cost".
fn in_words(interface: &Interface, source: &str) -> String {
    let word = |word: &str| match word {
        ">=" => "≥".into(),
        "<=" => "≤".into(),
        "!=" => "≠".into(),
        _ if !word.starts_with(char::is_alphabetic) => word.into(),
        _ => {
            let parts = word.split('(').next().unwrap_or(word).split('.');
            parts.map(|part| interface.caption(part.rsplit(':').next().unwrap_or(part))).join(" › ")
        }
    };
    let is_verb = source.starts_with("exists") || source.starts_with("has_");
    let source = source.trim_end_matches("= yes").replacen('=', "", is_verb.into());
    source.split_whitespace().map(word).join(" ")
}

fn change(interface: &mut Interface, change: &CellChange) -> Line {
    let game = interface.game().clone();
    let schema = &game.content().schema;
    let table = schema.table(&change.table).unwrap_or(TableId::GLOBAL);
    // It is `gold`, `stock(grain)` or `modifier:boom`.
    let (field, detail) =
        change.field.trim_end_matches(')').split_once(['(', ':']).unwrap_or((&change.field, ""));
    let kind = schema[table].fields.get(field).map(|&field| schema[field].kind);
    let target = kind.and_then(FieldKind::target);
    let text = match (detail, target) {
        // The caption of `exists` is for conditions.
        ("", _) if field == "exists" => interface.caption("existence"),
        ("", _) => interface.caption(field),
        (_, Some(keys)) => format!("{} ({})", interface.caption(field), name(interface, keys, detail)),
        _ => format!("{} ({})", interface.caption(detail), interface.caption(field)),
    };
    let mut side = |this: &Shown, other: &Shown| match (this, other, kind) {
        (Shown::Text(label), _, Some(FieldKind::Value(Type::Link(table)))) => {
            Cell::Text(name(interface, table, label))
        }
        (Shown::Text(text), _, Some(FieldKind::Value(Type::Text | Type::Loc))) => Cell::Text(text.clone()),
        // Of a set, only what the other side lacks.
        (Shown::List(these), Shown::List(others), Some(FieldKind::Set(table))) => {
            let others: std::collections::BTreeSet<_> = others.iter().collect();
            let lacking = these.iter().filter(|it| !others.contains(it)).take(MAX_LINES);
            let names = lacking.map(|it| name(interface, table, it)).join(", ");
            if names.is_empty() { Cell::Empty } else { Cell::Text(names) }
        }
        _ => guessed(this),
    };
    let (from, to) = (side(&change.from, &change.to), side(&change.to, &change.from));
    let row = if table == TableId::GLOBAL { String::new() } else { name(interface, table, &change.row) };
    Line { text, kind: Kind::Change { row, from, to }, inner: Vec::new() }
}

/// What the row with this key or `#7` is called. One that is yet to be made has only its table to go by.
fn name(interface: &mut Interface, table: TableId, label: &str) -> String {
    let (world, of) = (interface.world(), &interface.content().schema[table]);
    let slot =
        label.strip_prefix('#').and_then(|slot| slot.parse().ok()).filter(|&row| world.exists(table, row));
    match slot.or_else(|| world.named(table, of.key(label)?)) {
        Some(row) => interface.name(table, row),
        None => interface.caption(&of.name),
    }
}

/// An explanation has its values as text, without their types.
fn guessed(shown: &Shown) -> Cell {
    match shown {
        Shown::None => Cell::Empty,
        Shown::Bool(yes) => Cell::Bool(*yes),
        Shown::Text(text) if bsm::Fixed::parse_literal(text).is_ok() => Cell::Number(text.clone()),
        _ => Cell::Text(shown.to_string()),
    }
}
