//! The safety model, which may spare a person the question whether a command can leave the sandbox.

use std::time::Duration;

use jucode_config::{Config, redact};
use jucode_engine::{Call, Host, Origin, Record, Usage};
use jucode_models::{Model, Stop};
use jucode_protocol::text::head;
use jucode_sandbox::Site;
use jucode_store::blocking;
use serde_json::json;

const INSTRUCTIONS: &str = include_str!("prompt/safety.md");
const DEADLINE: Duration = Duration::from_secs(30);
/// A longer command is not cut but goes to a person, since what is cut off may be what matters.
const MAX_COMMAND_BYTES: usize = 16 * 1024;
const MAX_REQUESTS: usize = 3;
const MAX_REQUEST_BYTES: usize = 2 * 1024;

/// True only for a clear yes: a failure, a delay and any other answer are all a no.
pub(crate) async fn vouches_for(call: &Call, site: &Site, host: &Host) -> bool {
    match tokio::time::timeout(DEADLINE, ask(call, site, host)).await {
        Ok(Ok(answer)) => is_clear_yes(&answer),
        Ok(Err(cause)) => {
            tracing::info!(cause = ?redact(&cause), "the safety model gave no answer");
            false
        }
        Err(_) => false,
    }
}

async fn ask(call: &Call, site: &Site, host: &Host) -> Result<String, String> {
    if call.summary.len() > MAX_COMMAND_BYTES {
        return Err("the command is too long for it".to_owned());
    }
    let (home, folder) = (site.home.clone(), host.folder().clone());
    let (settings, requests) = blocking(move || {
        let mut requests = Vec::new();
        let walked = folder.walk_back(None, |stored| {
            if let Record::User(input) = stored.record
                && !matches!(input.origin, Origin::Action { .. })
            {
                let from = if let Origin::Message { from, .. } = &input.origin { from } else { "person" };
                requests.insert(0, json!({"from": from, "text": head(&redact(&input.text), MAX_REQUEST_BYTES)}));
            }
            requests.len() < MAX_REQUESTS
        });
        walked.map_err(|error| error.to_string())?;
        Ok::<_, String>((Config::load(&home).map_err(|error| error.to_string())?.safety_model(), requests))
    })
    .await?;
    let case = json!({"requests": requests, "directory": site.cwd.to_string_lossy(), "command": redact(&call.summary)});
    let model = Model::new(settings).in_turn(host.latest_turn().get()).into_owned();
    let reply = model.complete(INSTRUCTIONS, &case.to_string()).await.map_err(|error| error.to_string())?;
    let (settings, usage) = (model.settings(), reply.tokens);
    let (provider, cost_usd) = (settings.provider.clone(), settings.cost_usd(&usage));
    host.usage(Usage { provider, model: settings.name.clone(), usage, cost_usd, step: None }).await;
    if reply.stop == Stop::Finished { Ok(reply.text()) } else { Err("it did not finish".to_owned()) }
}

fn is_clear_yes(answer: &str) -> bool {
    // Some servers leave a model's reasoning at the start of its answer.
    let reasoned = answer.trim_start().strip_prefix("<think>").and_then(|rest| rest.split_once("</think>"));
    let answer = reasoned.map_or(answer, |(_, answer)| answer);
    answer.trim_matches(|it: char| it.is_whitespace() || "\"`*.".contains(it)).eq_ignore_ascii_case("yes")
}

#[cfg(test)]
mod tests {
    use super::is_clear_yes;

    #[test]
    fn only_the_one_word_is_a_yes() {
        for answer in ["yes", " Yes.\n", "**YES**", "<think>no, wait</think>\nyes"] {
            assert!(is_clear_yes(answer), "{answer}");
        }
        for answer in ["", "ok", "no", "yes?", "yes, but", "not yes", "no</think>yes", "<think>a</think>no</think>yes"]
        {
            assert!(!is_clear_yes(answer), "{answer}");
        }
    }
}
