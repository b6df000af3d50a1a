//! `before` and `after`, which let a mod's action or system run between two others.

use super::Checker;
use crate::editing::Meaning;
use crate::mods::Kind;
use crate::read::{Entries, Term, Word};
use crate::{Code, NameMap};

/// What one action or system says of its place.
#[derive(Default)]
pub(super) struct Placement {
    before: Vec<Word>,
    after: Vec<Word>,
}

impl Checker<'_> {
    /// Each takes one name, or a list.
    pub(super) fn placement(&mut self, entries: &mut Entries) -> Placement {
        let [before, after] =
            ["before", "after"].map(|name| match self.reader.take(entries, name).map(|entry| entry.value) {
                Some(Term::Word(word)) => vec![word],
                Some(list) => self.reader.words(&list),
                None => Vec::new(),
            });
        Placement { before, after }
    }

    /// Keeps the given order, except that whatever must come before an item moves up to just before it.
    /// `names` gives each name's position.
    pub(super) fn place<T>(
        &mut self,
        what: &str,
        names: &NameMap<usize>,
        items: Vec<(T, Placement)>,
    ) -> Vec<T> {
        let mut waits_for: Vec<Vec<(usize, &Word)>> = vec![Vec::new(); items.len()];
        for (index, (_, Placement { before, after })) in items.iter().enumerate() {
            for (word, is_before) in
                before.iter().map(|word| (word, true)).chain(after.iter().map(|word| (word, false)))
            {
                if what == "action" {
                    self.note(word, || Meaning::Record(Kind::Action, word.text.clone()));
                }
                match names.get(&word.text) {
                    Some(&other) if is_before => waits_for[other].push((index, word)),
                    Some(&other) => waits_for[index].push((other, word)),
                    None => drop(self.reader.unknown(
                        Code::UnknownRecord,
                        word,
                        format!("there is no {what} {word}"),
                        names.keys(),
                    )),
                }
            }
        }
        waits_for.iter_mut().for_each(|earlier| earlier.sort_by_key(|it| std::cmp::Reverse(it.0)));
        let (mut order, mut entered, mut placed) =
            (Vec::new(), vec![false; items.len()], vec![false; items.len()]);
        let mut stack: Vec<usize> = (0..items.len()).rev().collect();
        while let Some(&index) = stack.last() {
            entered[index] = true;
            match waits_for[index].pop() {
                Some((earlier, _)) if placed[earlier] => {}
                Some((earlier, word)) if entered[earlier] => {
                    _ = self.fail::<()>(Code::Cycle, word.span, "no order fits these `before` and `after`")
                }
                Some((earlier, _)) => stack.push(earlier),
                None => {
                    order.extend(stack.pop().filter(|&index| !std::mem::replace(&mut placed[index], true)))
                }
            }
        }
        let mut items: Vec<Option<T>> = items.into_iter().map(|(item, _)| Some(item)).collect();
        order.into_iter().filter_map(|index| items[index].take()).collect()
    }
}
