//! Runs the text files in this folder, and the examples in the manual. See `README.md`.

pub mod archive;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rayon::prelude::*;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{folder_of, in_repository};
use archive::Archive;

const ENGINES: [&str; 2] = ["batch", "interpreter"];

#[test]
fn cases_and_examples_hold() {
    let filter = env::var("CASE").unwrap_or_default();
    let mut paths = [files_in("tests/cases", "txt"), files_in("docs", "md")].concat();
    paths.retain(|path| path.to_string_lossy().contains(&filter));
    assert!(!paths.is_empty(), "no case has {filter:?} in its path");
    let failure = |path: &PathBuf| Some(format!("FAILED {}: {:#}", path.display(), judge(path).err()?));
    let failures: Vec<String> = paths.par_iter().filter_map(failure).collect();
    assert!(
        failures.is_empty(),
        "\n{}\n\n{} of {} failed",
        failures.join("\n\n"),
        failures.len(),
        paths.len()
    );
}

#[test]
fn every_code_has_a_snapshot_and_is_in_the_manual() {
    let read = |path: &PathBuf| fs::read_to_string(path).unwrap();
    let snapshots = files_in("tests/cases/diagnostics", "txt").iter().map(read).join("");
    let manual = read(&in_repository("docs/diagnostics.md"));
    for code in bsm::content::Code::ALL.iter().map(|code| code.name()) {
        assert!(snapshots.contains(&format!("[{code}]: ")), "no case in `diagnostics/` shows `{code}`");
        assert!(manual.contains(&format!("| `{code}` |")), "`docs/diagnostics.md` lacks `{code}`");
    }
}

pub fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(in_repository(folder).canonicalize().unwrap()).sort_by_file_name();
    let paths = entries.into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|it| it == extension)).collect()
}

fn judge(path: &Path) -> Result<()> {
    let text = fs::read_to_string(path)?;
    let is_page = path.extension().is_some_and(|it| it == "md");
    let archive = if is_page { Archive::of_page(&text) } else { Archive::of_case(&text) };
    if archive.files.is_empty() && is_page {
        return Ok(());
    }
    let case = Case::new(archive);
    let outputs = case.commands(path, text);
    if case.diagnostics()? {
        case.mods()?;
        case.tests()?;
    }
    outputs
}

/// An archive, written out.
pub struct Case {
    archive: Archive,
    folder: TempDir,
}

impl Case {
    pub fn new(archive: Archive) -> Self {
        let archive = archive.on(Archive::of_case(include_str!("world.base")));
        let assembled = |(path, bytes): (_, Vec<u8>)| {
            (
                path,
                if bytes.starts_with(b"(module") { wat::parse_bytes(&bytes).unwrap().into() } else { bytes },
            )
        };
        Self { folder: folder_of(archive.bytes().map(assembled)), archive }
    }

    fn bsm<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Result<Output> {
        let mut bsm = Command::new(env!("CARGO_BIN_EXE_bsm"));
        bsm.args(arguments).current_dir(&self.folder).env("BSM_CACHE", env!("CARGO_TARGET_TMPDIR"));
        let output = bsm.output()?;
        let log = String::from_utf8_lossy(&output.stderr);
        ensure!(matches!(output.status.code(), Some(0..=2)), "{bsm:?}: {}\n{log}", output.status);
        Ok(output)
    }

    /// Whether a command on the game and its mods succeeded, and its JSON.
    pub fn json(&self, command: &[&str]) -> Result<(bool, Value)> {
        let game = self.archive.game_arguments();
        let output =
            self.bsm(command.iter().copied().chain(game.iter().map(String::as_str)).chain(["--json"]))?;
        Ok((output.status.success(), serde_json::from_slice(&output.stdout)?))
    }

    /// Holds the diagnostics to the marks, unless the case shows them in full. Says whether the game loads.
    fn diagnostics(&self) -> Result<bool> {
        let (loads, report) = self.json(&["check"])?;
        let mut found = list(&report, "diagnostics").iter().collect_vec();
        ensure!(
            loads == found.iter().all(|it| it["severity"] != "error"),
            "`check` has the wrong exit status"
        );
        if self.archive.commands.iter().any(|it| it.arguments.starts_with(&["check".into(), "game".into()])) {
            return Ok(loads);
        }
        let mut wrong = Vec::new();
        for (path, text) in &self.archive.files {
            let file = path.splitn(if path.starts_with("mods/") { 3 } else { 2 }, '/').last().unwrap_or(path);
            for (line, number) in text.lines().zip(1..) {
                for mark in line.split("#! ").skip(1).map(str::trim) {
                    let (severity, code) = mark.split_once(' ').map_or((mark, None), |(a, b)| (a, Some(b)));
                    let is_it = |it: &&Value| {
                        (it["file"] == file && it["line"] == number && it["severity"] == severity)
                            && code.is_none_or(|code| it["code"] == code)
                    };
                    match found.iter().position(is_it) {
                        Some(position) => drop(found.remove(position)),
                        None => wrong.push(format!("missing {mark} at {path}:{number}: {}", line.trim())),
                    }
                }
            }
        }
        wrong.extend(found.iter().map(|it| {
            let [severity, code, file, line, message] =
                ["severity", "code", "file", "line", "message"].map(|key| plain(&it[key]));
            format!("unmarked {severity} {code} at {file}:{line}: {message}")
        }));
        ensure!(wrong.is_empty(), "\n  {}", wrong.join("\n  "));
        Ok(loads)
    }

