//! Clears the world's one market: what all provinces make and need sets the prices, and so their earnings.

use crate::game::*;

/// The share of the way to its target that a price moves in a month.
const PRICE_SPEED: Fixed = fixed!(0.25);
/// A price stays within this factor of the good's base price.
const PRICE_RANGE: Fixed = fixed!(4);

pub fn market() {
    let provinces = Province::all();
    let mut sales = vec![Fixed::ZERO; provinces.len()];
    let mut living_costs = sales.clone();
    for good in Good::all().iter() {
        let harvest = harvest(good);
        let made: Vec<Fixed> = provinces.output(good).into_iter().map(|usual| usual * harvest).collect();
        let used = provinces.consumption(good);
        let price = settle_price(good, made.iter().copied().sum(), used.iter().copied().sum());
        for at in 0..provinces.len() {
            sales[at] += made[at] * price;
            living_costs[at] += used[at] * price;
        }
    }
    let kept = provinces.share_kept();
    let prosperity: Vec<Fixed> =
        (0..provinces.len()).map(|at| sales[at] * kept[at] / living_costs[at]).collect();
    provinces.set_sales(&sales);
    provinces.set_prosperity(&prosperity);
}

/// This month's yield, as a share of the usual.
fn harvest(good: Good) -> Fixed {
    let volatility = good.volatility();
    Fixed::ONE + good.draw(0).between(-volatility, volatility, fixed!(0.001))
}

fn settle_price(good: Good, supply: Fixed, demand: Fixed) -> Fixed {
    let scarcity = if supply == Fixed::ZERO { PRICE_RANGE } else { demand / supply };
    let target = good.base_price() * scarcity.clamp(Fixed::ONE / PRICE_RANGE, PRICE_RANGE);
    let price = GLOBAL.price(good) + (target - GLOBAL.price(good)) * PRICE_SPEED;
    GLOBAL.set_price(good, price);
    GLOBAL.set_supply(good, supply);
    GLOBAL.set_demand(good, demand);
    if supply < demand * fixed!(0.9) {
        GLOBAL.raise_on_shortage(good);
    }
    price
}
