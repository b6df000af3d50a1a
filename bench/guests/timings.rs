//! Times guests beside the same Rust run natively, and the `bsm` command's start. `./dev bench guests` runs it.
#![allow(clippy::disallowed_methods, clippy::float_arithmetic, reason = "this is no part of the simulation")]

#[path = "src/workload.rs"]
mod workload;

use std::fs;
use std::hint::black_box;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bsm_content::Loader;
use bsm_core::Fixed;
use bsm_sandbox::Sandbox;
use bsm_script::{Engine, Runner};
use bsm_world::World;
use tempfile::TempDir;
use workload::{ROWS, at_random, combine, in_grid, input, search};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn main() {
    let wanted = |part: &str| std::env::args().nth(1).is_none_or(|only| only == part);
    let parts: [(_, fn()); 6] = [
        ("calls", calls),
        ("features", features),
        ("columns", columns),
        ("paths", paths),
        ("start", start),
        ("digest", digest),
    ];
    parts.into_iter().filter(|(name, _)| wanted(name)).for_each(|(_, part)| part());
}

fn calls() {
    let mut guest = Guest::new();
    println!("an empty system: {:.1?}", median(10_001, || guest.call("do_nothing")));
    println!("a host call: {:.0?}", median(21, || guest.call("call_host")) / ROWS);
    println!("one field of one row: {:.0?}", median(21, || guest.call("read_cells_singly")) / ROWS);
}

/// A growth of 1 is ideal.
fn features() {
    const SYSTEMS: &str =
        "numbers texts links_and_reverses sets values_per_key stats draws scripts events create_and_destroy";
    let mut guests = [20_000, 200_000].map(|rows| (rows, Guest::new()));
    for (rows, Guest { world, .. }) in &mut guests {
        let item = world.content().schema.table("item").expect("the manifest has it");
        (0..*rows).for_each(|_| _ = world.create(item).expect("there is room"));
    }
    for system in SYSTEMS.split(' ') {
        let [small, large] = guests
            .each_mut()
            .map(|(rows, guest)| median(3, || guest.call(system)).as_secs_f64() * 1e9 / f64::from(*rows));
        println!(
            "{system:20} {small:7.1} and {large:7.1} ns a row at 20,000 and 200,000 rows, a growth of {:.1}",
            large / small
        );
    }
}

fn columns() {
    let (mut guest, [a, b, c]) = (Guest::new(), [0, 1, 2].map(input));
    let mut out = vec![Fixed::ZERO; a.len()];
    let native = || combine(black_box(&a), black_box(&b), black_box(&c), black_box(&mut out));
    compare("rows, 3 columns in and 1 out", 1_001, || guest.call("combine_cells"), native);
    assert!(guest.column("cell", "out") == out);
}

/// The guest's time includes fetching the graph and storing the distances. Natively the graph lies ready.
fn paths() {
    let (mut guest, tolls) = (Guest::new(), input(0));
    for (shape, join, neighbors) in
        [("a grid", "join_as_grid", in_grid as fn(_) -> _), ("a random graph", "join_at_random", at_random)]
    {
        guest.call(join);
        let graph: Vec<u32> = (0..ROWS).flat_map(neighbors).collect();
        let starts: Vec<u32> = (0..=ROWS).map(|node| node * 4).collect();
        let of = |node: usize| graph[starts[node] as usize..starts[node + 1] as usize].iter().copied();
        let mut distances = Vec::new();
        let native = || distances = search(black_box(&tolls), of);
        compare(&format!("nodes, a path search in {shape}"), 41, || guest.call("search_nodes"), native);
        assert!(guest.column("node", "distance") == distances);
    }
}

fn start() {
    let run = |cache: &Path| bsm(&["run", "sample-game", "--mods", "mods", "--steps", "0"], cache);
    println!("the sample game and its mods, a cold start: {:.0?}", median(5, || run(scratch().path())));
    let cache = scratch();
    println!("the sample game and its mods, a warm start: {:.1?}", median(21, || run(cache.path())));
}

