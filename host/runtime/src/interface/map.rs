//! Lays a map's members out as tiles. Only the members that are shown are colored.

use std::collections::BTreeMap;

use bsm_content::ir::{self, Actor, Reading, Series};
use bsm_content::{TableId, Type};
use bsm_core::Fixed;
use bsm_world::{Datum, Row};
use itertools::Itertools;

use super::{Area, Cell, Interface, Kind, Legend, Map, MapChoice, Scopes, inside};

/// Tiles along either side.
const MAX_SIDE: u32 = 80;
/// Up to this many tiles come with their names.
const MAX_NAMED: usize = 400;
const MAX_KINDS: usize = 64;
/// Places further from 0 than this are held to it.
const FARTHEST: i64 = 1_000_000_000;

impl Interface {
    pub(super) fn map(&mut self, actor: &Actor, scopes: Scopes, map: &ir::Map, choice: &MapChoice) -> Map {
        let table = map.listing.body.members.table;
        let placed = self.placed(actor, scopes, map);
        let whole = around(&placed);
        let window = choice.window.map_or(whole, |window| window.within(whole));
        let scale = window.width.max(window.height).div_ceil(MAX_SIDE).max(1);
        let (columns, lines) = (window.width.div_ceil(scale), window.height.div_ceil(scale));
        let mut rows = vec![None; (columns * lines) as usize];
        for (row, [x, y]) in placed {
            let (x, y) = (x.wrapping_sub(window.left) as u32, y.wrapping_sub(window.top) as u32);
            if x < window.width && y < window.height {
                rows[(y / scale * columns + x / scale) as usize].get_or_insert(row);
            }
        }

        let (layer, fault) = self.layer(map, choice);
        let values =
            self.on_tiles(scopes, table, &rows, |it, at| it.at(actor, at).datum(&layer.reading.script));
        let (shades, legend) = match layer.reading.of {
            Type::Fixed | Type::Int | Type::Date => self.range(&values, &layer.reading),
            _ => self.kinds(&values, &layer),
        };
        let regions = (map.border.as_ref())
            .map(|border| self.on_tiles(scopes, table, &rows, |it, at| it.at(actor, at).row(border)));
        let named = if rows.len() <= MAX_NAMED { &rows[..] } else { &[] };
        let names =
            named.iter().map(|row| row.map(|row| self.name(table, row)).unwrap_or_default()).collect();
        let example = rows.iter().flatten().next().map(|&row| inside(scopes, table, row));
        let title = |layer: &Series| self.series_title(actor, example.as_deref(), layer);
        Map {
            layers: map.layers.iter().map(title).collect(),
            table: self.content().schema[table].name.clone(),
            regions: regions.unwrap_or_default(),
            whole,
            window,
            scale,
            columns,
            rows,
            shades,
            names,
            legend,
            fault,
        }
    }

    /// The first layer stands in for a formula with a mistake in it.
    pub(super) fn layer(&mut self, map: &ir::Map, choice: &MapChoice) -> (Series, Option<String>) {
        let table = map.listing.body.members.table;
        match choice.formula.as_ref().map(|text| self.formula(table, text)) {
            Some(Ok(reading)) => (Series { text: None, reading, colors: Vec::new() }, None),
            Some(Err(report)) => (map.layers[0].clone(), Some(report.render(false))),
            None => (map.layers.get(choice.layer).unwrap_or(&map.layers[0]).clone(), None),
        }
    }

