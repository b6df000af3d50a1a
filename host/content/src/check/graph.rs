//! Checks what only shows across scripts that reach each other through data: a record's script field, a
//! stat, or a table's `on_retire` and `on_destroy`.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::limits::{MAX_SCRIPT_DEPTH, MAX_SCRIPT_ENTRIES};
use crate::read::Reader;
use crate::{Code, Diagnostic, FieldId, KeyId, Schema, Span, TableId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Target {
    /// Without a key it is reached through a link, and may be any record's.
    Record(FieldId, Option<KeyId>),
    Stat(FieldId),
    Retire(TableId),
    Destroy(TableId),
}

/// The most that a script can come to.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extent {
    pub entries: u64,
    pub depth: u32,
    pub iterator: Option<Span>,
    pub nested_iterator: Option<Span>,
    pub whole_table: Option<Span>,
    pub whole_table_aggregate: Option<Span>,
}

#[derive(Debug, Default)]
pub(super) struct Shape {
    span: Span,
    /// Before its edges are followed.
    pub own: Extent,
    pub edges: Vec<Edge>,
}

#[derive(Debug)]
pub(super) struct Edge {
    pub target: Target,
    pub site: Span,
    pub depth: u32,
    pub is_hot: bool,
    pub in_iterator: bool,
    pub in_whole_table_aggregate: bool,
}

#[derive(Default)]
pub(super) struct Graph(Vec<(Shape, Vec<Target>)>);

pub(super) fn too_deep() -> String {
    format!("blocks and calls nest deeper than the limit of {MAX_SCRIPT_DEPTH}")
}

pub(super) fn too_large() -> String {
    format!("this script has more than the limit of {MAX_SCRIPT_ENTRIES} entries once its calls are expanded")
}

pub(super) fn nested_aggregate(at: Span, other: Span, what: &str) -> Diagnostic {
    let message = "an aggregate over a whole table stands inside another";
    Diagnostic::new(Code::NestedAggregate, at, message)
        .with(other, what)
        .help("do this in a Wasm system, or keep the inner total in a field")
}

pub(super) fn whole_table_pulse(at: Span) -> Diagnostic {
    let message = "this walks a whole table for every row of a daily or weekly pulse";
    Diagnostic::new(Code::WholeTablePulse, at, message).help("walk a set or a reverse, or use a rarer pulse")
}

pub(super) fn nested_iterator(at: Span) -> Diagnostic {
    Diagnostic::new(
        Code::NestedIterator,
        at,
        "an iterator stands inside another for every row of a daily or weekly pulse",
    )
}

impl Shape {
    pub fn at(span: Span) -> Self {
        Self { span, ..Self::default() }
    }
}

impl Extent {
    /// What either may come to.
    fn or(self, other: Self) -> Self {
        Self {
            entries: self.entries.max(other.entries),
            depth: self.depth.max(other.depth),
            iterator: self.iterator.or(other.iterator),
            nested_iterator: self.nested_iterator.or(other.nested_iterator),
            whole_table: self.whole_table.or(other.whole_table),
            whole_table_aggregate: self.whole_table_aggregate.or(other.whole_table_aggregate),
        }
    }
}

impl Graph {
    pub fn add(&mut self, shape: Shape, targets: &[Target]) {
        if !shape.edges.is_empty() || !targets.is_empty() {
            self.0.push((shape, targets.to_vec()));
        }
    }

    pub fn append(&mut self, later: Self) {
        self.0.extend(later.0);
    }

    pub fn mark(&self) -> usize {
        self.0.len()
    }

    pub fn forget_since(&mut self, mark: usize) {
        self.0.truncate(mark);
    }

    pub fn check(&self, reader: &mut Reader, schema: &Schema) {
        let mut scripts: FxHashMap<Target, Vec<usize>> = FxHashMap::default();
        for (index, (_, targets)) in self.0.iter().enumerate() {
            targets.iter().for_each(|&target| scripts.entry(target).or_default().push(index));
        }
        let (known, of_target, trail) = (vec![None; self.0.len()], FxHashMap::default(), IndexMap::default());
        let mut walk = Walk { graph: self, reader, schema, scripts: &scripts, known, of_target, trail };
        (0..self.0.len()).for_each(|index| _ = walk.script(index));
    }
}

