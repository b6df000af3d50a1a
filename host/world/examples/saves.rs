//! Times saving, loading and the checksum at a million rows of 20 fields:
//! `cargo run --release --example saves [numbers|links|every-type]`.
//!
//! The peer is `zstd` alone, at the same level and on one thread, on the same columns already laid out as
//! bytes. Both sides work in memory. Each figure is a median, except the first checksum. Loading has to
//! get its memory from the system, which may take as long as unpacking, so `zstd` is timed with and without that.

#[allow(dead_code)]
#[path = "../../../tests/saves/sections.rs"]
mod sections;

use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bsm_content::ir::Operator;
use bsm_content::{Content, FieldKind, Loader, TableId, Text, Type};
use bsm_core::Fixed;
use bsm_world::World;
use bsm_world::save::{Origin, Save};
use itertools::Itertools;
use rayon::ThreadPoolBuilder;

const ROWS: u32 = 1_000_000;
const LANDS: u32 = 5_000;
const GOODS: u32 = 30;
const LEVEL: i32 = 3;

/// Each table's fields, with how many there are of each.
const SHAPES: [(&str, &[(usize, &str)]); 3] = [
    ("numbers", &[(16, "fixed"), (4, "int")]),
    (
        "links",
        &[
            (10, "fixed"),
            (4, "int"),
            (2, "bool"),
            (1, "date"),
            (2, "{ link = land }"),
            (1, "{ link = good }"),
        ],
    ),
    (
        "every-type",
        &[
            (8, "fixed"),
            (3, "int"),
            (2, "bool"),
            (1, "date"),
            (1, "{ link = land }"),
            (1, "{ link = person }"),
            (1, "{ link = good }"),
            (1, "text"),
            (1, "{ set = good }"),
            (1, "{ type = fixed per = good }"),
        ],
    ),
];

#[allow(clippy::float_arithmetic)]
fn main() {
    let ratio = |a: Duration, b: Duration| a.as_secs_f64() / b.as_secs_f64();
    let wanted = std::env::args().nth(1);
    for (name, fields) in SHAPES.into_iter().filter(|it| wanted.as_ref().is_none_or(|name| name == it.0)) {
        let content = game_with(fields);
        let (person, mut world) = filled(&content);
        let origin = Origin::from(&content.digest(""));
        let save = || world.save(origin.clone()).to_bytes();
        let bytes = save();
        let columns = sections::unpack(&bytes).into_iter().filter(|it| it.0.starts_with("field:person."));
        let columns = columns.map(|it| it.1).collect_vec();
        let plain_size: usize = columns.iter().map(Vec::len).sum();
        println!("{name}: {} MB of columns, {} MB saved", plain_size / 1_000_000, bytes.len() / 1_000_000);

        let pack = || columns.iter().map(|it| zstd::bulk::compress(it, LEVEL).unwrap()).collect_vec();
        let (ours, peer) = (median(3, save), median(3, pack));
        println!("  save      {ours:>8.1?}, zstd {peer:>8.1?}: {:.2}x", ratio(ours, peer));

        let packed = pack();
        let unpack =
            |(packed, plain): (&Vec<u8>, &Vec<u8>)| zstd::bulk::decompress(packed, plain.len()).unwrap();
        let load = || {
            let save = Save::from_bytes(&bytes, Save::size_limit(&content.settings.limits)).unwrap();
            save.open(&content, &origin, false).unwrap().world
        };
        let (fresh, mut buffers) =
            (median(5, || packed.iter().zip(&columns).map(unpack).collect_vec()), columns.clone());
        let ready = median(5, || {
            let pairs = packed.iter().zip(&mut buffers);
            pairs.for_each(|(packed, buffer)| _ = zstd::bulk::decompress_to_buffer(packed, buffer).unwrap())
        });
        for threads in [1, 2] {
            let ours =
                ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| median(5, load));
            let [to_fresh, to_ready] = [fresh, ready].map(|peer| ratio(ours, peer));
            println!(
                "  load on {threads} {ours:>8.1?}, zstd {fresh:>8.1?}: {to_fresh:.2}x; into ready memory {ready:.1?}: {to_ready:.2}x"
            );
        }

        let began = Instant::now();
        let (checksum, first) = (world.checksum(), began.elapsed());
        assert_eq!(load().checksum(), checksum);
        let (schema, mut dice) = (&content.schema, Dice(2));
        let again = median(21, || {
            let row = dice.below(ROWS);
            schema.stored_fields(person).for_each(|field| world.clear(field, row));
            world.checksum()
        });
        println!(
            "  checksum  {first:>8.1?}, after changing one row {again:.1?}: {:.0}x",
            ratio(first, again)
        );
    }
}