    fn placed(&mut self, actor: &Actor, scopes: Scopes, map: &ir::Map) -> Vec<(Row, [i32; 2])> {
        let (members, _) = self.at(actor, scopes).list(&map.listing);
        let Some(position) = &map.position else {
            let columns = (members.len() * 3 / 2).isqrt().max(1) as i32;
            return members
                .into_iter()
                .zip(0..)
                .map(|(row, at)| (row, [at % columns, at / columns]))
                .collect();
        };
        let mut scopes = inside(scopes, map.listing.body.members.table, 0);
        let (last, mut placed) = (scopes.len() - 1, Vec::with_capacity(members.len()));
        for row in members {
            if self.is_spent() {
                break;
            }
            scopes[last].1 = row;
            let along = |axis| {
                self.at(actor, &scopes).number(axis).floor().to_int().clamp(-FARTHEST, FARTHEST) as i32
            };
            placed.push((row, position.each_ref().map(along)));
        }
        placed
    }

    fn on_tiles<T: Default>(
        &mut self,
        scopes: Scopes,
        table: TableId,
        rows: &[Option<Row>],
        mut read: impl FnMut(&mut Self, Scopes) -> T,
    ) -> Vec<T> {
        let tile = |row: &Option<Row>| match row {
            Some(row) if !self.is_spent() => read(self, &inside(scopes, table, *row)),
            _ => T::default(),
        };
        rows.iter().map(tile).collect()
    }

    fn range(&mut self, values: &[Datum], reading: &Reading) -> (Vec<Option<u32>>, Legend) {
        let numbers =
            || values.iter().map(|it| if let Datum::Scalar(value) = it { Some(*value) } else { None });
        let (low, high) = numbers().flatten().minmax().into_option().unwrap_or_default();
        let above = |value: Fixed| i128::from(value.raw()) - i128::from(low.raw());
        let shades = numbers().map(|value| Some((above(value?) * 100 / above(high).max(1)) as u32)).collect();
        let [low, high] = [low, high].map(|end| self.cell(Datum::Scalar(end), reading.of));
        (shades, Legend::Range { low, high, format: reading.format })
    }

    /// A row's shade is its slot, so that it keeps its color whatever else is in sight.
    fn kinds(&mut self, values: &[Datum], layer: &Series) -> (Vec<Option<u32>>, Legend) {
        let (mut seen, mut texts) = (BTreeMap::new(), BTreeMap::new());
        let shade = |value| {
            let shade = match value {
                &Datum::Empty => return None,
                Datum::Row(handle) => self.world().resolve(*handle)?,
                Datum::Scalar(yes) => yes.to_int() as u32,
                Datum::Text(text) => {
                    let next = texts.len() as u32;
                    *texts.entry(self.world().show_text(text)).or_insert(next)
                }
            };
            seen.entry(shade).or_insert(value);
            Some(shade)
        };
        let shades = values.iter().map(shade).collect();
        let kind = |(shade, value): (u32, &Datum)| {
            let value = self.cell(value.clone(), layer.reading.of);
            let is_it = |key| matches!((layer.reading.of, &value), (Type::Link(table), Cell::Row { .. }) if self.world().named(table, key) == Some(shade));
            let color =
                layer.colors.iter().find(|(key, _)| is_it(*key)).map(|(_, color)| format!("#{color:06x}"));
            Kind { shade, value, color }
        };
        (shades, Legend::Kinds { kinds: seen.into_iter().take(MAX_KINDS).map(kind).collect() })
    }
}

/// The smallest area that holds them all.
fn around(placed: &[(Row, [i32; 2])]) -> Area {
    let [(left, width), (top, height)] = [0, 1].map(|axis| {
        let ends = placed.iter().map(|(_, place)| place[axis]).minmax().into_option();
        ends.map_or((0, 0), |(low, high)| (low, high.abs_diff(low) + 1))
    });
    Area { left, top, width, height }
}

impl Area {
    /// Shrunk and moved until it lies in `whole`.
    fn within(self, whole: Self) -> Self {
        let (width, height) = (self.width.max(1).min(whole.width), self.height.max(1).min(whole.height));
        let left = self.left.clamp(whole.left, whole.left + (whole.width - width) as i32);
        let top = self.top.clamp(whole.top, whole.top + (whole.height - height) as i32);
        Self { left, top, width, height }
    }
}
