//! One page of any table, sorted by any column.

use std::collections::BTreeMap;

use bsm::Fixed;
use bsm::content::ir::Reading;
use bsm::content::{FieldKind, Name, TableId, TableKind};
use bsm::interface::{Cell, Interface};
use bsm::world::{Datum, Row};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::{can_play, playable_tables};
use crate::Failure;

const PAGE_LENGTH: usize = 25;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Choice {
    name: Option<Name>,
    /// A column, or nothing for the rows' names.
    sort: Option<Name>,
    descending: bool,
    /// Part of a row's name.
    search: String,
    page: usize,
}

#[derive(Serialize)]
pub struct Page {
    tables: Vec<Named>,
    name: Name,
    columns: Vec<Named>,
    rows: Vec<Line>,
    page: usize,
    pages: usize,
    total: usize,
}

#[derive(Serialize)]
struct Named {
    name: Name,
    caption: String,
}

#[derive(Serialize)]
struct Line {
    link: Cell,
    playable: bool,
    cells: Vec<Cell>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum SortKey {
    Empty,
    Number(Fixed),
    Words(Name),
}

/// The single values that a row has: its fields, its stats, and the values of `interface/`.
pub fn columns(interface: &Interface, table: TableId) -> Vec<(Name, Reading)> {
    let (schema, rules) = (&interface.content().schema, &interface.content().rules);
    let fields = (schema[table].fields.iter()).filter(|(name, field)| {
        *name != "name" && matches!(schema[**field].kind, FieldKind::Value(_) | FieldKind::Stat)
    });
    let values = rules
        .interface
        .iter()
        .filter(|(_, it)| it.scope() == table && it.form() == bsm::content::Form::Formula);
    let names = fields.map(|(name, _)| name).chain(values.map(|(name, _)| name));
    names.filter_map(|name| Some((name.clone(), interface.formula(table, name).ok()?))).collect()
}

impl Choice {
    pub fn page(&self, interface: &mut Interface) -> Result<Page, Failure> {
        let game = interface.game().clone();
        let schema = &game.content().schema;
        let of_kind = |kind| schema.table_ids().filter(move |&table| schema[table].kind == kind);
        let tables: Vec<_> =
            [TableKind::State, TableKind::Global, TableKind::Content].into_iter().flat_map(of_kind).collect();
        let chosen = self.name.as_ref().and_then(|name| schema.table(name)).filter(|it| tables.contains(it));
        let table = chosen.or(playable_tables(interface).first().copied()).unwrap_or(tables[0]);

        let columns = columns(interface, table);
        let mut rows: Vec<Row> = interface.world().rows(table, false).rows().collect();
        if !self.search.is_empty() {
            let wanted = folded(self.search.trim());
            rows.retain(|&row| folded(&interface.name(table, row)).contains(&wanted));
        }
        let (total, pages) = (rows.len(), rows.len().div_ceil(PAGE_LENGTH).max(1));
        let page = self.page.min(pages - 1);
        if let Some(sort) = &self.sort {
            let keys = match columns.iter().find(|(name, _)| name == sort) {
                Some((_, reading)) => keys(interface, reading, &rows)?,
                None => rows.iter().map(|&row| words(&interface.name(table, row))).collect(),
            };
            rows = self.first_in_order(keys.into_iter().zip(rows).collect(), (page + 1) * PAGE_LENGTH);
        }

        let named = |name: &Name| Named { name: name.clone(), caption: interface.caption(name) };
        let tables = tables.iter().map(|&table| named(&schema[table].name)).collect();
        let headings = columns.iter().map(|(name, _)| named(name)).collect();
        let line = |row| Line {
            link: interface.link(table, row),
            playable: can_play(interface, table, row),
            cells: columns.iter().map(|(_, reading)| interface.value(reading, row)).collect(),
        };
        let rows = rows.into_iter().skip(page * PAGE_LENGTH).take(PAGE_LENGTH).map(line).collect();
        Ok(Page { tables, name: schema[table].name.clone(), columns: headings, rows, page, pages, total })
    }

    /// Ties go by row, either way.
    fn first_in_order(&self, mut keyed: Vec<(SortKey, Row)>, count: usize) -> Vec<Row> {
        let order = |a: &(SortKey, Row), b: &(SortKey, Row)| {
            if self.descending { b.0.cmp(&a.0) } else { a.0.cmp(&b.0) }.then(a.1.cmp(&b.1))
        };
        if keyed.len() > count {
            keyed.select_nth_unstable_by(count, order);
            keyed.truncate(count);
        }
        keyed.sort_unstable_by(order);
        keyed.into_iter().map(|(_, row)| row).collect()
    }
}

fn keys(interface: &mut Interface, reading: &Reading, rows: &[Row]) -> Result<Vec<SortKey>, Failure> {
    let mut names = BTreeMap::new();
    let data = interface.data(reading, rows.iter().copied());
    if data.len() < rows.len() {
        return Err(Failure("this column takes too much work to sort by".into()));
    }
    let key = |(datum, &row)| match datum {
        Datum::Scalar(value) => SortKey::Number(value),
        Datum::Row(it) if let Some(linked) = interface.world().resolve(it) => {
            names.entry(linked).or_insert_with(|| words(&interface.name(it.table, linked))).clone()
        }
        Datum::Text(_) if let Cell::Text(text) = interface.value(reading, row) => words(&text),
        _ => SortKey::Empty,
    };
    Ok(data.into_iter().zip(rows).map(key).collect())
}

fn words(text: &str) -> SortKey {
    SortKey::Words(folded(text).into())
}

/// Without case or accents, so that `iz` finds İzmir, and Çorum stands among the Cs.
fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let letters = text.nfd().filter(|&it| !is_combining_mark(it)).flat_map(char::to_lowercase);
    letters.collect::<String>().replace('ı', "i").replace('ł', "l")
}
