//! Times parsing and checking beside the `jomini` crate's `TextTape`.
//!
//! `cargo run --release --manifest-path bench/load/Cargo.toml -- [parse [FOLDER] | check [MB] | setup]`
//!
//! Each figure is the least wall time of several rounds, in which the contenders take turns. FOLDER holds
//! `.txt` or `.bsm` files, such as a Victoria 3 mod; without one, the generated game is parsed.

mod games;

use std::hint::black_box;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bsm_content::Loader;
use bsm_syntax::Tree;
use bsm_world::World;
use jomini::TextTape;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tempfile::TempDir;

/// As in the `bsm` command. The peer gets it too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const GAME_MEGABYTES: usize = 30;
const SETUP_ROWS: usize = 500_000;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let wanted = |name| arguments.first().is_none_or(|it| it == name);
    let pools = [1, 2].map(|threads| ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    let (game, setup) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let megabytes = arguments.get(1).and_then(|it| it.parse().ok()).unwrap_or(GAME_MEGABYTES);
    games::scripts(game.path(), megabytes * 1_000_000);
    if wanted("parse") {
        let files = files_in(arguments.get(1).map_or(game.path(), Path::new));
        compare("parse", &files, &pools, 300_000_000 / size(&files), || {
            files.par_iter().for_each(|bytes| assert!(black_box(Tree::parse(bytes)).errors().is_empty()));
        });
    }
    if wanted("check") {
        let load = || Loader::new(game.path()).load().unwrap_or_else(|report| panic!("{report}"));
        compare("check", &files_in(game.path()), &pools, 3, load);
    }
    if wanted("setup") {
        games::setup(setup.path(), SETUP_ROWS);
        compare("setup", &files_in(setup.path()), &pools, 3, || {
            let content =
                Arc::new(Loader::new(setup.path()).load().unwrap_or_else(|report| panic!("{report}")));
            World::new(content.clone(), 0, content.settings.start_date, &[&content.rules.setup])
        });
    }
}

/// Only those that `jomini` can parse.
fn files_in(folder: &Path) -> Vec<Vec<u8>> {
    let paths = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    let paths = paths.filter(|path| path.extension().is_some_and(|it| it == "txt" || it == "bsm"));
    paths
        .map(|path| std::fs::read(path).unwrap())
        .filter(|bytes| TextTape::from_slice(bytes).is_ok())
        .collect()
}

fn size(files: &[Vec<u8>]) -> usize {
    files.iter().map(Vec::len).sum()
}

/// What `work` gives is dropped after the clock stops.
fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let began = Instant::now();
    let _made = black_box(work());
    began.elapsed()
}

fn compare<T>(
    name: &str,
    files: &[Vec<u8>],
    pools: &[ThreadPool; 2],
    rounds: usize,
    ours: impl Fn() -> T + Sync,
) {
    let peer = || files.iter().for_each(|bytes| drop(black_box(TextTape::from_slice(bytes))));
    let mut least = [Duration::MAX; 3];
    for _ in 0..rounds.max(3) {
        let [one, two] = pools.each_ref().map(|pool| pool.install(|| time(&ours)));
        least = [least[0].min(time(peer)), least[1].min(one), least[2].min(two)];
    }
    println!("{name}: {} files, {:.1} MB", files.len(), size(files) as f64 / 1e6);
    for (who, took) in ["jomini, parsing only", "bsm, one thread", "bsm, two threads"].iter().zip(least) {
        println!("  {who:<22}{took:>10.2?}  {:.2}x the time", took.div_duration_f64(least[0]));
    }
}
