//! Content at a limit loads, and content past it is refused with one error that names the limit.

use bsm::content::limits::*;
use bsm::content::{Code, Content};
use bsm::{Engine, Game, Loader, Report};
use itertools::Itertools;

use crate::support::folder_of;

const PROJECT: &str = r#"id = base  version = "1.0.0"  globals = { out = fixed }
    types = { good = { folder = "goods" fields = { price = fixed cost = { formula = global } } } }"#;

fn load(files: &[(&str, String)]) -> Result<Content, Report> {
    let folder = folder_of([("project.bsm", PROJECT.into())].iter().chain(files).cloned());
    Loader::new(folder.path()).load()
}

#[track_caller]
fn assert_refused(files: &[(&str, String)], limit: impl ToString) {
    let report = load(files).map(drop).unwrap_err();
    let [only] = &report.diagnostics[..] else { panic!("{report}") };
    assert!(only.code == Code::LoadLimit && only.message.contains(&limit.to_string()), "{report}");
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).join("\n")
}

/// Effects `e0` to `eN`, each with this body, in which `next` is the one after it; and an action that calls `e0`.
fn chain(length: usize, body: &str, last: &str, call: &str) -> [(&'static str, String); 2] {
    let effects = lines(length, |n| format!("e{n} = {{ {} }}", body.replace("next", &format!("e{}", n + 1))));
    [
        ("common/effects/e.bsm", format!("{effects} e{length} = {{ {last} }}")),
        (
            "common/actions/a.bsm",
            format!("a = {{ scope = global pulse = daily effect = {{ e0 = {call} }} }}"),
        ),
    ]
}

#[test]
fn size_and_nesting() {
    assert_refused(&[("goods/g.bsm", " ".repeat(MAX_FILE_SIZE + 1))], "64 MiB");
    assert_refused(&[("goods/g.bsm", "a = { ".repeat(100_000))], MAX_NESTING);
    assert_refused(&[("goods/g.bsm", format!("a = {{ price = @[ {} ] }}", "(".repeat(1_000)))], MAX_NESTING);
    assert_refused(&[("goods/g.bsm", format!("a = {{ price = {} }}", "1".repeat(10_000)))], MAX_WORD_SIZE);
}

#[test]
fn calls_that_double_or_go_on_and_on() {
    assert_refused(&chain(60, "next = yes next = yes", "add_out = 1", "yes"), MAX_SCRIPT_ENTRIES);
    assert_refused(&chain(200, "next = yes", "add_out = 1", "yes"), MAX_SCRIPT_DEPTH);
    assert_refused(&chain(60, "next = { X = $X$$X$ }", "set_flag = $X$", "{ X = x }"), MAX_WORD_SIZE);
}

#[test]
fn records_that_double_or_go_on_and_on() {
    let goods = |count, steps: &str| {
        let good =
            |n| format!("g{n} = {{ cost = {{ {} }} }}", steps.replace("next", &format!("good:g{}", n + 1)));
        [("goods/g.bsm", format!("{} g{count} = {{ }}", lines(count, good)))]
    };
    assert_refused(&goods(60, "add = next.cost add = next.cost"), MAX_SCRIPT_ENTRIES);
    assert_refused(&goods(300, "add = next.cost"), MAX_SCRIPT_DEPTH);
}

#[test]
fn patches_that_each_search_a_long_block() {
    let action = format!(
        "a = {{ scope = global pulse = daily effect = {{ {} }} }}",
        lines(50_000, |_| "add_out = 1".into())
    );
    for patch in ["a.effect.set_out = 1", "a.effect -= { }"] {
        let patches = lines(50_000, |_| patch.into());
        let files =
            [("mod.bsm", r#"id = patcher version = "1.0.0""#.into()), ("common/actions/a.bsm", patches)];
        let (game, patcher) =
            (folder_of([("project.bsm", PROJECT), ("common/actions/a.bsm", &action)]), folder_of(files));
        let report = Loader::new(game.path()).with_mods([patcher.path()]).load().map(drop).unwrap_err();
        let limits = report.diagnostics.iter().filter(|it| it.code == Code::LoadLimit).collect_vec();
        assert!(
            matches!(limits[..], [only] if only.message.contains(&MAX_SEARCHED_ENTRIES.to_string())),
            "{report}"
        );
    }
}

#[test]
fn the_deepest_script_loads_and_runs_on_a_thread_of_the_default_size() {
    let files = chain(MAX_SCRIPT_DEPTH as usize / 2 - 2, "add_out = 1 next = yes", "", "yes");
    let folder = folder_of([("project.bsm", PROJECT.into())].into_iter().chain(files));
    let game = Game::load(&Loader::new(folder.path())).unwrap();
    for engine in [Engine::Batch, Engine::Interpreter] {
        let mut simulation = game.start(0, engine).unwrap();
        simulation.step(&[]).unwrap();
        assert_eq!(simulation.view().ask("global", "out").unwrap().to_string(), "126");
    }
}

#[test]
fn a_hundred_thousand_errors_are_all_found_and_a_hundred_are_shown() {
    let report =
        load(&[("goods/g.bsm", lines(100_000, |n| format!("g{n} = {{ prise = {n} }}")))]).unwrap_err();
    let shown = report.render(false);
    assert_eq!(
        (report.errors(), shown.matches("did you mean `price`").count()),
        (100_000, MAX_DIAGNOSTICS_SHOWN)
    );
    assert!(shown.contains("99900 more are not shown"));
}

/// Long lists are checked in parts, on several threads.
#[test]
fn a_long_list_keeps_its_order_and_each_of_its_diagnostics() {
    let event = |n, flaw: &str| {
        let (next, flaw) = ((n + 1) % 5_000, if n % 1_000 == 999 { flaw } else { "" });
        format!("e{n} = {{ scope = global immediate = {{ trigger_event = e{next} {flaw} }} }}")
    };
    let lines_of = |report: &Report| {
        report.diagnostics.iter().map(|it| report.sources.locate(it.span).line).collect_vec()
    };
    let content = load(&[("events/e.bsm", lines(5_000, |n| event(n, "add_out = 0.123456")))]).unwrap();
    assert!(content.rules.events.keys().map(ToString::to_string).eq((0..5_000).map(|n| format!("e{n}"))));
    assert_eq!(content.rules.events[4_000].queued_by[0].key, "e3999");
    assert_eq!(lines_of(&content.warnings), [1_000, 2_000, 3_000, 4_000, 5_000]);
    let report = load(&[("events/e.bsm", lines(5_000, |n| event(n, "add_otu = 1")))]).unwrap_err();
    assert_eq!((lines_of(&report), report.errors()), (lines_of(&content.warnings), 5));
}
