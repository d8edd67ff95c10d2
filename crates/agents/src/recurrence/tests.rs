use proptest::{prelude::*, sample, test_runner::RngSeed};

use super::*;

/// Changes of an hour, of half an hour, at midnight, before midnight and of two hours; an odd offset; and none.
const ZONES: [&str; 8] = [
    "America/New_York",
    "Europe/London",
    "Australia/Lord_Howe",
    "America/Santiago",
    "America/Nuuk",
    "Antarctica/Troll",
    "Pacific/Chatham",
    "Asia/Kathmandu",
];

fn seconds(time: &str) -> u64 {
    time.parse::<Timestamp>().unwrap().as_second() as u64
}

fn daily(hour: i8, minute: i8) -> Recurrence {
    Recurrence { hour: Some(hour), minute, days: Days::OfWeek((0..=6).collect()) }
}

/// Watches a clock on the wall minute by minute, and asks the zone for nothing but what that shows.
fn oracle(rule: &Recurrence, now: u64, zone: &TimeZone) -> Option<u64> {
    let shows = |time: u64| zone.to_datetime(Timestamp::from_second(time as i64).unwrap());
    let is_wanted = |local: DateTime| {
        let on_day = || match &rule.days {
            Days::Once(date) => local.date() == *date,
            Days::OfWeek(days) => days.contains(&(local.weekday().to_sunday_zero_offset() as u8)),
        };
        local.minute() == rule.minute && rule.hour.is_none_or(|hour| hour == local.hour()) && on_day()
    };
    let start = (now / 60 - 240) * 60;
    let (mut latest, mut owed) = (shows(start), false);
    for time in (start + 60..now + 9 * 86_400).step_by(60) {
        let local = shows(time);
        if local <= latest {
            continue;
        }
        // Whatever the hands have passed is owed, and is paid when they next show its minute.
        while latest < local {
            latest += jiff::SignedDuration::from_mins(1);
            owed |= is_wanted(latest);
        }
        if local.minute() == rule.minute && std::mem::take(&mut owed) && time > now {
            return Some(time);
        }
    }
    None
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn the_next_run_is_the_one_that_a_watched_clock_gives(
        zone in sample::select(&ZONES[..]),
        change in 0..6_usize,
        before_change in prop_oneof![-7200..14_400_i64, -86_400..3 * 86_400_i64],
        hour in proptest::option::weighted(0.8, sample::select(&[0_i8, 1, 1, 2, 2, 2, 3, 12, 23][..])),
        minute in sample::select(&[0_i8, 15, 29, 30, 45, 59][..]),
        weekdays in prop_oneof![Just(vec![0, 1, 2, 3, 4, 5, 6]), sample::subsequence(vec![0_u8, 1, 2, 3, 4, 5, 6], 1..6)],
        once_in_days in proptest::option::weighted(0.2, -1..3_i64),
    ) {
        let zone = TimeZone::get(zone).unwrap();
        let from: Timestamp = "2027-01-01T00:00Z".parse().unwrap();
        let change = zone.following(from).nth(change).map_or(from, |change| change.timestamp());
        let now = (change.as_second() - before_change) as u64;
        let once = once_in_days.map(|days| Days::Once(local_date(now, &zone).unwrap() + days.days()));
        let rule = Recurrence { hour, minute, days: once.unwrap_or(Days::OfWeek(weekdays)) };
        prop_assert_eq!(rule.next_after(now, &zone), oracle(&rule, now, &zone));
    }
}

#[test]
fn a_skipped_time_is_an_hour_later_and_a_repeated_one_is_the_first() {
    for (zone, rule, now, next) in [
        ("America/New_York", daily(2, 30), "2027-03-14T00:00Z", "2027-03-14T07:30Z"),
        ("America/New_York", daily(1, 30), "2027-11-07T00:00Z", "2027-11-07T05:30Z"),
        ("America/New_York", daily(1, 30), "2027-11-07T06:00Z", "2027-11-08T06:30Z"),
        ("Australia/Lord_Howe", daily(2, 15), "2027-10-03T00:00+10:30", "2027-10-03T03:15+11:00"),
        ("Australia/Lord_Howe", daily(1, 45), "2027-04-04T01:50+11:00", "2027-04-05T01:45+10:30"),
    ] {
        assert_eq!(rule.next_after(seconds(now), &TimeZone::get(zone).unwrap()), Some(seconds(next)), "{zone} {now}");
    }
}

#[test]
fn a_day_is_as_long_as_the_clock_makes_it() {
    let (zone, noon) = (TimeZone::get("America/New_York").unwrap(), seconds("2027-03-14T12:00-04:00"));
    assert_eq!(day_around(noon, &zone), seconds("2027-03-14T00:00-05:00")..seconds("2027-03-15T00:00-04:00"));
    assert_eq!(local_time(noon, &zone), "Sunday 2027-03-14 12:00 -04:00");
}
