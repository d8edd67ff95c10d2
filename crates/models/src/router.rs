//! The decision model of the routed loop, on TypeSafe's System One API: a state and a question in, a choice out.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use jucode_config::{Protocol, RouterSettings};
use jucode_protocol::Tokens;
use jucode_protocol::text::{head, mend_json};
use reqwest::header::ACCEPT;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::api::counter;
use crate::error::Remedy;
use crate::{Error, http, retry};

const MAX_ANSWER_BYTES: usize = 1 << 20;

/// A decision model; it holds no connection of its own.
#[derive(Clone, Debug)]
pub struct Router {
    settings: RouterSettings,
}

/// A question with one answer among several.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Question {
    /// What the answer is filed under.
    pub name: &'static str,
    /// What to decide.
    pub instructions: String,
    /// Each choice's name, and when it applies.
    pub choices: Vec<(String, String)>,
}

/// The answer to a [`Question`].
#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    /// One of the question's choices.
    pub choice: String,
    /// From 0 to 1: how far the choice stands out, which is not how likely it is to be right.
    pub confidence: f64,
    /// The model that answered, for which the name in the request may be an alias.
    pub model: String,
    /// What it took.
    pub tokens: Tokens,
}

/// One step of a decision.
#[derive(Clone, Debug, PartialEq)]
pub enum Routing {
    /// The request failed, and is sent again after `delay`.
    Retrying { attempt: u32, delay: Duration, cause: String },
    /// Nothing follows.
    Done(Decision),
}

/// A decision on its way; dropping it cancels the request.
pub struct Deciding<'a> {
    settings: &'a RouterSettings,
    question: &'a Question,
    body: Bytes,
    retries: u32,
    pause: Duration,
}

impl Question {
    /// How much of a request it takes.
    pub fn bytes(&self) -> usize {
        self.json().to_string().len()
    }

    fn json(&self) -> Value {
        let criterion = |(name, when): &(String, String)| (name.clone(), json!(Some(when).filter(|it| !it.is_empty())));
        let criteria: Map<_, _> = self.choices.iter().map(criterion).collect();
        json!({self.name: {"type": "choice", "instructions": self.instructions, "criteria": criteria}})
    }
}

impl Router {
    /// The router that these settings describe.
    pub fn new(settings: RouterSettings) -> Self {
        Self { settings }
    }

    /// The settings that it was made with.
    pub fn settings(&self) -> &RouterSettings {
        &self.settings
    }

    /// Asks a question about a state; the request is sent at the first [`Deciding::next`].
    pub fn choose<'a>(&'a self, state: &Value, question: &'a Question) -> Deciding<'a> {
        let body = json!({"model": self.settings.model, "state": state, "questions": question.json()});
        Deciding {
            settings: &self.settings,
            question,
            body: body.to_string().into(),
            retries: 0,
            pause: Duration::ZERO,
        }
    }
}

impl Deciding<'_> {
    /// The next step, until [`Routing::Done`] or an error.
    pub async fn next(&mut self) -> Result<Routing, Error> {
        if !self.pause.is_zero() {
            tokio::time::sleep(self.pause).await;
        }
        let patience = self.settings.connect_timeout + self.settings.read_timeout;
        let silent = || Error::passing(&format!("The router did not answer within {} s.", patience.as_secs()));
        let error = match tokio::time::timeout(patience, self.attempt()).await.unwrap_or_else(|_| Err(silent())) {
            Ok(decision) => return Ok(Routing::Done(decision)),
            Err(error) => error,
        };
        let Remedy::Wait(requested) = error.remedy else { return Err(error) };
        self.pause = retry::delay(&error, requested, self.retries, self.settings.retry_attempts)?;
        self.retries += 1;
        Ok(Routing::Retrying { attempt: self.retries, delay: self.pause, cause: error.to_string() })
    }

    async fn attempt(&self) -> Result<Decision, Error> {
        let key = self.settings.api_key.as_ref().map_err(|advice| Error::fatal(advice))?;
        let (request, host) =
            http::json(&self.settings.endpoint, self.settings.connect_timeout, self.body.clone()).await?;
        let request = http::with_key(request.header(ACCEPT, "application/json"), Protocol::Chat, key.as_ref())?;
        let mut response = request.send().await.map_err(|error| http::unreachable(&host, &error))?;
        let mut body = Vec::new();
        while body.len() < MAX_ANSWER_BYTES
            && let Some(chunk) = response.chunk().await.map_err(|error| http::unreachable(&host, &error))?
        {
            body.extend_from_slice(&chunk);
        }
        let body = String::from_utf8_lossy(&body);
        match response.status() {
            status if status.is_success() => self.read(&body),
            status => {
                Err(Error::from_router(status, &body, retry::requested_wait(response.headers(), SystemTime::now())))
            }
        }
    }

    fn read(&self, body: &str) -> Result<Decision, Error> {
        #[derive(Deserialize)]
        struct Answer {
            choice: String,
            confidence: f64,
        }
        let json: Value = serde_json::from_str(&mend_json(body)).unwrap_or_default();
        let answer = Answer::deserialize(&json["answers"][self.question.name]).ok();
        let Answer { choice, confidence } =
            answer.filter(|it| (0.0..=1.0).contains(&it.confidence)).ok_or_else(|| {
                let words = crate::error::excerpt(body);
                Error::fatal(&format!(
                    "The router's answer has no choice with a confidence (check router.base_url): {words}"
                ))
            })?;
        if !self.question.choices.iter().any(|(name, _)| *name == choice) {
            return Err(Error::fatal(&format!("The router chose `{}`, which it was not offered.", head(&choice, 64))));
        }
        let count = |pointer| counter(&json, pointer).unwrap_or(0);
        let (input_tokens, output_tokens) = (count("/usage/input_tokens"), count("/usage/output_tokens"));
        let model = json["model"].as_str().unwrap_or(&self.settings.model).to_owned();
        Ok(Decision { choice, confidence, model, tokens: Tokens { input_tokens, output_tokens, ..Tokens::default() } })
    }
}
