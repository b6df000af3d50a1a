//! `bsm fmt`. The style itself is tested in `bsm-syntax`.

use std::fs;

use super::bsm_in;
use crate::support::{Ran, copy_of, folder_of, in_repository};

#[test]
fn formatting_keeps_the_digest_and_is_done_once() {
    let game = copy_of(&in_repository("examples/dynasty"));
    let run = |args| Ran::of(&mut bsm_in(game.path(), args));
    let (project, digest) = (game.path().join("project.bsm"), run("digest").json["digest"].clone());
    let squeezed = fs::read_to_string(&project).unwrap().replace(" = ", "=").replace("    ", "\t");
    fs::write(&project, &squeezed).unwrap();

    assert!(!run("fmt --check").succeeded);
    assert_eq!(fs::read_to_string(&project).unwrap(), squeezed);
    assert!(run("fmt").json["changed"].to_string().contains("project.bsm"));
    assert!(run("fmt --check").succeeded);
    assert_eq!(run("digest").json["digest"], digest);
    assert!(run("check --deny-warnings").succeeded);
}

#[test]
fn a_file_with_syntax_errors_is_left_alone() {
    let folder = folder_of([
        ("bad.bsm", "a={b"),
        ("good.bsm", "a={b}"),
        ("notes.txt", "a={b}"),
        (".git/x.bsm", "a={b}"),
    ]);
    let ran = Ran::of(&mut bsm_in(folder.path(), "fmt"));
    assert!(!ran.succeeded && ran.json["diagnostics"][0]["code"] == "syntax", "{ran:#?}");
    let texts = ["bad.bsm", "good.bsm", "notes.txt", ".git/x.bsm"]
        .map(|it| fs::read_to_string(folder.path().join(it)).unwrap());
    assert_eq!(texts, ["a={b", "a = { b }\n", "a={b}", "a={b}"]);
    assert!(!Ran::of(&mut bsm_in(folder.path(), "fmt missing.bsm")).succeeded);
}

#[cfg(unix)]
#[test]
fn a_file_is_replaced_whole_and_keeps_its_mode_and_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = folder_of([("real.bsm", "a=b")]);
    let [real, link] = ["real.bsm", "link.bsm"].map(|name| folder.path().join(name));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, &link).unwrap();
    let reader = fs::File::open(&real).unwrap();

    Ran::clean(&mut bsm_in(folder.path(), "fmt link.bsm"));
    assert_eq!(std::io::read_to_string(reader).unwrap(), "a=b");
    assert_eq!(fs::read_to_string(&real).unwrap(), "a = b\n");
    assert!(link.is_symlink() && real.metadata().unwrap().permissions().mode() & 0o777 == 0o640);
}
