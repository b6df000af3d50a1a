//! Any bytes give a tree, and every place in it can be shown.
#![no_main]

use bsm_syntax::{Allowances, Extent, Tree, Value, symbols};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let tree = Tree::parse(bytes);
    let show = |at: Extent| {
        assert!(tree.text().get(at.range()).is_some());
        assert!(tree.text().get(tree.line_at(at.start).range()).is_some());
        assert!(tree.position(at.start) <= tree.position(at.end));
    };
    tree.errors().iter().for_each(|error| show(error.at));
    for entry in tree.all_entries() {
        show(entry.extent());
        let value = match entry.value() {
            Value::Token(token) | Value::Tagged(token, _) | Value::IfPassed { parameter: token, .. } => {
                Some(token)
            }
            Value::Block(_) => None,
        };
        for token in entry.key().into_iter().chain(value) {
            show(token.at);
            assert!(symbols(&token.text()).count() <= token.text().len());
        }
    }
    Allowances::of(&tree);
});
