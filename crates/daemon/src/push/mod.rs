//! Notifications to paired devices, through the relay.

mod notice;
mod subscriptions;

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use jucode_config::Home;
use jucode_link::{PushRequest, SIGNATURE_HEADER};
use jucode_net::{Route, root_cause};
use jucode_protocol::{
    Error, PushKey, PushResult, PushSubscribed, PushSubscription, PushTested, PushUnsubscribe, PushUnsubscribed,
    Result, text,
};
use jucode_store::now_ms;
use reqwest::{RequestBuilder, StatusCode, Url, header::CONTENT_TYPE};
use serde_json::{Value, json};
use tokio::{sync::mpsc, time::timeout};

pub(crate) use self::notice::{Kind, Notice};
use self::subscriptions::{Subscriber, Subscriptions};
use crate::{app::App, relay::Reach};

/// Notices that may wait for the link. One more is dropped: what it tells of is on the page all the same.
const WAITING_NOTICES: usize = 64;
/// After this long without a link, a notice is no longer news.
const FRESH_MS: u64 = 30 * 60 * 1000;
const DEADLINE: Duration = Duration::from_secs(20);
const ANSWER_BYTES: usize = 4 << 10;
const SUBSCRIPTION_BYTES: usize = 4 << 10;

/// Takes notices from anywhere, without waiting.
#[derive(Clone)]
pub(crate) struct Notifier(mpsc::Sender<(u64, Notice)>);

impl Notifier {
    pub(crate) fn notify(&self, notice: Notice) {
        let _ = self.0.try_send((now_ms(), notice));
    }
}

pub(crate) struct Push {
    subscriptions: Subscriptions,
    notices: tokio::sync::Mutex<mpsc::Receiver<(u64, Notice)>>,
}

impl Push {
    pub(crate) fn new(home: &Home) -> (Self, Notifier) {
        let (sender, notices) = mpsc::channel(WAITING_NOTICES);
        let subscriptions = Subscriptions::new(home.daemon().join("push.json"));
        (Self { subscriptions, notices: notices.into() }, Notifier(sender))
    }

    pub(crate) async fn subscribe(&self, device: &str, subscription: PushSubscription) -> Result<PushSubscribed> {
        check(&subscription)?;
        self.subscriptions.add(Subscriber { device: device.to_owned(), subscription }).await?;
        Ok(PushSubscribed {})
    }

    pub(crate) async fn unsubscribe(&self, device: &str, op: PushUnsubscribe) -> Result<PushUnsubscribed> {
        let address = op.endpoint.or(op.client_id);
        let address = address.ok_or_else(|| Error::bad_request("push_unsubscribe: give `endpoint` or `client_id`"))?;
        let device = device.to_owned();
        self.subscriptions.remove(move |it| it.device == device && it.address() == address).await?;
        Ok(PushUnsubscribed {})
    }

    /// Only tidies up: a device that is not paired is sent nothing anyway.
    pub(crate) async fn forget(&self, device: String) {
        if let Err(error) = self.subscriptions.remove(move |it| it.device == device).await {
            tracing::warn!("{error}");
        }
    }
}

fn check(subscription: &PushSubscription) -> Result<()> {
    if json!(subscription).to_string().len() > SUBSCRIPTION_BYTES {
        return Err(Error::too_large(format!("a subscription may be at most {SUBSCRIPTION_BYTES} bytes")));
    }
    let is_safe = |url: Url| url.scheme() == "https" || Route::to(&url) == Route::Loopback;
    match subscription {
        PushSubscription::Web { endpoint, .. } if !Url::parse(endpoint).is_ok_and(is_safe) => {
            Err(Error::bad_request("`endpoint` must be an https URL"))
        }
        PushSubscription::Getui { client_id, .. } if client_id.trim().is_empty() => {
            Err(Error::bad_request("`client_id` is empty"))
        }
        _ => Ok(()),
    }
}

/// Handles `push_key`. The page can't ask the relay itself when a daemon serves it.
pub(crate) async fn key(app: Arc<App>) -> Result<PushKey> {
    let Reach { url, http, identity } = app.relay.reach().await?;
    let (status, answer) = ask(http.get(url.route("push/key"))).await?;
    match answer["key"].as_str().filter(|_| status.is_success()) {
        Some(key) => Ok(PushKey { key: key.to_owned(), host: identity.host_id().to_string() }),
        None => Err(Error::unavailable(format!("the relay has no push key: {}", reason(status, &answer)))),
    }
}

