//! The marketplace's packages.

use std::{io::Write, os::unix::fs::PermissionsExt};

use axum::{http::StatusCode, response::Redirect};
use flate2::{
    Compression,
    write::{DeflateEncoder, GzEncoder},
};
use ring::digest::{SHA256, digest};
use tar::{EntryType, Header};

use super::*;

const FILE: u32 = 0o100_644;
const SCRIPT: u32 = 0o100_755;
const LINK: u32 = 0o120_777;
const FOLDER: u32 = 0o040_755;
const HARD_LINK: u32 = 0;
const GOOD: Entry = ("SKILL.md", FILE, "new");

/// A path, a mode, and the content or the link's target.
type Entry<'a> = (&'a str, u32, &'a str);

fn zip(entries: &[Entry]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut archive = rawzip::ZipArchiveWriter::new(&mut bytes);
    for &(path, mode, content) in entries {
        let file = archive.new_file(rawzip::path::EntryPath::verbatim(path.as_bytes())).unix_permissions(mode);
        let (mut entry, config) = file.compression_method(rawzip::CompressionMethod::DEFLATE).start().unwrap();
        let mut writer = config.wrap(DeflateEncoder::new(&mut entry, Compression::fast()));
        writer.write_all(content.as_bytes()).unwrap();
        let (encoder, descriptor) = writer.finish().unwrap();
        encoder.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap();
    bytes
}

fn header(path: &str, mode: u32, size: u64) -> Header {
    let mut header = Header::new_gnu();
    // `set_path` would refuse the bad ones.
    header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
    header.set_mode(mode & 0o777);
    header.set_size(size);
    header.set_entry_type(match mode {
        LINK => EntryType::Symlink,
        HARD_LINK => EntryType::Link,
        FOLDER => EntryType::Directory,
        _ => EntryType::Regular,
    });
    header.set_cksum();
    header
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn tar_gz(entries: &[Entry]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for &(path, mode, content) in entries {
        match mode {
            LINK | HARD_LINK => archive.append_link(&mut header("", mode, 0), path, content).unwrap(),
            _ => archive.append(&header(path, mode, content.len() as u64), content.as_bytes()).unwrap(),
        }
    }
    gzip(&archive.into_inner().unwrap())
}

impl Shop {
    fn offer_package(&self, bytes: Vec<u8>) {
        let checksum = hex::encode_upper(digest(&SHA256, &bytes));
        self.market.answer("/package", move |_| bytes.clone());
        self.offer(json!([{"id": "notes", "package_url": "/package", "package_sha256": checksum}]));
    }

    async fn with_old_install() -> Self {
        let mut shop = Self::open().await;
        shop.offer_package(zip(&[("SKILL.md", FILE, "old"), ("stale", FILE, "")]));
        shop.install("jucode", "notes").await;
        shop
    }

    async fn keeps_the_old(&mut self, code: &str, words: &str) {
        self.refused("jucode", "notes", code, words).await;
        assert_eq!(self.names_in(""), ["notes"], "{words}");
        assert_eq!((self.read("notes/SKILL.md").as_str(), self.names_in("notes").len()), ("old", 2), "{words}");
    }
}

#[tokio::test]
async fn a_package_replaces_the_whole_of_an_old_install() {
    let mut shop = Shop::with_old_install().await;
    for (pack, top) in [(zip as fn(&[Entry]) -> Vec<u8>, "notes-1.0"), (tar_gz, "./a/b"), (tar_gz, ".")] {
        let (skill, script) = (format!("{top}/SKILL.md"), format!("{top}/脚本/run"));
        shop.offer_package(pack(&[(&skill, FILE, top), (&script, SCRIPT, "true"), ("__MACOSX/._x", FILE, "")]));
        shop.install("jucode", "notes").await;
        assert_eq!(shop.names_in(""), ["notes"]);
        assert_eq!(shop.names_in("notes"), ["SKILL.md", "脚本"]);
        assert_eq!(shop.read("notes/SKILL.md"), top);
        assert_ne!(shop.skills().join("notes/脚本/run").metadata().unwrap().permissions().mode() & 0o100, 0);
    }
}

#[tokio::test]
async fn a_package_stays_in_its_folder_and_within_its_limits() {
    let mut shop = Shop::with_old_install().await;
    let (home, outside) = (shop.daemon.home.display().to_string(), shop.daemon.home.join("outside"));
    for pack in [zip, tar_gz] {
        for (entries, code, words) in [
            (vec![GOOD, ("a/../../../../../outside", FILE, "x")], "forbidden", "outside its folder"),
            (vec![GOOD, (outside.to_str().unwrap(), FILE, "x")], "forbidden", "outside its folder"),
            (vec![GOOD, ("up", LINK, &home), ("up/outside", FILE, "x")], "forbidden", "is a link"),
            (vec![GOOD, GOOD], "unavailable", "exists"),
            (vec![("a/SKILL.md", FILE, "x"), ("b/SKILL.md", FILE, "x")], "unavailable", "no SKILL.md"),
            (vec![], "unavailable", "no SKILL.md"),
        ] {
            shop.offer_package(pack(&entries));
            shop.keeps_the_old(code, words).await;
        }
    }
    let bomb = [gzip(header("SKILL.md", FILE, 65 << 20).as_bytes()), gzip(&vec![0; 1 << 20]).repeat(65)].concat();
    for (package, code, words) in [
        (zip(&[GOOD, (r"..\..\outside", FILE, "x")]), "forbidden", "outside its folder"),
        (tar_gz(&[GOOD, ("config", HARD_LINK, "../../../config.json")]), "forbidden", "is a link"),
        (tar_gz(&[("folder", FOLDER, ""); 2001]), "too_large", "2000 files"),
        (bomb, "too_large", "64 MiB"),
        (zip(&[GOOD])[..40].to_vec(), "unavailable", "can't be unpacked"),
        (Vec::new(), "unavailable", "neither a zip"),
    ] {
        shop.offer_package(package);
        shop.keeps_the_old(code, words).await;
    }
    assert!(!outside.exists());
}

#[tokio::test]
async fn a_download_is_checked_and_the_token_stays_with_the_marketplace() {
    let mut shop = Shop::with_old_install().await;
    shop.market.sign_in(&shop.daemon, 3600);
    shop.offer(json!([{"id": "notes", "package_url": "/package"}]));
    shop.keeps_the_old("unavailable", "no checksum").await;
    shop.offer_package(zip(&[GOOD]));
    shop.market.answer("/package", |_| zip(&[("SKILL.md", FILE, "forged")]));
    shop.keeps_the_old("unavailable", "does not match its checksum").await;
    shop.market.answer("/package", |_| vec![0_u8; (32 << 20) + 1]);
    shop.keeps_the_old("too_large", "33554432 bytes").await;
    shop.market.answer("/package", |_| Redirect::temporary("/package"));
    shop.keeps_the_old("unavailable", "redirected").await;

    let elsewhere = format!("{}/file", shop.github.url());
    shop.market.answer("/package", move |_| Redirect::temporary(&elsewhere));
    shop.github.answer("/file", |_| zip(&[GOOD]));
    shop.install("jucode", "notes").await;
    assert_eq!(shop.read("notes/SKILL.md"), "new");
    assert!(shop.market.requests("/package").pop().unwrap().headers.contains_key("authorization"));
    assert!(!shop.github.requests("/file")[0].headers.contains_key("authorization"));
}

#[tokio::test]
async fn a_login_that_does_not_work_does_not_hold_back_a_public_package() {
    let mut shop = Shop::with_old_install().await;
    shop.market.sign_in(&shop.daemon, 3600);
    shop.offer_package(zip(&[GOOD]));
    shop.market.reply("/package", 403, json!({}));
    shop.keeps_the_old("unavailable", "HTTP 403").await;
    shop.market.answer("/package", |request| match request.headers.contains_key("authorization") {
        true => (StatusCode::FORBIDDEN, Vec::new()),
        false => (StatusCode::OK, zip(&[GOOD])),
    });
    shop.install("jucode", "notes").await;
    assert_eq!(shop.read("notes/SKILL.md"), "new");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_or_a_crash_leaves_one_whole_install() {
    let mut shop = Shop::with_old_install().await;
    let names: Vec<_> = (0..100).map(|number| number.to_string()).collect();
    let entries: Vec<_> = [GOOD].into_iter().chain(names.iter().map(|name| (name.as_str(), FILE, "text"))).collect();
    shop.offer_package(tar_gz(&entries));
    crate::sessions::limit_file_size(&shop.daemon, Some(1));
    shop.keeps_the_old("unavailable", "cannot install").await;
    crate::sessions::limit_file_size(&shop.daemon, None);

    shop.client.send("skill_install", json!({"source": "jucode", "skill": "notes"})).await;
    let has_begun = || shop.skills().join(".installing/new/0").exists() || shop.read("notes/SKILL.md") == "new";
    eventually("it unpacks", has_begun).await;
    shop.daemon.crash().await;
    let found = (shop.read("notes/SKILL.md"), shop.names_in("notes").len());
    assert!([("old".to_owned(), 2), ("new".to_owned(), 101)].contains(&found), "{found:?}");

    // What a crash between two renames leaves, where names can't be swapped.
    fs::create_dir_all(shop.skills().join(".installing/old/moved")).unwrap();
    shop.daemon.start().await;
    shop.client = shop.daemon.connect().await;
    shop.offer_package(zip(&[GOOD]));
    shop.install("jucode", "notes").await;
    assert_eq!(shop.names_in(""), ["moved", "notes"]);
    assert_eq!(shop.names_in("notes"), ["SKILL.md"]);
}
