//! What the digest covers, and how `--against` explains it.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::{NamedTempFile, TempDir};

use crate::support::{Ran, bsm, folder_of};

const RULES: &str = "a/common/formulas/rules.bsm";
const GUEST: &str = r#"(module (memory (export "memory") 1)
    (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) (i32.const 8))
    (func (export "bsm:guest/entry@0.1.0#run") (param i32 i32 i32 i32)))"#;

/// One player's game and mods.
struct Install {
    folder: TempDir,
    mods: &'static [&'static str],
}

impl Install {
    fn new() -> Self {
        let folder = folder_of([
            ("game/project.bsm", "id = tiny version = \"1.0.0\"\nglobals = { motto = text }"),
            ("a/mod.bsm", r#"id = a version = "1.0.0" wasm = "a.wasm""#),
            (RULES, "price = { value = 5 add = 1 }\n"),
            ("a/common/effects/say.bsm", "say = { scope = global\nset_motto = \"two words\" }\n"),
            ("b/mod.bsm", r#"id = b version = "1.0.0" globals = { b = int }"#),
            ("c/mod.bsm", r#"id = c version = "1.0.0" globals = { c = int }"#),
            ("words/mod.bsm", r#"id = words version = "1.0.0""#),
            ("words/localization/en.bsm", r#"en = { hello = "Hello" }"#),
        ]);
        Self { folder, mods: &["a", "b", "c"] }.with("a/a.wasm", wat::parse_str(GUEST).unwrap())
    }

    fn with(self, path: &str, bytes: impl AsRef<[u8]>) -> Self {
        fs::write(self.folder.path().join(path), bytes).unwrap();
        self
    }

    fn edited(self, path: &str, old: &str, new: &str) -> Self {
        let text = fs::read_to_string(self.folder.path().join(path)).unwrap();
        assert!(text.contains(old));
        self.with(path, text.replace(old, new))
    }

    fn loading(mods: &'static [&'static str]) -> Self {
        Self { mods, ..Self::new() }
    }

    fn digest(&self, flag: &str, file: &Path) -> Command {
        let mut digest = bsm("digest", "game");
        digest
            .current_dir(&self.folder)
            .args(self.mods.iter().flat_map(|it| ["--mod", it]))
            .arg(flag)
            .arg(file);
        digest
    }

    /// Also checks that the digest and the exit status agree with the differences.
    #[track_caller]
    fn against(&self, theirs: &Self) -> Vec<String> {
        let file = NamedTempFile::new().unwrap();
        let written = Ran::clean(&mut theirs.digest("--write", file.path()));
        let ran = Ran::of(&mut self.digest("--against", file.path()));
        let differences: Vec<String> =
            serde_json::from_value(ran.json["differences"].clone()).expect(&ran.log);
        assert_eq!([ran.succeeded, ran.json["digest"] == written["digest"]], [differences.is_empty(); 2]);
        differences
    }
}

#[track_caller]
fn assert_differs(ours: Install, lines: &[&str]) {
    assert_eq!(ours.against(&Install::new()), lines);
}

#[test]
fn what_the_simulation_cannot_see_changes_nothing() {
    assert_differs(Install::new().with(RULES, "\u{feff}# Dear.\r\nprice={\r\n\tvalue=5 add=1}"), &[]);
    assert_differs(Install::new().edited("a/common/effects/say.bsm", "\n", "\r"), &[]);
    assert_differs(Install::new().with("a/README.md", "Hello"), &[]);
    assert_differs(Install::loading(&["words", "a", "b", "c"]), &[]);
}

#[test]
fn a_mod_missing_or_extra() {
    assert_differs(Install::loading(&["a", "c"]), &["you are missing the mod `b` 1.0.0"]);
    assert_eq!(Install::new().against(&Install::loading(&["a", "c"])), ["you have the extra mod `b` 1.0.0"]);
}

#[test]
fn another_version_or_game() {
    let newer = Install::new().edited("a/mod.bsm", "1.0.0", "1.1.0").edited(RULES, "5", "6");
    assert_differs(newer, &["you have version 1.1.0 of `a`, and they have 1.0.0"]);
    let other = Install::loading(&[]).edited("game/project.bsm", "tiny", "huge");
    assert_differs(other, &["you play the game `huge`, and they play `tiny`"]);
}

#[test]
fn another_order() {
    let line = "the order differs: you load `c` before `a`, and they load it after";
    assert_differs(Install::loading(&["b", "c", "a"]), &[line]);
    assert_differs(Install::loading(&["c", "a", "b"]), &[line]);
}

#[test]
fn a_file_changed_missing_or_extra() {
    assert_differs(
        Install::new().edited(RULES, "5", "6"),
        &["the file `common/formulas/rules.bsm` of `a` differs"],
    );
    let more = || Install::new().with("a/common/formulas/more.bsm", "more = 1");
    assert_differs(more(), &["your `a` has the extra file `common/formulas/more.bsm`"]);
    assert_eq!(Install::new().against(&more()), ["your `a` is missing the file `common/formulas/more.bsm`"]);
}

#[test]
fn a_limit_and_the_calendar() {
    let settings = "calendar = gregorian limits = { while_turns = 50 } globals";
    assert_differs(
        Install::new().edited("game/project.bsm", "globals", settings),
        &[
            "`calendar` is gregorian for you, and days365 for them",
            "`limits.while_turns` is 50 for you, and 1000 for them",
            "the file `project.bsm` of `tiny` differs",
        ],
    );
}

#[test]
fn other_wasm() {
    let rebuilt =
        || Install::new().with("a/a.wasm", wat::parse_str(GUEST.replace("const 8", "const 16")).unwrap());
    let alone = "only the Wasm of `a` differs: another compiler gives other bytes, so share one packed mod \
                 rather than build it twice";
    assert_differs(rebuilt(), &[alone]);
    assert_eq!(rebuilt().edited(RULES, "5", "6").against(&Install::new())[1], "the Wasm of `a` differs");
}

#[test]
fn a_breakdown_from_elsewhere() {
    let (install, file) = (Install::new(), NamedTempFile::new().unwrap());
    Ran::clean(&mut install.digest("--write", file.path()));
    let text = fs::read_to_string(&file).unwrap();
    let against = |text: String| {
        fs::write(&file, text).unwrap();
        Ran::of(&mut install.digest("--against", file.path()))
    };
    assert!(against(format!("\u{feff}{}", text.replace('\n', "\r\n"))).succeeded);
    assert!(against("0123abcd".into()).log.contains("is not a file from `bsm digest --write`"));

    let ran = against(text.replace("simulation ", "simulation\\u001b 9"));
    let line = ran.json["differences"][0].as_str().unwrap();
    assert!(line.starts_with("your version of bsm runs games differently: yours has simulation "), "{line}");
    assert!(line.contains("; theirs has simulation") && !line.contains('\x1b'), "{line}");

    let mut twice: serde_json::Value = serde_json::from_str(&text).unwrap();
    let mods = twice["mods"].as_array_mut().unwrap();
    mods.push(mods[3].clone());
    assert_eq!(
        against(twice.to_string()).json["differences"][0],
        "their list of mods is not that of a loaded game"
    );
}
