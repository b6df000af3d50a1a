//! `bsm run --profile`.

use itertools::Itertools;

use crate::support::{Ran, bsm, folder_of};

#[test]
fn it_says_what_ran_where_and_changes_nothing() {
    let towns = (0..100).map(|town| format!("town{town} = {{ size = {town} }}")).join("\n");
    let actions = "grow = { scope = town pulse = daily effect = { add_size = 1 } }
mark = { scope = town pulse = daily trigger = { size > 1000 } effect = { set_flag = large } }";
    let game = folder_of([
        ("project.bsm", "id = shire version = \"1.0.0\" tables = { town = { size = fixed } }"),
        ("setup/town/towns.bsm", &towns),
        ("common/actions/actions.bsm", actions),
    ]);
    let run = |flags: &[&str]| Ran::clean(bsm("run", game.path()).args(["--steps", "3"]).args(flags));
    let profiled = run(&["--profile"]);
    assert_eq!(profiled["checksum"], run(&[])["checksum"]);

    let profile = &profiled["profile"];
    let script = |key| profile["scripts"].as_array().unwrap().iter().find(|it| it["key"] == key).unwrap();
    let (grow, mark) = (script("grow"), script("mark"));
    assert_eq!((&grow["cost"]["rows"], &grow["cost"]["work"]), (&300.into(), &600.into()));
    assert!(grow["unbatched"].is_null() && grow["cost"]["batched_seconds"].as_f64() > Some(0.0));
    assert_eq!(mark["unbatched"]["why"], "it changes more than numbers, dates and `bool`s");
    assert_eq!(
        (&mark["unbatched"]["at"]["line"], &mark["unbatched"]["at"]["column"]),
        (&2.into(), &74.into())
    );
    assert_eq!(
        (&profile["mods"][0]["id"], &profile["mods"][0]["cost"]["rows"]),
        (&"shire".into(), &600.into())
    );
}
