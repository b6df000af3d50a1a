//! Errors and log lines from a running game. Neither is part of the state.

use bsm_content::{Code, Content, Diagnostic, Report, Span, printable};
use bsm_core::Date;
use bsm_world::World;
use indexmap::IndexMap;

/// More lines than this in one step are dropped.
const LOG_LINES_PER_STEP: u32 = 1_000;
/// Past this many kinds of error, a place keeps no further wordings apart.
const MOST_KINDS: usize = 1_000;

#[derive(Debug, Default)]
pub struct Journal {
    /// An error that repeats is kept once, and counted.
    errors: IndexMap<Kind, Repeated>,
    total: u64,
    lines_this_step: u32,
    /// Set while nothing really happens, as in a what-if.
    pub(crate) silent: bool,
}

/// With its wording, where one place can fail in many ways.
type Kind = (Code, Span, String);

#[derive(Debug)]
struct Repeated {
    first: Diagnostic,
    date: Date,
    count: u64,
}

impl Journal {
    /// How many errors there were, repeats included.
    pub fn errors(&self) -> u64 {
        self.total
    }

    /// Counts an error. `describe` is called only for the first with this code at this place.
    pub fn error(
        &mut self,
        world: &World,
        code: Code,
        span: Span,
        describe: impl FnOnce(Diagnostic) -> Diagnostic,
    ) {
        self.count(world, (code, span, String::new()), || describe(Diagnostic::new(code, span, "")));
    }

    /// Counts an error as a repeat only if its message differs in nothing but numbers.
    pub fn varying_error(&mut self, world: &World, error: Diagnostic) {
        let mut kind = (error.code, error.span, error.message.replace(|it: char| it.is_ascii_digit(), ""));
        if self.errors.len() >= MOST_KINDS && !self.errors.contains_key(&kind) {
            kind.2.clear();
        }
        self.count(world, kind, || error);
    }

    fn count(&mut self, world: &World, kind: Kind, describe: impl FnOnce() -> Diagnostic) {
        let first = || Repeated { first: describe(), date: world.time().date, count: 0 };
        self.errors.entry(kind).or_insert_with(first).count += 1;
        self.total += 1;
    }

    /// Each distinct error once, with how often it came.
    pub fn report(&self, content: &Content) -> Report {
        let counted = self.errors.values().map(|Repeated { first, date, count }| {
            let date = content.settings.calendar.civil(*date);
            let when =
                if *count == 1 { format!("on {date}") } else { format!("{count} times, first on {date}") };
            Diagnostic { message: format!("{} ({when})", first.message), ..first.clone() }
        });
        Report { sources: content.sources.clone(), diagnostics: counted.collect() }
    }

    /// A line from the `log` effect, or from a guest.
    pub fn log(&mut self, world: &World, mod_id: &str, line: &str) {
        if self.silent || self.lines_this_step > LOG_LINES_PER_STEP {
            return;
        }
        self.lines_this_step += 1;
        let date = world.content().settings.calendar.civil(world.time().date);
        if self.lines_this_step > LOG_LINES_PER_STEP {
            tracing::warn!("{date}: the log stops for this step, at its limit of {LOG_LINES_PER_STEP} lines");
        } else {
            tracing::info!("{date} {}: {}", printable(mod_id), printable(line));
        }
    }

    pub(crate) fn begin_step(&mut self) {
        self.lines_this_step = 0;
    }
}
