//! The events that wait for the player, and the orders that wait for the step.

use bsm::content::Name;
use bsm::content::ir::{RowName, WrittenOrder, WrittenOrderKind};
use bsm::interface::Interface;
use bsm::{OpenEvent, Order};
use serde::Serialize;

use super::wording::{Line, lines};

/// The rest come up as these are answered.
const MAX_SHOWN: usize = 3;

#[derive(Serialize)]
pub struct Event {
    title: String,
    desc: Option<String>,
    due: String,
    options: Vec<Choice>,
}

#[derive(Serialize)]
struct Choice {
    name: Name,
    text: String,
    effect: Vec<Line>,
    /// An answer goes to the oldest event that offers its option, so a later one has to wait its turn.
    enabled: bool,
}

/// Without those that an order in `unforeseen` will answer.
pub fn open(interface: &mut Interface, unforeseen: &[Order]) -> Vec<Event> {
    let own = interface.own_row().map(|(table, row)| RowName::Slot(table, row));
    let mut open = own.and_then(|own| interface.view().open_events(own).ok()).unwrap_or_default();
    let offers = |event: &OpenEvent, name: &Name| event.options.iter().any(|option| option.name == *name);
    for answer in unforeseen.iter().filter_map(answer_in) {
        open.iter().position(|event| offers(event, answer)).map(|answered| open.remove(answered));
    }
    let event = |(at, event): (usize, &OpenEvent)| {
        let choice = |option: &bsm::OpenOption| Choice {
            name: option.name.clone(),
            text: option.text.clone(),
            effect: lines(interface, &option.effect),
            enabled: !open[..at].iter().any(|older| offers(older, &option.name)),
        };
        Event {
            options: event.options.iter().map(choice).collect(),
            title: event.title.clone().unwrap_or_else(|| interface.caption(&event.key)),
            desc: event.desc.clone(),
            due: interface.content().settings.calendar.civil(event.due).to_string(),
        }
    };
    open.iter().take(MAX_SHOWN).enumerate().map(event).collect()
}

/// Empty for a change of control, which the page shows by itself.
pub fn order_title(interface: &mut Interface, order: &Order) -> String {
    let [title, _] = interface.describe(order);
    title.or_else(|| answer_in(order).map(|option| interface.caption(option))).unwrap_or_default()
}

fn answer_in(order: &Order) -> Option<&Name> {
    if let Order::Send(WrittenOrder { kind: WrittenOrderKind::Choose(option), .. }) = order {
        Some(option)
    } else {
        None
    }
}
