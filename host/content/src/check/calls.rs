//! Named scripts. Each is expanded and checked at its call.

use super::library::NamedScript;
use super::path::Located;
use super::{Checker, RecordEnv, condition, formula};
use crate::declare::keywords::{Claim, built_in};
use crate::declare::report_taken;
use crate::diagnostic::{Checked, Reported};
use crate::editing::Meaning;
use crate::ir::{Change, Label, Node, Parameter, Path, Routine, Scalar, Slot, Start, Test, Value, Wording};
use crate::mods::Kind;
use crate::read::{Block, Call, Entry, Term, Word, placeholders};
use crate::{Bounds, Code, Diagnostic, Form, Literal, Name, NameSet, Span, TableId, TableKind, Type};

/// A call's body, with what must be wrapped around it.
struct Expansion<T> {
    arguments: Vec<Value>,
    on: Option<Path>,
    body: T,
    span: Span,
}

impl<'a> Checker<'a> {
    /// Whether a word means a named script on this table. A field of the same name comes first.
    pub(super) fn is_script(&self, form: Form, table: TableId, name: &Word) -> bool {
        // Most words are keywords, and there are far fewer of those to look through.
        self.library.keywords.find(table, &name.text).is_none_or(|(_, claim)| claim == Claim::Yields)
            && self.library.scripts(form).get(&name.text).is_some_and(|script| {
                self.record.is_local || !script.as_ref().is_ok_and(|script| script.is_local)
            })
    }

    pub(super) fn call_condition(
        &mut self,
        located: &Located,
        given: Option<&Term>,
        wanted: bool,
    ) -> Checked<Test> {
        let Expansion { arguments, on, body, span } =
            self.call(Form::Condition, located, given, Self::condition)?;
        let boxed = |kind| Box::new(Node { kind, span });
        let test = if wanted {
            Test::Labelled(Label::Plain, Box::new(body))
        } else {
            condition::not(body.kind, body.span)
        };
        let test = on.into_iter().fold(test, |test, on| Test::In(on, boxed(test)));
        Ok(if arguments.is_empty() { test } else { Test::With(arguments, boxed(test)) })
    }

    pub(super) fn call_formula(&mut self, located: &Located, given: Option<&Term>) -> Checked<Scalar> {
        let Expansion { arguments, on, body, .. } =
            self.call(Form::Formula, located, given, Self::formula_body)?;
        let value = on.into_iter().fold(body, |value, on| Scalar::On(on, Box::new(value)));
        Ok(if arguments.is_empty() { value } else { Scalar::With(arguments, Box::new(value)) })
    }

    pub(super) fn call_effect(&mut self, located: &Located, given: Option<&Term>) -> Checked<Change> {
        let Expansion { arguments, on, body, span } =
            self.call(Form::Effect, located, given, Self::block_of)?;
        let body = on.into_iter().fold(body, |body, on| vec![Node { kind: Change::In(on, body), span }]);
        Ok(if arguments.is_empty() {
            Change::Labelled(Label::Plain, body)
        } else {
            Change::With(arguments, body)
        })
    }

    /// A block of steps, or a bare value.
    pub(super) fn formula_body(&mut self, term: &Term) -> Checked<Scalar> {
        let term = self.reader.expanded(term.clone());
        Ok(formula::own_accumulator(self.number(&term)?, term.span()))
    }

