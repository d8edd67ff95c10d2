//! Requests to push services. None follows a redirect, which could lead anywhere.

use std::time::Duration;

use jucode_net::{Route, root_cause};
use jucode_store::blocking;
use reqwest::{Client, RequestBuilder, StatusCode, Url};
use tokio::sync::{OnceCell, Semaphore};

use super::bad_gateway;
use crate::routes::Refusal;

/// Short enough that a daemon, which waits 20 s, hears why.
const DEADLINE: Duration = Duration::from_secs(8);
const ANSWER_BYTES: usize = 4 << 10;
/// Requests under way. One more waits its turn, within the deadline.
const AT_ONCE: usize = 128;

pub(super) struct Outbound {
    /// By route, and made on first use, since that reads the system's certificates.
    clients: [OnceCell<Client>; 3],
    turns: Semaphore,
}

impl Default for Outbound {
    fn default() -> Self {
        Self { clients: Default::default(), turns: Semaphore::new(AT_ONCE) }
    }
}

impl Outbound {
    /// The status, and the start of the answer.
    pub(super) async fn post(
        &self,
        url: Url,
        fill: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<(StatusCode, String), Refusal> {
        let (route, service) = (Route::to(&url), url.host_str().unwrap_or_default().to_owned());
        let exchange = async {
            let client = self.clients[route as usize].get_or_try_init(|| blocking(move || route.client().build()));
            let (client, _turn) = (client.await?, self.turns.acquire().await);
            let (mut response, mut answer) = (fill(client.post(url)).send().await?, Vec::new());
            while answer.len() < ANSWER_BYTES
                && let Ok(Some(chunk)) = response.chunk().await
            {
                answer.extend(chunk);
            }
            Ok::<_, reqwest::Error>((response.status(), String::from_utf8_lossy(&answer).into_owned()))
        };
        let answered = tokio::time::timeout(DEADLINE, exchange).await;
        let answered = answered.map_err(|_| bad_gateway(format!("{service} did not answer in time")))?;
        answered.map_err(|error| bad_gateway(format!("can't reach {service}: {}", root_cause(&error.without_url()))))
    }
}

/// A service's own words, cut to one short line.
pub(super) fn quote(said: &str) -> String {
    jucode_protocol::text::head(said.trim(), 200).replace(char::is_control, " ")
}
