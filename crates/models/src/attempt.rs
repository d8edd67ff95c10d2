//! One request, from sending it to the end of its reply.

use std::time::SystemTime;

use bytes::Bytes;
use jucode_config::ModelSettings;
use jucode_protocol::text::mend_json;
use reqwest::Response;
use reqwest::header::LOCATION;
use tokio::time::timeout;

use crate::api::{Decoder, Outgoing};
use crate::reply::Deltas;
use crate::sse::Splitter;
use crate::{Error, Progress, Reply, http, retry};

/// How much of a body that is no stream is read, to say what it is.
const MAX_ERROR_BYTES: usize = 64 << 10;
const MAX_STREAM_BYTES: usize = 256 << 20;
/// Deltas are merged from at most this much of a fast stream, so that the caller keeps getting its turn.
const MAX_BATCH_BYTES: usize = 256 << 10;

/// A reply that is being received.
pub(crate) struct Attempt<'a> {
    settings: &'a ModelSettings,
    response: Response,
    splitter: Splitter,
    decoder: Box<dyn Decoder>,
    deltas: Deltas,
    received: usize,
    /// The start of the body, until an event shows that it is a stream.
    opening: Option<Vec<u8>>,
    /// How the stream ended; told once the deltas before that are.
    outcome: Option<Result<Reply, Error>>,
}

impl<'a> Attempt<'a> {
    pub(crate) async fn start(outgoing: &Outgoing<'a>) -> Result<Self, Error> {
        let settings = outgoing.settings;
        // `to_string` would pass each piece through a formatter.
        let written = |(body, decoder)| (Bytes::from(serde_json::to_vec(&body).unwrap_or_default()), decoder);
        let (body, decoder) = outgoing.encode().map(written)?;
        // A login may have been made since the settings were read.
        if let Some(advice) = settings.missing_key().filter(|_| settings.gateway.is_none()) {
            return Err(Error::fatal(&advice));
        }
        let response = http::post(settings, body).await?;
        if !response.status().is_success() {
            return Err(refusal(settings, response).await);
        }
        let (splitter, deltas) = (Splitter::default(), Deltas(Default::default(), outgoing.request.streamed_tool));
        Ok(Self {
            settings,
            response,
            splitter,
            decoder,
            deltas,
            received: 0,
            opening: Some(Vec::new()),
            outcome: None,
        })
    }

    pub(crate) async fn next(&mut self) -> Result<Progress, Error> {
        loop {
            if let Some(delta) = self.deltas.0.pop_front() {
                return Ok(delta);
            }
            if let Some(outcome) = self.outcome.take() {
                return outcome.map(Progress::Done);
            }
            self.read().await;
        }
    }

    /// Waits for the network once, then takes whatever else has already arrived.
    async fn read(&mut self) {
        let (patience, batch_end) = (self.settings.read_timeout, self.received + MAX_BATCH_BYTES);
        match timeout(patience, self.response.chunk()).await {
            Ok(chunk) => self.receive(chunk),
            Err(_) => self.end(Error::passing(&format!("The provider sent nothing for {} s.", patience.as_secs_f32()))),
        }
        // The connection's task hands over one HTTP chunk at a time, so it needs a turn between two of them.
        while self.outcome.is_none() && !self.deltas.0.is_empty() && self.received < batch_end {
            tokio::select! {
                biased;
                chunk = self.response.chunk() => self.receive(chunk),
                () = tokio::task::yield_now() => break,
            }
        }
    }

    fn receive(&mut self, chunk: reqwest::Result<Option<Bytes>>) {
        match chunk {
            Ok(Some(bytes)) => match self.decode(&bytes) {
                Ok(false) => {}
                Ok(true) => self.end(ended_early()),
                Err(error) => self.outcome = Some(Err(error)),
            },
            Ok(None) => self.end_of_body(),
            Err(error) => {
                self.end(Error::passing(&format!("The reply was cut off: {}", jucode_net::root_cause(&error))))
            }
        }
    }

    /// Says whether the stream's last event was among these bytes.
    fn decode(&mut self, bytes: &[u8]) -> Result<bool, Error> {
        self.received += bytes.len();
        if self.received > MAX_STREAM_BYTES {
            return Err(Error::fatal("The provider sent a reply of more than 256 MiB."));
        }
        let is_last = self.splitter.feed(bytes, |data| {
            self.opening = None;
            // Anything else is a server's way of keeping the connection alive.
            let is_event = data.starts_with('{') || data == "[DONE]";
            if is_event { self.decoder.event(&mend_json(data), &mut self.deltas) } else { Ok(false) }
        })?;
        if let Some(opening) = &mut self.opening {
            opening.extend(bytes.iter().take(MAX_ERROR_BYTES - opening.len()));
        }
        Ok(is_last)
    }

    fn end_of_body(&mut self) {
        // Some servers leave out the blank line after their last event.
        let last = self.decode(b"\n\n");
        let opening = String::from_utf8_lossy(self.opening.as_deref().unwrap_or_default());
        let opening = opening.trim();
        let is_stream = opening.is_empty() || [":", "event", "data"].iter().any(|start| opening.starts_with(start));
        let error = match last {
            Err(error) => error,
            Ok(_) if is_stream => ended_early(),
            Ok(_) => Error::answered(self.settings, self.response.status(), opening, None),
        };
        self.end(error);
    }

    /// Ends with the reply if that is complete, and otherwise with the error.
    fn end(&mut self, error: Error) {
        self.outcome = Some(self.decoder.reply().ok_or(error));
    }
}

fn ended_early() -> Error {
    Error::passing("The reply was cut off: the provider ended its stream early.")
}

async fn refusal(settings: &ModelSettings, mut response: Response) -> Error {
    let (status, wait) = (response.status(), retry::requested_wait(response.headers(), SystemTime::now()));
    if let Some(location) = response.headers().get(LOCATION).filter(|_| status.is_redirection()) {
        return Error::answered(settings, status, &String::from_utf8_lossy(location.as_bytes()), None);
    }
    let mut body = Vec::new();
    while body.len() < MAX_ERROR_BYTES
        && let Ok(Ok(Some(chunk))) = timeout(settings.read_timeout, response.chunk()).await
    {
        body.extend_from_slice(&chunk);
    }
    Error::answered(settings, status, &String::from_utf8_lossy(&body), wait)
}
