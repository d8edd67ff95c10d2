//! How long to wait before asking again.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;

use crate::Error;

const FIRST_DELAY: Duration = Duration::from_millis(500);
const MAX_BACKOFF: Duration = Duration::from_secs(30);
/// A provider that wants a longer pause has failed the turn: nobody should watch a session wait that long.
const MAX_REQUESTED_WAIT: Duration = Duration::from_secs(600);

/// The pause before asking again after so many `retries`, or the error to give up with.
pub(crate) fn delay(error: &Error, requested: Option<Duration>, retries: u32, most: u32) -> Result<Duration, Error> {
    if let Some(wait) = requested.filter(|wait| *wait > MAX_REQUESTED_WAIT) {
        return Err(Error::fatal(&format!("{error} (it asks to wait {} minutes)", wait.as_secs().div_ceil(60))));
    }
    if retries >= most {
        return Err(error.clone());
    }
    Ok(requested.unwrap_or_else(|| backoff(retries + 1, getrandom::u32().unwrap_or(0))))
}

/// The pause before retry number `attempt`: doubling, less up to a quarter so that sessions spread out.
fn backoff(attempt: u32, random: u32) -> Duration {
    let full = FIRST_DELAY.saturating_mul(2u32.saturating_pow(attempt.saturating_sub(1))).min(MAX_BACKOFF);
    full.mul_f64(1.0 - f64::from(random) / f64::from(u32::MAX) / 4.0)
}

/// The pause that a provider asks for in its headers.
pub(crate) fn requested_wait(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok();
    let number =
        |name, per_second: f64| Duration::try_from_secs_f64(text(name)?.parse::<f64>().ok()? / per_second).ok();
    let date = || Some(httpdate::parse_http_date(text("retry-after")?).ok()?.duration_since(now).unwrap_or_default());
    number("retry-after-ms", 1000.0).or_else(|| number("retry-after", 1.0)).or_else(date)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backoff_doubles_up_to_a_limit_and_jitter_only_shortens_it() {
        let delays = [1, 2, 3, 7, u32::MAX].map(|attempt| backoff(attempt, 0).as_millis());
        assert_eq!(delays, [500, 1_000, 2_000, 30_000, 30_000]);
        assert_eq!(backoff(2, u32::MAX).as_millis(), 750);
    }

    #[test]
    fn every_form_of_retry_after_is_read() {
        let wait = |headers: &[(&str, &str)]| {
            let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
            requested_wait(&headers.collect(), SystemTime::UNIX_EPOCH + Duration::from_secs(10)).map(|w| w.as_millis())
        };
        assert_eq!(wait(&[("retry-after", "1.5")]), Some(1_500));
        assert_eq!(wait(&[("retry-after", "2"), ("retry-after-ms", "250")]), Some(250));
        assert_eq!(wait(&[("retry-after", "Thu, 01 Jan 1970 00:00:13 GMT")]), Some(3_000));
        assert_eq!(wait(&[("retry-after", "Thu, 01 Jan 1970 00:00:01 GMT")]), Some(0));
        for nonsense in ["-1", "soon", "NaN", "1e999"] {
            assert_eq!(wait(&[("retry-after", nonsense)]), None);
        }
    }
}
