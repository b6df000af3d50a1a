//! One game, however it is saved and wherever it runs.

use crate::cases::archive::Archive;
use crate::support::{Ran, bsm, folder_of};

#[test]
fn line_ends_tabs_marks_and_a_turkish_locale_change_nothing() {
    let archive = Archive::of_case(include_str!("../cases/files/turkish.txt"));
    let run = |save: fn(&str) -> String, locale| {
        let folder = folder_of(archive.files.iter().map(|(path, text)| (path, save(text))));
        Ran::clean(bsm("run", folder.path().join("game")).env("LC_ALL", locale))
    };
    let plain = run(str::to_owned, "C");
    assert_eq!(run(str::to_owned, "tr_TR.UTF-8"), plain);
    assert_eq!(run(|text| format!("\u{FEFF}{}", text.replace('\n', "\r\n")), "tr_TR.ISO-8859-9"), plain);
    assert_eq!(run(|text| format!("# a comment\n{text}").replace('\n', "\r").replace(' ', "\t"), "C"), plain);
}
