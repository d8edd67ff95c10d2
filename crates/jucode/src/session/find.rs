//! Turns what a person typed into a session, and an id into what they need to type.

use anyhow::{Context, bail};
use jucode_client::Client;
use jucode_protocol::{SessionId, SessionList, SessionRow, SessionState, text::head};

use crate::display::view::Target;

/// The fewest bytes of an id that are shown.
const SHORT_ID_BYTES: usize = 8;
/// The length of the shortest whole id. A hidden session is in no list, so only its whole id finds it.
const WHOLE_ID_BYTES: usize = 32;

/// The argument that names a session.
#[derive(clap::Args)]
pub(crate) struct SessionArg {
    /// A session's id, any unique start of it, or `last`.
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    session: String,
}

impl SessionArg {
    pub(super) async fn find(&self, client: &mut Client) -> anyhow::Result<Target> {
        let (rows, typed) = (sessions(client).await?, self.session.as_str());
        let row = match typed {
            "last" => {
                let last = rows.iter().find(|row| !row.archived);
                Some(last.context("there is no session yet: start one with `jucode session new`")?)
            }
            _ => by_prefix(&rows, typed, |row| row.session.as_str())?,
        };
        match (row, typed.parse()) {
            (Some(row), _) => {
                Ok(Target { id: row.session.clone(), short: short_id(&row.session, &rows).into(), state: row.state })
            }
            (None, Ok(id)) if typed.len() >= WHOLE_ID_BYTES => {
                Ok(Target { id, short: typed.to_owned(), state: SessionState::Idle })
            }
            (None, _) if typed.contains(' ') => bail!("name a session before the text: its id, or `last`"),
            (None, _) => bail!("no session's id starts with `{typed}`: see `jucode session list`"),
        }
    }
}

/// Every session, the one with the latest activity first.
pub(super) async fn sessions(client: &mut Client) -> anyhow::Result<Vec<SessionRow>> {
    let mut rows = client.call(&SessionList::default()).await?.sessions;
    rows.sort_by_key(|row| row.updated_at);
    rows.reverse();
    Ok(rows)
}

/// The row whose id is `typed`, or else the only one whose id starts with it.
pub(crate) fn by_prefix<'a, T>(rows: &'a [T], typed: &str, id: fn(&T) -> &str) -> anyhow::Result<Option<&'a T>> {
    let matches: Vec<&T> = rows.iter().filter(|row| id(row).starts_with(typed)).collect();
    match matches.iter().find(|row| id(row) == typed) {
        None if matches.len() > 1 => bail!("{} ids start with `{typed}`: type more of it", matches.len()),
        exact => Ok(exact.or(matches.first()).copied()),
    }
}

/// The start of an id that no other session shares.
pub(super) fn short_id<'a>(id: &'a SessionId, rows: &[SessionRow]) -> &'a str {
    let shared =
        |other: &SessionId| id.as_str().bytes().zip(other.as_str().bytes()).take_while(|(a, b)| a == b).count();
    let longest = rows.iter().filter(|row| row.session != *id).map(|row| shared(&row.session)).max();
    head(id.as_str(), SHORT_ID_BYTES.max(longest.unwrap_or(0) + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_must_be_unique_or_whole() {
        let find = |typed| by_prefix(&["ab", "abc", "x1"], typed, |id| id).map(Option::<&&str>::copied);
        assert_eq!((find("ab").unwrap(), find("x").unwrap(), find("y").unwrap()), (Some("ab"), Some("x1"), None));
        assert_eq!(find("a").unwrap_err().to_string(), "2 ids start with `a`: type more of it");
    }
}
