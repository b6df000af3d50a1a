//! Each part of the contract, on all items. How many there are is up to timings.rs.

use crate::game::*;

fn with_forerunners() -> (Rows<Item>, Vec<Item>) {
    let all = Item::all();
    let forerunners = all.iter().map(|item| Item::from_slot(item.slot() / 2)).collect();
    (all, forerunners)
}

pub fn numbers() {
    Item::all().set_worth(&Item::all().worth());
}

pub fn texts() {
    let names: Vec<String> =
        Item::all().name().iter().map(|name| format!("Item {}", name.len() % 2)).collect();
    Item::all().set_name(&names);
}

pub fn links_and_reverses() {
    let (all, forerunners) = with_forerunners();
    all.set_parent(&forerunners.into_iter().map(Some).collect::<Vec<_>>());
    all.child();
    all.set_parent(&vec![None; all.parent().len()]);
}

pub fn sets() {
    let (all, forerunners) = with_forerunners();
    all.add_friend(&forerunners);
    all.friend();
    all.clear_friend();
}

pub fn values_per_key() {
    let (all, first) = (Item::all(), Item::from_slot(0));
    all.set_opinion(first, &vec![Fixed::ONE; all.len()]);
    all.opinion(first);
    all.clear_opinion();
}

pub fn stats() {
    Item::all().skill();
}

pub fn draws() {
    Item::all().draws(0);
}

pub fn scripts() {
    let all = Item::all();
    all.is_dear();
    all.price();
    all.raise_worth();
}

pub fn events() {
    Item::all().trigger_windfall(3);
}

pub fn create_and_destroy() {
    Item::create_many(Item::all().len() as u32).destroy();
}
