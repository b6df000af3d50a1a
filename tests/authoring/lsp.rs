//! Each feature of the language server, through the protocol.

use serde_json::{Value, json};

use super::client::Editor;
use super::{bsm_in, workshop, write};
use crate::support::Ran;

const FAIR: &str = "shire/events/fair.bsm";
const INCOME: &str = "shire/common/formulas/income.bsm";
const MARKET: &str = "shire/common/actions/market.bsm";
const PROJECT: &str = "shire/project.bsm";
const CROPS: &str = "baharat/common/crops/baharat.bsm";
const TITHE: &str = "baharat/common/actions/tithe.bsm";

#[track_caller]
fn only(editor: &Editor, file: &str, diagnostics: &[Value]) -> [String; 2] {
    let [diagnostic] = diagnostics else { panic!("{diagnostics:#?}") };
    [diagnostic["code"].as_str().unwrap().into(), editor.marked(file, &diagnostic["range"])]
}

#[test]
fn diagnostics_follow_unsaved_and_broken_text() {
    let folder = workshop();
    let mut editor = Editor::start(folder.path());
    assert_eq!(editor.type_in(FAIR, &editor.text(FAIR)), [""; 0]);
    let found = editor.replace(FAIR, "gold >= 50", "glod >= 50");
    assert_eq!(only(&editor, FAIR, &found), ["unknown-name", "glod"]);
    assert_eq!(editor.replace(FAIR, "glod", "gold"), [""; 0]);

    // A record that is not closed does not hide the mistake in the next.
    let found = editor.type_in(FAIR, "a = { scope = town\nb = { scope = twon }\n");
    let codes: Vec<_> = found.iter().map(|it| it["code"].as_str().unwrap()).collect();
    assert_eq!(codes, ["syntax", "unknown-name"]);

    let new = "baharat/events/never saved.bsm";
    let found = editor.type_in(new, "c = { scope = town immediate = { set_crop = rye } }");
    assert_eq!(only(&editor, new, &found), ["unknown-record", "rye"]);
}

#[test]
fn a_mistake_in_a_named_script_shows_in_it_and_at_its_call() {
    let folder = workshop();
    let mut editor = Editor::start(folder.path());
    editor.type_in(INCOME, &editor.text(INCOME));
    let found = editor.replace(INCOME, "crop.price", "crop.prize");
    assert_eq!(only(&editor, INCOME, &found), ["unknown-name", "prize"]);
    let found = editor.await_diagnostics(MARKET, 1);
    assert_eq!(only(&editor, MARKET, &found), ["unknown-name", "income"]);

    // Closing it unsaved takes the mistake back.
    editor.notify("textDocument/didClose", json!({ "textDocument": { "uri": editor.url(INCOME) } }));
    editor.await_diagnostics(MARKET, 0);
}

#[test]
fn manifests_and_files_on_disk_reach_other_mods() {
    let folder = workshop();
    let mut editor = Editor::start(folder.path());
    editor.replace(PROJECT, "price = fixed", "price = { type = fixed max = 5 }");
    let found = editor.await_diagnostics(CROPS, 1);
    assert_eq!(only(&editor, CROPS, &found), ["out-of-range", "9"]);

    // While the manifest is broken, the last good one still answers.
    let found = editor.replace(PROJECT, "tables = {", "tables = { {");
    assert_eq!(found[0]["code"], "syntax");
    assert!(editor.ask("hover", FAIR, "g^old >=", json!({})).unwrap().to_string().contains("town.gold"));
    editor.replace(PROJECT, "tables = { {", "tables = {");

    write(&folder.path().join("baharat/setup/town/new.bsm"), "ephesus = { gold = much }");
    editor.await_diagnostics("baharat/setup/town/new.bsm", 1);
}

#[test]
fn a_broken_manifest_of_a_mod_stays_so_whichever_file_was_opened_first() {
    let (folder, manifest) = (workshop(), "baharat/mod.bsm");
    let mut editor = Editor::start(folder.path());
    editor.type_in(PROJECT, &editor.text(PROJECT));
    editor.type_in(TITHE, &editor.text(TITHE));
    editor.replace(manifest, "version", "versoin");
    // This waits for the whole analysis.
    let references = json!({ "context": { "includeDeclaration": true } });
    editor.ask("references", TITHE, "^sell_harvest", references).unwrap();
    assert_eq!(editor.published[&editor.url(manifest)]["diagnostics"][0]["code"], "unknown-setting");
    assert_ne!(editor.ask("completion", TITHE, "{ ^", json!({})).unwrap()["items"], json!([]));
}

