//! From bytes that anyone may have written to a [`Save`] that agrees with itself.

use bsm_content::Name;
use bsm_content::limits::{MAX_FIELDS, MAX_TABLES, MAX_VARIABLES};
use bsm_core::{Calendar, Date, Fixed};
use itertools::Itertools;
use rayon::prelude::*;

use super::container::{Reader, Unpacker};
use super::format::{
    Clock, Holds, Kind, MarkKind, Place, SavedField, SavedMarks, SavedRows, Scalar, Scope, Shape, Waiting,
};
use super::wire::{Malformed, WireText, ensure, take, whole};
use super::{Origin, QUEUES, Save, SaveError, SavedTable};
use crate::{CHUNK, Column, Data, Link, Mask, Queue, Row, RowMap, RowMask, Time};

/// What one column of one chunk counts toward the size limit, however few rows the chunk has.
const CHUNK_COST: u64 = (CHUNK * size_of::<Fixed>()) as u64;
/// In all the fields of a table.
const CHUNKS_WORTH_THREADS: usize = 64;
const WORDS_IN_CHUNK: usize = CHUNK / 64;
const NO_SUCH_ROW: &str = "it refers to a row that is not there";

impl Save {
    /// `limit` is in bytes. It counts every section as unpacked, and 8 more for each field of each slot;
    /// see [`Self::size_limit`]. Memory stays within a small multiple of it.
    pub fn from_bytes(bytes: &[u8], limit: u64) -> Result<Self, SaveError> {
        let mut reader = Reader::new(bytes, limit)?;
        let origin = reader.section("origin", origin)?;
        let calendar =
            if reader.has("calendar") { reader.section("calendar", calendar)? } else { Calendar::Days365 };
        let (seed, time) = reader.section("clock", |bytes| clock(bytes, calendar))?;

        // Every table's rows come first, since any field may refer to them.
        let mut tables = Vec::new();
        for shape in reader.section("schema", schema)? {
            let name = format!("rows:{}", shape.name);
            let rows = reader.section(&name, |bytes| rows(bytes, &shape))?;
            // Beside the fields there are the keys, the marks and the free slots.
            let (chunks, columns) = (rows.existing.len().div_ceil(WORDS_IN_CHUNK), shape.fields.len() + 3);
            reader.spend(chunks as u64 * columns as u64 * CHUNK_COST)?;
            tables.push(SavedTable::with_rows(shape, rows));
        }
        for at in 0..tables.len() {
            let table @ SavedTable { shape, .. } = &tables[at];
            if !shape.kind.is_state() {
                continue;
            }
            let data = fields(&mut reader, table, &tables)?;
            let marks = reader.section(&format!("marks:{}", shape.name), |bytes| marks(bytes, table))?;
            (tables[at].data, tables[at].marks) = (data, marks);
        }

        let mut queues = [const { Vec::new() }; 3];
        for ((queue, name), out) in QUEUES.into_iter().zip(&mut queues) {
            *out = reader.section(&format!("queue:{name}"), |bytes| waiting(bytes, queue, &tables))?;
        }
        let players = reader.section("players", |bytes| players(bytes, &tables))?;
        Ok(Self { origin, calendar, seed, time, tables, queues, players })
    }
}

fn origin(bytes: &[u8]) -> Result<Origin, Malformed> {
    let origin: Origin = whole(bytes)?;
    ensure(!origin.mods.is_empty(), "it names no game")?;
    let has_versions = origin.mods.iter().all(|it| it.version.parse::<semver::Version>().is_ok());
    ensure(has_versions, "a mod has no version").map(|()| origin)
}

fn calendar(bytes: &[u8]) -> Result<Calendar, Malformed> {
    match whole(bytes)? {
        "days365" => Ok(Calendar::Days365),
        "gregorian" => Ok(Calendar::Gregorian),
        other => Err(Malformed(format!("this release has no calendar `{other:.40}`"))),
    }
}

fn clock(bytes: &[u8], calendar: Calendar) -> Result<(u64, Time), Malformed> {
    let Clock { seed, start, previous, date, step } = whole(bytes)?;
    ensure([0, start, previous, date, calendar.last_day().0].is_sorted(), "its dates are out of order")?;
    ensure(step <= (date - start) as u32, "it has taken more steps than days")?;
    Ok((seed, Time { start: Date(start), previous: Date(previous), date: Date(date), step }))
}

