//! Carries a connection over a WebSocket.

use std::{
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

use axum::{
    body::Body,
    extract::{Query, Request},
    response::Response,
};
use bytes::Bytes;
use futures_util::{
    SinkExt, StreamExt,
    stream::{SplitSink, SplitStream},
};
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use jucode_outbox::{Client, Closing};
use jucode_protocol::{Error, Subscribe, limits::FRAME_BYTES};
use serde::Deserialize;
use tokio::{io::AsyncWriteExt, time::Instant};
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{
        self, Message,
        handshake::server::create_response_with_body,
        protocol::{CloseFrame, Role, WebSocketConfig, frame::coding::CloseCode},
    },
};

use crate::{
    app::App,
    connection::{Connection, LINGER},
    http::{Refusal, bearer},
    listener::Seat,
};

type Socket = WebSocketStream<TokioIo<Upgraded>>;

const PING_EVERY: Duration = Duration::from_secs(30);
/// A client that leaves this many pings unanswered is gone, and must no longer count as attending a session.
const UNANSWERED_PINGS: u32 = 4;
/// How long a client that is being closed has to read its way to the close code.
const CLOSE_DEADLINE: Duration = Duration::from_secs(60);
const READ_BUFFER_BYTES: usize = 8 << 10;

pub(crate) fn upgrade(app: Arc<App>, mut request: Request) -> Result<Response, Refusal> {
    let Some((token, identity)) =
        offered_tokens(&request).find_map(|token| app.identify(&token).map(|who| (token, who)))
    else {
        return Err(Refusal::unauthorized());
    };
    let Query(subscription) =
        Query::<Subscribe>::try_from_uri(request.uri()).map_err(|error| Error::bad_request(error.body_text()))?;
    let response =
        create_response_with_body(&request, Body::empty).map_err(|error| Error::bad_request(error.to_string()))?;
    let (upgraded, seat) = (hyper::upgrade::on(&mut request), request.extensions_mut().remove::<Seat>());

    app.connections.clone().spawn(async move {
        let _seat = seat;
        let Ok(io) = upgraded.await else { return };
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER_BYTES)
            .max_message_size(Some(FRAME_BYTES))
            .max_frame_size(Some(FRAME_BYTES));
        let socket = Socket::from_raw_socket(TokioIo::new(io), Role::Server, Some(config)).await;
        let connection = Connection::join(&app, identity.device.clone(), &subscription);
        // A revocation since the first check could not yet see this client.
        if app.identify(&token) != Some(identity) {
            connection.client.close(Closing::Revoked);
        }
        carry(socket, connection).await;
    });
    Ok(response)
}

/// Both may be there: a proxy in front can have an `Authorization` of its own.
fn offered_tokens(request: &Request) -> impl Iterator<Item = String> + use<> {
    #[derive(Deserialize)]
    struct InQuery {
        token: String,
    }
    let in_query = Query::<InQuery>::try_from_uri(request.uri()).ok().map(|query| query.0.token);
    in_query.map(|token| token.trim().to_owned()).into_iter().chain(bearer(request.headers()).map(str::to_owned))
}

async fn carry(socket: Socket, connection: Connection) {
    let (mut sink, mut source) = socket.split();
    let (client, unanswered_pings) = (connection.client.clone(), AtomicU32::new(0));
    {
        let mut writing = pin!(async {
            let _ = write(&mut sink, &client, &unanswered_pings).await;
            client.close(Closing::Left);
        });
        let mut reading = pin!(async {
            client.close(read(&mut source, &connection, &unanswered_pings).await);
            connection.leave().await;
        });
        tokio::select! {
            // What the client sent before it left still counts.
            () = &mut writing => reading.await,
            () = &mut reading => drop(tokio::time::timeout(CLOSE_DEADLINE, writing).await),
        }
    }
    if let Ok(mut socket) = sink.reunite(source) {
        // Closing with unread input resets the connection, which can destroy the close code on its way.
        let io = socket.get_mut();
        let linger = async { io.shutdown().await.and(tokio::io::copy(io, &mut tokio::io::sink()).await) };
        let _ = tokio::time::timeout(LINGER, linger).await;
    }
}

/// Handles frames, one after another, and says why it stopped.
async fn read(source: &mut SplitStream<Socket>, connection: &Connection, unanswered_pings: &AtomicU32) -> Closing {
    let client = &connection.client;
    let mut ended = pin!(connection.ended());
    loop {
        client.caught_up().await;
        let message = tokio::select! {
            biased;
            why = &mut ended => return why,
            message = source.next() => message,
        };
        unanswered_pings.store(0, Ordering::Relaxed);
        match message {
            Some(Ok(Message::Text(frame))) => connection.handle(&frame).await,
            Some(Ok(Message::Binary(frame))) => connection.handle(&String::from_utf8_lossy(&frame)).await,
            Some(Ok(Message::Ping(_) | Message::Pong(_) | Message::Frame(_))) => {}
            Some(Err(tungstenite::Error::Capacity(_))) => return Closing::FrameTooLarge,
            Some(Ok(Message::Close(_)) | Err(_)) | None => return Closing::Left,
        }
    }
}

async fn write(
    sink: &mut SplitSink<Socket, Message>,
    client: &Client,
    unanswered_pings: &AtomicU32,
) -> tungstenite::Result<()> {
    let mut batch = Vec::new();
    let mut next_ping = pin!(tokio::time::sleep(PING_EVERY));
    let why = loop {
        tokio::select! {
            next = client.next(&mut batch) => if let Err(why) = next {
                break why;
            },
            () = &mut next_ping => {
                if unanswered_pings.fetch_add(1, Ordering::Relaxed) == UNANSWERED_PINGS {
                    break Closing::Left;
                }
                sink.send(Message::Ping(Bytes::new())).await?;
                next_ping.as_mut().reset(Instant::now() + PING_EVERY);
            }
        }
        for frame in batch.drain(..) {
            sink.feed(Message::Text(Bytes::from(frame).try_into()?)).await?;
        }
        sink.flush().await?;
    };
    // If the client closed first, this fails and `close` sends the answer that is due instead.
    let _ = sink.feed(Message::Close(Some(close_frame(why)))).await;
    sink.close().await
}

fn close_frame(why: Closing) -> CloseFrame {
    let (code, reason) = match why {
        Closing::Left => (CloseCode::Normal, ""),
        Closing::Behind => (CloseCode::Again, "more than 16 MiB behind: reconnect and resume by cursor"),
        Closing::FrameTooLarge => (CloseCode::Size, "a frame may be at most 8 MiB"),
        Closing::Revoked | Closing::TokenRotated => (CloseCode::Policy, "the token is no longer valid"),
        Closing::Shutdown => (CloseCode::Away, "the daemon is stopping"),
    };
    CloseFrame { code, reason: reason.into() }
}
