//! What the three forms have in common: lists of entries, `if` and `switch`, labels, and iterators.

use std::iter::Peekable;

use bsm_syntax::Op;

use super::{Checker, graph};
use crate::declare::keywords::{Claim, Iteration, Keyword, built_in};
use crate::diagnostic::{Checked, Reported};
use crate::ir::{Branch, Collection, Condition, Label, Members, Node};
use crate::limits::MAX_VARIABLES;
use crate::read::{Entries, Entry, Term, Word};
use crate::{Code, Diagnostic, Form, Span, TableKind};

/// The kinds of entry of one form of script.
pub(super) trait Kinds: Sized {
    const FORM: Form;
    /// An entry that is particular to this form. `earlier` is the entry before it.
    fn entry(
        checker: &mut Checker,
        entry: &Entry,
        keyword: Option<Keyword>,
        earlier: Option<Span>,
    ) -> Checked<Self>;
    fn branches(branches: Vec<Branch<Vec<Node<Self>>>>, span: Span) -> Self;
    fn labelled(label: Label, body: Vec<Node<Self>>, span: Span) -> Self;
}

impl Checker<'_> {
    pub(super) fn block_of<K: Kinds>(&mut self, term: &Term) -> Checked<Vec<Node<K>>> {
        let entries = self.reader.open_term(term, term.span())?;
        self.list(entries)
    }

    /// The entries of a block that are not its settings. One mistake does not hide the next.
    pub(super) fn list<K: Kinds>(&mut self, mut entries: Entries) -> Checked<Vec<Node<K>>> {
        let (label, span) = (self.label(&mut entries), entries.owner);
        let body = self.unlabelled(entries)?;
        Ok(match label? {
            Some(label) => vec![Node { kind: K::labelled(label, body, span), span }],
            None => body,
        })
    }

    /// Takes a block's `desc`.
    pub(super) fn label(&mut self, entries: &mut Entries) -> Checked<Option<Label>> {
        let has_desc = entries
            .rest
            .iter()
            .any(|entry| entry.key.text == "desc" && self.word_of_any_form(entry) == Some(Keyword::Desc));
        let desc = has_desc.then(|| self.reader.take(entries, "desc")).flatten();
        desc.map(|desc| self.phrase(&desc.value).map(Label::Text)).transpose()
    }

    fn word_of_any_form(&self, entry: &Entry) -> Option<Keyword> {
        let is_script = Form::ALL.into_iter().any(|form| self.is_script(form, self.here(), &entry.key));
        self.keyword(self.here(), &entry.key).filter(|_| !is_script)
    }

    pub(super) fn unlabelled<K: Kinds>(&mut self, entries: Entries) -> Checked<Vec<Node<K>>> {
        self.deeper(entries.owner, |checker| {
            let mut nodes = Vec::with_capacity(entries.rest.len());
            let mut entries = checker.reader.rest(entries).into_iter().peekable();
            while let Some(entry) = entries.next().filter(|_| !checker.env.abandoned) {
                let kind =
                    checker.list_entry(&entry, &mut entries, nodes.last().map(|node: &Node<K>| node.span));
                if kind.is_err() {
                    checker.spare_what_depends_on(&entry);
                }
                nodes.extend(kind.map(|kind| Node { kind, span: entry.span }));
            }
            Ok(nodes)
        })
    }

    /// An entry with a mistake may not have been read to its end. The scopes that it saves are then not
    /// unknown, and the scripts that it calls are not without a caller.
    fn spare_what_depends_on(&mut self, entry: &Entry) {
        if self.reader.quiet || self.env.abandoned {
            return;
        }
        let mut is_saved = false;
        self.reader.each_word(&entry.value, &mut |word| {
            let is_name = std::mem::replace(&mut is_saved, matches!(word, "save_scope_as" | "name"));
            if is_name && self.record.lost.len() < MAX_VARIABLES {
                self.record.lost.push(word.into());
            }
            let name = word.rsplit('.').next().unwrap_or(word);
            let forms = Form::ALL.into_iter().filter(|&form| self.library.scripts(form).contains_key(name));
            self.usage.called.extend(forms.map(|form| (form, name.into())));
        });
    }

    fn list_entry<K: Kinds>(
        &mut self,
        entry: &Entry,
        later: &mut Peekable<impl Iterator<Item = Entry>>,
        earlier: Option<Span>,
    ) -> Checked<K> {
        // A formula's own steps win over fields and scripts of the same name.
        let step = (K::FORM == Form::Formula).then(|| built_in(&entry.key.text)).flatten().map(|it| it.0);
        let keyword = step.filter(|it| it.form() == Some(K::FORM)).or_else(|| {
            let (keyword, claim) = self.library.keywords.find(self.here(), &entry.key.text)?;
            let is_script = |form| claim == Claim::Yields && self.is_script(form, self.here(), &entry.key);
            self.note_keyword(self.here(), &entry.key, keyword);
            (!is_script(K::FORM) && (K::FORM != Form::Condition || !is_script(Form::Formula)))
                .then_some(keyword)
        });
        match keyword {
            Some(Keyword::If) => self.branches(entry, later),
            Some(Keyword::ElseIf | Keyword::Else) => {
                drop(self.branches::<K>(entry, later));
                self.fail(
                    Code::Malformed,
                    entry.key.span,
                    format!("{} must come right after an `if` or `else_if`", entry.key),
                )
            }
            Some(Keyword::Switch) => self.switch(entry),
            Some(Keyword::Hidden) => {
                Ok(K::labelled(Label::Hidden, self.open(entry).and_then(|it| self.list(it))?, entry.span))
            }
            Some(Keyword::Broken) => Err(Reported),
            Some(keyword) if let Some(form) = keyword.form().filter(|&form| form != K::FORM) => {
                Err(self.wrong_form(&entry.key, form, K::FORM))
            }
            _ if let Term::Earlier(..) = entry.value => K::entry(self, entry, None, earlier),
            _ => K::entry(self, entry, keyword, earlier),
        }
    }

    /// The block of an entry that takes only `=`.
    pub(super) fn open(&mut self, entry: &Entry) -> Checked<Entries> {
        self.reader.assignment(entry)?;
        self.reader.open(entry)
    }

    /// For a body that may not run: what it destroys is not surely gone afterwards.
    pub(super) fn maybe<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let scopes = self.env.scopes.clone();
        let checked = check(self);
        self.env.scopes = scopes;
        checked
    }

    /// Takes a setting that holds a condition.
    pub(super) fn take_condition(
        &mut self,
        entries: &mut Entries,
        name: &'static str,
    ) -> Checked<Option<Condition>> {
        self.reader.take(entries, name).map(|entry| self.condition(&entry.value)).transpose()
    }

    fn branches<K: Kinds>(
        &mut self,
        first: &Entry,
        later: &mut Peekable<impl Iterator<Item = Entry>>,
    ) -> Checked<K> {
        let (here, library) = (self.here(), self.library);
        let role = |entry: &Entry| library.keywords.find(here, &entry.key.text).map(|it| it.0);
        let mut arms = vec![self.arm(first, role(first) == Some(Keyword::Else))];
        while let Some(entry) =
            later.next_if(|entry| matches!(role(entry), Some(Keyword::ElseIf | Keyword::Else)))
        {
            let is_last = role(&entry) == Some(Keyword::Else);
            arms.push(self.arm(&entry, is_last));
            if is_last {
                break;
            }
        }
        Ok(K::branches(arms.into_iter().collect::<Checked<_>>()?, first.span))
    }

    fn arm<K: Kinds>(&mut self, entry: &Entry, is_else: bool) -> Checked<Branch<Vec<Node<K>>>> {
        let mut entries = self.open(entry)?;
        let limit = match self.reader.take(&mut entries, "limit") {
            Some(limit) if is_else => {
                self.fail(Code::UnknownSetting, limit.key.span, "`else` takes no `limit`: write `else_if`")
            }
            Some(limit) => self.condition(&limit.value).map(Some),
            None if is_else => Ok(None),
            // Its entries are most likely the limit itself, and would only add to the noise.
            None => {
                return self.fail(
                    Code::MissingSetting,
                    entry.key.span,
                    format!("{} needs a `limit = {{ }}`", entry.key),
                );
            }
        };
        let body = self.maybe(|checker| checker.list(entries));
        Ok(Branch { limit: limit?, body: body? })
    }

    /// `switch = { trigger = has_trait brave = { } shy = { } fallback = { } }` tests `has_trait = brave`, and so on.
    fn switch<K: Kinds>(&mut self, entry: &Entry) -> Checked<K> {
        let mut entries = self.open(entry)?;
        let (trigger, fallback) =
            (self.reader.require(&mut entries, "trigger"), self.reader.take(&mut entries, "fallback"));
        let (label, cases) = (self.label(&mut entries), self.reader.rest(entries));
        let trigger: Word = self.reader.word(&trigger?.value)?.clone();
        let mut arms = Vec::new();
        for (case, is_fallback) in
            cases.iter().map(|case| (case, false)).chain(fallback.iter().map(|it| (it, true)))
        {
            let test = Entry {
                key: trigger.clone(),
                op: Op::Assign,
                value: Term::Word(case.key.clone()),
                span: case.key.span,
            };
            let limit =
                (!is_fallback).then(|| self.all_of(Entries::new(vec![test], case.key.span))).transpose();
            let body = self.open(case).and_then(|body| self.maybe(|checker| checker.list(body)));
            arms.push(limit.and_then(|limit| Ok(Branch { limit, body: body? })));
        }
        let (kind, span) = (K::branches(arms.into_iter().collect::<Checked<_>>()?, entry.span), entry.span);
        Ok(match label? {
            Some(label) => K::labelled(label, vec![Node { kind, span }], span),
            None => kind,
        })
    }

    pub(super) fn members_of(&self, collection: Collection) -> Members {
        let table = match collection {
            Collection::Table(table) => table,
            Collection::Reverse(link) => self.schema[link].table,
            Collection::Set(field) | Collection::Keys(field) => {
                self.schema[field].kind.target().unwrap_or(self.here())
            }
        };
        Members { collection, table, retired: false, limit: None }
    }

    /// Takes an iterator's `retired` and `limit`, and checks `body` on its members.
    pub(super) fn iterate<T>(
        &mut self,
        name: &Word,
        (iteration, collection): (Iteration, Collection),
        mut entries: Entries,
        body: impl FnOnce(&mut Self, Entries) -> Checked<T>,
    ) -> Checked<(Members, T)> {
        let mut members = self.members_of(collection);
        members.retired = !self.schema[members.table].fields.contains_key("retired")
            && self.reader.take_yes_no(&mut entries, "retired");
        let outer = (self.env.iterator, self.env.whole_table_aggregate);
        let noted = self.note_iterator(
            name.span,
            collection,
            matches!(iteration, Iteration::Count | Iteration::Reduce(_)),
        );
        let (limit, body) = self.maybe(|checker| {
            checker.within(members.table, |checker| {
                (checker.take_condition(&mut entries, "limit"), body(checker, entries))
            })
        });
        (self.env.iterator, self.env.whole_table_aggregate) = outer;
        members.limit = limit?;
        noted.and(body).map(|body| (members, body))
    }

    pub(super) fn note_iterator(
        &mut self,
        span: Span,
        collection: Collection,
        is_aggregate: bool,
    ) -> Checked<()> {
        let is_whole_table =
            matches!(collection, Collection::Table(table) if self.schema[table].kind == TableKind::State);
        let own = &mut self.env.shape.own;
        own.iterator.get_or_insert(span);
        let mut costly = Vec::new();
        if is_whole_table {
            own.whole_table.get_or_insert(span);
            costly.push(graph::whole_table_pulse(span));
        }
        if let Some(outer) = self.env.iterator.replace(span) {
            own.nested_iterator.get_or_insert(span);
            costly.push(graph::nested_iterator(span).with(outer, "the outer one"));
        }
        for warning in costly.into_iter().filter(|_| self.record.is_hot).collect::<Vec<Diagnostic>>() {
            if !self.reader.sink.allows(warning.code, span) {
                self.reader.report(warning);
            }
        }
        if is_whole_table && is_aggregate {
            self.env.shape.own.whole_table_aggregate.get_or_insert(span);
            if let Some(outer) = self.env.whole_table_aggregate.replace(span) {
                return self.reader.fail_with(graph::nested_aggregate(span, outer, "the outer one"));
            }
        }
        Ok(())
    }
}