fn schema(bytes: &[u8]) -> Result<Vec<Shape>, Malformed> {
    let shapes: Vec<Shape> = whole(bytes)?;
    let fields: usize = shapes.iter().map(|shape| shape.fields.len()).sum();
    // A link to events or modifiers makes a table of its own.
    ensure(
        shapes.len() <= 3 * MAX_TABLES && fields <= MAX_FIELDS,
        "it has more tables or fields than a game can",
    )?;
    let is_global = |shape: &Shape| shape.kind == Kind::Global;
    ensure(
        shapes.iter().positions(is_global).eq([0]) && shapes[0].name == "global",
        "`global` is not its first table",
    )?;
    ensure(shapes.iter().map(|shape| &shape.name).all_unique(), "two tables have one name")?;
    for Shape { kind, fields, .. } in &shapes {
        ensure(kind.is_state() || fields.is_empty(), "a content type has fields")?;
        ensure(fields.iter().map(|field| &field.name).all_unique(), "two fields have one name")?;
        let mut targets = fields.iter().filter_map(|field| field.holds.target());
        ensure(targets.all(|target| (target as usize) < shapes.len()), "a field refers to no table")?;
        if let Kind::Events(scope) | Kind::Modifiers(scope) = kind {
            let is_state = shapes.get(*scope as usize).is_some_and(|scope| scope.kind.is_state());
            ensure(is_state, "events or modifiers are for no table")?;
        }
    }
    Ok(shapes)
}

fn rows(bytes: &[u8], shape: &Shape) -> Result<SavedRows, Malformed> {
    let rows: SavedRows = whole(bytes)?;
    let SavedRows { existing, retired, keys, .. } = &rows;
    ensure(existing.len() < (Row::MAX as usize / CHUNK) * WORDS_IN_CHUNK, "it has too many slots")?;
    let within =
        retired.len() <= existing.len() && retired.iter().zip(existing).all(|(it, all)| it & !all == 0);
    ensure(within && (shape.kind == Kind::State || retired.is_empty()), "a row is retired that can't be")?;
    let exists = |row: Row| existing.get(row as usize / 64).is_some_and(|word| word >> (row % 64) & 1 == 1);
    ensure(keys.iter().all(|key| exists(key.0)) && keys.is_sorted_by(|a, b| a.0 < b.0), NO_SUCH_ROW)?;
    let is_key = |key: &Name| !key.is_empty() && !key.starts_with('#');
    let names = || keys.iter().map(|key| &key.1);
    ensure(names().all(is_key) && names().all_unique(), "a key is empty, or there twice")?;
    let count: u64 = existing.iter().map(|word| u64::from(word.count_ones())).sum();
    match shape.kind {
        Kind::State => Ok(()),
        Kind::Global => ensure(existing == &[1] && names().eq(["global"]), "`global` is not one row"),
        _ => ensure(keys.len() as u64 == count, "a record has no key"),
    }?;
    Ok(rows)
}

impl SavedTable {
    fn with_rows(shape: Shape, rows: SavedRows) -> Self {
        let [existing, retired] = [rows.existing, rows.retired].map(|words| {
            let mask = |words: &[u64]| Mask(std::array::from_fn(|at| words.get(at).copied().unwrap_or(0)));
            RowMask(words.chunks(WORDS_IN_CHUNK).map(mask).collect())
        });
        let active =
            RowMask(existing.0.iter().enumerate().map(|(chunk, &all)| all - retired.chunk(chunk)).collect());
        let mut keys = Column::default();
        rows.keys.into_iter().for_each(|(row, key)| *keys.get_mut(row) = key);
        Self {
            shape,
            existing,
            active,
            keys,
            destroyed: rows.destroyed,
            marks: SavedMarks::default(),
            data: Vec::new(),
        }
    }
}

