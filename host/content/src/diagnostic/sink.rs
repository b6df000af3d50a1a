//! Collects the diagnostics of one load, so that each mistake is told once.

use std::cell::LazyCell;
use std::sync::Arc;

use bsm_syntax::{Allowances, ErrorKind, Extent};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Code, Diagnostic, Fix, Report};
use crate::editing::Notebook;
use crate::limits::MAX_DIAGNOSTICS;
use crate::{FileId, Sources, Span};

/// Proof that a failure was reported: whoever gets it says nothing more about it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reported;

pub(crate) type Checked<T> = Result<T, Reported>;

/// How many names may be looked at for "did you mean" in one load.
const SUGGESTION_BUDGET: usize = 1_000_000;

#[derive(Default)]
pub(crate) struct Sink {
    sources: Arc<Sources>,
    diagnostics: Vec<Diagnostic>,
    /// Sorted and disjoint: text that a syntax error garbled.
    damage: FxHashMap<FileId, Vec<Extent>>,
    allowances: FxHashMap<FileId, Allowances>,
    errors: usize,
    names_compared: usize,
    pub notebook: Notebook,
}

impl Sink {
    pub fn new(sources: Arc<Sources>) -> Self {
        Self { sources, ..Self::default() }
    }

    pub fn push(&mut self, diagnostic: Diagnostic) {
        let echo = self.is_damaged(diagnostic.span);
        if !echo && (diagnostic.is_error() || !self.allows(diagnostic.code, diagnostic.span)) {
            self.keep(diagnostic);
        }
    }

    pub fn syntax_errors(&mut self, file: FileId) {
        let sources = self.sources.clone();
        let errors = sources.file(file).tree.errors();
        let misaligned = LazyCell::new(|| sources.file(file).tree.misaligned_blocks());
        for error in errors {
            let code = match error.kind {
                ErrorKind::NotUtf8 => Code::Encoding,
                ErrorKind::TooLarge | ErrorKind::TooDeep => Code::LoadLimit,
                _ => Code::Syntax,
            };
            let mut diagnostic = Diagnostic::new(code, file.at(error.at), error.kind.to_string());
            if matches!(error.kind, ErrorKind::UnclosedBlock | ErrorKind::StrayBrace)
                && let Some(&[open, close]) =
                    misaligned.get(misaligned.partition_point(|it| it[1].start < error.damage.start))
                && close.end <= error.damage.end + 1
            {
                diagnostic = diagnostic
                    .with(file.at(open), "the slip may be in this block")
                    .with(file.at(close), "it ends here, at another indentation");
            }
            self.keep(diagnostic);
        }
        let mut damage: Vec<Extent> = errors.iter().map(|error| error.damage).collect();
        damage.sort();
        damage.dedup_by(|next, kept| {
            let overlaps = next.start <= kept.end;
            kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
            overlaps
        });
        self.damage.insert(file, damage);
    }

    fn keep(&mut self, diagnostic: Diagnostic) {
        let kept = match self.diagnostics.len() {
            ..MAX_DIAGNOSTICS => diagnostic,
            MAX_DIAGNOSTICS => {
                let message = format!("stopped here, at the limit of {MAX_DIAGNOSTICS} diagnostics");
                Diagnostic::new(Code::LoadLimit, diagnostic.span, message)
            }
            _ => return,
        };
        self.errors += usize::from(kept.is_error());
        self.diagnostics.push(kept);
    }

    pub fn is_damaged(&self, span: Span) -> bool {
        let damage = self.damage.get(&span.file).map_or(&[][..], Vec::as_slice);
        let next = damage.get(damage.partition_point(|extent| extent.end < span.extent.start));
        next.is_some_and(|extent| extent.start <= span.extent.start)
    }

    pub fn allows(&mut self, code: Code, span: Span) -> bool {
        let tree = &self.sources.file(span.file).tree;
        self.allowances
            .entry(span.file)
            .or_insert_with(|| Allowances::of(tree))
            .covers(code.name(), span.extent.start)
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// A point that [`Self::take_since`] can go back to.
    pub fn mark(&self) -> usize {
        self.diagnostics.len()
    }

    pub fn take_since(&mut self, mark: usize) -> Vec<Diagnostic> {
        let taken = self.diagnostics.split_off(mark);
        self.errors -= taken.iter().filter(|it| it.is_error()).count();
        taken
    }

    pub fn stop_suggesting(&mut self) {
        self.names_compared = SUGGESTION_BUDGET;
    }

    /// Adds "did you mean" if one of `names` is close to `wrong`.
    pub fn suggest<S: AsRef<str>>(
        &mut self,
        diagnostic: Diagnostic,
        wrong: &str,
        names: impl IntoIterator<Item = S>,
    ) -> Diagnostic {
        if let Some(typed) = self.notebook.before_cursor(wrong) {
            self.notebook.offer(typed, names);
            return diagnostic;
        }
        if wrong.len() > 64 {
            return diagnostic;
        }
        let (lower, reach) = (wrong.to_lowercase(), (wrong.chars().count() / 3).max(1));
        let names = names
            .into_iter()
            .take(SUGGESTION_BUDGET - self.names_compared)
            .inspect(|_| self.names_compared += 1);
        let near = names
            .filter(|name| name.as_ref() != wrong && name.as_ref().len().abs_diff(wrong.len()) <= 2 * reach);
        let scored = near.map(|name| (strsim::osa_distance(&lower, &name.as_ref().to_lowercase()), name));
        match scored.min_by_key(|(distance, _)| *distance) {
            Some((distance, name)) if distance <= reach && distance < wrong.chars().count() => {
                let fix = Fix { span: diagnostic.span, wrong: wrong.into(), right: name.as_ref().into() };
                Diagnostic { fix: Some(fix.into()), ..diagnostic }
                    .help(format!("did you mean `{}`?", name.as_ref()))
            }
            _ => diagnostic,
        }
    }

    /// In load order, without repeats.
    pub fn finish(self) -> Report {
        let Self { sources, mut diagnostics, .. } = self;
        diagnostics.sort_by_key(|diagnostic| (diagnostic.span.file, diagnostic.span.extent.start));
        let mut seen = FxHashSet::default();
        diagnostics.retain(|it| seen.insert((it.span, it.message.clone())));
        Report { sources, diagnostics }
    }
}
