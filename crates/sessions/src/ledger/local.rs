//! This computer's usage by day, project, channel, model and engine.

use std::{cmp::Reverse, collections::BTreeMap, ops::RangeInclusive};

use jiff::{Timestamp, civil::Date, tz::TimeZone};
use jucode_protocol::{
    ChannelUsage, DayUsage, EngineUsage, Error, LocalUsage, ModelUsage, ProjectUsage, Result, UsageLocal, UsageSum,
};
use jucode_store::{blocking, now_ms};

use super::{
    DAY_MS, Ledger, Row, add_known,
    import::{ImportedDay, is_imported, parts},
};
use crate::SessionService;

const USUAL_DAYS: u32 = 30;
const DAYS: RangeInclusive<u32> = 1..=3660;
const MAX_OFFSET_MINUTES: u32 = 24 * 60;

impl SessionService {
    /// Handles `usage_local`.
    pub async fn usage_local(&self, op: UsageLocal) -> Result<LocalUsage> {
        let (shared, window) = (self.0.clone(), Window::new(&op, now_ms())?);
        blocking(move || {
            let mut warnings = Vec::new();
            if let Err(error) = shared.ledger.catch_up(&shared.home, &mut warnings) {
                warnings.push(format!("{error}. Turns that ran without the daemon may be missing."));
            }
            let mut usage = shared.ledger.sum(&window)?;
            usage.warnings.extend(warnings);
            Ok(usage)
        })
        .await
    }
}

/// The days that were asked for, counted from 1970 on the client's clock.
struct Window {
    days: RangeInclusive<u64>,
    offset_ms: i64,
}

impl Window {
    fn new(op: &UsageLocal, now: u64) -> Result<Self> {
        let (count, offset) = (op.days.unwrap_or(USUAL_DAYS), op.tz_offset.unwrap_or(0));
        if !DAYS.contains(&count) {
            return Err(Error::bad_request(format!("usage_local: `days` is from 1 to {}", DAYS.end())));
        }
        if offset.unsigned_abs() > MAX_OFFSET_MINUTES {
            return Err(Error::bad_request("usage_local: `tz_offset` is in minutes, and at most a day"));
        }
        let offset_ms = i64::from(offset) * 60_000;
        let today = day_at(now, offset_ms);
        Ok(Self { days: today.saturating_sub(u64::from(count) - 1)..=today, offset_ms })
    }

    /// A turn counts on the day on which it ends, as it does for a budget.
    fn day_of(&self, turn: &Row) -> u64 {
        if turn.running { *self.days.end() } else { day_at(turn.ended_at, self.offset_ms) }
    }
}

fn day_at(time: u64, offset_ms: i64) -> u64 {
    time.saturating_add_signed(-offset_ms) / DAY_MS
}

fn name_of(day: u64) -> String {
    let start = Timestamp::from_millisecond((day * DAY_MS).cast_signed());
    start.map_or(Date::MAX, |start| TimeZone::UTC.to_datetime(start).date()).to_string()
}

impl Ledger {
    fn sum(&self, window: &Window) -> jucode_store::Result<LocalUsage> {
        let (mut sums, mut first_damage, mut damaged) = (Sums::default(), None, 0);
        let is_within = |turn: &Row| window.days.contains(&window.day_of(turn));
        let add = |line: jucode_store::Result<Row>| match line {
            Ok(turn) => sums.add_turn(window.day_of(&turn), turn),
            Err(error) => {
                first_damage.get_or_insert(error);
                damaged += 1;
            }
        };
        self.read(|line| !is_imported(line), is_within, add)?;
        let imported = self.imported_days()?;
        if !imported.is_empty() {
            let within = window.days.clone().filter_map(|day| Some((day, imported.get(&name_of(day))?)));
            within.for_each(|(day, counted)| sums.add_imported(day, counted));
        }
        let warning = first_damage.map(|first| format!("{first}. Lines that are kept and not counted: {damaged}."));
        Ok(LocalUsage { warnings: warning.into_iter().collect(), ..sums.finish() })
    }
}

#[derive(Default)]
struct Sums {
    totals: UsageSum,
    days: BTreeMap<u64, UsageSum>,
    projects: BTreeMap<String, UsageSum>,
    channels: BTreeMap<(String, String), UsageSum>,
    models: BTreeMap<String, UsageSum>,
    engines: BTreeMap<String, UsageSum>,
}

impl Sums {
    fn add_turn(&mut self, day: u64, turn: Row) {
        let (estimated_cost_usd, unpriced_requests) = (turn.estimated_cost_usd, turn.unpriced());
        let used = UsageSum { tokens: turn.tokens, turns: 1, estimated_cost_usd, unpriced_requests };
        add(&mut self.totals, used);
        add(self.days.entry(day).or_default(), used);
        add(self.projects.entry(turn.cwd).or_default(), used);
        add(self.channels.entry((turn.channel_kind, turn.channel)).or_default(), used);
        add(self.models.entry(turn.model).or_default(), used);
        add(self.engines.entry(turn.engine).or_default(), used);
    }

    fn add_imported(&mut self, day: u64, counted: &ImportedDay) {
        let sum = |tokens| UsageSum { tokens, ..UsageSum::default() };
        add(&mut self.totals, sum(counted.tokens()));
        add(self.days.entry(day).or_default(), sum(counted.tokens()));
        for (provider, tokens) in parts(&counted.prov) {
            add(self.channels.entry(("legacy".to_owned(), provider)).or_default(), sum(tokens));
        }
        parts(&counted.models).for_each(|(model, tokens)| add(self.models.entry(model).or_default(), sum(tokens)));
        parts(&counted.agents).for_each(|(engine, tokens)| add(self.engines.entry(engine).or_default(), sum(tokens)));
    }

    fn finish(self) -> LocalUsage {
        let channel = |((channel_kind, channel), sum)| ChannelUsage { channel_kind, channel, sum };
        LocalUsage {
            totals: self.totals,
            days: self.days.into_iter().map(|(day, sum)| DayUsage { day: name_of(day), sum }).collect(),
            by_project: largest_first(self.projects).map(|(cwd, sum)| ProjectUsage { cwd, sum }).collect(),
            by_channel: largest_first(self.channels).map(channel).collect(),
            by_model: largest_first(self.models).map(|(model, sum)| ModelUsage { model, sum }).collect(),
            by_engine: largest_first(self.engines).map(|(engine, sum)| EngineUsage { engine, sum }).collect(),
            warnings: Vec::new(),
        }
    }
}

fn add(sum: &mut UsageSum, more: UsageSum) {
    sum.tokens += more.tokens;
    sum.turns += more.turns;
    add_known(&mut sum.estimated_cost_usd, more.estimated_cost_usd);
    sum.unpriced_requests = sum.unpriced_requests.saturating_add(more.unpriced_requests);
}

fn largest_first<K>(sums: BTreeMap<K, UsageSum>) -> impl Iterator<Item = (K, UsageSum)> {
    let mut rows: Vec<_> = sums.into_iter().collect();
    rows.sort_by_key(|(_, sum)| Reverse(sum.tokens.input_tokens.saturating_add(sum.tokens.output_tokens)));
    rows.into_iter()
}
