//! When a scheduled task runs next, and when a day begins. Times are in seconds since 1970.

use std::ops::Range;

use jiff::{
    Timestamp, ToSpan,
    civil::{Date, DateTime},
    tz::{AmbiguousOffset, TimeZone},
};
use jucode_protocol::{Error, Repeat, Result, Schedule};

/// The local times at which a task runs.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Recurrence {
    /// `None` is every hour.
    hour: Option<i8>,
    minute: i8,
    days: Days,
}

#[derive(Debug, Clone, PartialEq)]
enum Days {
    Once(Date),
    /// 0 is Sunday.
    OfWeek(Vec<u8>),
}

impl Recurrence {
    pub(crate) fn of(schedule: &Schedule) -> Result<Self> {
        let (hour, minute) =
            read_time(&schedule.time).ok_or_else(|| Error::bad_request("`time` must be HH:MM, from 00:00 to 23:59"))?;
        let days = match schedule.repeat {
            Repeat::Hourly | Repeat::Daily => Days::OfWeek((0..=6).collect()),
            Repeat::Weekdays => Days::OfWeek((1..=5).collect()),
            Repeat::Weekly if schedule.days.is_empty() || schedule.days.iter().any(|&day| day > 6) => {
                return Err(Error::bad_request("a weekly task needs `days`, from 0 (Sunday) to 6"));
            }
            Repeat::Weekly => Days::OfWeek(schedule.days.clone()),
            Repeat::Once => {
                let date = schedule.date.as_deref().and_then(read_date);
                Days::Once(date.ok_or_else(|| {
                    Error::bad_request("a task that runs once needs a `date` that exists, as YYYY-MM-DD")
                })?)
            }
        };
        Ok(Self { hour: (schedule.repeat != Repeat::Hourly).then_some(hour), minute, days })
    }

    pub(crate) fn next_after(&self, now: u64, zone: &TimeZone) -> Option<u64> {
        let first_on = |date: Date| {
            let hours = self.hour.map_or(0..=23, |hour| hour..=hour);
            hours.filter_map(|hour| instant(date.at(hour, self.minute, 0, 0), zone)).find(|&run| run > now)
        };
        match &self.days {
            Days::Once(date) => first_on(*date),
            Days::OfWeek(days) => {
                // From yesterday, whose last run a clock change may have moved into today.
                let dates = local_date(now, zone)?.yesterday().ok()?.series(1.day()).take(10);
                dates.filter(|date| days.contains(&(date.weekday().to_sunday_zero_offset() as u8))).find_map(first_on)
            }
        }
    }
}

/// A local time that a clock change skips is an hour later on the clock; one that it repeats is the first of the two.
fn instant(mut local: DateTime, zone: &TimeZone) -> Option<u64> {
    while matches!(zone.to_ambiguous_timestamp(local).offset(), AmbiguousOffset::Gap { .. }) {
        local = local.checked_add(1.hour()).ok()?;
    }
    zone.to_ambiguous_timestamp(local).earlier().ok()?.as_second().try_into().ok()
}

fn local_date(now: u64, zone: &TimeZone) -> Option<Date> {
    Some(zone.to_datetime(Timestamp::from_second(now.try_into().ok()?).ok()?).date())
}

/// From the local midnight before a time to the one after.
pub(crate) fn day_around(now: u64, zone: &TimeZone) -> Range<u64> {
    let start = |date: Date| {
        u64::try_from(zone.to_ambiguous_timestamp(date.at(0, 0, 0, 0)).compatible().ok()?.as_second()).ok()
    };
    let day = local_date(now, zone).and_then(|date| Some(start(date)?..start(date.tomorrow().ok()?)?));
    day.unwrap_or(0..u64::from(u32::MAX))
}

/// A time as people read it.
pub(crate) fn local_time(now: u64, zone: &TimeZone) -> String {
    let time = i64::try_from(now).ok().and_then(|now| Timestamp::from_second(now).ok()).unwrap_or(Timestamp::MAX);
    let (local, ahead) = (zone.to_datetime(time), zone.to_offset(time).seconds() / 60);
    let (year, month, day, weekday) = (local.year(), local.month(), local.day(), local.weekday());
    let offset = format!("{}{:02}:{:02}", if ahead < 0 { '-' } else { '+' }, ahead.abs() / 60, ahead.abs() % 60);
    format!("{weekday:?} {year}-{month:02}-{day:02} {:02}:{:02} {offset}", local.hour(), local.minute())
}

fn read_time(text: &str) -> Option<(i8, i8)> {
    let (hour, minute) = text.trim().split_once(':')?;
    Some((
        digits(hour, 1..3).filter(|&hour| hour < 24)? as i8,
        digits(minute, 2..3).filter(|&minute| minute < 60)? as i8,
    ))
}

fn read_date(text: &str) -> Option<Date> {
    let (year, rest) = text.trim().split_once('-')?;
    let (month, day) = rest.split_once('-')?;
    Date::new(digits(year, 4..5)?, digits(month, 2..3)? as i8, digits(day, 2..3)? as i8).ok()
}

fn digits(text: &str, count: Range<usize>) -> Option<i16> {
    text.parse().ok().filter(|_| count.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit()))
}

#[cfg(test)]
mod tests;