    fn call<T>(
        &mut self,
        form: Form,
        located: &Located,
        given: Option<&Term>,
        check: fn(&mut Self, &Term) -> Checked<T>,
    ) -> Checked<Expansion<T>> {
        let (segment, table) = (located.rest.as_ref().ok_or(Reported)?, self.row_of(located).table);
        let name = &segment.name;
        self.usage.called.insert((form, name.text.clone()));
        self.note(name, || Meaning::Record(Kind::Script(form), name.text.clone()));
        let script = self
            .library
            .scripts(form)
            .get(&name.text)
            .ok_or(Reported)?
            .as_ref()
            .map_err(|reported| *reported)?;
        if let Some(pinned) = script.scope.filter(|&pinned| pinned != table) {
            let [pinned, here] = [pinned, table].map(|table| &self.schema[table].name);
            let wrong = Diagnostic::new(
                Code::WrongScope,
                name.span,
                format!("{name} is for a `{pinned}`, but the scope here is `{here}`"),
            );
            return self.reader.fail_with(wrong.with(script.key.span, "its `scope` is pinned here"));
        }
        if self.reader.calls.iter().any(|call| call.callee == script.key.span) {
            return self.fail(Code::Cycle, name.span, format!("{name} calls itself, so it could never end"));
        }
        let given = given
            .map(|given| self.reader.open_term(given, name.span))
            .transpose()?
            .map(|it| it.rest)
            .unwrap_or_default();
        let outer_arguments = self.record.arguments.len();
        let expansion = self.deeper(name.span, |checker| {
            let (parameters, arguments) = checker.bind(script, segment, given)?;
            checker.reader.calls.push(Call {
                name: name.text.clone(),
                site: name.span,
                callee: script.key.span,
                parameters,
            });
            let body = checker.expanding(name, |checker| match &located.row {
                Some(on) => checker.within(on.table, |checker| check(checker, &script.body)),
                None => check(checker, &script.body),
            });
            checker.reader.calls.pop();
            Ok(Expansion { arguments, on: located.row.clone(), body: body?, span: name.span })
        });
        self.record.arguments.truncate(outer_arguments);
        expansion
    }

    /// Sorts what a call gives into pasted parameters and argument values, and brings the arguments into scope.
    #[allow(clippy::type_complexity)]
    fn bind(
        &mut self,
        script: &NamedScript,
        call: &super::path::Segment,
        mut given: Vec<Entry>,
    ) -> Checked<(Vec<(Name, Word)>, Vec<Value>)> {
        if call.arguments.len() > script.arguments.len() {
            return self.fail(
                Code::BadParameter,
                call.name.span,
                format!("{} takes {} `args`", call.name, script.arguments.len()),
            );
        }
        let by_position = script.arguments.iter().zip(&call.arguments).map(|(declared, word)| Entry {
            key: Word::new(declared.slot.name.clone(), word.span),
            op: bsm_syntax::Op::Assign,
            value: Term::Word(word.clone()),
            span: word.span,
        });
        given.splice(..0, by_position.collect::<Vec<_>>());
        let (mut parameters, mut outcome, mut seen) = (Vec::new(), Ok(()), crate::NameMap::default());
        for entry in &given {
            let is_argument = script.arguments.iter().any(|it| it.slot.name == entry.key.text);
            let checked = match seen.insert(entry.key.text.clone(), entry.key.span) {
                Some(first) => Err(self.reader.twice(&entry.key, first)),
                None if is_argument => self.reader.assignment(entry),
                None if script.parameters.contains(&entry.key.text) => {
                    self.reader.assignment(entry).and_then(|()| {
                        self.reader
                            .word(&entry.value)
                            .map(|word| parameters.push((entry.key.text.clone(), word.clone())))
                    })
                }
                None => {
                    let names =
                        script.parameters.iter().chain(script.arguments.iter().map(|it| &it.slot.name));
                    Err(self.reader.unknown(
                        Code::BadParameter,
                        &entry.key,
                        format!("{} has no parameter {}", call.name, entry.key),
                        names,
                    ))
                }
            };
            outcome = outcome.and(checked);
        }
        outcome?;
        let (first, mut values) = (self.record.arguments.len(), Vec::new());
        for declared in &script.arguments {
            values.push(match given.iter().find(|entry| entry.key.text == declared.slot.name) {
                Some(entry) => self.argument_value(declared, &entry.value),
                None => self.default_value(declared, call.name.span),
            });
            // Nameless until all are read, since each is read where the caller stands.
            self.record.arguments.push(Slot { name: Name::default(), of: declared.slot.of });
        }
        self.record.arguments.splice(first.., script.arguments.iter().map(|it| it.slot.clone()));
        Ok((parameters, values.into_iter().collect::<Checked<_>>()?))
    }

    pub(super) fn argument_value(&mut self, declared: &Parameter, term: &Term) -> Checked<Value> {
        Ok(match self.assigned(term, declared.slot.of)? {
            Value::Scalar(scalar) if declared.bounds != Bounds::NONE => {
                Value::Scalar(Scalar::Fitted(declared.bounds, Box::new(scalar)))
            }
            value => value,
        })
    }

