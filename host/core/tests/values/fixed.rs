use bsm_core::{Fixed, NumberError};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const ONE: i128 = 100_000;

/// Values of every magnitude, and those beside the ends of the range.
fn raw() -> impl Strategy<Value = i64> {
    prop_oneof![
        8 => (any::<i64>(), 0..64_u32).prop_map(|(bits, shift)| bits >> shift),
        1 => (-40..40_i64).prop_map(|halves| halves * 50_000),
        1 => (0..3_i64, any::<bool>()).prop_map(|(gap, top)| if top { i64::MAX - gap } else { i64::MIN + gap }),
    ]
}

fn saturated(exact: i128) -> i64 {
    i64::try_from(exact).unwrap_or(if exact < 0 { i64::MIN } else { i64::MAX })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 50_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn arithmetic_agrees_with_a_wide_model(a in raw(), b in raw()) {
        let (x, y) = (Fixed::from_raw(a), Fixed::from_raw(b));
        let (a, b) = (i128::from(a), i128::from(b));
        prop_assert_eq!((x + y).raw(), saturated(a + b));
        prop_assert_eq!((x - y).raw(), saturated(a - b));
        prop_assert_eq!((x * y).raw(), saturated(a * b / ONE));
        prop_assert_eq!((x / y).raw(), if b == 0 { 0 } else { saturated(a * ONE / b) });
        prop_assert_eq!((x % y).raw(), if b == 0 { 0 } else { saturated(a % b) });
        prop_assert_eq!(x.abs().raw(), saturated(a.abs()));
        prop_assert_eq!(x.trunc().raw(), saturated(a / ONE * ONE));
        prop_assert_eq!(x.floor().raw(), saturated(a.div_euclid(ONE) * ONE));
        prop_assert_eq!(x.ceiling().raw(), saturated(-(-a).div_euclid(ONE) * ONE));
        prop_assert_eq!(x.round().raw(), saturated((a.abs() + ONE / 2) / ONE * ONE * a.signum()));
        let root = i128::from(x.sqrt().raw());
        prop_assert!(root * root <= a.max(0) * ONE && (root + 1) * (root + 1) > a.max(0) * ONE);
    }

    #[test]
    fn a_printed_number_reads_back(a in raw()) {
        let number = Fixed::from_raw(a);
        prop_assert_eq!(number.to_string().parse(), Ok(number));
    }
}

#[test]
fn literals() {
    let read = |text| Fixed::parse_literal(text).map(|it| (it.value.to_string(), it.rounded));
    for (text, shown) in [("007", "7"), ("+3", "3"), (".5", "0.5"), ("-0.250", "-0.25"), ("1.0000000", "1")] {
        assert_eq!(read(text), Ok((shown.into(), false)));
    }
    assert_eq!(read("-0.000005"), Ok(("-0.00001".into(), true)));
    assert_eq!(read("0.1234549"), Ok(("0.12345".into(), true)));
    assert_eq!(read("0.000004"), Err(NumberError::RoundsToZero));
    assert_eq!(read("92233720368547.75808"), Err(NumberError::OutOfRange));
    assert_eq!(read("99999999999999999999999999"), Err(NumberError::OutOfRange));
    for text in ["", "-", ".", "1.2.3", "1e5", "--1", "١"] {
        assert_eq!(read(text), Err(NumberError::Malformed), "{text}");
    }
}

#[test]
fn a_sum_saturates_once() {
    assert_eq!([Fixed::MAX, Fixed::MAX, -Fixed::MAX].into_iter().sum::<Fixed>(), Fixed::MAX);
}