/// A number of any kind may be out of its field's bounds, which only the game knows.
fn is_of(of: Scalar, value: Fixed) -> bool {
    match of {
        Scalar::Fixed | Scalar::Int => true,
        Scalar::Bool => value == Fixed::ZERO || value == Fixed::ONE,
        Scalar::Date => Fixed::from(Date::from(value)) == value,
    }
}

fn fields(reader: &mut Reader, table: &SavedTable, tables: &[SavedTable]) -> Result<Vec<Data>, SaveError> {
    let SavedTable { shape, existing, .. } = table;
    let section =
        |field: &SavedField| (field.holds, reader.take(format!("field:{}.{}", shape.name, field.name)));
    let sections = shape.fields.iter().map(section).collect_vec();
    let read = |unpacker: &mut Unpacker, (holds, packed)| {
        unpacker.read(packed, |bytes| values(bytes, holds, existing, tables))
    };
    if sections.len() * existing.0.len() < CHUNKS_WORTH_THREADS {
        return sections.into_iter().map(|section| read(&mut reader.unpacker, section)).collect();
    }
    // All are read, so that the error is always that of the first.
    sections.into_par_iter().map_init(Unpacker::new, read).collect::<Vec<_>>().into_iter().collect()
}

fn values(bytes: &[u8], holds: Holds, rows: &RowMask, tables: &[SavedTable]) -> Result<Data, Malformed> {
    let targets = holds.target().map_or(rows, |target| &tables[target as usize].existing);
    let number = |bytes| Fixed::from_raw(i64::from_le_bytes(bytes));
    let link = |bytes| Link::from(Some(Row::from_le_bytes(bytes)));
    Ok(match holds {
        Holds::Scalar(Scalar::Bool) => {
            Data::Bools(of_one_width(bytes, rows, |[byte]| byte, |byte| byte <= 1)?)
        }
        Holds::Scalar(Scalar::Date) => {
            Data::Numbers(of_one_width(bytes, rows, number, |it| is_of(Scalar::Date, it))?)
        }
        Holds::Scalar(_) => Data::Numbers(of_one_width(bytes, rows, number, |_| true)?),
        Holds::Link(_) => Data::Links(of_one_width(bytes, rows, link, |link| {
            link.get().is_none_or(|row| targets.contains(row))
        })?),
        Holds::Text | Holds::Loc => Data::Texts(of_any_width(bytes, rows, |bytes| {
            take(bytes).map(|WireText(text)| Some(text).filter(|text| *text != Default::default()))
        })?),
        Holds::Set(_) => Data::Sets(of_any_width(bytes, rows, maps(targets, |[]| Some(())))?),
        Holds::PerKey(_, of) => {
            let value = |bytes| Some(number(bytes)).filter(|&value| is_of(of, value));
            Data::Keyed(of_any_width(bytes, rows, maps(targets, value))?)
        }
    })
}

fn of_one_width<T: Copy + Default, const N: usize>(
    bytes: &[u8],
    rows: &RowMask,
    read: impl Fn([u8; N]) -> T,
    is_valid: impl Fn(T) -> bool,
) -> Result<Column<T>, Malformed> {
    ensure(bytes.len() as u64 == rows.count() as u64 * N as u64, "it has not one value for each row")?;
    let (mut column, mut rest) = (Column::default(), bytes.as_chunks::<N>().0);
    ensure(rest.iter().all(|&bytes| is_valid(read(bytes))), "it holds a value that its type can't have")?;
    for (chunk, mask) in rows.chunks() {
        let (cells, given) = (column.chunk_mut(chunk), rest.split_off(..mask.count()).unwrap_or_default());
        if given.len() == CHUNK {
            cells.iter_mut().zip(given).for_each(|(cell, &bytes)| *cell = read(bytes));
        } else {
            mask.lanes().zip(given).for_each(|(lane, &bytes)| cells[lane] = read(bytes));
        }
    }
    Ok(column)
}

fn of_any_width<T: Clone + Default>(
    mut bytes: &[u8],
    rows: &RowMask,
    mut read: impl FnMut(&mut &[u8]) -> Result<Option<T>, Malformed>,
) -> Result<Column<T>, Malformed> {
    let mut column = Column::default();
    for row in rows.rows() {
        // An empty value is `None`, so that a chunk of them takes no memory.
        if let Some(value) = read(&mut bytes)? {
            *column.get_mut(row) = value;
        }
    }
    whole::<()>(bytes).map(|()| column)
}

