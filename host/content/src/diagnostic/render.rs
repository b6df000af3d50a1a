//! Shows diagnostics to people and to programs.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::Serialize;

use super::{Code, Diagnostic, Severity};
use crate::limits::{MAX_DIAGNOSTICS_SHOWN, MAX_RELATED_SHOWN};
use crate::{Location, Sources, Span};

/// Bytes of a very long line that are looked at on each side of a mistake, and of the mistake itself.
const EXCERPT: usize = 1_000;

/// Diagnostics, with the files that they point into.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub sources: Arc<Sources>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Report {
    pub fn errors(&self) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count()
    }

    pub fn warnings(&self) -> usize {
        self.diagnostics.len() - self.errors()
    }

    /// For a terminal. Errors take precedence when there are too many to show.
    pub fn render(&self, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let (errors, warnings): (Vec<_>, Vec<_>) = self.by_cause().partition(|alike| alike[0].is_error());
        let mut all = errors.iter().chain(&warnings);
        let shown = all.by_ref().take(MAX_DIAGNOSTICS_SHOWN);
        let mut text: String =
            shown.map(|it| renderer.render(&[self.group(it[0], &it[1..])]) + "\n\n").collect();
        if let hidden @ 1.. = all.map(Vec::len).sum::<usize>() {
            text += &format!(
                "{hidden} more are not shown: the limit is {MAX_DIAGNOSTICS_SHOWN}, and --json has more\n"
            );
        }
        text
    }

    /// A mistake in a named script stands at each of its calls, and a deleted record at each of its uses.
    /// People are told once.
    fn by_cause(&self) -> impl Iterator<Item = Vec<&Diagnostic>> {
        let mut causes = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
        for it in &self.diagnostics {
            let cause = it.related.first().map_or(it.span, |(span, _)| *span);
            causes.entry((cause, &it.message)).or_default().push(it);
        }
        causes.into_values()
    }

    fn group(&self, diagnostic: &Diagnostic, alike: &[&Diagnostic]) -> Group<'static> {
        let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
        let title =
            level.primary_title(printable(&diagnostic.message).into_owned()).id(diagnostic.code.name());
        let mut group = self.show(Group::with_title(title), diagnostic.span, AnnotationKind::Primary, "");
        for (span, what) in diagnostic.related.iter().take(MAX_RELATED_SHOWN) {
            group = self.show(group, *span, AnnotationKind::Context, what);
        }
        let places = alike.iter().take(MAX_RELATED_SHOWN).map(|it| self.sources.locate(it.span));
        let more =
            alike.len().checked_sub(MAX_RELATED_SHOWN + 1).map(|more| format!("and at {} more", more + 1));
        let notes = places.map(|place| format!("the same at {place}")).chain(more);
        let help = diagnostic.help.iter().map(|help| Level::HELP.message(printable(help).into_owned()));
        group.elements(notes.map(|note| Level::NOTE.message(printable(&note).into_owned())).chain(help))
    }

    /// Adds the first line of a span.
    fn show(&self, group: Group<'static>, span: Span, kind: AnnotationKind, label: &str) -> Group<'static> {
        let (tree, location) = (&self.sources.file(span.file).tree, self.sources.locate(span));
        let path = printable(&location.path()).into_owned();
        let origin =
            Origin::path(path.clone()).line(location.line as usize).char_column(location.column as usize);
        let (text, line) = (tree.text(), tree.line_at(span.extent.start).range());
        if line.is_empty() {
            return group.element(origin);
        }
        let [start, end] = [span.extent.start, span.extent.end].map(|offset| line.end.min(offset as usize));
        let from = text.ceil_char_boundary(start.saturating_sub(EXCERPT).max(line.start));
        let end = text.floor_char_boundary(end.min(start + EXCERPT));
        let to = text.floor_char_boundary((end + EXCERPT).min(line.end));
        // One character for another, since the renderer counts the column itself.
        let [before, marked, after] = [from..start, start..end, end..to]
            .map(|range| text[range].replace(|letter| letter != '\t' && is_unsafe(letter), "\u{FFFD}"));
        let mark = kind.span(before.len()..before.len() + marked.len());
        let mark = mark.label((!label.is_empty()).then(|| printable(label).into_owned()));
        let excerpt =
            Snippet::source(before + &marked + &after).line_start(location.line as usize).annotation(mark);
        if from == line.start {
            group.element(excerpt.path(path))
        } else {
            group.element(origin).element(excerpt)
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.render(false).trim_end())
    }
}

impl std::error::Error for Report {}

/// A list, in the form of `bsm check --json`.
impl Serialize for Report {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Said<'a> {
            message: &'a str,
            #[serde(flatten)]
            location: Location<'a>,
        }
        #[derive(Serialize)]
        struct Located<'a> {
            severity: Severity,
            code: Code,
            #[serde(flatten)]
            said: Said<'a>,
            help: Option<&'a str>,
            related: Vec<Said<'a>>,
        }
        let said = |span, message| Said { message, location: self.sources.locate(span) };
        serializer.collect_seq(self.diagnostics.iter().map(|it| Located {
            severity: it.code.severity(),
            code: it.code,
            said: said(it.span, &it.message),
            help: it.help.as_deref(),
            related: it.related.iter().map(|(span, what)| said(*span, what)).collect(),
        }))
    }
}

/// Whether it could move a terminal's cursor, change its state or reorder its text.
fn is_unsafe(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Escapes what is not safe for a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let escaped = |letter: char| {
        if is_unsafe(letter) { letter.escape_default().to_string() } else { letter.into() }
    };
    text.chars().map(escaped).collect()
}
