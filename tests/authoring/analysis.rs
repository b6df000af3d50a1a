//! The quick check after an edit against a whole one, on random edits to a real game.

use std::collections::BTreeSet;
use std::path::Path;

use bsm::Loader;
use bsm::content::editing::Analysis;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::workshop;
use crate::support::in_repository;

/// The errors that stand in a file.
fn errors(analysis: &Analysis, path: &Path) -> BTreeSet<(u32, String)> {
    let own = analysis
        .report()
        .diagnostics
        .iter()
        .filter(|it| it.is_error() && Some(it.span.file) == analysis.file(path));
    own.map(|it| (it.span.extent.start, it.message.clone())).collect()
}

#[test]
fn a_manifest_and_the_files_that_use_a_name_follow_an_edit() {
    let folder = workshop();
    let [project, income, market] =
        ["project.bsm", "common/formulas/income.bsm", "common/actions/market.bsm"]
            .map(|file| folder.path().join("shire").join(file));
    let loader = Loader::new(folder.path().join("shire"));
    let mut analysis = loader.analyse();
    assert!(analysis.edit(&market, &std::fs::read_to_string(&market).unwrap()));
    for (path, old, new, shown_in) in [
        (&income, "income =", "revenue =", &market),
        (&project, "price = fixed", "price = fixd", &project),
        (&project, "price = fixed", "price = { type = fixed default = much }", &project),
        (&project, "tables = {", "tables = { {", &project),
    ] {
        let text = std::fs::read_to_string(path).unwrap();
        let edited = text.replacen(old, new, 1);
        assert!(analysis.edit(path, &edited));
        analysis.follow_edits([&*market].into_iter());
        let whole = loader.clone().with_unsaved([(path.clone(), edited.into())]).analyse();
        let messages = |it: &Analysis| Vec::from_iter(errors(it, shown_in).into_iter().map(|it| it.1));
        let expected = whole.report().diagnostics.iter().filter(|it| it.is_error());
        assert_eq!(messages(&analysis), Vec::from_iter(expected.take(1).map(|it| it.message.clone())));
        assert_eq!(messages(&analysis).len(), 1, "{new}");

        assert!(analysis.edit(path, &text));
        analysis.follow_edits([&*market].into_iter());
        assert_eq!(analysis.report().to_string(), "", "after {new}");
    }
}

#[test]
fn a_quick_check_agrees_with_a_whole_one() {
    let mods = ["physicians", "vendetta"].map(|name| in_repository(&format!("examples/dynasty-mods/{name}")));
    let loader = Loader::new(in_repository("examples/dynasty")).with_mods(mods);
    let (mut analysis, mut rng) = (loader.analyse(), TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let mut below = |count: usize| rng.next_u64() as usize % count;
    let files = bsm::content::script_files(&loader.paths().map(Into::into).collect::<Vec<_>>(), &["bsm"]);
    let files: Vec<_> = files
        .into_iter()
        .map(|it| it.0)
        .filter(|it| !it.ends_with("project.bsm") && !it.ends_with("mod.bsm"))
        .collect();
    let (mut with_errors, mut differences) = (0, Vec::new());
    let rounds = std::env::var("EDITS").map_or(40, |count| count.parse().unwrap());
    for _ in 0..rounds {
        let path = &files[below(files.len())];
        let text = std::fs::read_to_string(path).unwrap();
        let mut words: Vec<&str> = text.split_inclusive([' ', '\n']).collect();
        let [at, other] = [(); 2].map(|()| below(words.len()));
        words[at] = ["", "nonsense ", "é.", "} ", words[other], words[other]][below(6)];
        let (edited, cursor) = (words.concat(), words[..at].concat().len());

        assert!(analysis.edit(path, &edited));
        analysis.complete(path, &edited, cursor, 100);
        analysis
            .mentions_at(analysis.file(path).unwrap(), cursor as u32)
            .iter()
            .for_each(|it| drop(analysis.describe(it)));
        let whole = loader.clone().with_unsaved([(path.clone(), edited.as_str().into())]).analyse();
        let (quick, whole) = (errors(&analysis, path), errors(&whole, path));
        with_errors += usize::from(!whole.is_empty());
        if quick != whole {
            differences.push(format!(
                "{}: {:?} at {cursor}: quick {quick:?}, whole {whole:?}",
                path.display(),
                words[at]
            ));
        }
        assert!(analysis.edit(path, &text));
        assert_eq!(analysis.report().to_string(), "", "after {edited}");
    }
    assert!(differences.is_empty(), "{differences:#?}");
    assert!(with_errors > rounds / 4, "only {with_errors} edits made an error");
}
