//! Spreads the plague across borders, and lets it burn out.

bsm_guest::bindings!("../../sample-game");

use game::*;

const MONTHLY_RECOVERY: Fixed = fixed!(0.2);

fn contagion() {
    let provinces = Province::all();
    let sick = provinces.those(provinces.infection().into_iter().map(|level| level > Fixed::ZERO));

    // Each sick province exposes each of its neighbors, so one may be here several times.
    let mut exposed = sick.neighbor().members().to_vec();
    exposed.sort();
    let (at_risk, contacts): (Vec<Province>, Vec<Fixed>) =
        exposed.chunk_by(Province::eq).map(|same| (same[0], Fixed::from(same.len() as i32))).unzip();
    let at_risk = Rows::from_iter(at_risk);
    let chances = at_risk.susceptibility().into_iter().zip(contacts).map(|(each, count)| each * count);
    let caught = at_risk.those(chances.zip(at_risk.draws(0)).map(|(percent, draw)| draw.chance(percent)));

    let recovered: Vec<Fixed> = sick.infection().into_iter().map(|level| level - MONTHLY_RECOVERY).collect();
    sick.set_infection(&recovered);
    caught.catch_plague();
}
