//! Checks a long list of records in parts, on all threads, with the result that one thread would give.

use std::iter::Flatten;
use std::vec::IntoIter;

use rayon::prelude::*;

use super::{Checker, Marks, Usage};
use crate::limits::MAX_EXPANDED_ENTRIES;

/// A shorter list is not worth waking a thread for.
const LONG_LIST: usize = 1_000;
const PARTS: usize = 32;
/// How many entries the calls of one part may expand to, so that all parts together stay near the limit.
const SHARE: u64 = MAX_EXPANDED_ENTRIES / 8;

impl Checker<'_> {
    /// What `check` gives for each record, in order.
    pub(super) fn each<R: Sync, T: Send>(
        &mut self,
        records: &[R],
        check: impl Fn(&mut Checker, &R) -> T + Sync,
    ) -> Flatten<IntoIter<Vec<T>>> {
        let step = |checker: &mut Checker, all: &mut Vec<T>, record: &R| all.push(check(checker, record));
        self.in_parts(records, Vec::with_capacity, step).into_iter().flatten()
    }

    /// What `step` gathers in each part, in order. `start` is told a part's length.
    ///
    /// A part that meets an error or a limit is given up, and checked again here in its turn.
    pub(super) fn in_parts<R: Sync, T: Send>(
        &mut self,
        records: &[R],
        start: impl Fn(usize) -> T + Sync,
        step: impl Fn(&mut Checker, &mut T, &R) + Sync,
    ) -> Vec<T> {
        let is_split = records.len() >= LONG_LIST && self.reader.can_fork();
        let parts: Vec<&[R]> =
            records.chunks(records.len().div_ceil(if is_split { PARTS } else { 1 }).max(1)).collect();
        let mut tried = Vec::new();
        if is_split {
            let (schema, settings, library) = (self.schema, self.settings, self.library);
            let forks: Vec<_> = parts.iter().map(|&part| (part, self.reader.fork())).collect();
            let attempts = forks.into_par_iter().map(|(part, mut reader)| {
                reader.sink.stop_suggesting();
                let mut usage = Usage { expanded: MAX_EXPANDED_ENTRIES - SHARE, ..Usage::default() };
                let (mut checker, mut gathered) =
                    (Checker::new(&mut reader, schema, settings, library, &mut usage), start(part.len()));
                for record in part {
                    step(&mut checker, &mut gathered, record);
                    if checker.reader.sink.has_errors() || checker.usage.expansion_stopped.is_some() {
                        return None;
                    }
                }
                usage.expanded -= MAX_EXPANDED_ENTRIES - SHARE;
                Some((gathered, reader, usage))
            });
            tried = attempts.collect();
        }
        let mut tried = tried.into_iter();
        let settle = |part: &[R]| match tried.next().flatten() {
            Some((gathered, reader, usage))
                if self.usage.expanded + usage.expanded <= MAX_EXPANDED_ENTRIES =>
            {
                self.reader.join(reader);
                self.usage.absorb(usage);
                gathered
            }
            _ => {
                let mut gathered = start(part.len());
                part.iter().for_each(|record| step(self, &mut gathered, record));
                gathered
            }
        };
        parts.into_iter().map(settle).collect()
    }
}

impl Usage {
    fn absorb(&mut self, later: Self) {
        let Self { graph, called, expanded, expansion_stopped: _, flags, scopes, queuers, texts: _ } = later;
        self.graph.append(graph);
        self.called.extend(called);
        self.expanded += expanded;
        self.flags.absorb(flags);
        self.scopes.absorb(scopes);
        self.queuers.extend(queuers);
    }
}

impl Marks {
    fn absorb(&mut self, later: Self) {
        later.read.into_iter().for_each(|(name, span)| _ = self.read.entry(name).or_insert(span));
        self.set.extend(later.set);
    }
}
