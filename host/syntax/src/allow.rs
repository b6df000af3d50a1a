//! `# allow(CODE)` comments, and the entries that they stand on.

use std::collections::BTreeMap;

use crate::{Extent, Tree};

/// Where each warning code is silenced in one file.
#[derive(Debug, Default)]
pub struct Allowances(BTreeMap<String, Vec<Extent>>);

impl Allowances {
    /// A comment after an entry covers the entries that start on its line; one on a line of its own
    /// covers the next entry. Both reach to the end of the entry's block.
    pub fn of(tree: &Tree) -> Self {
        let mut allowed = Self::default();
        if tree.allow_comments.is_empty() {
            return allowed;
        }
        let entries: Vec<Extent> = tree.all_entries().map(|entry| entry.extent()).collect();
        let first_from = |offset| entries.partition_point(|entry| entry.start < offset);
        for comment in &tree.allow_comments {
            let line = tree.line_at(comment.start);
            let covered = if tree.text()[line.start as usize..comment.start as usize].trim().is_empty() {
                entries.get(first_from(comment.end)).copied().unwrap_or(line)
            } else {
                let ends =
                    entries[first_from(line.start)..first_from(comment.start)].iter().map(|entry| entry.end);
                Extent { end: ends.fold(line.end, u32::max), ..line }
            };
            let codes = tree.text()[comment.range()].split(['(', ')']).nth(1).unwrap_or_default();
            for code in codes.split([',', ' ']).filter(|code| !code.is_empty()) {
                let extents = allowed.0.entry(code.into()).or_default();
                match extents.last_mut() {
                    Some(last) if covered.start <= last.end => last.end = last.end.max(covered.end),
                    _ => extents.push(covered),
                }
            }
        }
        allowed
    }

    pub fn covers(&self, code: &str, offset: u32) -> bool {
        let extents = self.0.get(code).map_or(&[][..], Vec::as_slice);
        extents
            .get(extents.partition_point(|extent| extent.end <= offset))
            .is_some_and(|next| next.start <= offset)
    }
}
