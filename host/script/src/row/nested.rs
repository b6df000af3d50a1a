//! Reads from inside several rows, as a widget in a list does. Nothing here can change the state.

use std::cmp::Reverse;

use bsm_content::TableId;
use bsm_content::ir::{Actor, Condition, Listing, Path, Phrase, Scalar, Script, Value, Wording};
use bsm_core::Fixed;
use bsm_world::{Datum, Row, World};

use super::members::each_member;
use super::{Flow, Line, Machine, Trace};
use crate::Runner;

/// Each answer is one evaluation. One that is stopped is empty, and leaves its error in the journal.
pub struct Nested<'a> {
    pub runner: &'a mut Runner,
    pub world: &'a World,
    pub actor: &'a Actor,
    /// From `root` to `this`. With none, `global`.
    pub scopes: &'a [(TableId, Row)],
}

impl Nested<'_> {
    pub fn holds(&mut self, script: &Script<Condition>) -> bool {
        self.evaluate(script, None, |machine, world| machine.holds(world, &script.body))
    }

    pub fn number(&mut self, script: &Script<Scalar>) -> Fixed {
        self.evaluate(script, None, |machine, world| machine.number(world, &script.body))
    }

    pub fn datum(&mut self, script: &Script<Value>) -> Datum {
        self.evaluate(script, None, |machine, world| machine.datum(world, &script.body))
    }

    pub fn row(&mut self, script: &Script<Path>) -> Option<Row> {
        self.evaluate(script, None, |machine, world| Ok(machine.row(world, &script.body)))
    }

    /// The first `max` members in order, and how many there are in all.
    pub fn list(&mut self, script: &Script<Listing>) -> (Vec<Row>, usize) {
        let Listing { owner, members, order_by, max } = &script.body;
        let mut scored = self.evaluate(script, None, |machine, world| {
            let mut scored = Vec::new();
            each_member(world, members, machine.row(world, owner), |row| {
                machine.visit(script.span)?;
                machine.within(members.table, row, |machine| {
                    if machine.admits(world, members, row)? {
                        let score = order_by.as_ref().map(|by| machine.number(world, by)).transpose()?;
                        scored.push((Reverse(score.unwrap_or_default()), row));
                    }
                    Ok(true)
                })
            })?;
            Ok(scored)
        });
        let total = scored.len();
        if total > *max {
            scored.select_nth_unstable(*max);
            scored.truncate(*max);
        }
        scored.sort_unstable();
        (scored.into_iter().map(|(_, row)| row).collect(), total)
    }

    pub fn say(&mut self, phrase: &Phrase, language: &str) -> String {
        self.speak(|machine, world| machine.say(world, phrase, language))
    }

    pub fn say_text(&mut self, text: &Wording, language: &str) -> String {
        self.speak(|machine, world| machine.say_text(world, text, language))
    }

    /// What a row is called.
    pub fn say_row(&mut self, table: TableId, row: Row, language: &str) -> String {
        self.speak(|machine, world| machine.say_row(world, table, row, language))
    }

    /// The steps that lead to a number.
    pub fn explain(&mut self, script: &Script<Value>, language: &str) -> Vec<Line> {
        let mut trace = Trace::new(language);
        self.evaluate(script, Some(&mut trace), |machine, world| machine.datum(world, &script.body));
        trace.lines
    }

    fn speak(&mut self, walk: impl FnOnce(&mut Machine, &World) -> Flow<String>) -> String {
        self.evaluate(
            &Script { body: (), scope: TableId::GLOBAL, span: self.actor.span, weight: 1 },
            None,
            walk,
        )
    }

    fn evaluate<S, T: Default>(
        &mut self,
        script: &Script<S>,
        trace: Option<&mut Trace>,
        walk: impl FnOnce(&mut Machine, &World) -> Flow<T>,
    ) -> T {
        let (world, (&(table, row), inner)) =
            (self.world, self.scopes.split_first().unwrap_or((&(TableId::GLOBAL, 0), &[])));
        let mut run = self.runner.start_last(world, self.actor, table, row);
        let mut machine = self.runner.machine(&mut run);
        machine.trace = trace;
        let walk = |machine: &mut Machine| machine.inside(inner, |machine| walk(machine, world));
        machine.evaluate(world, script, walk).unwrap_or_default()
    }
}

impl Machine<'_> {
    fn inside<T>(&mut self, scopes: &[(TableId, Row)], walk: impl FnOnce(&mut Self) -> T) -> T {
        match scopes {
            [] => walk(self),
            [(table, row), inner @ ..] => self.within(*table, *row, |machine| machine.inside(inner, walk)),
        }
    }
}
