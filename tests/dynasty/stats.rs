//! A stat read through its cache equals the stat computed from nothing, after any mix of changes.
//!
//! `stats.game` spells out each stat a second time as a plain formula, which has no cache.

use bsm::{Engine, Game, Loader};
use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::cases::archive::Archive;
use crate::support::folder_of;

/// Each touches something that a stat reads. `N` stands for a small number.
const CHANGES: &[&str] = &[
    "set_mood = N",
    "create_town = { set_size = N }",
    "create_realm = { set_wealth = N }",
    "create_site = { random_trait = { prev = { set_kind = prev } } }",
    "random_town = { set_size = N }",
    "random_town = { set_size = { value = output modulo = 7 } }",
    "random_town = { random_trait = { prev = { add_custom = prev } } }",
    "random_town = { random_custom = { prev = { remove_custom = prev } } }",
    "random_town = { clear_custom = yes }",
    "random_town = { random_trait = { prev = { set_level(prev) = N } } }",
    "random_town = { random_realm = { prev = { set_owner = prev } } }",
    "random_town = { set_owner = none }",
    "random_town = { add_modifier = { modifier = fair days = N multiplier = N } set_fair_size = N }",
    "random_town = { remove_modifier = fair }",
    "random_town = { set_flag = { flag = holiday days = N } }",
    "random_town = { clear_flag = holiday }",
    "random_town = { retire = yes }",
    "random_town = { destroy = yes }",
    "random_realm = { set_wealth = N }",
    "random_realm = { add_modifier = { modifier = decree days = N } }",
    "random_realm = { random_realm = { prev = { pass_control = prev } } }",
    "random_realm = { retire = yes }",
    "random_realm = { destroy = yes }",
    "random_site = { random_town = { prev = { set_place = prev } } }",
    "random_site = { random_trait = { prev = { set_kind = prev } } }",
    "random_site = { retire = yes }",
    "random_site = { destroy = yes }",
];

fn test_entry() -> impl Strategy<Value = String> {
    let change = (select(CHANGES), 0..5_u32).prop_map(|(change, n)| change.replace('N', &n.to_string()));
    let changes = prop::collection::vec(change, 1..4);
    prop_oneof![
        6 => changes.prop_map(|changes| format!("do = {{ {} }}", changes.join(" audit = yes "))),
        1 => Just("steps = 1".to_string()),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 100, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_cached_stat_is_never_stale(seed: u32, entries in prop::collection::vec(test_entry(), 40)) {
        let script = entries.iter().format_with("\n", |entry, f| f(&format_args!("{entry} expect = {{ is_sound = yes }}")));
        let test = format!("t = {{ seed = {seed} world = game player = a\n{script} }}");
        let mut files = Archive::of_case(include_str!("stats.game")).files;
        files.push(("tests/t.bsm".into(), test));
        let game = Game::load(&Loader::new(folder_of(files).path())).unwrap();
        for engine in [Engine::Batch, Engine::Interpreter] {
            let result = game.test(&game.content().rules.tests[0], engine);
            prop_assert!(result.ok, "{}", result.message);
        }
    }
}