fn game_with(fields: &[(usize, &str)]) -> Arc<Content> {
    let kinds = fields.iter().flat_map(|&(count, kind)| std::iter::repeat_n(kind, count));
    let fields = kinds.enumerate().map(|(number, kind)| format!("f{number} = {kind}")).join(" ");
    let manifest = format!(
        r#"id = bench version = "1.0.0" tables = {{ land = {{ }} person = {{ {fields} }} }}
        types = {{ good = {{ folder = goods fields = {{ }} }} }}"#
    );
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("goods")).unwrap();
    std::fs::write(
        folder.path().join("goods/all.bsm"),
        (0..GOODS).map(|it| format!("g{it} = {{ }}")).join("\n"),
    )
    .unwrap();
    std::fs::write(folder.path().join("project.bsm"), manifest).unwrap();
    Arc::new(Loader::new(folder.path()).load().unwrap_or_else(|report| panic!("{report}")))
}

/// Numbers are random, over ranges from a hundred values to a billion.
fn filled(content: &Arc<Content>) -> (TableId, World) {
    let (schema, mut dice) = (&content.schema, Dice(1));
    let mut world = World::new(content.clone(), 0, content.settings.start_date, &[]);
    let [land, person] = ["land", "person"].map(|name| schema.table(name).unwrap());
    for (table, rows) in [(land, LANDS), (person, ROWS)] {
        (0..rows).for_each(|_| _ = world.create(table).unwrap());
    }
    for ((number, field), row) in (0..).zip(schema.stored_fields(person)).cartesian_product(0..ROWS) {
        let mut set = |raw: u32, unit: i64| {
            world.write(field, row, Operator::Set, Fixed::from_raw(i64::from(raw) * unit))
        };
        match schema[field].kind {
            FieldKind::Value(Type::Fixed) => set(dice.below(100 * 10_u32.pow(number % 8)), 1),
            FieldKind::Value(Type::Int) => set(dice.below(100), Fixed::ONE.raw()),
            FieldKind::Value(Type::Bool) => set(dice.below(2), Fixed::ONE.raw()),
            FieldKind::Value(Type::Date) => set(dice.below(30_000), Fixed::ONE.raw()),
            FieldKind::Value(Type::Link(to)) => {
                world.set_link(field, row, Some(dice.below(world.count(to, true))))
            }
            FieldKind::Value(_) => {
                world.set_text(field, row, Text::plain(format!("Name {}", dice.below(2_000)))).unwrap()
            }
            FieldKind::Set(_) => {
                (0..dice.below(4)).for_each(|_| world.insert(field, row, dice.below(GOODS)).unwrap())
            }
            _ => (0..dice.below(4)).for_each(|_| {
                let value = Fixed::from_raw(dice.below(1_000_000).into());
                world.write_keyed(field, row, dice.below(GOODS), Operator::Set, value).unwrap();
            }),
        }
    }
    (person, world)
}

struct Dice(u64);

impl Dice {
    fn below(&mut self, end: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (((self.0 >> 32) * u64::from(end)) >> 32) as u32
    }
}

/// Freeing the result is not timed.
fn median<T>(runs: usize, mut work: impl FnMut() -> T) -> Duration {
    let time = |_| {
        let began = Instant::now();
        let _result = black_box(work());
        began.elapsed()
    };
    (0..runs).map(time).sorted().nth(runs / 2).unwrap()
}
