//! Times scripts: `cargo run --release --example script_speed -- BENCHMARK`. Each module gives its method.

#![allow(clippy::float_arithmetic)]

mod dynasty;
mod features;
mod one_row;
mod twins;

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, bail};
use tempfile::TempDir;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["one-row"] => one_row::compare(1, 20_000),
        ["one-row", seed, rows] => one_row::compare(seed.parse()?, rows.parse()?),
        ["features"] => features::compare(""),
        ["features", filter] => features::compare(filter),
        ["feature", name, rows] => features::measure(name, rows.parse()?),
        ["dynasty"] => [2_000, 20_000].into_iter().try_for_each(|people| dynasty::play(people, 200)),
        ["dynasty", people, years] => dynasty::play(people.parse()?, years.parse()?),
        _ => bail!("give one of: one-row [SEED ROWS], features [FILTER], dynasty [PEOPLE YEARS]"),
    }
}

fn folder_of(files: &[(&str, &str)]) -> Result<TempDir> {
    let folder = TempDir::new()?;
    for (path, text) in files {
        std::fs::create_dir_all(folder.path().join(Path::new(path).parent().unwrap_or(Path::new(""))))?;
        std::fs::write(folder.path().join(path), text)?;
    }
    Ok(folder)
}

fn seconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let began = Instant::now();
    work().map(|()| began.elapsed().as_secs_f64())
}

/// The least time of several, since noise only adds.
fn best_of(rounds: usize, mut round: impl FnMut() -> Result<f64>) -> Result<f64> {
    (0..rounds).try_fold(f64::MAX, |best, _| Ok(best.min(round()?)))
}
