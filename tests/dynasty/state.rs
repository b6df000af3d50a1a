//! The checksum covers all that the game features keep, and nothing of how it came about.

use itertools::Itertools;

use crate::support::{Ran, bsm, folder_of};

const PROJECT: &str = "id = state version = \"1.0.0\" tables = { lord = {
    name = loc
    opinion = { type = int per = lord }
    mood = { link = modifier(lord) }
    might = stat
} }";

/// Effects on a player's row. Those on one line leave the same state, and no two lines do.
const STATES: &[&[&str]] = &[
    &[
        "",
        "add_opinion(this) = 1 subtract_opinion(this) = 1",
        "add_modifier = { modifier = brave days = 9 } save_value_as = { name = x value = might } remove_modifier = brave",
        "create_lord = { root = { set_opinion(prev) = 1 } trigger_event = { id = gift days = 9 } destroy = yes }",
    ],
    &["set_opinion(this) = 1"],
    &["set_opinion(this) = 2"],
    &["set_opinion(lord:bo) = 1"],
    &[
        "add_modifier = brave",
        "add_modifier = { modifier = brave days = 9 multiplier = 2 } add_modifier = brave",
    ],
    &["add_modifier = { modifier = brave multiplier = 2 }"],
    &["add_modifier = { modifier = brave days = 9 }"],
    &["set_mood = brave"],
    &["lord:bo = { retire = yes }"],
    &["lord:bo = { destroy = yes }", "lord:bo = { retire = yes destroy = yes }"],
    &["pass_control = lord:bo"],
    &["set_name = { key = nth n = 1 }"],
    &["set_name = { key = nth n = 2 }"],
    &["trigger_event = { id = gift days = 9 }"],
    &["trigger_event = { id = gift days = 9 scopes = { amount = 0 } }"],
    &["trigger_event = { id = gift days = 9 scopes = { amount = 1 } }"],
];

fn checksum_after(effect: &str) -> String {
    let action = format!(
        "a = {{ scope = lord pulse = daily trigger = {{ is_player = yes }} effect = {{ {effect} }} }}"
    );
    let game = folder_of([
        ("project.bsm", PROJECT),
        ("setup/lord/l.bsm", "ada = { } bo = { }"),
        ("common/modifiers/m.bsm", "brave = { scope = lord add = { might = 1 } }"),
        ("common/actions/a.bsm", &action),
        ("events/e.bsm", "gift = { scope = lord scopes = { amount = fixed } }"),
        ("localization/en.bsm", "en = { nth = \"[arg:n]\" }"),
    ]);
    Ran::clean(bsm("run", game.path()).args(["--steps", "1", "--as", "lord:ada"]))["checksum"].to_string()
}

#[test]
fn the_checksum_tells_states_apart_and_not_histories() {
    let checksum = |alike: &&[&str]| {
        alike
            .iter()
            .map(|it| checksum_after(it))
            .all_equal_value()
            .unwrap_or_else(|_| panic!("{alike:?} differ"))
    };
    let twice = STATES.iter().duplicates_by(|alike| checksum(alike)).collect_vec();
    assert!(twice.is_empty(), "{twice:?} look like earlier states");
}
