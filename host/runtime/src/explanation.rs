//! Why a script came out as it did, as plain data for a tooltip or a terminal.

use std::fmt;
use std::sync::Arc;

use bsm_content::{Sources, Span, printable};
use bsm_core::Fixed;
use bsm_script::{Finding, Line};
use bsm_world::{CellChange, Shown};
use itertools::Itertools;
use serde::{Serialize, Serializer};

/// Characters of an entry that are quoted.
const QUOTE_LENGTH: usize = 100;

#[derive(Clone, Debug, Default, Serialize)]
#[serde(transparent)]
pub struct Explanation(pub Vec<Reason>);

/// One entry of a script.
#[derive(Clone, Debug, Serialize)]
pub struct Reason {
    /// Its `desc`, translated, or else its source.
    pub text: String,
    /// Whether `text` is source.
    #[serde(skip)]
    pub is_quoted: bool,
    pub place: Origin,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub inner: Explanation,
}

/// Where an entry is written. It shows as `mod: file:line:column`, which few tooltips need.
#[derive(Clone, Default)]
pub struct Origin(Option<(Arc<Sources>, Span)>);

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_ref().map_or(Ok(()), |(sources, span)| write!(out, "{}", sources.locate(*span)))
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl Serialize for Origin {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Verdict {
    /// With the values that it read.
    Condition {
        holds: bool,
        values: Vec<Shown>,
    },
    /// A formula's total before and after the step.
    Step {
        before: String,
        after: String,
    },
    Effect {
        changes: Vec<CellChange>,
    },
    /// A random branch, with its chance of 0 to 100.
    Odds {
        chance: String,
    },
}

impl Explanation {
    pub(crate) fn new(sources: &Arc<Sources>, lines: Vec<Line>) -> Self {
        let reason = |line: Line| {
            let number = |it: Fixed| it.to_string();
            let verdict = match line.finding {
                Finding::Condition { holds, values } => Verdict::Condition { holds, values },
                Finding::Step { before, after } => {
                    Verdict::Step { before: number(before), after: number(after) }
                }
                Finding::Effect(changes) => Verdict::Effect { changes },
                Finding::Odds(chance) => Verdict::Odds { chance: number(chance) },
            };
            let is_quoted = line.text.is_none();
            let text = line.text.unwrap_or_else(|| quote(sources.text(line.span), !line.inner.is_empty()));
            Reason {
                text,
                is_quoted,
                place: Origin(Some((sources.clone(), line.span))),
                verdict,
                inner: Self::new(sources, line.inner),
            }
        };
        Self(lines.into_iter().map(reason).collect())
    }

    /// Of a condition, only the entries that are in the way.
    pub fn failing(mut self) -> Self {
        let fails = |reason: &Reason| matches!(reason.verdict, Verdict::Condition { holds: false, .. });
        self.0.retain(|reason| matches!(reason.verdict, Verdict::Condition { .. }));
        // Inside a `NOT` it is the true entries that are.
        if self.0.iter().any(fails) {
            self.0.retain(fails);
        }
        Self(self.0.into_iter().map(|reason| Reason { inner: reason.inner.failing(), ..reason }).collect())
    }

    fn write(&self, out: &mut fmt::Formatter<'_>, indent: usize) -> fmt::Result {
        for Reason { text, verdict, inner, .. } in &self.0 {
            let shown = match verdict {
                Verdict::Condition { holds, values } if values.is_empty() => format!("{text}: {holds}"),
                Verdict::Condition { holds, values } => {
                    format!("{text}: {holds}, with {}", values.iter().format(" and "))
                }
                Verdict::Step { before, after } => format!("{text}: {before} -> {after}"),
                Verdict::Effect { changes } if changes.is_empty() => format!("{text}: no change"),
                Verdict::Effect { changes } => format!("{text}: {}", changes.iter().format("; ")),
                Verdict::Odds { chance } => format!("{text}: {chance}% of the time"),
            };
            writeln!(out, "{:indent$}{}", "", printable(&shown))?;
            inner.write(out, indent + 2)?;
        }
        Ok(())
    }
}

/// An entry on one line. A block whose entries follow is shown by its head alone.
fn quote(source: &str, has_inner: bool) -> String {
    if has_inner && let Some((head, _)) = source.split_once('{') {
        let head = quote(head, false);
        return match head.strip_suffix('=').filter(|it| !it.ends_with(['<', '>', '!', '='])) {
            Some(key) => key.trim_end_matches([' ', '?']).into(),
            None if head.ends_with(['<', '>', '=']) => head + " { ... }",
            None => head,
        };
    }
    let cut = &source[..source.floor_char_boundary(4 * QUOTE_LENGTH)];
    let mut words = String::with_capacity(cut.len());
    for word in cut.split_whitespace() {
        words.extend([if words.is_empty() { "" } else { " " }, word]);
    }
    if words.len() <= QUOTE_LENGTH {
        return words;
    }
    match words.char_indices().nth(QUOTE_LENGTH) {
        Some((end, _)) => format!("{}...", &words[..end]),
        None => words,
    }
}

/// A line for each entry, safe for a terminal.
impl fmt::Display for Explanation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(out, 0)
    }
}
