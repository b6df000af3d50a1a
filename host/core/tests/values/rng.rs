use bsm_core::{Counter, Draw, Fixed, Stream};

/// The known answers of Random123.
#[test]
fn philox_known_answers() {
    let draw =
        |[step, row, run, number]: [u32; 4], key| Stream(key).draw(Counter { step, row, run, number }).0;
    assert_eq!(draw([0; 4], 0), 0x6627e8d5_e169c58d_bc57ac4c_9b00dbd8);
    assert_eq!(draw([u32::MAX; 4], u64::MAX), 0x408f276d_41c83b0e_a20bc7c6_6d5451fd);
    assert_eq!(
        draw([0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344], 0x299f31d0_a4093822),
        0xd16cfe09_94fdcceb_5001e420_24126ea1
    );
}

#[test]
fn the_ends_of_a_draw() {
    let (lowest, highest) = (Draw(0), Draw(u128::MAX));
    assert!(!lowest.chance(Fixed::ZERO) && highest.chance(Fixed::HUNDRED));
    assert!(lowest.chance(Fixed::from_raw(1)) && !highest.chance(Fixed::HUNDRED - Fixed::from_raw(1)));
    assert_eq!(lowest.between(2.into(), 9.into(), 3.into()), 2.into());
    assert_eq!(highest.between(2.into(), 9.into(), 3.into()), 8.into());
}

#[test]
fn picks_follow_their_weights() {
    let weights = [2, 0, -5, 1].map(Fixed::from_raw);
    let picks = [0, 1, 2].map(|bits| Draw(bits).pick(weights.into_iter()));
    assert_eq!(picks, [Some(0), Some(0), Some(3)]);
    assert_eq!(Draw(7).pick(weights[1..3].iter().copied()), None);
}