/// Handles `push_test`.
pub(crate) async fn test(app: Arc<App>, device: String) -> Result<PushTested> {
    let notice =
        Notice { kind: Kind::Test, title: "JuCode".to_owned(), detail: String::new(), session: None, item: None };
    let results = send(&app, &notice, |id| id == device).await?;
    if results.is_empty() {
        return Err(Error::not_found("this device has no subscription: send `push_subscribe` first"));
    }
    Ok(PushTested { results })
}

/// Sends each notice once, for as long as it is polled.
pub(crate) async fn deliver(app: &App) {
    let mut notices = app.push.notices.lock().await;
    while let Some((at, notice)) = notices.recv().await {
        // The wait has an end, or stale notices would fill the queue and keep out the fresh.
        let fresh_for = || Duration::from_millis((at + FRESH_MS).saturating_sub(now_ms()));
        if timeout(fresh_for(), app.relay.comes_up()).await != Ok(true) || fresh_for().is_zero() {
            continue;
        }
        let sent = Box::pin(send(app, &notice, |device| app.devices.is_paired(device))).await;
        for result in sent.inspect_err(|error| tracing::warn!("no notification was sent: {error}")).iter().flatten() {
            if let Some(error) = &result.error {
                tracing::warn!(service = result.service, "a notification was not sent: {error}");
            }
        }
    }
}

async fn send(app: &App, notice: &Notice, to_device: impl Fn(&str) -> bool) -> Result<Vec<PushResult>> {
    let (reach, mut subscribers) = (app.relay.reach().await?, app.push.subscriptions.all().await?);
    subscribers.retain(|subscriber| to_device(&subscriber.device));
    let results = join_all(subscribers.iter().map(|subscriber| post(&reach, notice, &subscriber.subscription))).await;
    let is_gone = |(_, result): &(_, &PushResult)| result.status == Some(StatusCode::GONE.as_u16());
    let gone: Vec<_> = subscribers.into_iter().zip(&results).filter(is_gone).map(|(gone, _)| gone).collect();
    if !gone.is_empty() {
        app.push.subscriptions.remove(move |subscriber| gone.contains(subscriber)).await?;
    }
    Ok(results)
}

async fn post(Reach { url, http, identity }: &Reach<'_>, notice: &Notice, to: &PushSubscription) -> PushResult {
    let payload = notice.payload(to, &url.page(), identity.host_id());
    let body = json!(PushRequest { key: identity.key(), ts: now_ms(), subscription: to.clone(), payload }).to_string();
    let request =
        http.post(url.route("push")).header(SIGNATURE_HEADER, identity.sign_push(body.as_bytes()).to_string());
    let (status, error) = match ask(request.header(CONTENT_TYPE, "application/json").body(body)).await {
        Ok((status, answer)) => (Some(status.as_u16()), (!status.is_success()).then(|| reason(status, &answer))),
        Err(error) => (None, Some(error.message)),
    };
    let service = match to {
        PushSubscription::Web { endpoint, .. } => {
            Url::parse(endpoint).ok().and_then(|url| url.host_str().map(Into::into))
        }
        PushSubscription::Getui { .. } => Some("getui".to_owned()),
    };
    PushResult { service: service.unwrap_or_default(), status, error }
}

/// The relay's status, and its answer if that is a little JSON.
async fn ask(request: RequestBuilder) -> Result<(StatusCode, Value)> {
    let unreached =
        |error: reqwest::Error| Error::unavailable(format!("can't reach the relay: {}", root_cause(&error)));
    let mut response = request.timeout(DEADLINE).send().await.map_err(unreached)?;
    let mut body = Vec::new();
    while body.len() < ANSWER_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend(chunk);
    }
    Ok((response.status(), serde_json::from_slice(&body).unwrap_or_default()))
}

fn reason(status: StatusCode, answer: &Value) -> String {
    let said = answer["error"].as_str().map(|said| text::head(said, 400).replace(char::is_control, " "));
    said.unwrap_or_else(|| format!("the relay answered {status}"))
}
