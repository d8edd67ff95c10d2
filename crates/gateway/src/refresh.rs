//! Trades the refresh token for a new pair.
//!
//! That token works once, so its trade is made under a lock that every process shares, by a task that outlives its
//! caller, and only once auth.json is known to take the result. A crash frees the lock and leaves the file whole.

use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};

use jucode_config::{Home, Login, Secret, SignedOut};
use jucode_store::{FileLock, blocking, create_private_dir, now_ms};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::task::TaskTracker;

use crate::{Account, Error, Result, http::Call};

pub(crate) const CLIENT_ID: &str = "jucode-cli";
const MARGIN_SECONDS: u64 = 120;
const USUAL_ACCESS_SECONDS: u64 = 3600;
const USUAL_REFRESH_SECONDS: u64 = 90 * 24 * 3600;
/// Giving up on a trade may lose the login, so this is long.
const TRADE_PATIENCE: Duration = Duration::from_secs(30);
const LOCK_PATIENCE: Duration = Duration::from_secs(45);
const LOCK_POLL: Duration = Duration::from_millis(25);

static TRADES: LazyLock<TaskTracker> = LazyLock::new(TaskTracker::new);

#[derive(Deserialize)]
struct Granted {
    access_token: String,
    refresh_token: String,
    expires_in: Option<f64>,
    refresh_expires_in: Option<f64>,
}

/// Waits for a refresh that is under way. A process that exits before its end loses the login.
pub async fn finish_refresh() {
    TRADES.close();
    TRADES.wait().await;
}

pub(crate) fn is_due(login: &Login) -> bool {
    login.access_expires_at <= now() + MARGIN_SECONDS
}

pub(crate) fn still_works(login: &Login) -> bool {
    login.access_expires_at > now()
}

/// A token other than `stale`: the one that somebody else has just fetched, or else a new one.
pub(crate) async fn replace(account: &Account, stale: Secret) -> Result<Secret> {
    let lock = lock(&account.home).await?;
    let login = account.login().await?;
    if login.access_token != stale && still_works(&login) {
        return Ok(login.access_token);
    }
    if login.refresh_expires_at.is_some_and(|at| at <= now()) {
        return Err(SignedOut::Expired.into());
    }
    let trade = TRADES.spawn(trade(account.clone(), login, lock));
    trade.await.unwrap_or_else(|_| Err(Error::Local("Refreshing the login failed inside JuCode.".to_owned())))
}

async fn trade(account: Account, login: Login, _lock: FileLock) -> Result<Secret> {
    let body = json!({"grant_type": "refresh_token", "refresh_token": login.refresh_token.expose()});
    // A disk that would refuse the new pair refuses the old one too, while that still works.
    save(&account.home, login).await?;
    match grant(&account, body).await {
        Ok(login) => save(&account.home, login.clone()).await.map(|()| login.access_token),
        Err(Error::Refused { status: 400 | 401, words }) if !words.is_empty() => {
            tracing::warn!("the gateway has ended the login: {words}");
            blocking(move || Login::remove(&account.home)).await?;
            Err(SignedOut::Expired.into())
        }
        Err(error) => Err(error),
    }
}

/// Asks for a pair of tokens.
pub(crate) async fn grant(account: &Account, mut body: Value) -> Result<Login> {
    body["client_id"] = CLIENT_ID.into();
    let (call, asked_at) = (Call { patience: TRADE_PATIENCE, ..Call::post("/v1/oauth/token", &body) }, now());
    let granted: Granted = call.send(&account.settings().await?.api_url, None).await?;
    if [&granted.access_token, &granted.refresh_token].iter().any(|token| token.trim().is_empty()) {
        return Err(Error::Unavailable("The JuCode gateway gave an empty token.".to_owned()));
    }
    let after = |seconds: Option<f64>, usual| {
        asked_at.saturating_add(seconds.filter(|&seconds| seconds > 0.0).map_or(usual, |seconds| seconds as u64))
    };
    Ok(Login {
        access_token: Secret::new(granted.access_token.trim()),
        refresh_token: Secret::new(granted.refresh_token.trim()),
        access_expires_at: after(granted.expires_in, USUAL_ACCESS_SECONDS),
        refresh_expires_at: Some(after(granted.refresh_expires_in, USUAL_REFRESH_SECONDS)),
    })
}

pub(crate) async fn save(home: &Home, login: Login) -> Result<()> {
    let home = home.clone();
    Ok(blocking(move || login.save(&home)).await?)
}

/// It polls, since a thread that waits for a lock can't be called off.
pub(crate) async fn lock(home: &Home) -> Result<FileLock> {
    let began = Instant::now();
    loop {
        let home = home.clone();
        match blocking(move || create_private_dir(&home.root()).and_then(|()| FileLock::take(&Login::lock_path(&home))))
            .await
        {
            Err(jucode_store::Error::Locked { .. }) if began.elapsed() < LOCK_PATIENCE => {
                tokio::time::sleep(LOCK_POLL).await;
            }
            Err(jucode_store::Error::Locked { path }) => {
                return Err(Error::Unavailable(format!("Another program does not let go of {}.", path.display())));
            }
            taken => return Ok(taken?),
        }
    }
}

fn now() -> u64 {
    now_ms() / 1000
}
