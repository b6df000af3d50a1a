//! Follows `docs/tutorial.md` word for word, in an empty folder.
//!
//! A block of `sh` is run, and a block of `text` must be in what the last command said. Any other block is
//! put into the file that the paragraph before it names.

use std::ffi::OsString;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use super::new::assert_sound;
use super::{bsm_in, write};
use crate::support::{Ran, in_repository};

/// With the `bsm` under test first, or the one in the folder `BSM_INSTALLED`.
pub fn path_with_bsm() -> OsString {
    let built = Path::new(env!("CARGO_BIN_EXE_bsm")).parent().unwrap();
    let first = std::env::var_os("BSM_INSTALLED").map_or(built.into(), PathBuf::from);
    std::env::join_paths([first].into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())))
        .unwrap()
}

/// Shared with `./dev guests`, so that the SDK's libraries are compiled once.
fn cargo_output() -> PathBuf {
    in_repository("target/guests")
}

#[test]
fn the_tutorial_works() {
    let (folder, tutorial) =
        (TempDir::new().unwrap(), fs::read_to_string(in_repository("docs/tutorial.md")).unwrap());
    let command = |line: &str| {
        let mut command = Command::new("bsm");
        command
            .args(line.strip_prefix("bsm ").unwrap().split(' '))
            .current_dir(folder.path())
            .stdin(Stdio::null());
        command
            .env("PATH", path_with_bsm())
            .env("CARGO_TARGET_DIR", cargo_output())
            .env("BSM_CACHE", env!("CARGO_TARGET_TMPDIR"));
        command
    };
    let (mut said, mut host, mut checksums) = (String::new(), None::<(Child, String)>, Vec::new());
    let parts: Vec<&str> = tutorial.split("```").collect();
    for pair in parts.chunks_exact(2) {
        let (prose, (language, block)) =
            (pair[0].trim_end().rsplit("\n\n").next().unwrap(), pair[1].split_once('\n').unwrap());
        match language {
            "text" => {
                block.lines().for_each(|line| assert!(said.contains(line.trim()), "no {line:?} in {said}"))
            }
            "sh" if block.starts_with("bsm host") => host = Some(hosting(command(block.trim_end()))),
            "sh" => {
                for line in block.lines() {
                    let ran = command(&line.replace("INVITE", host.as_ref().map_or("", |it| &it.1)))
                        .output()
                        .unwrap();
                    said = String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into();
                    if ran.status.success() == prose.ends_with("fails:") {
                        host.iter_mut().for_each(|it| it.0.kill().unwrap());
                        panic!("{line}: {said}");
                    }
                }
                if let Some((host, _)) = host.take() {
                    let hosted = String::from_utf8(host.wait_with_output().unwrap().stdout).unwrap();
                    checksums.extend(
                        [&hosted, &said].map(|it| {
                            it.lines().find(|line| line.starts_with("checksum")).unwrap().to_owned()
                        }),
                    );
                }
            }
            _ => put(folder.path(), prose, block),
        }
    }
    assert!(checksums.len() == 2 && checksums[0] == checksums[1], "{checksums:?}");
    assert_sound(&folder.path().join("alms"));
    build_a_game_in_place_of(&folder.path().join("alms"));
}

/// Cargo compiles the SDK anew for each path that it lies at, so this takes over the mod's.
fn build_a_game_in_place_of(project: &Path) {
    let old = project.with_file_name("old");
    fs::rename(project, &old).unwrap();
    Ran::clean(bsm_in(&old, "new game --wasm").arg(project));
    fs::remove_dir_all(project.join(".bsm")).unwrap();
    fs::rename(old.join(".bsm"), project.join(".bsm")).unwrap();
    // Building puts back what is missing, as in a clone of the project's repository.
    fs::remove_dir_all(project.join(".bsm/sdk/wit")).unwrap();
    Ran::clean(bsm_in(project, "build").env("CARGO_TARGET_DIR", cargo_output()));
    assert_sound(project);
}

/// The host, and its invite.
fn hosting(mut command: Command) -> (Child, String) {
    let mut host = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(host.stderr.take().unwrap()).lines().map(Result::unwrap);
    let invite = lines.find_map(|line| line.strip_prefix("invite: ").map(String::from)).unwrap();
    std::thread::spawn(|| lines.count());
    (host, invite)
}

fn put(folder: &Path, prose: &str, block: &str) {
    let path = folder.join(prose.split('`').rfind(|it| it.ends_with(".bsm") || it.ends_with(".rs")).unwrap());
    let old = if prose.contains("Add to") { fs::read_to_string(&path).unwrap() } else { String::new() };
    let opening =
        prose.split_once("inside `").map(|(_, rest)| format!("{} = {{\n", rest.trim_end_matches("`:")));
    write(
        &path,
        &opening
            .map_or(format!("{old}{block}"), |opening| old.replace(&opening, &format!("{opening}{block}"))),
    );
}
