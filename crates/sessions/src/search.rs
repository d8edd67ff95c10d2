//! `session_search`: the index finds the messages, and the list says which sessions show and what they are called.

use jucode_protocol::{Error, Hits, Result, SessionSearch};
use jucode_store::blocking;

use crate::SessionService;

const USUAL_HITS: usize = 20;
const MAX_HITS: usize = 200;
const MAX_QUERY_BYTES: usize = 4096;

impl SessionService {
    /// Handles `session_search`.
    pub async fn session_search(&self, op: SessionSearch) -> Result<Hits> {
        if op.query.len() > MAX_QUERY_BYTES {
            return Err(Error::too_large(format!("`query` may be at most {MAX_QUERY_BYTES} bytes")));
        }
        let limit = match op.limit {
            Some(0) => return Err(Error::bad_request("`limit` must be at least 1")),
            limit => limit.unwrap_or(USUAL_HITS).min(MAX_HITS),
        };
        let shared = self.0.clone();
        blocking(move || {
            let shown = |session: &_| !shared.listing.catalog().meta(session).hidden;
            let mut found =
                jucode_search::search(&shared.home, &op.query, limit, shown, &|| !shared.stopping.is_cancelled())?;
            let catalog = shared.listing.catalog();
            for hit in &mut found.hits {
                hit.title = catalog.meta(&hit.session).title().or(hit.title.take());
                hit.listed = catalog.hosted.contains_key(&hit.session);
            }
            Ok(found)
        })
        .await
    }
}
