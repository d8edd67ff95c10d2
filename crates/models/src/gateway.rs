//! Requests that the gateway login pays for.

use bytes::Bytes;
use jucode_config::{GatewayRoute, ModelSettings, Protocol, Secret};
use jucode_gateway::{Account, GROUP_HEADER, TURN_HEADER};
use reqwest::{Response, StatusCode};

use crate::{Error, http};

/// Posts with a token that is fresh now, however long the session has run, and once more if that is refused.
pub(crate) async fn post(settings: &ModelSettings, route: &GatewayRoute, body: Bytes) -> Result<Response, Error> {
    let account = Account::of(&route.home);
    // The login may have been made at the new address, and is not for the old one.
    if account.settings().await.map_err(failure)?.api_url != route.api_url {
        return Err(Error::fatal("jucode_api_url has changed in ~/.jucode/config.json: open the session again."));
    }
    let send = async |token: &Secret| {
        let (request, host) = http::json(&settings.endpoint(), settings.connect_timeout, body.clone()).await?;
        let mut request = http::with_key(request, Protocol::Responses, Some(token))?;
        for (name, value) in [(TURN_HEADER, &route.turn), (GROUP_HEADER, &route.group)] {
            request = value.iter().fold(request, |request, value| request.header(name, value));
        }
        http::stream(settings, request, &host).await
    };
    let token = account.token().await.map_err(failure)?;
    match send(&token).await? {
        refused if refused.status() == StatusCode::UNAUTHORIZED => {
            send(&account.replace(&token).await.map_err(failure)?).await
        }
        response => Ok(response),
    }
}

fn failure(error: jucode_gateway::Error) -> Error {
    if error.is_passing() { Error::passing(&error.to_string()) } else { Error::fatal(&error.to_string()) }
}