/// Gives a reader of sets or of values per key, whose values are `N` bytes wide.
fn maps<V: Copy, const N: usize>(
    targets: &RowMask,
    read: impl Fn([u8; N]) -> Option<V>,
) -> impl FnMut(&mut &[u8]) -> Result<Option<RowMap<V>>, Malformed> {
    let (width, mut entries) = (size_of::<Row>() + N, Vec::<(Row, V)>::new());
    move |bytes| {
        let size = take::<usize>(bytes)?.saturating_mul(width);
        entries.clear();
        for entry in bytes.split_off(..size).ok_or("it ends too soon")?.chunks_exact(width) {
            let key = entry.first_chunk().map(|&key| Row::from_le_bytes(key));
            let key = key.filter(|&key| targets.contains(key)).ok_or(NO_SUCH_ROW)?;
            ensure(entries.last().is_none_or(|last| last.0 < key), "its members are out of order")?;
            let value = entry.last_chunk().and_then(|&value| read(value));
            entries.push((key, value.ok_or("it holds a value that its type can't have")?));
        }
        Ok((!entries.is_empty()).then(|| RowMap::from_sorted(&entries)))
    }
}

fn marks(bytes: &[u8], table: &SavedTable) -> Result<SavedMarks, Malformed> {
    let saved: SavedMarks = whole(bytes)?;
    ensure(saved.marks.is_sorted_by_key(|mark| mark.row), "its rows are out of order")?;
    for mark in &saved.marks {
        let (kind, _) = saved.names.get(mark.name as usize).ok_or("a mark has no name")?;
        ensure(table.existing.contains(mark.row), NO_SUCH_ROW)?;
        ensure(mark.ends >= 0, "a mark ends before 1.1.1")?;
        ensure(
            *kind == MarkKind::Modifier || mark.multiplier == Fixed::ONE.raw(),
            "only a modifier has a multiplier",
        )?;
    }
    Ok(saved)
}

fn table_of(place: Place, tables: &[SavedTable]) -> Result<Kind, Malformed> {
    let table = tables.get(place.table as usize).filter(|table| table.existing.contains(place.row));
    Ok(table.ok_or(NO_SUCH_ROW)?.shape.kind)
}

fn in_state(place: Place, tables: &[SavedTable]) -> Result<(), Malformed> {
    ensure(table_of(place, tables)?.is_state(), "it takes a record for a row")
}

fn waiting(bytes: &[u8], queue: Queue, tables: &[SavedTable]) -> Result<Vec<Waiting>, Malformed> {
    let all: Vec<Waiting> = whole(bytes)?;
    ensure(queue == Queue::Choices || all.is_sorted_by_key(|it| it.due), "it is out of order")?;
    for Waiting { due, on, recipient, scopes, .. } in &all {
        ensure(*due >= 0, "something is due before 1.1.1")?;
        ensure(queue == Queue::Choices || recipient.is_none(), "only a choice has a recipient")?;
        recipient.iter().chain([on]).try_for_each(|&place| in_state(place, tables))?;
        ensure(scopes.len() <= MAX_VARIABLES, "it has too many scopes")?;
        for (_, scope) in scopes {
            match *scope {
                Scope::Scalar(of, raw) => {
                    ensure(is_of(of, Fixed::from_raw(raw)), "a scope is not of its type")
                }
                Scope::Row(place) => table_of(place, tables).map(drop),
                Scope::Text(_) => Ok(()),
            }?;
        }
    }
    Ok(all)
}

fn players(bytes: &[u8], tables: &[SavedTable]) -> Result<Vec<(u32, Place)>, Malformed> {
    let players: Vec<(u32, Place)> = whole(bytes)?;
    ensure(players.is_sorted_by(|a, b| a.0 < b.0), "it is out of order")?;
    ensure(players.iter().map(|(_, it)| (it.table, it.row)).all_unique(), "a row has two players")?;
    players.iter().try_for_each(|&(_, place)| in_state(place, tables)).map(|()| players)
}