fn digest() {
    const FILES: u32 = 5_000;
    let (home, mut bytes) = (scratch(), 0);
    let [game, zip] = ["game", "game.zip"].map(|name| home.path().join(name).display().to_string());
    fs::create_dir_all(format!("{game}/common/formulas")).unwrap();
    let manifest = r#"id = many version = "1.0.0" tables = { thing = { size = fixed } }"#;
    fs::write(format!("{game}/project.bsm"), manifest).unwrap();
    for file in 1..FILES {
        let formula = |n| {
            format!(
                "f{file}_{n} = {{ scope = thing value = size if = {{ limit = {{ size > {n} }} add = {file} }} }}\n"
            )
        };
        let text: String = (0..10).map(formula).collect();
        bytes += text.len();
        fs::write(format!("{game}/common/formulas/{file}.bsm"), text).unwrap();
    }
    bsm(&["pack", &game, "--output", &zip], home.path());
    for (form, path) in [("a folder", &game), ("a zip", &zip)] {
        let taken = median(5, || bsm(&["digest", path], home.path()));
        println!(
            "bsm digest of {FILES} files ({} kB) in {form}, with its full check: {taken:.0?}",
            bytes / 1_000
        );
    }
}

struct Guest {
    sandbox: Sandbox,
    world: World,
    runner: Runner,
}

impl Guest {
    fn new() -> Self {
        let content =
            Arc::new(Loader::new(format!("{REPOSITORY}/bench/guests")).load().expect("it is built"));
        let mut guest = Self {
            sandbox: Sandbox::load(&content).expect("its Wasm is sound"),
            world: World::new(content.clone(), 0, content.settings.start_date, &[]),
            runner: Runner::new(content, Engine::default()),
        };
        guest.call("world_generation");
        guest
    }

    fn call(&mut self, name: &str) {
        let content = self.world.content().clone();
        let entry =
            content.rules.guest_entries.iter().find(|it| it.name == name).expect("the manifest has it");
        self.runner.open_budget(&self.world);
        self.sandbox.call(entry, &mut self.world, &mut self.runner, None).expect("this machine has room");
        assert!(self.runner.journal().errors() == 0 && !self.runner.exhausted(), "`{name}` failed");
    }

    fn column(&self, table: &str, field: &str) -> Vec<Fixed> {
        let schema = &self.world.content().schema;
        let field = schema[schema.table(table).expect("the manifest has it")].fields[field];
        (0..ROWS).map(|row| self.world.scalar(field, row)).collect()
    }
}

fn scratch() -> TempDir {
    TempDir::new().expect("there is a folder for temporary files")
}

/// Runs the `bsm` that was built with this program.
fn bsm(arguments: &[&str], cache: &Path) {
    let mut bsm = Command::new(std::env::current_exe().unwrap().with_file_name("../bsm"));
    bsm.args(arguments).current_dir(REPOSITORY).env("BSM_CACHE", cache).stdout(Stdio::null());
    assert!(bsm.status().expect("bsm is built").success());
}

/// Runs the two by turns, so that a busy spell of the machine slows both.
fn compare(what: &str, times: usize, mut guest: impl FnMut(), mut native: impl FnMut()) {
    let (guest, native) = (0..times).map(|_| (timed(&mut guest), timed(&mut native))).unzip();
    let (guest, native) = (middle(guest), middle(native));
    let ratio = guest.div_duration_f64(native);
    println!("{ROWS} {what}: {guest:.1?} in a guest, {native:.1?} native, {ratio:.2}x");
}

fn median(times: usize, mut work: impl FnMut()) -> Duration {
    middle((0..times).map(|_| timed(&mut work)).collect())
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn middle(mut taken: Vec<Duration>) -> Duration {
    taken.sort();
    taken[taken.len() / 2]
}
