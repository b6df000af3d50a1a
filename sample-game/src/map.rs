//! Draws a map of square provinces, and shares the land near each capital among the countries.

use std::collections::VecDeque;

use crate::game::*;

/// How many borders from its capital a country reaches at the start. The rest is wild.
const FIRST_REACH: usize = 3;
/// The chance that a province has the terrain of the one to its west or north, which makes regions.
const SAME_TERRAIN: Fixed = fixed!(45);

/// Each use of chance has its own draw.
enum Roll {
    Region,
    Neighbor,
    Terrain,
    Population,
    NameStart,
    NameEnd,
    Capital,
}

/// A square's number, counted in reading order.
type Place = usize;

struct Map {
    width: usize,
    height: usize,
    /// By place.
    provinces: Rows<Province>,
}

pub fn world_generation() {
    let [width, height] = [GLOBAL.map_width(), GLOBAL.map_height()].map(|side| side.to_int().max(1) as usize);
    let map = Map { width, height, provinces: Province::create_many(width.saturating_mul(height) as u32) };
    map.lay_out();
    map.shape_land();
    map.name_provinces();

    let free_towns = Country::create_many(GLOBAL.free_towns().to_int().max(0) as u32);
    free_towns.set_name(&vec!["free_town".into(); free_towns.len()]);
    map.share_out(&Country::all());

    for good in Good::all().iter() {
        GLOBAL.set_price(good, good.base_price());
    }
}

impl Map {
    fn places(&self) -> std::ops::Range<Place> {
        0..self.width * self.height
    }

    fn roll(&self, roll: Roll) -> Vec<Draw> {
        self.provinces.draws(roll as u32)
    }

    /// The neighbors to the west and the north.
    fn before(&self, place: Place) -> impl Iterator<Item = Place> + Clone {
        let west = (!place.is_multiple_of(self.width)).then(|| place - 1);
        west.into_iter().chain(place.checked_sub(self.width))
    }

    /// The places that lie `FIRST_REACH` borders from this one, or fewer.
    fn within_reach(&self, place: Place) -> impl Iterator<Item = Place> {
        let around =
            |middle: usize, reach, end: usize| middle.saturating_sub(reach)..end.min(middle + reach + 1);
        let (x, y) = (place % self.width, place / self.width);
        around(y, FIRST_REACH, self.height).flat_map(move |line| {
            around(x, FIRST_REACH - y.abs_diff(line), self.width)
                .map(move |column| line * self.width + column)
        })
    }

    fn lay_out(&self) {
        let (x, y): (Vec<_>, Vec<_>) =
            self.places().map(|place| ((place % self.width) as i64, (place / self.width) as i64)).unzip();
        self.provinces.set_x(&x);
        self.provinces.set_y(&y);

        let at: Vec<Province> = self.provinces.iter().collect();
        let borders = self.places().flat_map(|place| self.before(place).map(move |other| (place, other)));
        let (later, earlier): (Vec<_>, Vec<_>) = borders.map(|(place, other)| (at[place], at[other])).unzip();
        Rows::from_iter(later.iter().copied()).add_neighbor(&earlier);
        Rows::from_iter(earlier).add_neighbor(&later);
    }

    fn shape_land(&self) {
        let terrains = Terrain::all();
        let (frequency, room) = (terrains.frequency(), terrains.room());
        let [region, neighbor, terrain] =
            [Roll::Region, Roll::Neighbor, Roll::Terrain].map(|it| self.roll(it));
        // By place: a position in `terrains`.
        let mut kinds: Vec<Option<usize>> = Vec::new();
        for place in self.places() {
            kinds.push(match one_of(self.before(place), neighbor[place]) {
                Some(other) if region[place].chance(SAME_TERRAIN) => kinds[other],
                _ => terrain[place].pick(frequency.iter().copied()),
            });
        }
        let terrains: Vec<Terrain> = terrains.iter().collect();
        self.provinces.set_land(&kinds.iter().map(|&kind| Some(terrains[kind?])).collect::<Vec<_>>());

        let people = kinds.iter().zip(self.roll(Roll::Population)).map(|(kind, draw)| {
            kind.map_or(Fixed::ZERO, |kind| room[kind]) * draw.between(fixed!(0.4), fixed!(0.9), fixed!(0.01))
        });
        self.provinces.set_population(&people.collect::<Vec<_>>());
    }

    fn name_provinces(&self) {
        const STARTS: [&str; 14] = [
            "Ald", "Bel", "Cor", "Dun", "Esk", "Fal", "Gar", "Hol", "Ives", "Kel", "Lyn", "Mor", "Nor", "Os",
        ];
        const ENDS: [&str; 12] =
            ["bury", "dale", "fell", "ford", "ham", "holt", "mark", "mere", "stead", "ton", "vik", "wold"];
        let part = |parts: &[&'static str], draw| one_of(parts.iter().copied(), draw).unwrap_or_default();
        let draws = self.roll(Roll::NameStart).into_iter().zip(self.roll(Roll::NameEnd));
        let names = draws.map(|(start, end)| [part(&STARTS, start), part(&ENDS, end)].concat());
        self.provinces.set_name(&names.collect::<Vec<_>>());
    }

    /// Gives each country a capital out of the others' reach, and then lets all spread at the same pace.
    fn share_out(&self, countries: &Rows<Country>) {
        let at: Vec<Province> = self.provinces.iter().collect();
        let (mut crowded, mut frontier) = (vec![false; at.len()], VecDeque::new());
        for (country, draw) in countries.iter().zip(countries.draws(Roll::Capital as u32)) {
            let wish = draw.below(at.len() as u64) as Place;
            let Some(site) = (wish..at.len()).chain(0..wish).find(|&place| !crowded[place]) else { break };
            self.within_reach(site).for_each(|place| crowded[place] = true);
            country.set_capital(at[site]);
            frontier.push_back((at[site], country, 0));
        }
        while let Some((province, country, distance)) = frontier.pop_front() {
            if province.owner().is_none() {
                province.set_owner(country);
                if distance < FIRST_REACH {
                    frontier.extend(province.neighbor().iter().map(|next| (next, country, distance + 1)));
                }
            }
        }
    }
}

fn one_of<T>(mut choices: impl Iterator<Item = T> + Clone, draw: Draw) -> Option<T> {
    choices.nth(draw.below(choices.clone().count() as u64) as usize)
}
