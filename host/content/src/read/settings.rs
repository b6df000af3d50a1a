//! Takes the settings out of a block, one by one.

use bsm_syntax::Op;

use super::{Entry, Reader, Term};
use crate::diagnostic::Checked;
use crate::{Code, Diagnostic, Span};

/// The entries of a block that no one has taken yet.
pub(crate) struct Entries {
    pub rest: Vec<Entry>,
    /// For "did you mean".
    asked: Vec<&'static str>,
    /// Required, and not there.
    missing: Vec<&'static str>,
    /// The key of the block.
    pub owner: Span,
}

impl Entries {
    pub fn new(rest: Vec<Entry>, owner: Span) -> Self {
        Self { rest, asked: Vec::new(), missing: Vec::new(), owner }
    }

    /// Every entry with this key, whatever its operator.
    pub fn take_all(&mut self, name: &'static str) -> Vec<Entry> {
        self.ask(name);
        self.rest.extract_if(.., |entry| is_setting(entry, name)).collect()
    }

    fn ask(&mut self, name: &'static str) {
        // Once, rather than step by step.
        self.asked.reserve(if self.asked.is_empty() { 24 } else { 0 });
        self.asked.push(name);
    }
}

#[inline]
fn is_setting(entry: &Entry, name: &str) -> bool {
    if name == "limit" { entry.key.text.eq_ignore_ascii_case(name) } else { entry.key.text == name }
}

impl Reader {
    /// The block of an entry.
    pub fn open(&mut self, entry: &Entry) -> Checked<Entries> {
        self.open_term(&entry.value, entry.key.span)
    }

    pub fn open_term(&mut self, term: &Term, owner: Span) -> Checked<Entries> {
        let block = self.block(term)?;
        Ok(Entries::new(self.entries(block), owner))
    }

    /// A setting that may be given once, with any operator.
    pub fn take_compared(&mut self, entries: &mut Entries, name: &'static str) -> Option<Entry> {
        entries.ask(name);
        let Some(at) = entries.rest.iter().position(|entry| is_setting(entry, name)) else {
            self.sink.notebook.offer_at(entries.rest.iter().map(|entry| &entry.key), [name]);
            return None;
        };
        let first = entries.rest.remove(at);
        let repeats = entries.rest.extract_if(at.., |entry| is_setting(entry, name));
        repeats.for_each(|again| _ = self.twice(&again.key, first.key.span));
        Some(first)
    }

    /// A setting that may be given once.
    pub fn take(&mut self, entries: &mut Entries, name: &'static str) -> Option<Entry> {
        self.take_compared(entries, name).inspect(|entry| _ = self.assignment(entry))
    }

    /// Its absence is reported by [`Self::close`] or [`Self::rest`].
    pub fn require(&mut self, entries: &mut Entries, name: &'static str) -> Checked<Entry> {
        self.take(entries, name).ok_or_else(|| {
            entries.missing.push(name);
            crate::diagnostic::Reported
        })
    }

    pub fn take_yes_no(&mut self, entries: &mut Entries, name: &'static str) -> bool {
        self.take(entries, name).is_some_and(|entry| self.yes_no(&entry.value).unwrap_or_default())
    }

    pub fn assignment(&mut self, entry: &Entry) -> Checked<()> {
        if entry.op == Op::Assign {
            return Ok(());
        }
        self.fail(
            Code::Malformed,
            entry.key.span,
            format!("{} takes `=`, not `{}`", entry.key, entry.op.symbol()),
        )
    }

    /// Ends a block that holds nothing but settings. `what` completes "is not a setting of".
    pub fn close(&mut self, mut entries: Entries, what: &str) {
        for entry in std::mem::take(&mut entries.rest) {
            // A misspelt setting is one mistake, not an unknown one and a missing one.
            entries.missing.retain(|name| {
                strsim::osa_distance(
                    name,
                    &entry.key.text[..entry.key.text.floor_char_boundary(64)].to_lowercase(),
                ) > 2
            });
            let diagnostic = Diagnostic::new(
                Code::UnknownSetting,
                entry.key.span,
                format!("{} is not a setting of {what}", entry.key),
            )
            .help(format!("the settings are `{}`", entries.asked.join("`, `")));
            let diagnostic = self.sink.suggest(diagnostic, &entry.key.text, &entries.asked);
            self.report(diagnostic);
        }
        self.rest(entries);
    }

    /// Ends the settings of a block, and gives its other entries.
    pub fn rest(&mut self, entries: Entries) -> Vec<Entry> {
        for name in &entries.missing {
            self.report(Diagnostic::new(
                Code::MissingSetting,
                entries.owner,
                format!("this needs a `{name}`"),
            ));
        }
        entries.rest
    }
}
