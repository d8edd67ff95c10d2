//! Carries a connection through one encrypted stream.

use std::{pin::pin, sync::Arc, time::Duration};

use bytes::Bytes;
use jucode_link::{Fault, Handshake, Identity, Opened, Opener, Sealer, Verdict};
use jucode_outbox::{Client, Closing};
use jucode_protocol::{
    Device, Error,
    limits::{FRAME_BYTES, HANDSHAKE_SECONDS},
};

use super::{
    flow::{self, Incoming, Inlet, Window},
    streams::Outgoing,
};
use crate::{app::App, connection::Connection};

pub(super) async fn serve(
    app: &Arc<App>,
    identity: &Identity,
    mut incoming: Incoming,
    outgoing: &Outgoing,
) -> Result<(), Fault> {
    let first = tokio::time::timeout(Duration::from_secs(HANDSHAKE_SECONDS), incoming.next()).await;
    let Ok(Some(first)) = first else { return Ok(()) };
    let handshake = Handshake::read(identity, &first)?;
    let (key, subscription) = (handshake.client_key.clone(), handshake.offer.subscription.clone());
    let window = Window::new(handshake.offer.window);
    let admitted = admit(app, &handshake).await;
    let verdict = match &admitted {
        Ok(Device { id, name, .. }) => Verdict::Accepted { device: id, name },
        Err(error) => Verdict::Refused(error),
    };
    let (answer, sealer, opener) = handshake.answer(verdict, FRAME_BYTES)?;
    let (Some(()), Ok(device)) = (outgoing.send(answer).await, admitted) else { return Ok(()) };

    let connection = Connection::join(app, Some(device.id), &subscription);
    let client = &connection.client;
    // A revocation since the first check could not yet see this client.
    if app.devices.holder_of(&key).is_none() {
        client.close(Closing::Revoked);
    }
    let (inlet, frames) = flow::queue();
    let serving = async {
        let reading = async {
            read(frames, &connection).await;
            connection.leave().await;
        };
        let writing = async {
            write(outgoing, sealer, client, &window).await;
            client.close(Closing::Left);
        };
        tokio::join!(reading, writing);
    };
    let mut serving = pin!(serving);
    tokio::select! {
        () = &mut serving => Ok(()),
        // What the client sent before its stream ended still counts.
        opened = decrypt(incoming, opener, inlet, &window) => {
            window.shut();
            serving.await;
            opened
        }
    }
}

/// A key that is paired needs no code, so a phone that missed the answer to its pairing gets in when it tries again.
async fn admit(app: &App, Handshake { client_key, offer, .. }: &Handshake) -> Result<Device, Error> {
    match (app.devices.holder_of(client_key), &offer.pair) {
        (Some(device), _) => Ok(device),
        (None, Some(code)) => app.pair_device(code, offer.name.as_deref(), client_key).await,
        (None, None) => Err(Error::forbidden("this device is not paired, or was revoked")),
    }
}

/// Apart from `read`, which waits for replies to leave: those may be waiting for a receipt.
async fn decrypt(mut incoming: Incoming, mut opener: Opener, frames: Inlet, window: &Window) -> Result<(), Fault> {
    while let Some(message) = incoming.next().await {
        match opener.open(&message)? {
            Opened::Piece => {}
            Opened::Frame(frame) => frames.pass(frame.into()).ok_or(Fault::TooLarge)?,
            Opened::Receipt(bytes) => window.received(bytes).ok_or(Fault::Malformed("a piece"))?,
        }
    }
    Ok(())
}

async fn read(mut frames: Incoming, connection: &Connection) {
    let mut ended = pin!(connection.ended());
    loop {
        connection.client.caught_up().await;
        let frame = tokio::select! {
            biased;
            _ = &mut ended => None,
            frame = frames.next() => frame,
        };
        let Some(frame) = frame else { return };
        connection.handle(&String::from_utf8_lossy(&frame)).await;
    }
}

async fn write(outgoing: &Outgoing, mut sealer: Sealer, client: &Client, window: &Window) -> Option<()> {
    let sending = async {
        let mut batch = Vec::new();
        while client.next(&mut batch).await.is_ok() {
            for frame in batch.drain(..).map(Bytes::from) {
                for message in sealer.seal(&frame) {
                    let message = message.ok()?;
                    window.take(message.len()).await?;
                    outgoing.send(message).await?;
                }
            }
        }
        Some(())
    };
    // Only a daemon that stops has last words. Otherwise not even the rest of a frame is sent.
    let cut_off = async {
        if client.closing().await == Closing::Shutdown {
            std::future::pending::<()>().await;
        }
    };
    tokio::select! {
        sent = sending => sent,
        () = cut_off => None,
    }
}
