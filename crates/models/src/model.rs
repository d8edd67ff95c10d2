//! Asks a model for a reply, as often as it takes.

use std::borrow::Cow;
use std::time::Duration;

use futures_util::stream::{self, BoxStream, StreamExt};
use jucode_config::{GatewayRoute, ModelSettings};

use crate::api::Outgoing;
use crate::attempt::Attempt;
use crate::error::Remedy;
use crate::{Error, Message, Progress, Reply, Request, retry};

/// A model at a provider; it holds no connection of its own.
#[derive(Clone, Debug)]
pub struct Model {
    settings: ModelSettings,
}

impl Model {
    /// The model that these settings describe.
    pub fn new(settings: ModelSettings) -> Self {
        Self { settings }
    }

    /// The settings that it was made with.
    pub fn settings(&self) -> &ModelSettings {
        &self.settings
    }

    /// The same model, with the gateway told that its requests belong to this turn.
    pub fn in_turn(&self, turn_id: Option<String>) -> Cow<'_, Self> {
        let Some(route) = self.settings.gateway.clone() else { return Cow::Borrowed(self) };
        let mut settings = self.settings.clone();
        settings.gateway = Some(GatewayRoute { turn: turn_id, ..route });
        Cow::Owned(Self { settings })
    }

    /// Streams a reply; the request is sent at the first [`ReplyStream::next`].
    pub fn stream<'a>(&'a self, request: &'a Request) -> ReplyStream<'a> {
        let call = Call { outgoing: Outgoing::new(&self.settings, request), attempt: None, retries: 0, pause: None };
        let steps = stream::unfold(Some(Box::new(call)), |call| async {
            let mut call = call?;
            let step = call.next().await;
            let is_last = matches!(step, Ok(Progress::Done(_)) | Err(_));
            Some((step, (!is_last).then_some(call)))
        });
        ReplyStream(steps.fuse().boxed())
    }

    /// The whole reply to one question, with no tools.
    pub async fn complete(&self, system: &str, prompt: &str) -> Result<Reply, Error> {
        let messages = vec![Message::User { text: prompt.to_owned(), images: Vec::new() }];
        let request = Request { system: system.to_owned(), messages, ..Request::default() };
        let mut stream = self.stream(&request);
        loop {
            if let Progress::Done(reply) = stream.next().await? {
                return Ok(reply);
            }
        }
    }
}

/// A reply on its way; dropping it cancels the request.
pub struct ReplyStream<'a>(BoxStream<'a, Result<Progress, Error>>);

impl ReplyStream<'_> {
    /// The next step, until [`Progress::Done`] or an error; losing a `select!` loses nothing.
    pub async fn next(&mut self) -> Result<Progress, Error> {
        self.0.next().await.unwrap_or_else(|| Err(Error::fatal("The reply has already ended.")))
    }
}

struct Call<'a> {
    outgoing: Outgoing<'a>,
    attempt: Option<Attempt<'a>>,
    retries: u32,
    pause: Option<Duration>,
}

impl Call<'_> {
    async fn next(&mut self) -> Result<Progress, Error> {
        loop {
            let error = match self.advance().await {
                Ok(Progress::Done(reply)) => return Ok(Progress::Done(reply.tidied(&self.outgoing.request.messages))),
                Ok(delta) => return Ok(delta),
                Err(error) => error,
            };
            let was_streaming = self.attempt.take().is_some();
            match error.remedy {
                Remedy::Wait(requested) => return self.retry(error, requested),
                Remedy::Simplify if !self.outgoing.is_plain && !was_streaming => {
                    tracing::info!(%error, "asking again without earlier reasoning and optional fields");
                    self.outgoing.is_plain = true;
                }
                _ => return Err(error),
            }
        }
    }

    async fn advance(&mut self) -> Result<Progress, Error> {
        if let Some(pause) = self.pause.take() {
            tokio::time::sleep(pause).await;
        }
        match &mut self.attempt {
            Some(attempt) => attempt.next().await,
            None => self.attempt.insert(Box::pin(Attempt::start(&self.outgoing)).await?).next().await,
        }
    }

    fn retry(&mut self, error: Error, requested: Option<Duration>) -> Result<Progress, Error> {
        let delay = retry::delay(&error, requested, self.retries, self.outgoing.settings.retry_attempts)?;
        self.retries += 1;
        self.pause = Some(delay);
        Ok(Progress::Retrying { attempt: self.retries, delay, cause: error.to_string() })
    }
}