#[test]
fn a_changed_workspace_is_taken_up() {
    let (folder, manifest) = (workshop(), "baharat/mod.bsm");
    write(&folder.path().join("lib/mod.bsm"), r#"id = lib version = "1.0.0""#);
    let mut editor = Editor::start(folder.path());
    editor.replace(manifest, "requires = {", r#"requires = { lib = "1""#);
    editor.await_diagnostics(manifest, 1);
    write(&folder.path().join("baharat/.workspace.bsm"), r#"game = "../shire" mods = { "../lib" }"#);
    editor.await_diagnostics(manifest, 0);
}

#[test]
fn positions_count_utf16_units() {
    let folder = workshop();
    let mut editor = Editor::start(folder.path());
    let text = "\u{FEFF}# 🌼\r\nsell_harvest.effect += { log = \"🌼ğ\" set_crop = çiğdem }\r\n";
    assert_eq!(editor.type_in(TITHE, text), [""; 0]);
    let at = |character| json!({ "line": 1, "character": character });
    let change = json!({ "range": { "start": at(50), "end": at(51) }, "text": "g" });
    editor.notify(
        "textDocument/didChange",
        json!({ "textDocument": { "uri": editor.url(TITHE), "version": 99 }, "contentChanges": [change] }),
    );
    let found = editor.await_diagnostics(TITHE, 1);
    assert_eq!(found[0]["range"], json!({ "start": at(48), "end": at(54) }));
    assert_eq!(found[0]["message"], "there is no crop `çigdem`\ndid you mean `çiğdem`?");
}

#[test]
fn a_quick_fix_takes_the_suggestion() {
    let folder = workshop();
    let mut editor = Editor::start(folder.path());
    for (file, right, wrong) in
        [(TITHE, "çiğdem", "çiğdme"), (INCOME, "crop.price", "crop.prize"), (FAIR, "chance", "chanse")]
    {
        let text = editor.text(file);
        editor.replace(file, right, wrong);
        let actions = editor
            .ask("codeAction", file, &format!("^{wrong}"), json!({ "context": { "diagnostics": [] } }))
            .unwrap();
        assert_eq!(editor.edited(file, &actions[0]["edit"]["changes"][editor.url(file)]), text);
    }
}

#[test]
fn hover_tells_type_scope_text_and_patches() {
    let folder = workshop();
    let mut editor = Editor::start(folder.path());
    editor.replace(FAIR, "chance = 50", "# ![](http://127.0.0.1/x) <b>\n@odds = 50 chance = @odds");
    let cases: [(_, _, &[_]); 8] = [
        (
            INCOME,
            "cr^op.price",
            &["`town.crop`: link to crop", "What the town's fields grow.", "current scope: `town`"],
        ),
        (TITHE, "subtract_^gold", &["`town.gold`: fixed", "Subtracts from it."]),
        (TITHE, "çiğ^dem", &["`çiğdem`: crop", "Worth its weight", "en: `Saffron 🌼`", "From `baharat`."]),
        ("shire/setup/town/towns.bsm", "^wheat", &["en: `Wheat`", "From `shire`, patched by `baharat`."]),
        (MARKET, "sell^_harvest", &["action", "scope: `town`", "pulse: `monthly`", "patched by `baharat`"]),
        (FAIR, "fair_d^esc", &["localization key", "We have [gold] gold"]),
        (FAIR, "= @o^dds", &["value: `50`", r"\!\[\](http\://127.0.0.1/x) \<b\>"]),
        (TITHE, "i^f", &["keyword", "only if `limit` holds"]),
    ];
    for (file, place, expected) in cases {
        let hover = editor.ask("hover", file, place, json!({})).unwrap();
        let text = hover["contents"]["value"].as_str().unwrap_or_default();
        assert!(expected.iter().all(|it| text.contains(it)), "{place}: {text}");
    }
}

#[test]
fn definitions_and_references_cross_mods() {
    let folder = workshop();
    let mut editor = Editor::start(folder.path());
    for (file, place, expected) in [
        (CROPS, "^wheat", "shire/common/crops/crops.bsm:1 wheat"),
        (CROPS, "wheat.pr^ice", "shire/project.bsm:23 price"),
        (MARKET, "inc^ome", "shire/common/formulas/income.bsm:2 income"),
        (FAIR, "fair_t^itle", "shire/localization/en.bsm:4 fair_title"),
        ("shire/localization/en.bsm", "[go^ld]", "shire/project.bsm:10 gold"),
        ("shire/common/commands/commands.bsm", "arg:cr^op", "shire/common/commands/commands.bsm:4 crop"),
    ] {
        let found = editor.ask("definition", file, place, json!({})).unwrap();
        assert_eq!(editor.shown(&found), [expected]);
    }
    let found = editor.ask(
        "references",
        PROJECT,
        "^price = fixed",
        json!({ "context": { "includeDeclaration": false } }),
    );
    let expected = [
        // The mod replaces this one.
        "shire/common/crops/crops.bsm:1 price",
        "shire/common/crops/crops.bsm:2 price",
        "shire/common/formulas/income.bsm:6 price",
        "baharat/common/crops/baharat.bsm:2 price",
        "baharat/common/crops/baharat.bsm:3 price",
    ];
    assert_eq!(editor.shown(&found.unwrap()), expected);
}

#[test]
fn a_rename_leaves_the_game_working() {
    for (file, place, name, changed, expected) in [
        (FAIR, "go^ld >=", "altın", TITHE, "subtract_altın = 1"),
        (FAIR, "go^ld >=", "coin", "shire/localization/en.bsm", "We have [coin] gold"),
        (CROPS, "^wheat", "buğday", "shire/common/crops/crops.bsm", "buğday = { name = wheat"),
        (MARKET, "in^come", "earnings", "shire/tests/towns.bsm", "town:a.earnings"),
        (
            "shire/common/commands/commands.bsm",
            "arg:cr^op",
            "seed",
            "shire/tests/towns.bsm",
            "args = { seed = flax }",
        ),
    ] {
        let folder = workshop();
        let mut editor = Editor::start(folder.path());
        let edit = editor.ask("rename", file, place, json!({ "newName": name })).unwrap();
        editor.save_with(&edit);
        assert!(std::fs::read_to_string(folder.path().join(changed)).unwrap().contains(expected), "{edit:#}");
        for command in ["check shire --deny-warnings", "check baharat --deny-warnings", "test shire"] {
            Ran::clean(&mut bsm_in(folder.path(), command));
        }
    }
}

#[test]
fn a_rename_that_would_do_harm_is_refused() {
    let folder = workshop();
    write(
        &folder.path().join("shire/common/effects/grow.bsm"),
        "grow = { add_$WHAT$_x = 1 }\ngive = { add_peo$END$ = 1 }\nuse = { scope = town give = { END = ple } }",
    );
    let mut editor = Editor::start(folder.path());
    for (file, place, name, why) in [
        (FAIR, "go^ld >=", "people", "would break"),
        (FAIR, "go^ld >=", "two words", "can't be a name"),
        (CROPS, "^çiğdem = {", "flax", "already in use"),
        (TITHE, "^if", "when", "word of the language"),
        (PROJECT, "^people = {", "folk", "would break"),
    ] {
        let refusal = editor.ask("rename", file, place, json!({ "newName": name })).unwrap_err();
        assert!(refusal.contains(why), "{refusal}");
    }
    let name = editor.ask("prepareRename", TITHE, "sub^tract_gold", json!({})).unwrap();
    assert_eq!(editor.marked(TITHE, &name), "gold");
}

#[test]
fn symbols_and_formatting() {
    let folder = workshop();
    let mut editor = Editor::start(folder.path());
    let outline = editor.ask("documentSymbol", CROPS, "^", json!({})).unwrap();
    assert_eq!(
        [&outline[0]["name"], &outline[0]["children"][1]["name"], &outline[1]["name"]],
        ["çiğdem", "price", "wheat.price"]
    );
    let found = editor.request("workspace/symbol", json!({ "query": "incm" })).unwrap();
    assert_eq!(editor.shown(&json!([found[0]["location"]])), [format!("{INCOME}:2 income")]);

    let options = json!({ "options": { "tabSize": 2, "insertSpaces": false } });
    editor.type_in(CROPS, "çiğdem={price=9\nname=çiğdem} #🌼");
    let edits = editor.ask("formatting", CROPS, "^", options.clone()).unwrap();
    assert_eq!(editor.edited(CROPS, &edits), "çiğdem = {\n    price = 9\n    name = çiğdem\n} #🌼\n");
    editor.type_in(CROPS, "çiğdem={");
    assert_eq!(editor.ask("formatting", CROPS, "^", options), Ok(Value::Null));
}

#[test]
fn a_mod_finds_its_game_through_its_setting() {
    let folder = workshop();
    Ran::clean(&mut bsm_in(folder.path(), "pack shire"));
    std::fs::remove_file(folder.path().join("baharat/.workspace.bsm")).unwrap();
    let mut editor = Editor::start(&folder.path().join("baharat"));
    let file = "common/crops/baharat.bsm";
    let found = editor.type_in(file, &editor.text(file));
    assert!(found[0]["message"].as_str().unwrap().contains(".workspace.bsm"), "{found:?}");

    write(&folder.path().join("baharat/.workspace.bsm"), "game = \"..\\shire-0.1.0.zip\"");
    assert_eq!(editor.replace(file, "9", "8"), [""; 0]);
    let found = editor.ask("definition", file, "^wheat", json!({})).unwrap();
    assert!(editor.shown(&found)[0].ends_with("common/crops/crops.bsm:1 wheat"));
    assert!(
        editor
            .ask("rename", file, "^wheat", json!({ "newName": "corn" }))
            .unwrap_err()
            .contains("can't be edited")
    );
}

#[test]
fn odd_messages_get_answers() {
    let folder = workshop();
    let mut editor = Editor::start(folder.path());
    assert_eq!(editor.type_in("loose.bsm", "a = {")[0]["code"], "syntax");
    editor.notify("textDocument/didChange", json!({ "nonsense": 1 }));
    assert!(editor.request("textDocument/hover", json!([])).is_err());
    assert!(editor.request("textDocument/colour", json!({})).is_err());
    editor.type_in(FAIR, "");
    let far = json!({ "textDocument": { "uri": editor.url(FAIR) }, "position": { "line": 900, "character": u32::MAX } });
    assert_eq!(editor.request("textDocument/hover", far), Ok(Value::Null));
    editor.request("shutdown", Value::Null).unwrap();
    assert_eq!(editor.leave(), Some(0));
    assert_eq!(Editor::start(folder.path()).leave(), Some(1));
}
