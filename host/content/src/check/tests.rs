//! The records of `tests/`.

use super::rules::actor;
use super::{Checker, RecordEnv};
use crate::declare::find_table;
use crate::diagnostic::Checked;
use crate::ir::{ActorKind, ContentTest, Node, Rows, TestStep};
use crate::read::Entry;
use crate::{Code, KeyId, TableId};

/// Steps in one `steps` entry.
const MAX_STEPS: u64 = 10_000_000;

const STEPS: [&str; 7] = ["do", "expect", "expect_errors", "steps", "command", "choose", "player"];

impl Checker<'_> {
    pub(super) fn content_test(&mut self, record: &Entry) -> Checked<ContentTest> {
        let actor = actor(ActorKind::Test, &record.key);
        self.in_record(RecordEnv { actor: Some(actor.clone()), ..RecordEnv::default() }, |checker| {
            let mut entries = checker.reader.open(record)?;
            let seed = checker
                .reader
                .take(&mut entries, "seed")
                .map_or(Ok(0), |it| checker.reader.whole(&it.value, 0..=u64::MAX));
            let start_date = checker.reader.take(&mut entries, "start_date").map_or(
                Ok(checker.settings.start_date),
                |it| {
                    checker
                        .reader
                        .word(&it.value)
                        .and_then(|word| checker.reader.date(word, checker.settings.calendar))
                },
            );
            let world = checker
                .reader
                .take(&mut entries, "world")
                .map(|it| checker.reader.choice(&it.value, &[("game", ())]));
            let setup = checker
                .reader
                .take(&mut entries, "setup")
                .map(|it| checker.test_setup(&it, world.is_some()))
                .transpose();
            let written: Vec<Entry> =
                entries.rest.iter().filter(|it| STEPS.contains(&it.key.text.as_str())).cloned().collect();
            STEPS.iter().for_each(|name| drop(entries.take_all(name)));
            let may_be_misspelt = !entries.rest.is_empty();
            checker.reader.close(entries, "a test");
            if !may_be_misspelt && !written.iter().any(|it| it.key.text.starts_with("expect")) {
                return checker.fail(
                    Code::EmptyTest,
                    record.key.span,
                    format!("the test {} expects nothing, so it can't fail", record.key),
                );
            }
            let setup = setup?.unwrap_or_default();
            let script = written
                .iter()
                .flat_map(|entry| checker.test_step(entry).map(|kind| Node { kind, span: entry.span }))
                .collect();
            Ok(ContentTest {
                actor: actor.clone(),
                seed: seed?,
                start_date: start_date?,
                from_game: world.is_some(),
                setup,
                script,
            })
        })
    }

    fn test_step(&mut self, entry: &Entry) -> Checked<TestStep> {
        self.reader.assignment(entry)?;
        let (span, value) = (entry.key.span, &entry.value);
        Ok(match entry.key.text.as_str() {
            "do" => TestStep::Do(self.script(TableId::GLOBAL, span, |checker| checker.block_of(value))?),
            "expect" => {
                TestStep::Expect(self.script(TableId::GLOBAL, span, |checker| checker.condition(value))?)
            }
            "expect_errors" => TestStep::ExpectErrors(self.reader.whole(value, 0..=u64::MAX)?),
            "steps" => TestStep::Steps(self.reader.whole(value, 0..=MAX_STEPS)?),
            "player" => TestStep::Player(self.reader.word(value).and_then(|word| self.row_name(word, None))?),
            name => TestStep::Order(self.order(entry, name == "choose")?),
        })
    }

    /// `{ country = { a = { gold = 5 } } global = { tension = 1 } }`.
    fn test_setup(&mut self, setup: &Entry, over_game: bool) -> Checked<Vec<Rows>> {
        self.record.test_keys.clear();
        let mut tables = Vec::new();
        // Every key first, since a link may point at a later row.
        for entry in self.reader.open(setup)?.rest {
            let Ok(table) = self
                .reader
                .assignment(&entry)
                .and_then(|()| find_table(self.reader, self.schema, &entry.key, true))
            else {
                continue;
            };
            if !self.schema[table].kind.is_shared_state() {
                _ = self.fail::<()>(
                    Code::ReadOnly,
                    entry.key.span,
                    format!("{} is content, so a test can't set it up", entry.key),
                );
                continue;
            }
            let records = if table == TableId::GLOBAL {
                vec![entry.clone()]
            } else {
                self.reader.open(&entry).map(|it| it.rest).unwrap_or_default()
            };
            let keyed = self.each_once(&records, |checker, record| {
                let fresh = KeyId((checker.schema[table].keys.len() + checker.record.test_keys.len()) as u32);
                let key = checker.known_key(table, &record.key).unwrap_or(fresh);
                checker.record.test_keys.insert((table, record.key.text.clone()), key);
                Ok((key, record.clone()))
            });
            tables.push((table, entry.key.span, keyed));
        }
        let mut cells = 0;
        let rows = tables.into_iter().map(|(table, span, keyed)| {
            let mut rows = Rows { table, keys: Vec::new(), cells: Vec::new() };
            for (key, record) in keyed {
                let is_new =
                    table != TableId::GLOBAL && !(over_game && key.index() < self.schema[table].keys.len());
                drop(self.row_values(&mut rows, key, &record, is_new));
            }
            self.check_size(&rows, &mut cells, span);
            rows
        });
        Ok(rows.collect())
    }
}
