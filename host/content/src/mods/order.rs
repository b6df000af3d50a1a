//! The order that mods load in.

use super::Manifest;
use crate::diagnostic::{Checked, Reported};
use crate::read::{Reader, Word};
use crate::{Code, Diagnostic, NameMap};

/// Positions in `manifests`: always the first mod whose `requires` and `after` have all loaded.
pub(super) fn load_order(reader: &mut Reader, manifests: &[&Manifest]) -> Checked<Vec<usize>> {
    let by_id = index(reader, manifests)?;
    let waits_for = |index: usize| {
        let manifest = manifests[index];
        let named = manifest.requires.iter().map(|(id, _)| id).chain(&manifest.after);
        // The game is first whatever it says.
        named.filter(move |_| index > 0).filter_map(|id| Some((id, *by_id.get(&id.text)?)))
    };
    let (mut order, mut loaded) = (Vec::new(), vec![false; manifests.len()]);
    while let Some(first) = loaded.iter().position(|loaded| !loaded) {
        let blocker = |index| waits_for(index).find(|&(_, other)| !loaded[other]);
        let Some(ready) = (first..manifests.len()).find(|&index| !loaded[index] && blocker(index).is_none())
        else {
            return Err(report_cycle(reader, manifests, first, blocker));
        };
        loaded[ready] = true;
        order.push(ready);
    }
    Ok(order)
}

/// Every mod that is left waits for another, so following them must come round.
fn report_cycle<'a>(
    reader: &mut Reader,
    manifests: &[&Manifest],
    start: usize,
    blocker: impl Fn(usize) -> Option<(&'a Word, usize)>,
) -> Reported {
    let (mut trail, mut at): (Vec<(usize, &Word)>, _) = (Vec::new(), start);
    while let Some((word, next)) = blocker(at).filter(|_| trail.iter().all(|it| it.0 != at)) {
        trail.push((at, word));
        at = next;
    }
    let cycle = &trail[trail.iter().position(|it| it.0 == at).unwrap_or(0)..];
    let names: Vec<String> =
        cycle.iter().map(|(index, word)| format!("{} waits for {word}", manifests[*index].id)).collect();
    let diagnostic = Diagnostic::new(
        Code::Dependency,
        cycle[0].1.span,
        format!("no order fits: {}", names.join(", and ")),
    );
    reader.report(cycle[1..].iter().fold(diagnostic, |it, (_, word)| it.with(word.span, "this waits too")))
}

/// Finds each mod by id, and checks what they ask of each other.
fn index(reader: &mut Reader, manifests: &[&Manifest]) -> Checked<NameMap<usize>> {
    let (mut by_id, mut outcome) = (NameMap::default(), Ok(()));
    let mut refuse = |diagnostic| outcome = Err(reader.report(diagnostic));
    for (index, Manifest { id, .. }) in manifests.iter().enumerate() {
        if let Some(first) = by_id.insert(id.text.clone(), index) {
            let message = format!("two mods have the id {id}, or one was given twice");
            refuse(
                Diagnostic::new(Code::Dependency, id.span, message)
                    .with(manifests[first].id.span, "the other one"),
            );
        }
    }
    for Manifest { id, requires, incompatible, .. } in manifests {
        let find = |other: &Word| by_id.get(&other.text).map(|&index| manifests[index]);
        for (other, wanted) in requires {
            match find(other) {
                None => refuse(Diagnostic::new(
                    Code::Dependency,
                    other.span,
                    format!("{id} requires {other} {wanted}, which is not loaded"),
                )),
                Some(found) if !wanted.matches(&found.version) => {
                    let message =
                        format!("{id} requires {other} {wanted}, but its version is {}", found.version);
                    refuse(
                        Diagnostic::new(Code::Dependency, other.span, message)
                            .with(found.id.span, "this mod"),
                    );
                }
                Some(_) => {}
            }
        }
        for (other, found) in incompatible.iter().filter_map(|other| Some((other, find(other)?))) {
            let message = format!("{id} is incompatible with {other}");
            refuse(Diagnostic::new(Code::Dependency, other.span, message).with(found.id.span, "this mod"));
        }
    }
    outcome.map(|()| by_id)
}