/// An extent is `None` where a mistake in it is already reported.
struct Walk<'a> {
    graph: &'a Graph,
    reader: &'a mut Reader,
    schema: &'a Schema,
    scripts: &'a FxHashMap<Target, Vec<usize>>,
    known: Vec<Option<Option<Extent>>>,
    of_target: FxHashMap<Target, Option<Extent>>,
    /// The scripts that are being followed, each with the edge that was taken out of it.
    trail: IndexMap<usize, &'a Edge, FxBuildHasher>,
}

impl Walk<'_> {
    fn script(&mut self, index: usize) -> Option<Extent> {
        if let Some(known) = self.known[index] {
            return known;
        }
        if let Some(start) = self.trail.get_index_of(&index) {
            return self.cycle(start);
        }
        if self.trail.len() > MAX_SCRIPT_DEPTH as usize {
            return self.refuse(Diagnostic::new(Code::LoadLimit, self.trail[0].site, too_deep()));
        }
        let shape = &self.graph.0[index].0;
        let mut extent = Some(shape.own);
        for edge in &shape.edges {
            self.trail.insert(index, edge);
            let inner = self.target(edge.target);
            self.trail.pop();
            extent = extent.zip(inner).and_then(|(outer, inner)| self.include(outer, edge, inner));
        }
        self.known[index] = Some(extent);
        extent
    }

    fn target(&mut self, target: Target) -> Option<Extent> {
        if let Some(&known) = self.of_target.get(&target) {
            return known;
        }
        let scripts = self.scripts.get(&target).map_or(&[][..], Vec::as_slice);
        let extent =
            scripts.iter().try_fold(Extent::default(), |extent, &index| Some(extent.or(self.script(index)?)));
        self.of_target.insert(target, extent);
        extent
    }

    fn include(&mut self, outer: Extent, edge: &Edge, mut inner: Extent) -> Option<Extent> {
        if let Target::Stat(_) = edge.target {
            // A stat is an evaluation of its own, so only its depth is its reader's.
            inner = Extent { depth: inner.depth, ..Extent::default() };
        }
        inner.nested_iterator = inner.nested_iterator.or(inner.iterator.filter(|_| edge.in_iterator));
        if let Some(aggregate) = inner.whole_table_aggregate.filter(|_| edge.in_whole_table_aggregate) {
            return self.refuse(nested_aggregate(edge.site, aggregate, "the inner one"));
        }
        let costly = [
            inner.whole_table.map(|at| (whole_table_pulse(edge.site), at)),
            inner.nested_iterator.map(|at| (nested_iterator(edge.site), at)),
        ];
        for (warning, at) in costly.into_iter().flatten().filter(|_| edge.is_hot) {
            if !self.reader.sink.allows(warning.code, at) {
                self.reader.warn(warning.with(at, "the iterator"));
            }
        }
        let extent = Extent {
            entries: outer.entries + inner.entries,
            depth: outer.depth.max(edge.depth + 1 + inner.depth),
            ..outer.or(inner)
        };
        match extent {
            _ if extent.entries > MAX_SCRIPT_ENTRIES => {
                self.refuse(Diagnostic::new(Code::LoadLimit, edge.site, too_large()))
            }
            _ if extent.depth > MAX_SCRIPT_DEPTH => {
                self.refuse(Diagnostic::new(Code::LoadLimit, edge.site, too_deep()))
            }
            _ => Some(extent),
        }
    }

    fn cycle(&mut self, start: usize) -> Option<Extent> {
        let (&index, edge) = self.trail.get_index(start)?;
        let what = match edge.target {
            Target::Record(field, Some(_)) | Target::Stat(field) => {
                format!("`{}`", self.schema.qualified(field))
            }
            Target::Record(field, None) => {
                format!("`{}`, which through a link may be any record's,", self.schema.qualified(field))
            }
            Target::Retire(table) => format!("the `on_retire` of `{}`", self.schema[table].name),
            Target::Destroy(table) => format!("the `on_destroy` of `{}`", self.schema[table].name),
        };
        let diagnostic = Diagnostic::new(
            Code::Cycle,
            edge.site,
            format!("{what} leads back to this script, so it could never end"),
        );
        let diagnostic = self
            .trail
            .values()
            .skip(start + 1)
            .fold(diagnostic, |it, edge| it.with(edge.site, "it goes on here"));
        let start = self.graph.0[index].0.span;
        self.refuse(if start == edge.site {
            diagnostic
        } else {
            diagnostic.with(start, "and comes back here")
        })
    }

    fn refuse(&mut self, diagnostic: Diagnostic) -> Option<Extent> {
        self.reader.report(diagnostic);
        None
    }
}
