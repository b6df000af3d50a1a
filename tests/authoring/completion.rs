//! What is offered where, through the protocol.

use serde_json::json;

use super::client::Editor;
use super::workshop;

/// A file, its text with `^` at the cursor, words that must be offered, and words that must not.
const CASES: &[(&str, &str, &str, &str)] = &[
    (
        "events/x.bsm",
        "x = { scope = town trigger = { ^ } }",
        "gold crop income OR any_town has_flag",
        "add_gold price value",
    ),
    (
        "events/x.bsm",
        "x = { scope = town immediate = { ^ } }",
        "add_gold set_crop every_town crop if",
        "gold any_town add_crop income",
    ),
    ("events/x.bsm", "x = { scope = town trigger = { crop = { ^ } } }", "price name root", "gold has_flag"),
    ("events/x.bsm", "x = { scope = town trigger = { crop.^ } }", "price", "gold OR root"),
    ("events/x.bsm", "x = { scope = town trigger = { crop.pr^ > 2 } }", "price", "name"),
    (
        "events/x.bsm",
        "x = { scope = global immediate = { every_town = { ^\n",
        "limit add_gold",
        "add_baharat_months",
    ),
    ("events/x.bsm", "x = { scope = town immediate = { if = { ^ } } }", "limit", ""),
    (
        "events/x.bsm",
        "x = { scope = town immediate = { add_gold = ^ } }",
        "people income year",
        "if add_gold",
    ),
    (
        "events/x.bsm",
        "x = { scope = town immediate = { add_gold = { ^ } } }",
        "value multiply sum_town",
        "add_gold",
    ),
    ("events/x.bsm", "x = { scope = town immediate = { log = \"🌼\" set_crop = ç^ } }", "çiğdem", "wheat"),
    ("events/x.bsm", "x = { scope = town immediate = { set_crop = c\u{327}^ } }", "çiğdem", "wheat"),
    ("events/x.bsm", "x = { scope = town immediate = { set_crop = crop:^ } }", "wheat", "crop"),
    ("localization/en.bsm", "en = { çiğdem = \"\" fair_desc = \"We have [go^\" }", "gold", ""),
    ("events/x.bsm", "x = { scope = town trigger = { town:^ } }", "ashford brill", "wheat"),
    ("events/x.bsm", "x = { scope = town scopes = { by = town } immediate = { scope:^ } }", "by", ""),
    ("events/x.bsm", "x.1 = { scope = town immediate = { trigger_event = x.^ } }", "x.1", ""),
    (
        "events/x.bsm",
        "x = { scope = town immediate = { set_flag = seen } trigger = { has_flag = ^ } }",
        "seen",
        "",
    ),
    ("events/x.bsm", "x = { scope = town ^ }", "pulse trigger option title", "gold"),
    ("events/x.bsm", "x = { scope = ^ }", "town global", ""),
    ("events/x.bsm", "x = { scope = town pulse = ^ }", "daily yearly", ""),
    ("events/x.bsm", "x = { scope = town once = ^ }", "yes no", "gold"),
    ("events/x.bsm", "x = { scope = town title = fair^ }", "fair_title", "wheat"),
    ("events/x.bsm", "@odds = 5\nx = { scope = town chance = @^ }", "odds", ""),
    ("events/x.bsm", "x = { scope = town # ^\n}", "", "pulse"),
    ("common/crops/x.bsm", "rye = { ^ }", "name price", "gold"),
    ("common/crops/x.bsm", "^", "wheat flax", "ashford"),
    ("common/crops/x.bsm", "flax.^", "price", ""),
    ("common/conditions/x.bsm", "dear = { price > 5 ^ }", "name", "gold"),
    ("common/effects/x.bsm", "pay = { scope = town subtract_gold = $N$ ^ }", "add_people", ""),
    ("common/formulas/x.bsm", "income += { add = crop.^ }", "price", ""),
    ("localization/en.bsm", "en = { çiğdem = \"\" fair_desc = \"We grow [crop.^]\" }", "name price", "gold"),
    ("mod.bsm", "id = baharat version = \"0.1.0\" tables = { town = { a = { link = ^ } } }", "town crop", ""),
    ("mod.bsm", "id = baharat version = \"0.1.0\"\n^", "requires tables wasm", ""),
];

#[test]
fn completion_knows_the_scope() {
    let folder = workshop();
    let (mut editor, mut wrong) = (Editor::start(folder.path()), Vec::new());
    for &(file, text, wanted, unwanted) in CASES {
        let file = format!("baharat/{file}");
        editor.type_in(&file, &text.replace('^', ""));
        let list = editor.ask("completion", &file, text, json!({})).unwrap();
        let offered: Vec<&str> =
            list["items"].as_array().unwrap().iter().map(|it| it["label"].as_str().unwrap()).collect();
        let is_offered = |word| offered.contains(&word);
        if !wanted.split_whitespace().all(is_offered) || unwanted.split_whitespace().any(is_offered) {
            wrong.push(format!("{text}: {}", offered.join(" ")));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn an_offer_replaces_the_part_under_the_cursor() {
    let folder = workshop();
    let (mut editor, file) = (Editor::start(folder.path()), "shire/common/formulas/income.bsm");
    let text = editor.text(file);
    editor.replace(file, "crop.price", "crop.prxx");
    let list = editor.ask("completion", file, "crop.pr^xx", json!({})).unwrap();
    assert_eq!(list["items"][0]["detail"], "crop.price: fixed");
    assert_eq!(editor.edited(file, &json!([list["items"][0]["textEdit"]])), text);
}

#[test]
fn the_very_word_that_is_typed_comes_before_any_number_of_longer_ones() {
    let (folder, file) = (workshop(), "baharat/common/effects/taxes.bsm");
    let names = (0..300).map(|n| format!("tax_{n}")).chain(["tax".into()]);
    let effects: String = names.map(|name| format!("{name} = {{ scope = town add_gold = 1 }}\n")).collect();
    let mut editor = Editor::start(folder.path());
    editor.type_in(file, &format!("{effects}all = {{ scope = town tax = yes }}"));
    let offered = editor.ask("completion", file, "tax^ = yes", json!({})).unwrap();
    assert_eq!((&offered["items"][0]["label"], &offered["isIncomplete"]), (&json!("tax"), &json!(true)));
}
