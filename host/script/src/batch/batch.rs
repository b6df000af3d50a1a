//! Up to a chunk of rows, and what has been looked up or written for them so far.

use bsm_content::FieldId;
use bsm_content::ir::Comparison;
use bsm_core::Fixed;
use bsm_world::{CHUNK, Column, Data, Datum, Link, Mask, Row, World};
use bytemuck::Pod;
use rustc_hash::FxHashMap;

use super::Terms;
use super::census::Censuses;
use super::crew::Worker;
use super::kernels::{self, Operand};
use super::lanes::{Lanes, WORD};
use super::numbers::{Numbers, Unit};
use super::portion::Portion;
use super::program::{Cell, Place, PlaceId, Places};
use super::terms::Term;

/// A column is narrowed once it has been compared this often, which about repays the narrowing.
const COMPARISONS_BEFORE_NARROWING: u8 = 2;

const USUAL_CELLS: usize = 14;

/// What a whole pass reads. The world does not change until the pass is over.
#[derive(Clone, Copy)]
pub(super) struct Pass<'w> {
    pub world: &'w World,
    pub places: &'w Places,
    pub censuses: &'w Censuses,
    pub arguments: &'w [Datum],
    pub budget: u64,
    pub is_timed: bool,
}

impl<'w> Pass<'w> {
    pub fn new(
        world: &'w World,
        places: &'w Places,
        censuses: &'w Censuses,
        Terms { arguments, budget, is_timed }: Terms<'w>,
    ) -> Self {
        Self { world, places, censuses, arguments, budget, is_timed }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Rows<'w> {
    Same(Option<Row>),
    /// Those of a chunk, in order.
    Chunk(usize),
    Each(Lanes<'w, Link>),
}

pub(super) struct Batch<'w, 'a, 'd> {
    pub pass: Pass<'w>,
    pub worker: &'a mut Worker<'d>,
    pub own: Rows<'w>,
    /// How many batches this pass will still have, this one too.
    pub batches_left: usize,
    /// What a visit costs the step.
    pub weight: u64,
    /// No lane has made more visits than this in the current evaluation.
    pub most_visits: u64,
    /// How many draws each lane has made in it; empty before the first.
    pub draws: Vec<u32>,
    pub guard: Mask,
    /// What each lane adds to each shared cell.
    pub additions: Vec<(Cell, Numbers<'w>)>,
    pub rows: FxHashMap<PlaceId, Rows<'w>>,
    existing: FxHashMap<PlaceId, Mask>,
    numbers: FxHashMap<Cell, Loaded<'w>>,
    flags: FxHashMap<Cell, Mask>,
    written: Vec<FieldId>,
}

#[derive(Default)]
struct Loaded<'w> {
    values: Option<Numbers<'w>>,
    narrow: Option<Lanes<'static, i32>>,
    comparisons: u8,
    /// Lanes that were read one by one, while that was cheaper than gathering all.
    single_reads: usize,
}

impl<'r> Rows<'r> {
    #[inline]
    pub fn at(&self, lane: usize) -> Option<Row> {
        match self {
            Self::Same(row) => *row,
            Self::Chunk(chunk) => Some((chunk * CHUNK + lane) as Row),
            Self::Each(links) => links[lane].get(),
        }
    }

    /// The column's value on each of these rows; `Err` if that is one value for all.
    fn gather<'w, T: Pod + Default>(
        &self,
        unit: &mut Unit,
        column: &'w Column<T>,
    ) -> Result<Lanes<'w, T>, T> {
        match self {
            Self::Same(row) => Err(row.map(|row| column.value(row)).unwrap_or_default()),
            Self::Chunk(chunk) => column
                .chunk(*chunk)
                .map(|cells| Lanes::Borrowed(&cells[..unit.length]))
                .ok_or_else(T::default),
            Self::Each(links) => Ok(unit.pool.lanes(unit.length, |out| column.gather(links, out)).0),
        }
    }

    /// With a link in every lane, for a loop that has no cases.
    pub fn spread(self, unit: &mut Unit) -> Lanes<'r, Link> {
        match self {
            Self::Each(links) => links,
            rows => {
                unit.pool
                    .lanes(unit.length, |out| {
                        out.iter_mut().enumerate().for_each(|(lane, out)| *out = rows.at(lane).into())
                    })
                    .0
            }
        }
    }

    fn follow<'w>(&self, unit: &mut Unit, world: &'w World, link: FieldId) -> Rows<'w> {
        let Data::Links(column) = world.data(link) else { return Rows::Same(None) };
        self.gather(unit, column).map_or_else(|link| Rows::Same(link.get()), Rows::Each)
    }

    fn numbers<'w>(&self, unit: &mut Unit, world: &'w World, field: FieldId) -> Numbers<'w> {
        let Data::Numbers(column) = world.data(field) else { return Numbers::ZERO };
        self.gather(unit, column).map_or_else(Numbers::Same, |lanes| Numbers::Raw(lanes.cast()))
    }
}

