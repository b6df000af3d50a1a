use bsm_syntax::{Allowances, Tree, Value, comment_in, format};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

#[track_caller]
fn assert_formats(written: &str, expected: &str) {
    assert_eq!(Tree::parse(written.as_bytes()).formatted().unwrap(), expected);
}

#[test]
fn the_style() {
    assert_formats("", "");
    assert_formats(
        "a={b>=1;c={}d={x,y}} e=rgb{1 2}",
        "a = { b >= 1 c = { } d = { x y } }\ne = rgb { 1 2 }\n",
    );
    assert_formats(
        "\n\na =\n{\n\n\tb = 1 c = 2\n\n\n\td = 3\n\n}\n\n",
        "a = {\n    b = 1\n    c = 2\n\n    d = 3\n}\n",
    );
    assert_formats("a = { x y\nz }", "a = {\n    x y\n    z\n}\n");
    assert_formats("a = { [[!X]b = @[1+ 2]]\n}", "a = {\n    [[!X] b = @[1+ 2] ]\n}\n");
    assert_formats(
        "a = {   #one  \n#two\nb = \"#\"#three\n  }",
        "a = { #one\n    #two\n    b = \"#\" #three\n}\n",
    );
    assert_formats("a = {\r\nb = 1\n}\r", "a = {\r\n    b = 1\r\n}\r\n");
}

#[test]
fn long_lines_are_spread() {
    let word = "ğ".repeat(50);
    assert_formats(&format!("a = {{ {word} {word} }}"), &format!("a = {{ {word} {word} }}\n"));
    assert_formats(
        &format!("a = {{ {word} {word} {word} }}"),
        &format!("a = {{\n    {word} {word}\n    {word}\n}}\n"),
    );
}

#[test]
fn bytes_that_are_no_text_stay() {
    let written = b"\xEF\xBB\xBFa=1 # caf\xE9 \xEF\xBF\xBD \xF0\x9F\n#\xFF\xFE";
    assert_eq!(format(written).unwrap(), b"\xEF\xBB\xBFa = 1 # caf\xE9 \xEF\xBF\xBD \xF0\x9F\n#\xFF\xFE\n");
    assert_eq!(format(b"a = caf\xE9"), None);
}

#[test]
fn a_comment_belongs_to_the_entry_below_or_before_it() {
    let tree = Tree::parse(
        b"# Far.\n\n# One,\r\n## two.\n# allow(x)\na = { b = \"#\" } # Not this.\nc = 1 # Three.\nd = 1",
    );
    let comments: Vec<_> = tree.all_entries().map(|entry| tree.comment_on(entry.extent())).collect();
    assert_eq!(comments, [Some("One,\ntwo.".into()), None, Some("Three.".into()), None]);
}

/// Each entry with its size and whether `allow(x)` covers it, and then each comment.
fn meaning(tree: &Tree) -> (Vec<String>, Vec<bool>, Vec<&str>) {
    let entry = |entry: bsm_syntax::Entry| {
        let value = match entry.value() {
            Value::Token(token) | Value::Tagged(token, _) | Value::IfPassed { parameter: token, .. } => {
                token.raw
            }
            Value::Block(_) => "{",
        };
        format!("{:?} {:?} {value} {}", entry.key().map(|key| key.raw), entry.op(), entry.descendants())
    };
    let allowed = Allowances::of(tree);
    let covered = tree.all_entries().map(|entry| allowed.covers("x", entry.extent().start)).collect();
    let comments = tree.text().split(['\r', '\n']).filter_map(comment_in).map(str::trim_end).collect();
    (tree.all_entries().map(entry).collect(), covered, comments)
}

fn files() -> impl Strategy<Value = String> {
    let gap = || {
        prop::sample::select(
            &[" ", " ", " ", " ", " ", "\n", "\n\n\n", "\t; ", "\r\n", " # c \n", " # allow(x)\n"][..],
        )
    };
    let word =
        || prop_oneof!["[a-zğ]{1,30}", "-?[0-9]{1,3}", "\"[a #{=]{0,4}\"", Just("@[ a + 1 ]".to_owned())];
    let list = move |entry: BoxedStrategy<String>| {
        prop::collection::vec((entry, gap()), 0..5)
            .prop_map(|all| all.into_iter().map(|(entry, gap)| entry + gap).collect::<String>())
    };
    let leaf = prop_oneof![
        word(),
        (word(), gap(), "=|>=|\\+=", gap(), word()).prop_map(|(a, b, c, d, e)| a + b + &c + d + &e)
    ];
    let entry = leaf.prop_recursive(4, 40, 4, move |inner| {
        let open = prop::sample::select(
            &[("k = {", "}"), ("k = {", "}"), ("k =\n{", "}"), ("{", "}"), ("k = rgb {", "}"), ("[[P]", "]")]
                [..],
        );
        (open, gap(), list(inner)).prop_map(|((open, close), gap, body)| [open, gap, &body, close].concat())
    });
    list(entry.boxed())
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn formatting_keeps_the_meaning_and_is_done_once(text in files()) {
        let tree = Tree::parse(text.as_bytes());
        let formatted = tree.formatted().unwrap();
        let again = Tree::parse(formatted.as_bytes());
        let ((entries, covered, comments), after) = (meaning(&tree), meaning(&again));
        prop_assert_eq!((entries, comments), (after.0, after.2));
        prop_assert!(covered.iter().zip(after.1).all(|(before, after)| after || !before), "{}", formatted);
        prop_assert_eq!(again.formatted(), Some(formatted));
    }
}
