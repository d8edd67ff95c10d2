//! Opens the host's WebSocket, and proves who we are.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use futures_util::{SinkExt, StreamExt};
use jucode_link::{Frame, Greeting, MESSAGE_BYTES, close};
use jucode_net::root_cause;
use reqwest::{StatusCode, Upgraded, header};
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{
        self, Message,
        handshake::{client::generate_key, derive_accept_key},
        protocol::{Role, WebSocketConfig},
    },
};

use super::Reach;

pub(super) type Socket = WebSocketStream<Upgraded>;

const DEADLINE: Duration = Duration::from_secs(15);
const READ_BUFFER_BYTES: usize = 16 << 10;
/// Only pongs that the relay does not read can reach this.
const UNWRITTEN_BYTES: usize = 2 * MESSAGE_BYTES;

pub(super) async fn dial(reach: &Reach<'_>) -> Result<Socket> {
    let greeted = async {
        let mut socket = open(reach).await?;
        let Greeting::Challenge { nonce } = greeting(&mut socket).await? else { bail!("the relay sent no challenge") };
        socket.send(Message::text(reach.identity.prove(&nonce).encode())).await?;
        let ready = Greeting::Ready { host: reach.identity.host_id() };
        ensure!(greeting(&mut socket).await? == ready, "the relay did not confirm this computer's id");
        Ok(socket)
    };
    let silent = |_| anyhow!("{} did not answer within {} s", reach.url, DEADLINE.as_secs());
    tokio::time::timeout(DEADLINE, greeted).await.map_err(silent)?
}

/// Through the HTTP client, which knows the environment's proxies and the system's certificates.
async fn open(Reach { url, http, .. }: &Reach<'_>) -> Result<Socket> {
    let key = generate_key();
    let request =
        http.get(url.route("host")).header(header::CONNECTION, "Upgrade").header(header::UPGRADE, "websocket");
    let request = request.header(header::SEC_WEBSOCKET_VERSION, "13").header(header::SEC_WEBSOCKET_KEY, &key);
    let response = request.send().await.map_err(|error| anyhow!("can't reach {url}: {}", root_cause(&error)))?;
    let accepted = response.headers().get(header::SEC_WEBSOCKET_ACCEPT);
    ensure!(
        response.status() == StatusCode::SWITCHING_PROTOCOLS
            && accepted.is_some_and(|answer| *answer == derive_accept_key(key.as_bytes())),
        "{url} answered {} instead of opening a WebSocket",
        response.status()
    );
    let most = Some(MESSAGE_BYTES + Frame::HEADER_BYTES);
    let config = WebSocketConfig::default().read_buffer_size(READ_BUFFER_BYTES).max_write_buffer_size(UNWRITTEN_BYTES);
    let config = config.max_message_size(most).max_frame_size(most);
    Ok(Socket::from_raw_socket(response.upgrade().await?, Role::Client, Some(config)).await)
}

async fn greeting(socket: &mut Socket) -> Result<Greeting> {
    loop {
        if let Message::Text(text) = received(socket.next().await)? {
            return Ok(Greeting::decode(&text)?);
        }
    }
}

/// A message, or why the link is over.
pub(super) fn received(next: Option<tungstenite::Result<Message>>) -> Result<Message> {
    let message = next.context("the relay hung up")?;
    let Message::Close(frame) = message.as_ref().map_err(|error| anyhow!("the link broke: {}", root_cause(error)))?
    else {
        return Ok(message?);
    };
    match frame.as_ref().map(|frame| u16::from(frame.code)) {
        Some(close::BAD_PROOF) => bail!("the relay refused this computer's key"),
        Some(close::REPLACED) => bail!("another daemon has connected with the same relay-identity.json"),
        Some(close::LIMIT) => bail!("one of the relay's limits was reached"),
        Some(code) => bail!("the relay closed the link with code {code}"),
        None => bail!("the relay closed the link"),
    }
}