impl<'w, 'a, 'd> Batch<'w, 'a, 'd> {
    /// It has no lanes yet.
    pub fn new(pass: Pass<'w>, worker: &'a mut Worker<'d>) -> Self {
        Self {
            pass,
            worker,
            own: Rows::Same(None),
            batches_left: 1,
            weight: 0,
            most_visits: 0,
            draws: Vec::new(),
            guard: Mask::NONE,
            additions: Vec::new(),
            rows: FxHashMap::default(),
            existing: FxHashMap::default(),
            numbers: FxHashMap::with_capacity_and_hasher(USUAL_CELLS, Default::default()),
            flags: FxHashMap::default(),
            written: Vec::new(),
        }
    }

    /// Moves on to other rows, and forgets what was looked up for the last.
    pub fn turn_to(&mut self, portion: &'w Portion, batches_left: usize) {
        (self.own, self.batches_left) = (portion.rows(), batches_left);
        self.worker.unit.length = portion.mask.end().next_multiple_of(WORD);
        self.rows.clear();
        self.existing.clear();
        self.numbers.clear();
        self.flags.clear();
    }

    /// A link of the batch's own rows.
    pub fn links(&mut self, field: FieldId) -> Lanes<'w, Link> {
        let rows = self.own.follow(&mut self.worker.unit, self.pass.world, field);
        rows.spread(&mut self.worker.unit)
    }

    pub fn rows(&mut self, place: PlaceId) -> Rows<'w> {
        if place == PlaceId::OWN {
            return self.own.clone();
        }
        if let Some(rows) = self.rows.get(&place) {
            return rows.clone();
        }
        let Pass { world, places, arguments, .. } = self.pass;
        let rows = match places.get(place) {
            Place::OnlyRow => Rows::Same(Some(0)),
            Place::Named(table, key) => Rows::Same(world.named(table, key)),
            Place::Argument(position) if let Some(Datum::Row(row)) = arguments.get(position as usize) => {
                Rows::Same(world.resolve(*row))
            }
            Place::Link(from, field) => self.rows(from).follow(&mut self.worker.unit, world, field),
            // Outer places are put in when the batch is made.
            _ => Rows::Same(None),
        };
        self.rows.entry(place).insert_entry(rows).get().clone()
    }

    /// The lanes that have a row there.
    #[inline]
    pub fn existing(&mut self, place: PlaceId) -> Mask {
        self.existing.get(&place).copied().unwrap_or_else(|| self.find_existing(place))
    }

    fn find_existing(&mut self, place: PlaceId) -> Mask {
        let mut existing = Mask::first(self.worker.unit.length);
        match self.rows(place) {
            Rows::Same(None) => existing = Mask::NONE,
            Rows::Same(Some(_)) | Rows::Chunk(_) => {}
            Rows::Each(links) => {
                let none = Operand::Same(bytemuck::cast(Link::NONE));
                kernels::keep::<i32>(
                    self.worker.unit.level,
                    &mut existing,
                    bytemuck::cast_slice(&links),
                    Comparison::NotEqual,
                    none,
                );
            }
        }
        self.existing.insert(place, existing);
        existing
    }

    /// In whichever form it is already.
    pub fn stored(&mut self, cell: Cell) -> Numbers<'w> {
        match self.numbers.get(&cell).and_then(|loaded| loaded.values.clone()) {
            Some(values) => values,
            None => self.rows(cell.place).numbers(&mut self.worker.unit, self.pass.world, cell.field),
        }
    }

    /// For arithmetic.
    #[inline(always)]
    pub fn cell(&mut self, cell: Cell) -> Term {
        match self.numbers.get(&cell) {
            Some(Loaded { values: Some(Numbers::Floats(floats)), .. }) => {
                self.worker.unit.hold_floats(floats.lanes.clone(), floats.range)
            }
            _ => self.load(cell),
        }
    }

    #[inline(never)]
    fn load(&mut self, cell: Cell) -> Term {
        let mut values = self.stored(cell);
        if let Numbers::Raw(_) = values {
            values = self.worker.unit.floated(values);
            self.numbers.entry(cell).or_default().values = Some(values.clone());
        }
        self.worker.unit.hold(values)
    }

    /// Keeps the lanes where the cell compares so with a constant. Most tests are of this kind.
    #[inline]
    pub fn keep_against(&mut self, cell: Cell, comparison: Comparison, value: Fixed, mask: &mut Mask) {
        match (self.numbers.get(&cell).and_then(|loaded| loaded.narrow.as_ref()), i32::try_from(value.raw()))
        {
            (Some(narrow), Ok(value)) => {
                kernels::keep(self.worker.unit.level, mask, narrow, comparison, Operand::Same(value))
            }
            _ => self.keep_against_wide(cell, comparison, value, mask),
        }
    }

    #[inline(never)]
    fn keep_against_wide(&mut self, cell: Cell, comparison: Comparison, value: Fixed, mask: &mut Mask) {
        let (rows, world) = (self.rows(cell.place), self.pass.world);
        let (loaded, unit) = (self.numbers.entry(cell).or_default(), &mut self.worker.unit);
        if let (None, Rows::Each(links), Data::Numbers(column)) =
            (&loaded.values, &rows, world.data(cell.field))
        {
            loaded.single_reads += mask.count();
            if loaded.single_reads < unit.length / 3 {
                return *mask = mask.filter(|lane| comparison.holds(column.value(links[lane].raw()), value));
            }
        }
        let values = loaded.values.get_or_insert_with(|| rows.numbers(unit, world, cell.field));
        unit.keep(mask, values, comparison, &Numbers::Same(value));
        loaded.comparisons = loaded.comparisons.saturating_add(1);
        if loaded.comparisons == COMPARISONS_BEFORE_NARROWING && !matches!(values, Numbers::Same(_)) {
            loaded.narrow = unit.narrowed(values);
        }
    }

    /// The lanes where a `bool` is `yes`.
    #[inline]
    pub fn flag(&mut self, cell: Cell) -> Mask {
        if let Some(flag) = self.flags.get(&cell) {
            return *flag;
        }
        let Data::Bools(column) = self.pass.world.data(cell.field) else { return Mask::NONE };
        let mut flag = Mask::ALL;
        match self.rows(cell.place).gather(&mut self.worker.unit, column) {
            Ok(bytes) => kernels::keep(
                self.worker.unit.level,
                &mut flag,
                &bytes,
                Comparison::NotEqual,
                Operand::Same(0),
            ),
            Err(0) => flag = Mask::NONE,
            Err(_) => {}
        }
        self.flags.insert(cell, flag);
        flag
    }

    /// Every lane of `values` is right, written or not.
    pub fn write(&mut self, field: FieldId, values: Numbers<'w>) {
        self.numbers.insert(
            Cell { place: PlaceId::OWN, field },
            Loaded { values: Some(values), ..Loaded::default() },
        );
        self.note_written(field);
    }

    pub fn write_flag(&mut self, field: FieldId, flag: Mask) {
        self.flags.insert(Cell { place: PlaceId::OWN, field }, flag);
        self.note_written(field);
    }

    fn note_written(&mut self, field: FieldId) {
        if !self.written.contains(&field) {
            self.written.push(field);
        }
    }

    /// Puts what was written on the lanes of `mask` into copies of the world's columns.
    pub fn store(&mut self, mask: &Mask, columns: &mut Vec<(FieldId, Data)>) {
        while let Some(field) = self.written.pop() {
            let position = columns.iter().position(|(copied, _)| *copied == field).unwrap_or(columns.len());
            if position == columns.len() {
                columns.push((field, self.pass.world.data(field).clone()));
            }
            let (cell, own) = (Cell { place: PlaceId::OWN, field }, self.own.clone());
            let rows = mask.lanes().filter_map(|lane| Some((lane, own.at(lane)?)));
            match (&mut columns[position].1, &own) {
                (Data::Numbers(column), Rows::Chunk(chunk)) => {
                    let (values, world) = (self.stored(cell), self.pass.world);
                    let (Worker { unit, spares, .. }, end) =
                        (&mut *self.worker, world.rows(world.content().schema[field].table, true).end());
                    values.store(
                        unit.level,
                        bytemuck::cast_slice_mut(column.overwrite(*chunk, unit.length, end, spares)),
                    );
                }
                (Data::Numbers(column), _) => {
                    let values = self.stored(cell);
                    rows.for_each(|(lane, row)| *column.get_mut(row) = values.at(lane));
                }
                (Data::Bools(column), Rows::Chunk(chunk)) => {
                    let (flag, cells) = (self.flag(cell), column.chunk_mut(*chunk));
                    mask.lanes().for_each(|lane| cells[lane] = flag.contains(lane).into());
                }
                (Data::Bools(column), _) => {
                    let flag = self.flag(cell);
                    rows.for_each(|(lane, row)| *column.get_mut(row) = flag.contains(lane).into());
                }
                _ => {}
            }
        }
    }
}
