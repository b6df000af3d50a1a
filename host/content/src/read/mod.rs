//! Reads blocks into entries, with constants, parameters and `if_mod` resolved, and reports what is not
//! in the expected form. It knows no table or keyword.

mod constants;
mod expand;
mod item;
mod literals;
mod settings;

use std::sync::Arc;

pub(crate) use constants::Constants;
pub(crate) use expand::placeholders;
pub(crate) use item::{Block, Body, Entry, Item, Term, Word};
pub(crate) use literals::{looks_numeric, yes_or_no};
pub(crate) use settings::Entries;

use crate::diagnostic::{Checked, Reported, Sink};
use crate::{Code, Diagnostic, Name, NameSet, Sources, Span};

/// Bytes of text.
pub(crate) const WORTH_A_THREAD: usize = 1 << 20;

pub(crate) struct Reader {
    pub sources: Arc<Sources>,
    pub sink: Sink,
    pub constants: Arc<Constants>,
    /// The mods that `if_mod` finds. Unknown while manifests are read.
    pub present: Option<Arc<NameSet>>,
    /// The named scripts and texts that are being expanded, outermost first.
    pub calls: Vec<Call>,
    /// Counts every item, as the measure of a script's size.
    pub items_read: u64,
    /// Set while a reading is only being tried.
    pub quiet: bool,
}

pub(crate) struct Call {
    pub name: Name,
    /// Where it is called.
    pub site: Span,
    /// What is called.
    pub callee: Span,
    pub parameters: Vec<(Name, Word)>,
}

impl Reader {
    pub fn new(sources: Arc<Sources>) -> Self {
        let sink = Sink::new(sources.clone());
        Self {
            sources,
            sink,
            constants: Arc::default(),
            present: None,
            calls: Vec::new(),
            items_read: 0,
            quiet: false,
        }
    }

    /// A fork takes no notes for an editor, and does not know what an earlier error has garbled.
    pub fn can_fork(&self) -> bool {
        !self.sink.has_errors() && !self.sink.notebook.is_open()
    }

    /// A reader for another thread. [`Self::join`] takes what it has reported.
    pub fn fork(&self) -> Self {
        Self {
            constants: self.constants.clone(),
            present: self.present.clone(),
            ..Self::new(self.sources.clone())
        }
    }

    pub fn join(&mut self, mut fork: Self) {
        fork.sink.take_since(0).into_iter().for_each(|diagnostic| self.sink.push(diagnostic));
    }

    /// Does two independent things, side by side if there is much to read.
    pub fn both<A: Send, B: Send>(
        &mut self,
        first: impl FnOnce(&mut Self) -> A + Send,
        second: impl FnOnce(&mut Self) -> B + Send,
    ) -> (A, B) {
        let size: usize = self.sources.files().map(|file| file.tree.text().len()).sum();
        if size < WORTH_A_THREAD || !self.can_fork() {
            return (first(self), second(self));
        }
        let mut fork = self.fork();
        let both = rayon::join(|| first(self), || second(&mut fork));
        self.join(fork);
        both
    }

    /// A mistake inside a named script may be the caller's, so it stands at the outermost call.
    pub fn report(&mut self, diagnostic: Diagnostic) -> Reported {
        if !self.quiet && !self.sink.is_damaged(diagnostic.span) {
            let placed = self.at_outermost_call(diagnostic);
            self.sink.push(placed);
        }
        Reported
    }

    fn at_outermost_call(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        let (Some(outermost), Some(innermost)) = (self.calls.first(), self.calls.last()) else {
            return diagnostic;
        };
        let inner = std::mem::replace(&mut diagnostic.span, outermost.site);
        let is_argument = innermost.parameters.iter().any(|(_, word)| word.span == inner);
        let mut trail =
            vec![(if is_argument { innermost.callee } else { inner }, format!("in `{}`", innermost.name))];
        let between = self.calls.windows(2).rev().take(3);
        trail.extend(between.map(|pair| (pair[1].site, format!("called from `{}`", pair[0].name))));
        trail.retain(|(span, _)| *span != outermost.site);
        diagnostic.related.splice(..0, trail);
        diagnostic
    }

    pub fn fail<T>(&mut self, code: Code, span: Span, message: impl Into<String>) -> Checked<T> {
        Err(self.report(Diagnostic::new(code, span, message)))
    }

    pub fn fail_with<T>(&mut self, diagnostic: Diagnostic) -> Checked<T> {
        Err(self.report(diagnostic))
    }

    /// A warning about how something is written. It stands where that is, whoever calls it.
    pub fn warn(&mut self, diagnostic: Diagnostic) {
        if !self.quiet {
            self.sink.push(diagnostic);
        }
    }

    /// Reports a word that names nothing, and offers the nearest of `names`.
    pub fn unknown<S: AsRef<str>>(
        &mut self,
        code: Code,
        word: &Word,
        message: impl Into<String>,
        names: impl IntoIterator<Item = S>,
    ) -> Reported {
        if self.quiet {
            return Reported;
        }
        let diagnostic = self.sink.suggest(Diagnostic::new(code, word.span, message), &word.text, names);
        self.report(diagnostic)
    }

    pub fn twice(&mut self, word: &Word, first: Span) -> Reported {
        self.report(
            Diagnostic::new(Code::Duplicate, word.span, format!("{word} is given twice"))
                .with(first, "first given here"),
        )
    }
}