    pub(super) fn default_value(&mut self, declared: &Parameter, call: Span) -> Checked<Value> {
        Ok(match (self.default_of(declared, call)?, declared.slot.of) {
            (Literal::Link(key), Type::Link(table)) => {
                Value::Row(Path::starting(key.map_or(Start::None, |key| Start::Named(table, key)), table))
            }
            (Literal::Text(text), _) => Value::Text(Wording::Literal(*text)),
            (Literal::Scalar(value), _) => Value::Scalar(Scalar::Literal(value)),
            _ => return Err(Reported),
        })
    }

    pub(super) fn default_of(&mut self, declared: &Parameter, call: Span) -> Checked<Literal> {
        if declared.required {
            let missing = Diagnostic::new(
                Code::BadParameter,
                call,
                format!("this needs the argument `{}`", declared.slot.name),
            );
            return self.reader.fail_with(missing.with(declared.span, "it is required here"));
        }
        Ok(declared.default.clone())
    }

    /// Takes a named script's `scope` and `args` off its body.
    pub(super) fn named_script(&mut self, record: &Entry) -> Checked<NamedScript> {
        let key = record.key.clone();
        let mut script = NamedScript {
            key,
            body: record.value.clone(),
            scope: None,
            arguments: Vec::new(),
            parameters: NameSet::default(),
            is_local: false,
        };
        self.reader.each_word(&record.value, &mut |word| {
            script.parameters.extend(placeholders(word).map(|it| Name::new(it.name)))
        });
        if let Term::Block(block) = &record.value {
            let mut items = self.reader.raw(block);
            let settings: Vec<_> =
                items.extract_if(.., |item| item.has_key("scope") || item.has_key("args")).collect();
            let settings = Term::Block(Block::edited(settings, block.span));
            let mut settings = self.reader.open_term(&settings, record.key.span)?;
            script.scope = self
                .reader
                .take(&mut settings, "scope")
                .map(|scope| self.scope_table(&scope, true))
                .transpose()?;
            script.arguments = self.parameters(&mut settings)?;
            script.body = Term::Block(Block::edited(items, block.span));
        }
        Ok(script)
    }

    /// A named script by itself, as a guest or an interface calls it.
    pub(super) fn standing_alone(
        &mut self,
        form: Form,
        script: &NamedScript,
        table: TableId,
        record: RecordEnv,
    ) -> Checked<Routine> {
        let record =
            RecordEnv { arguments: script.arguments.iter().map(|it| it.slot.clone()).collect(), ..record };
        self.expanding(&script.key, |checker| {
            checker.in_record(record, |checker| checker.routine(form, table, &script.body, &[]))
        })
    }

    pub(super) fn routine(
        &mut self,
        form: Form,
        table: TableId,
        body: &Term,
        targets: &[super::Target],
    ) -> Checked<Routine> {
        let span = body.span();
        Ok(match form {
            Form::Condition => {
                Routine::Condition(self.script_for(targets, table, span, |checker| checker.condition(body))?)
            }
            Form::Formula => {
                Routine::Formula(self.script_for(targets, table, span, |checker| checker.formula_body(body))?)
            }
            Form::Effect => {
                Routine::Effect(self.script_for(targets, table, span, |checker| checker.block_of(body))?)
            }
        })
    }

    /// Tries a script on a table. Gives what it would have reported, and takes that back.
    pub(super) fn trial(
        &mut self,
        form: Form,
        script: &NamedScript,
        table: TableId,
        record: RecordEnv,
    ) -> (Option<Routine>, Vec<Diagnostic>) {
        let (reported, shapes) = (self.reader.sink.mark(), self.usage.graph.mark());
        let noted = self.reader.sink.notebook.mark();
        let routine = self.standing_alone(form, script, table, record).ok();
        let diagnostics = self.reader.sink.take_since(reported);
        if diagnostics.iter().any(Diagnostic::is_error) {
            self.usage.graph.forget_since(shapes);
            self.reader.sink.notebook.forget_since(noted);
            return (None, diagnostics);
        }
        (routine, diagnostics)
    }

