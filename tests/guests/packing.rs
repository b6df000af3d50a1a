//! Zips: those that `bsm pack` makes, and those that people do.

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::support::{Ran, bsm, copy_of, folder_of, in_repository};

const GAME: &str = r#"id = tiny version = "1.0.0""#;
const MANIFEST: &str = r#"id = sweets version = "1.0.0""#;
const FILES: [(&str, &str); 3] = [
    ("mod.bsm", MANIFEST),
    ("common/formulas/şeker.bsm", "sugar = 1"),
    ("common/formulas/z.bsm", "honey = 2"),
];

/// A text that begins with `->` is the target of a link.
fn zip_bytes(entries: impl IntoIterator<Item = (impl ToString, &'static str)>) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Stored);
    for (name, text) in entries {
        if let Some(target) = text.strip_prefix("->") {
            zip.add_symlink(name, target, options).unwrap();
        } else {
            zip.start_file(name, options).unwrap();
            zip.write_all(text.as_bytes()).unwrap();
        }
    }
    zip.finish().unwrap().into_inner()
}

fn with_more(more: &[(&str, &'static str)]) -> Vec<u8> {
    zip_bytes(FILES.iter().chain(more).copied())
}

fn with_mod(command: &str, path: &Path) -> Ran {
    Ran::of(bsm(command, folder_of([("project.bsm", GAME)]).path()).arg("--mod").arg(path))
}

fn with_zip(command: &str, bytes: &[u8]) -> Ran {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    with_mod(command, file.path())
}

#[track_caller]
fn assert_loads_as(bytes: &[u8], folder: &TempDir) {
    let (zipped, plain) = (with_zip("digest", bytes), with_mod("digest", folder.path()));
    assert!(plain.succeeded && zipped.json == plain.json, "{zipped:#?}");
    assert_eq!(with_zip("check", bytes).json["diagnostics"], Value::Array(Vec::new()));
}

#[track_caller]
fn assert_refused(bytes: &[u8], why: &str) {
    let ran = with_zip("digest", bytes);
    assert!(!ran.succeeded && ran.log.contains(why), "no {why:?} in {ran:#?}");
}

fn replaced(mut bytes: Vec<u8>, old: &[u8], new: &[u8]) -> Vec<u8> {
    while let Some(at) = bytes.windows(old.len()).position(|it| it == old) {
        bytes[at..][..new.len()].copy_from_slice(new);
    }
    bytes
}

#[test]
fn a_zip_loads_as_its_folder_however_it_was_made() {
    let folder = folder_of(FILES);
    let spellings: [fn(&str) -> String; 7] = [
        |name| name.into(),
        |name| format!("./{name}"),
        |name| format!("Sweets 1.0/{name}"),
        |name| format!("target/sweets/{name}"),
        |name| name.replace('/', "\\"),
        |name| format!("sweets/{name}").replace('/', "\\"),
        |name| name.replace('ş', "s\u{327}"),
    ];
    let litter = [
        ("common/", ""),
        ("common/formulas/._z.bsm", "{"),
        (".DS_Store", "{"),
        ("target/debug/mod.bsm", "{"),
    ];
    for spell in spellings {
        let entries = FILES.iter().rev().chain(&litter).map(|&(name, text)| (spell(name), text));
        let beside = [("__MACOSX/mod.bsm".into(), "{"), ("READ ME.txt".into(), "Enjoy")];
        assert_loads_as(&zip_bytes(entries.chain(beside)), &folder);
    }
}

#[test]
fn links_within_a_zip_are_followed() {
    let entries = [
        ("mod.bsm", "->notes/manifest.txt"),
        ("notes/manifest.txt", MANIFEST),
        ("common/formulas/şeker.bsm", "->../../notes/sugar.txt"),
        ("notes/sugar.txt", "sugar = 1"),
        FILES[2],
        ("extras", "->notes"),
    ];
    assert_loads_as(&zip_bytes(entries), &folder_of(FILES));
    assert_refused(&with_more(&[("again", "->.")]), "`again` is a link to nothing, or to more links");
}

#[test]
fn what_leaves_the_mod_is_refused() {
    for path in ["../x.bsm", "common/../../x.bsm", "..\\x.bsm", "/x.bsm", "C:\\x.bsm"] {
        assert_refused(&with_more(&[(path, "")]), &format!("the path `{path}` leaves the mod"));
    }
    for target in ["->../../other", "->/other"] {
        assert_refused(
            &with_more(&[("events/x.bsm", target)]),
            "`events/x.bsm` is a link that leaves the mod",
        );
    }
}

#[test]
fn duplicates_are_refused() {
    assert_refused(
        &replaced(with_more(&[("mod.bsX", "")]), b"mod.bsX", b"mod.bsm"),
        "two entries of one name",
    );
    assert_refused(&with_more(&[("common\\formulas\\z.bsm", "")]), "holds `common/formulas/z.bsm` twice");
    assert_refused(&with_more(&[("common/formulas/s\u{327}eker.bsm", "")]), "şeker.bsm` twice");
    assert_refused(&zip_bytes([("a/mod.bsm", MANIFEST), ("b/mod.bsm", MANIFEST)]), "both `a/` and `b/`");
}

#[test]
fn a_zip_that_unpacks_too_far_is_refused() {
    // Both sizes stand together in each of the entry's two headers.
    let sizes = |unpacked: u32| [11, unpacked].map(u32::to_le_bytes).concat();
    let bytes = replaced(with_more(&[("large.png", "eleven long")]), &sizes(11), &sizes(1 << 30));
    assert_refused(&bytes, "larger than the limit of 1024 MiB");
}

#[test]
fn damage_is_named() {
    let whole = with_more(&[]);
    for bytes in [&b""[..], b"<html>404</html>", &whole[..whole.len() / 2]] {
        assert_refused(bytes, "it is not a zip, or a damaged one");
    }
    assert_refused(&replaced(whole, b"honey = 2", b"honey = 3"), "can't read `common/formulas/z.bsm`");
    assert_refused(&zip_bytes([FILES[1]]), "`mod.bsm`: there is no such file");
}

fn pack(folder: &Path, into: &Path) -> PathBuf {
    into.join(Ran::clean(bsm("pack", folder).current_dir(into))["file"].as_str().unwrap())
}

#[test]
fn the_packed_sample_is_the_same_game() {
    let (games, mods) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let game = pack(&in_repository("sample-game"), games.path());
    pack(&in_repository("mods/plague"), mods.path());
    pack(&in_repository("mods/spices"), mods.path());
    let run = |game: &Path, mods: &Path| Ran::clean(bsm("run", game).arg("--mods").arg(mods));
    assert_eq!(run(&game, mods.path()), run(&in_repository("sample-game"), &in_repository("mods")));
}

#[test]
fn packing_gives_the_same_bytes_twice() {
    let copy = copy_of(&in_repository("mods/plague"));
    let first = fs::read(pack(copy.path(), copy.path())).unwrap();
    let manifest = fs::File::options().write(true).open(copy.path().join("mod.bsm")).unwrap();
    manifest.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let second = pack(copy.path(), copy.path());
    assert!(second.ends_with("plague-1.0.0.zip") && first == fs::read(second).unwrap());
}

#[test]
fn only_what_players_need_is_packed() {
    let private = [".env", ".git/config", "Cargo.toml", "src/lib.rs", "target/x.wasm", "old.ZIP", "mod.bsm~"];
    let folder =
        folder_of(private.map(|name| (name, "")).into_iter().chain([FILES[0], ("art/logo.png", "")]));
    let zip = ZipArchive::new(fs::File::open(pack(folder.path(), folder.path())).unwrap()).unwrap();
    let names: Vec<_> = zip.file_names().map(|name| name.unwrap().into_owned()).collect();
    assert_eq!(names, ["art/logo.png", "mod.bsm"]);
}

#[test]
fn a_mod_that_could_not_load_is_not_packed() {
    let refusal = |folder: TempDir| {
        let ran = Ran::of(bsm("pack", folder.path()).current_dir(folder.path()));
        assert!(!ran.succeeded && !folder.path().join("sweets-1.0.0.zip").exists());
        ran.log
    };
    let with_wasm = |path| folder_of([("mod.bsm", format!(r#"{MANIFEST} wasm = "{path}""#))]);
    assert!(refusal(with_wasm("sweets.wasm")).contains("`bsm build` makes it"));
    assert!(refusal(with_wasm("../sweets.wasm")).contains("leaves the mod"));
    #[cfg(unix)]
    {
        let (folder, outside) = (folder_of(FILES), NamedTempFile::new().unwrap());
        std::os::unix::fs::symlink(outside.path(), folder.path().join("notes.txt")).unwrap();
        assert!(refusal(folder).contains("`notes.txt` is a link that leaves the mod"));
    }
}
