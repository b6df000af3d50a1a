//! `bsm doc`.

use std::fs;

use super::{bsm_in, workshop, write};
use crate::support::Ran;

#[test]
fn the_manual_has_the_game_with_its_mods() {
    let folder = workshop();
    let markup = "</script><img src=x onerror=alert(1)>";
    write(
        &folder.path().join("baharat/common/hooks/x.bsm"),
        &format!("# {markup}\non_sale = {{ scope = town }}"),
    );
    write(&folder.path().join("baharat/common/crops/y.bsm"), "rye = { }\nrye = delete");
    Ran::clean(&mut bsm_in(folder.path(), "doc baharat -o site"));
    let page = |name: &str| fs::read_to_string(folder.path().join("site").join(name)).unwrap();
    for (name, words) in [
        ("index.html", &["shire", "baharat", "table-town.html"][..]),
        (
            "table-town.html",
            &["What the town's fields grow.", "link to crop", "subtract_gold", "any_town", "trigger_event"],
        ),
        ("list-crop.html", &["Worth its weight in gold.", "Saffron 🌼", "patched by", "wheat.price = 4"]),
        ("list-command.html", &["replant", "arg:crop (link to crop)"]),
        ("list-hook.html", &["on_sale", "&lt;/script&gt;&lt;img"]),
        ("entries.js", &["town.gold", "çiğdem", "random_list", "on_sale"]),
    ] {
        words.iter().for_each(|word| assert!(page(name).contains(word), "no {word:?} in {name}"));
    }
    assert!(!page("list-hook.html").contains("<img") && !page("list-crop.html").contains("rye"));
    assert!(!page("table-crop.html").contains("add_gold"));

    // Every link leads somewhere.
    for file in fs::read_dir(folder.path().join("site")).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        for link in page(&name).split("href=\"").skip(1).map(|rest| rest.split('"').next().unwrap()) {
            let (target, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = page(if target.is_empty() { &name } else { target });
            assert!(anchor.is_empty() || target.contains(&format!("id=\"{anchor}\"")), "{link} in {name}");
        }
    }

    // A second run removes its own old pages, and nothing else.
    write(&folder.path().join("site/CNAME"), "mine");
    Ran::clean(&mut bsm_in(folder.path(), "doc shire -o site"));
    assert!(!folder.path().join("site/list-hook.html").exists() && page("CNAME") == "mine");
    write(&folder.path().join("blog/index.html"), "mine");
    assert!(!Ran::of(&mut bsm_in(folder.path(), "doc shire -o blog")).succeeded);
    assert_eq!(page("../blog/index.html"), "mine");
}
