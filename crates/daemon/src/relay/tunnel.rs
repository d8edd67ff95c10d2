//! Carries a connection through one encrypted stream.

use std::{pin::pin, sync::Arc, time::Duration};

use bytes::Bytes;
use jucode_link::{Fault, Handshake, Identity, Opener, Sealer, Verdict};
use jucode_outbox::{Client, Closing};
use jucode_protocol::{
    Device, Error,
    limits::{FRAME_BYTES, HANDSHAKE_SECONDS},
};

use super::streams::{Incoming, Outgoing};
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
    let reading = async {
        let read = read(&mut incoming, opener, &connection).await;
        connection.leave().await;
        read
    };
    let writing = async {
        write(outgoing, sealer, client).await;
        client.close(Closing::Left);
    };
    tokio::join!(reading, writing).0
}

/// A key that is paired needs no code, so a phone that missed the answer to its pairing gets in when it tries again.
async fn admit(app: &App, Handshake { client_key, offer, .. }: &Handshake) -> Result<Device, Error> {
    match (app.devices.holder_of(client_key), &offer.pair) {
        (Some(device), _) => Ok(device),
        (None, Some(code)) => app.pair_device(code, offer.name.as_deref(), client_key).await,
        (None, None) => Err(Error::forbidden("this device is not paired, or was revoked")),
    }
}

async fn read(incoming: &mut Incoming, mut opener: Opener, connection: &Connection) -> Result<(), Fault> {
    let client = &connection.client;
    let mut ended = pin!(connection.ended());
    loop {
        client.caught_up().await;
        let message = tokio::select! {
            biased;
            _ = &mut ended => None,
            message = incoming.next() => message,
        };
        let Some(message) = message else { return Ok(()) };
        if let Some(frame) = opener.open(&message)? {
            connection.handle(&String::from_utf8_lossy(&frame)).await;
        }
    }
}

async fn write(outgoing: &Outgoing, mut sealer: Sealer, client: &Client) -> Option<()> {
    let sending = async {
        let mut batch = Vec::new();
        while client.next(&mut batch).await.is_ok() {
            for frame in batch.drain(..).map(Bytes::from) {
                for message in sealer.seal(&frame) {
                    outgoing.send(message.ok()?).await?;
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