    fn mods(&self) -> Result<()> {
        let header = &self.archive.header;
        if let Some(wanted) = header.get("order") {
            let order = list(&self.json(&["mods"])?.1, "order").iter().map(plain).join(" ");
            ensure!(order == *wanted, "the order is {order}");
        }
        if let Some(wanted) = header.get("conflicts") {
            let (_, mods) = self.json(&["mods"])?;
            let named = |it: &Value| format!("{}={}", plain(&it["key"]), plain(&it["kind"]));
            let conflicts = list(&mods, "conflicts").iter().map(named).sorted().join(" ");
            ensure!(
                conflicts == wanted.split_whitespace().sorted().join(" "),
                "the conflicts are {conflicts}"
            );
        }
        Ok(())
    }

    fn tests(&self) -> Result<()> {
        if !self.archive.files.iter().any(|(path, _)| path.contains("/tests/")) {
            return Ok(());
        }
        for engine in ENGINES {
            let (passed, report) = self.json(&["test", "--engine", engine])?;
            let tests = list(&report, "tests");
            ensure!(!tests.is_empty(), "no test ran");
            ensure!(passed == tests.iter().all(|it| it["ok"] == true), "`test` has the wrong exit status");
            let wrong = tests.iter().filter(|it| it["ok"] == plain(&it["name"]).starts_with("must_fail_"));
            let wrong =
                wrong.map(|it| format!("\n  {}: {}", plain(&it["name"]), plain(&it["message"]))).join("");
            ensure!(wrong.is_empty(), "with the engine {engine}:{wrong}");
        }
        Ok(())
    }

    fn commands(&self, path: &Path, mut text: String) -> Result<()> {
        let blessing = env::var_os("BLESS").is_some();
        let outputs: Vec<_> =
            self.archive.commands.iter().map(|it| self.transcript(&it.arguments)).try_collect()?;
        // Backwards, so that a rewrite moves no output that is still to come.
        for (command, output) in self.archive.commands.iter().zip(outputs).rev() {
            if text[command.output.clone()] != output {
                ensure!(
                    blessing,
                    "`bsm {}` printed (BLESS=1 accepts it):\n{output}",
                    command.arguments.join(" ")
                );
                text.replace_range(command.output.clone(), &output);
                fs::write(path, &text).context("blessing")?;
            }
        }
        Ok(())
    }

    fn transcript(&self, arguments: &[String]) -> Result<String> {
        let run = |more: &[&str]| -> Result<String> {
            let output = self.bsm(arguments.iter().map(String::as_str).chain(more.iter().copied()))?;
            let mut text = String::from_utf8([output.stderr, output.stdout].concat())?;
            if let Some(status @ 1..) = output.status.code() {
                text += &format!("[exit {status}]\n");
            }
            Ok(text.lines().map(|line| without_time(line) + "\n").collect())
        };
        let text = run(&[])?;
        if arguments.first().is_some_and(|it| it == "run") && !arguments.iter().any(|it| it == "--engine") {
            let other = run(&["--engine", "interpreter"])?;
            ensure!(text == other, "the engines differ:\n{text}\n{other}");
        }
        Ok(without_hashes(&text))
    }
}

fn list<'a>(document: &'a Value, key: &str) -> &'a [Value] {
    document[key].as_array().map_or(&[], Vec::as_slice)
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

fn without_time(line: &str) -> String {
    match line.rsplit_once(" in ").filter(|_| line.starts_with("date ")) {
        Some((head, _)) => format!("{head} in ..."),
        None => line.trim_end().into(),
    }
}

fn without_hashes(text: &str) -> String {
    let runs = text.chars().chunk_by(char::is_ascii_hexdigit);
    let runs = runs.into_iter().map(|(is_hex, run)| (is_hex, String::from_iter(run)));
    runs.map(|(is_hex, run)| if is_hex && run.len() >= 32 { "...".into() } else { run }).collect()
}