    /// The tables that a script may be meant for.
    pub(super) fn tables_for(&self, script: &NamedScript) -> Vec<TableId> {
        let of_kind = |kind| self.schema.table_ids().filter(move |&table| self.schema[table].kind == kind);
        let all = || {
            [TableKind::State, TableKind::Global, TableKind::Content].into_iter().flat_map(of_kind).collect()
        };
        script.scope.map_or_else(all, |pinned| vec![pinned])
    }

    /// Reports what is wrong with a script on the table where least is.
    pub(super) fn check_on_best_table(&mut self, form: Form, script: &NamedScript) {
        let record = RecordEnv { is_local: form != Form::Effect, ..RecordEnv::default() };
        let mut best: Option<(usize, Vec<Diagnostic>, TableId)> = None;
        for table in self.tables_for(script) {
            let (_, diagnostics) = self.trial(form, script, table, record.clone());
            // A word that belongs to another table says that this is the wrong one.
            let badness = diagnostics
                .iter()
                .filter(|it| it.is_error())
                .map(|it| if it.code == Code::WrongScope { 3 } else { 2 })
                .sum();
            if best.as_ref().is_none_or(|best| badness < best.0) {
                best = Some((badness, diagnostics, table));
            }
            if badness == 0 {
                break;
            }
        }
        // A trial that fails leaves no notes, and an editor needs them most where there is a mistake.
        if let Some(&(1.., _, table)) = best.as_ref().filter(|_| self.reader.sink.notebook.is_open()) {
            let (reported, shapes) = (self.reader.sink.mark(), self.usage.graph.mark());
            drop(self.standing_alone(form, script, table, record));
            self.reader.sink.take_since(reported);
            self.usage.graph.forget_since(shapes);
        }
        best.into_iter().flat_map(|best| best.1).for_each(|diagnostic| self.reader.sink.push(diagnostic));
    }

    /// Checks the scripts that nothing has called. One that such a script mentions is left for it to call.
    pub(super) fn check_uncalled(&mut self) {
        let library = self.library;
        let all = || {
            Form::ALL
                .into_iter()
                .flat_map(|form| library.scripts(form).values().flatten().map(move |script| (form, script)))
        };
        let is_called = |checker: &Self, form, script: &NamedScript| {
            checker.usage.called.contains(&(form, script.key.text.clone()))
        };
        let (mut mentioned, mut out_of_reach) = (NameSet::default(), NameSet::default());
        for (form, script) in all() {
            if !is_called(self, form, script) {
                let names = if script.parameters.is_empty() { &mut mentioned } else { &mut out_of_reach };
                self.reader.each_word(&script.body, &mut |word| {
                    names.extend(word.split(['.', '(', ')', '|']).map(Name::new))
                });
            }
        }
        for leave_mentioned in [true, false] {
            for (form, script) in all().filter(|(_, script)| script.parameters.is_empty() && !script.is_local)
            {
                let left = out_of_reach.contains(&script.key.text)
                    || leave_mentioned && mentioned.contains(&script.key.text);
                if !left && !is_called(self, form, script) {
                    self.check_on_best_table(form, script);
                    self.usage.called.insert((form, script.key.text.clone()));
                }
            }
        }
        all().filter(|(_, script)| !script.is_local).for_each(|(form, script)| self.check_name(form, script));
    }

    /// A script may not take a built-in word, or a keyword of a table that it can run on.
    fn check_name(&mut self, form: Form, script: &NamedScript) {
        let (name, keywords) = (&script.key, &self.library.keywords);
        if built_in(&name.text).is_some_and(|(_, claim)| claim != Claim::Yields) {
            report_taken(self.reader, name, &name.text, None);
            return;
        }
        for table in self.tables_for(script) {
            let Some(taken) =
                keywords.generated(table, &name.text).filter(|taken| taken.claim != Claim::Yields)
            else {
                continue;
            };
            let surely = script.scope.is_some() || taken.owner.0 != name.text;
            let is_table = self.schema[table].kind.is_shared_state();
            if surely
                || is_table
                    && script.parameters.is_empty()
                    && self.trial(form, script, table, RecordEnv::default()).0.is_some()
            {
                report_taken(self.reader, name, &name.text, Some(taken.owner.clone()));
                return;
            }
        }
    }
}
