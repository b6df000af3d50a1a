//! The checker's diagnostics, as the protocol has them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bsm::Report;
use bsm::content::editing::Analysis;
use bsm::content::{Code, Diagnostic, Span, is_zip};
use itertools::Itertools;
use lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity, NumberOrString, Range, TextEdit};

use crate::documents::{Document, Documents, range, range_in};

/// More than anyone reads, and few enough that no editor stalls.
const MAX_IN_FILE: usize = 500;

pub fn of_all(analysis: &Analysis, documents: &Documents) -> BTreeMap<PathBuf, Vec<lsp_types::Diagnostic>> {
    let mut all = BTreeMap::<PathBuf, Vec<_>>::new();
    for (file, placed) in
        places(analysis).into_group_map_by(|(span, _)| span.file).into_iter().sorted_by_key(|it| it.0)
    {
        let path = analysis.path(file);
        if !path.ancestors().any(|it| is_zip(it) && it.is_file()) {
            all.entry(path).or_default().extend(convert(analysis, documents, placed));
        }
    }
    all
}

pub fn of_file(analysis: &Analysis, documents: &Documents, path: &Path) -> Vec<lsp_types::Diagnostic> {
    let file = analysis.file(path);
    convert(analysis, documents, places(analysis).filter(|(span, _)| Some(span.file) == file).collect())
}

/// For a file that no game loads.
pub fn of_syntax(document: &Document, no_game: Option<&String>) -> Vec<lsp_types::Diagnostic> {
    let tree = document.parse();
    let errors = tree.errors().iter().map(|it| plain(range(&tree, it.at), Code::Syntax, it.kind.to_string()));
    let no_game = no_game.map(|why| plain(Range::default(), Code::IgnoredFile, why.clone()));
    no_game.into_iter().chain(errors).take(MAX_IN_FILE).collect()
}

pub fn no_game(report: &Report) -> String {
    let reasons = report.diagnostics.iter().map(message).join("\n");
    format!("only the syntax is checked, since this mod's game is not known: {reasons}")
}

/// A mistake in a named script stands at its call, and is shown in the script too, where it is being typed.
fn places(analysis: &Analysis) -> impl Iterator<Item = (Span, &Diagnostic)> {
    analysis
        .report()
        .diagnostics
        .iter()
        .flat_map(|it| it.inner().into_iter().chain([it.span]).map(move |span| (span, it)))
}

fn convert(
    analysis: &Analysis,
    documents: &Documents,
    mut placed: Vec<(Span, &Diagnostic)>,
) -> Vec<lsp_types::Diagnostic> {
    placed.sort_by_key(|(span, it)| (!it.is_error(), *span));
    let one = |(span, diagnostic): (Span, &Diagnostic)| {
        let call = (diagnostic.span, "called from here".to_owned());
        let related = [&call].into_iter().chain(&diagnostic.related).filter(|(other, _)| *other != span);
        let related = related.take(8).filter_map(|(other, message)| {
            Some(DiagnosticRelatedInformation {
                location: documents.location(analysis, *other)?,
                message: message.clone(),
            })
        });
        // Where a parameter or a constant brought the wrong word, the text to change is elsewhere.
        let fix = diagnostic.fix.as_ref().filter(|fix| fix.span == span).and_then(|fix| {
            let start = span.extent.start + analysis.sources().text(span).find(fix.wrong.as_str())? as u32;
            let extent = bsm_syntax::Extent { start, end: start + fix.wrong.len() as u32 };
            serde_json::to_value(TextEdit::new(
                range_in(analysis, span.file.at(extent)),
                fix.right.to_string(),
            ))
            .ok()
        });
        lsp_types::Diagnostic {
            related_information: Some(related.collect_vec()).filter(|related| !related.is_empty()),
            data: fix,
            ..plain(range_in(analysis, span), diagnostic.code, message(diagnostic))
        }
    };
    placed.into_iter().unique_by(|(span, it)| (*span, &it.message)).take(MAX_IN_FILE).map(one).collect()
}

fn message(diagnostic: &Diagnostic) -> String {
    [&diagnostic.message].into_iter().chain(&diagnostic.help).join("\n")
}

fn plain(range: Range, code: Code, message: String) -> lsp_types::Diagnostic {
    let is_error = code.severity() == bsm::content::Severity::Error;
    lsp_types::Diagnostic {
        range,
        severity: Some(if is_error { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING }),
        code: Some(NumberOrString::String(code.name().into())),
        source: Some("bsm".into()),
        message,
        ..Default::default()
    }
}
