//! Downloads one folder of a GitHub repository at a commit, and checks each file against its git hash.

use futures_util::{StreamExt, TryStreamExt, stream};
use jucode_config::{GitHubSettings, Home};
use jucode_protocol::{Error, Result, text};
use jucode_store::blocking;
use reqwest::Url;
use ring::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY};
use serde::Deserialize;

use super::{
    SkillFile,
    download::{Downloader, address},
    staging::{check_count, check_size, not_a_file, relative},
};

const FILES_AT_ONCE: usize = 8;
const MAX_LISTING_BYTES: u64 = 8 << 20;

pub(super) struct Repository {
    name: &'static str,
    commit: &'static str,
    api: Downloader,
    raw: Downloader,
}

#[derive(Deserialize)]
struct Tree {
    tree: Vec<Entry>,
    /// GitHub left entries out, and each level must be asked for by itself.
    #[serde(default)]
    truncated: bool,
}

#[derive(Deserialize)]
struct Entry {
    path: String,
    mode: String,
    sha: String,
    #[serde(default)]
    size: u64,
}

impl Entry {
    fn is_folder(&self) -> bool {
        self.mode == "040000"
    }
}

impl Repository {
    pub(super) async fn at(home: &Home, name: &'static str, commit: &'static str) -> Result<Self> {
        let home = home.clone();
        let settings = blocking(move || GitHubSettings::load(&home)).await;
        let settings = settings.map_err(|error| Error::unavailable(error.to_string()))?;
        let [api, raw] =
            [settings.api_url, settings.raw_url].map(|url| Ok::<_, Error>(Downloader::new(address(&url)?)));
        Ok(Self { name, commit, api: api?, raw: raw? })
    }

    pub(super) async fn folder(&self, folder: &str) -> Result<Vec<SkillFile>> {
        let mut entries = self.list(folder).await?;
        check_count(entries.len())?;
        entries.retain(|entry| !entry.is_folder());
        check_size(entries.iter().fold(0, |sum, entry| entry.size.saturating_add(sum)))?;
        for entry in &entries {
            relative(&entry.path)?;
            if !entry.mode.starts_with("100") {
                return Err(not_a_file(&entry.path));
            }
        }
        let files: Vec<_> = entries.into_iter().map(|entry| self.file(folder, entry)).collect();
        stream::iter(files).buffer_unordered(FILES_AT_ONCE).try_collect().await
    }

    /// All that is below a folder, with paths from there.
    async fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        let whole = self.tree(self.commit, true).await?;
        if !whole.truncated {
            let prefix = format!("{folder}/");
            let inside = |entry: Entry| Some(Entry { path: entry.path.strip_prefix(&prefix)?.to_owned(), ..entry });
            return Ok(whole.tree.into_iter().filter_map(inside).collect());
        }
        let mut sha = self.commit.to_owned();
        for name in folder.split('/') {
            let found = self.tree(&sha, false).await?.tree.into_iter().find(|it| it.path == name && it.is_folder());
            sha = found.ok_or_else(|| Error::unavailable(format!("GitHub lists no `{folder}` in {}", self.name)))?.sha;
        }
        let own = self.tree(&sha, true).await?;
        if own.truncated { Err(Error::too_large(format!("GitHub can't list all of `{folder}`"))) } else { Ok(own.tree) }
    }

    async fn tree(&self, sha: &str, recursive: bool) -> Result<Tree> {
        let mut url = below(self.api.source(), &format!("repos/{}/git/trees/{sha}", self.name));
        url.set_query(recursive.then_some("recursive=1"));
        let listing = self.api.get("GitHub's list of files", url, MAX_LISTING_BYTES).await?;
        serde_json::from_slice(&listing).map_err(|_| Error::unavailable("GitHub's list of files can't be read"))
    }

    async fn file(&self, folder: &str, entry: Entry) -> Result<SkillFile> {
        let url = below(self.raw.source(), &format!("{}/{}/{folder}/{}", self.name, self.commit, entry.path));
        let what = format!("`{}`", text::head(&entry.path, 200));
        let bytes = self.raw.get(&what, url, entry.size).await?;
        let mut hash = Context::new(&SHA1_FOR_LEGACY_USE_ONLY);
        hash.update(format!("blob {}\0", bytes.len()).as_bytes());
        hash.update(&bytes);
        if hex::encode(hash.finish()) != entry.sha {
            return Err(Error::unavailable(format!("{what} does not match its checksum")));
        }
        Ok(SkillFile { path: entry.path, executable: entry.mode == "100755", bytes })
    }
}

/// Each part of the path is escaped.
fn below(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    if let Ok(mut parts) = url.path_segments_mut() {
        parts.pop_if_empty().extend(path.split('/'));
    }
    url
}
