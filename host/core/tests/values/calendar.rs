use bsm_core::Calendar::{Days365, Gregorian};
use bsm_core::{Civil, Date, DateError, Stride, TimeUnit};

#[test]
fn every_day_of_800_years_goes_there_and_back() {
    for (calendar, first_year) in [(Days365, 1), (Gregorian, 1), (Gregorian, 1601), (Gregorian, 999_200)] {
        let mut date = calendar.date(Civil { year: first_year, month: 1, day: 1 }).unwrap();
        for year in first_year..first_year + 800 {
            let leaps = calendar == Gregorian && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
            let lengths = [31, 28 + i32::from(leaps), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
            for (month, length) in (1..).zip(lengths) {
                for day in 1..=length {
                    let civil = Civil { year, month, day };
                    assert_eq!((calendar.date(civil), calendar.civil(date)), (Ok(date), civil));
                    date.0 += 1;
                }
                assert!(calendar.date(Civil { year, month, day: length + 1 }).is_err());
            }
        }
    }
}

#[test]
fn months_and_years_keep_the_day_or_take_the_last() {
    let add = |from, amount, unit| {
        Gregorian.civil(Gregorian.add(Gregorian.parse(from).unwrap(), amount, unit)).to_string()
    };
    assert_eq!(add("2024.1.31", 1, TimeUnit::Months), "2024.2.29");
    assert_eq!(add("2024.2.29", 1, TimeUnit::Years), "2025.2.28");
    assert_eq!(add("2024.3.31", -13, TimeUnit::Months), "2023.2.28");
    assert_eq!(add("5.6.7", i64::MIN, TimeUnit::Years), "1.1.1");
    for unit in [TimeUnit::Days, TimeUnit::Months, TimeUnit::Years] {
        assert_eq!(Gregorian.add(Date(9), i64::MAX, unit), Date::NEVER);
    }
}

#[test]
fn an_age_rises_on_the_birthday() {
    let age =
        |born, on| Gregorian.years_between(Gregorian.parse(born).unwrap(), Gregorian.parse(on).unwrap());
    assert_eq!([age("2000.5.2", "2010.5.1"), age("2000.5.2", "2010.5.2")], [9, 10]);
    assert_eq!([age("2000.2.29", "2001.2.28"), age("2000.2.29", "2004.2.28")], [1, 3]);
    assert_eq!(age("2010.5.2", "2000.5.2"), -10);
}

#[test]
fn the_calendar_ends() {
    for stride in [Stride::Day, Stride::Week, Stride::Month] {
        assert_eq!(Days365.step(Days365.last_day(), stride), None);
    }
    assert_eq!(Days365.parse("1000000.1.1"), Err(DateError::OutOfRange));
    assert_eq!(Days365.parse("0.1.1"), Err(DateError::OutOfRange));
    assert_eq!(Days365.parse("1.1"), Err(DateError::Malformed));
}
