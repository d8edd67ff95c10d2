//! One request, to the addresses that were checked, within a time and a size.

use std::io::Read;
use std::time::Duration;

use flate2::read::MultiGzDecoder;
use jucode_net::{Route, root_cause};
use reqwest::StatusCode;
use reqwest::header::{ACCEPT, ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_TYPE, LOCATION};
use url::Url;

use super::address::Target;

pub(super) const MAX_BODY_BYTES: usize = 5 << 20;
const TIMEOUT: Duration = Duration::from_secs(30);
const ACCEPTED: &str = "text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.5";

pub(super) enum Fetched {
    Redirect(Url),
    Page(Page),
}

pub(super) struct Page {
    pub(super) url: Url,
    pub(super) status: StatusCode,
    /// In lower case, with its parameters.
    pub(super) content_type: String,
    pub(super) body: Vec<u8>,
    /// Why the body is not whole.
    pub(super) cut: Option<String>,
}

pub(super) async fn download(target: &Target) -> Result<Fetched, String> {
    let failed = |error: reqwest::Error| format!("Cannot fetch {}: {}.", target.url, cause(target, &error));
    let pinned = target.clone();
    let client = jucode_store::blocking(move || client(&pinned)).await.map_err(failed)?;
    let request = client.get(target.url.clone()).header(ACCEPT, ACCEPTED).header(ACCEPT_ENCODING, "gzip");
    let mut response = request.send().await.map_err(failed)?;

    let header = |name| response.headers().get(name).map(|value| String::from_utf8_lossy(value.as_bytes()));
    let (status, content_type) = (response.status(), header(CONTENT_TYPE).unwrap_or_default().to_lowercase());
    if let Some(location) = header(LOCATION).filter(|_| status.is_redirection()) {
        let next =
            target.url.join(&location).map_err(|error| format!("{} redirects to a bad URL: {error}.", target.url));
        return next.map(Fetched::Redirect);
    }
    let is_packed = header(CONTENT_ENCODING).is_some_and(|coding| coding.to_lowercase().ends_with("gzip"));
    let mut body = Vec::new();
    let cut = loop {
        match response.chunk().await {
            Ok(None) => break None,
            Ok(Some(chunk)) => body.extend_from_slice(&chunk),
            Err(error) if body.is_empty() => return Err(failed(error)),
            Err(error) => break Some(cause(target, &error)),
        }
        if body.len() > MAX_BODY_BYTES {
            break cut_to_size(&mut body);
        }
    };
    let page = Page { url: target.url.clone(), status, content_type, body, cut };
    let is_packed = is_packed && !page.body.is_empty();
    Ok(Fetched::Page(if is_packed { jucode_store::blocking(move || unpacked(page)).await } else { page }))
}

fn unpacked(page: Page) -> Page {
    let mut body = Vec::new();
    let read = MultiGzDecoder::new(&page.body[..]).take(MAX_BODY_BYTES as u64 + 1).read_to_end(&mut body);
    let damage = read.err().map(|error| format!("its gzip is damaged ({error})"));
    Page { cut: cut_to_size(&mut body).or(page.cut).or(damage), body, ..page }
}

/// Says so if it had to cut.
fn cut_to_size(body: &mut Vec<u8>) -> Option<String> {
    let is_over = body.len() > MAX_BODY_BYTES;
    body.truncate(MAX_BODY_BYTES);
    is_over.then(|| format!("it is over {} MiB", MAX_BODY_BYTES >> 20))
}

fn client(target: &Target) -> reqwest::Result<reqwest::Client> {
    let route = match (target.is_loopback(), target.url.scheme()) {
        (true, "http") => Route::Loopback,
        (true, _) => Route::LoopbackTls,
        (false, _) => Route::Remote,
    };
    let builder = route.client().timeout(TIMEOUT);
    // With no addresses this leaves only the way through a proxy.
    target.url.domain().into_iter().fold(builder, |it, name| it.resolve_to_addrs(name, &target.addresses)).build()
}

fn cause(target: &Target, error: &reqwest::Error) -> String {
    if error.is_timeout() {
        format!("it took over {} s", TIMEOUT.as_secs())
    } else if error.is_connect() && target.addresses.is_empty() {
        format!("the name has no address, and no proxy reached it ({})", root_cause(error))
    } else {
        root_cause(error)
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    #[tokio::test]
    async fn the_connection_goes_to_the_address_that_was_checked() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let url = format!("http://pinned.invalid:{}/", address.port()).parse().unwrap();
        let serve = async {
            let (mut socket, _) = listener.accept().await.unwrap();
            assert!(socket.read(&mut [0; 1024]).await.unwrap() > 0);
            socket.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\nhalf").await.unwrap();
            socket.shutdown().await.unwrap();
        };
        let target = Target { url, addresses: vec![address] };
        let (Ok(Fetched::Page(page)), ()) = tokio::join!(download(&target), serve) else { panic!("no page") };
        assert_eq!((&page.body[..], page.cut.is_some()), (&b"half"[..], true));
    }
}
